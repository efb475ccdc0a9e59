// Every function that takes nothing runs, and its checks hold.

memref.global "private" @counts : memref<2xi32> = dense<[5, 6]>

func.func @a_write_through_a_view_shows_in_the_whole() {
  %numbers = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %zero = arith.constant 0 : i32
  %whole = memref.alloc() : memref<2x3xi32>
  bufferization.materialize_in_destination %numbers in writable %whole : (tensor<2x3xi32>, memref<2x3xi32>) -> ()
  %column = memref.subview %whole[0, 1] [2, 1] [1, 1] : memref<2x3xi32> to memref<2xi32, strided<[3], offset: 1>>
  linalg.fill ins(%zero : i32) outs(%column : memref<2xi32, strided<[3], offset: 1>>)
  %flat = memref.collapse_shape %whole [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %seen = bufferization.to_tensor %flat : memref<6xi32> to tensor<6xi32>
  check.expect_eq_const %seen, dense<[1, 0, 3, 4, 0, 6]> : tensor<6xi32>
  return
}

func.func @a_global_is_one_buffer() {
  %first = memref.get_global @counts : memref<2xi32>
  affine.for %i = 0 to 2 {
    %old = affine.load %first[%i] : memref<2xi32>
    %new = arith.muli %old, %old : i32
    affine.store %new, %first[%i] : memref<2xi32>
  }
  %second = memref.get_global @counts : memref<2xi32>
  %seen = bufferization.to_tensor %second : memref<2xi32> to tensor<2xi32>
  check.expect_eq_const %seen, dense<[25, 36]> : tensor<2xi32>
  return
}

func.func @structured_ops_on_tensors() {
  %a = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %empty = tensor.empty() : tensor<3x2xi32>
  %b = linalg.transpose ins(%a : tensor<2x3xi32>) outs(%empty : tensor<3x2xi32>) permutation = [1, 0]
  %ones = arith.constant dense<1> : tensor<2x2xi32>
  %product = linalg.matmul ins(%a, %b : tensor<2x3xi32>, tensor<3x2xi32>) outs(%ones : tensor<2x2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const %product, dense<[[15, 33], [33, 78]]> : tensor<2x2xi32>
  %zeros = arith.constant dense<0> : tensor<3xi32>
  %sums = linalg.reduce { arith.addi } ins(%a : tensor<2x3xi32>) outs(%zeros : tensor<3xi32>) dimensions = [0]
  check.expect_eq_const %sums, dense<[5, 7, 9]> : tensor<3xi32>
  %rows = linalg.broadcast ins(%sums : tensor<3xi32>) outs(%a : tensor<2x3xi32>) dimensions = [0]
  check.expect_eq_const %rows, dense<[[5, 7, 9], [5, 7, 9]]> : tensor<2x3xi32>
  return
}

func.func @a_parallel_loop_reduces() {
  %sum = affine.parallel (%i, %j) = (0, 0) to (3, 4) step (1, 2) reduce ("addi") -> i32 {
    %flat = affine.apply affine_map<(i, j) -> (i * 10 + j)>(%i, %j)
    %term = arith.index_cast %flat : index to i32
    affine.yield %term : i32
  }
  %seen = tensor.from_elements %sum : tensor<i32>
  check.expect_eq_const %seen, dense<66> : tensor<i32>
  return
}
