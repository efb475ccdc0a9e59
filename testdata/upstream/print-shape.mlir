module {
  shape.function_library @library {
    func @like(%arg0: !shape.value_shape) -> !shape.shape {
      %0 = shape_of %arg0 : !shape.value_shape -> !shape.shape
      return %0 : !shape.shape
    }
  } mapping {toy.copy = @like}
  func.func @sizes(%arg0: !shape.shape, %arg1: tensor<?x3xf32>) {
    %0 = shape.const_shape [1, 2] : tensor<2xindex>
    %c3 = shape.const_size 3
    %1 = shape.reduce(%arg0, %c3) : !shape.shape -> !shape.size {
    ^bb0(%arg2: index, %arg3: !shape.size, %arg4: !shape.size):
      shape.yield %arg4 : !shape.size
    }
    %2 = shape.shape_of %arg1 : tensor<?x3xf32> -> tensor<2xindex>
    %3 = shape.cstr_broadcastable %0, %2 : tensor<2xindex>, tensor<2xindex>
    %4 = shape.assuming %3 -> (tensor<?x3xf32>) {
      shape.assuming_yield %arg1 : tensor<?x3xf32>
    }
    return
  }
}
