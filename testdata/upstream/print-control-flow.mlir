module {
  func.func @branches(%arg0: i32, %arg1: f32, %arg2: i1) {
    cf.assert %arg2, "holds"
    cf.switch %arg0 : i32, [
      default: ^bb1(%arg1 : f32),
      1: ^bb1(%arg1 : f32),
      7: ^bb2
    ]
  ^bb1(%0: f32):  // 3 preds: ^bb0, ^bb0, ^bb1
    cf.cond_br %arg2 weights([3, 1]), ^bb1(%0 : f32), ^bb2
  ^bb2:  // 2 preds: ^bb0, ^bb1
    return
  }
}
// -----
module {
  func.func @loops(%arg0: index, %arg1: i32, %arg2: f32, %arg3: i1, %arg4: tensor<?xf32>) {
    %0 = scf.for unsigned %arg5 = %arg1 to %arg1 step %arg1 iter_args(%arg6 = %arg2) -> (f32)  : i32 {
      scf.yield %arg6 : f32
    } {tag}
    %1 = scf.if %arg3 -> (f32) {
      scf.yield %arg2 : f32
    } else {
      scf.yield %0 : f32
    }
    %2 = scf.forall (%arg5, %arg6) = (0, %arg0) to (4, %arg0) step (1, 2) shared_outs(%arg7 = %arg4) -> (tensor<?xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %arg4 into %arg7[0] [%arg0] [1] : tensor<?xf32> into tensor<?xf32>
      }
    }
    scf.forall (%arg5) in (4) {
    }
    %3 = scf.parallel (%arg5) = (%arg0) to (%arg0) step (%arg0) init (%arg2) -> f32 {
      scf.reduce(%arg2 : f32) {
      ^bb0(%arg6: f32, %arg7: f32):
        scf.reduce.return %arg6 : f32
      }
    }
    %4 = scf.execute_region -> f32 no_inline {
      scf.yield %arg2 : f32
    }
    %5 = scf.while (%arg5 = %arg2) : (f32) -> i32 {
      scf.condition(%arg3) %arg1 : i32
    } do {
    ^bb0(%arg5: i32):
      scf.yield %arg2 : f32
    }
    %6 = scf.index_switch %arg0 -> f32 
    case 2 {
      scf.yield %arg2 : f32
    }
    default {
      scf.yield %0 : f32
    }
    return
  }
}
