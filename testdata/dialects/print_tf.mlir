// The custom syntax of TensorFlow's dialects.
module attributes {demo.func = #tf_type.func<@graph, {k = 1 : i64}>, demo.shapes = [#tf_type.shape<2x?>, #tf_type.shape<*>, #tf_type.shape<>]} {
  func.func @graph(%arg0: tensor<f32>, %arg1: tensor<i1>, %arg2: tensor<i32>) -> tensor<f32> {
    %0 = tf_executor.graph {
      %outputs, %control = tf_executor.island {
        %cst = "tf.Const"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
        %2 = "tf.AddV2"(%arg0, %cst) : (tensor<f32>, tensor<f32>) -> tensor<f32>
        tf_executor.yield %2 : tensor<f32>
      }
      %falseOutput, %trueOutput, %control_0 = tf_executor.Switch %outputs, %arg1, %control : tensor<f32>
      %outputs_1:2, %control_2 = tf_executor._SwitchN %falseOutput, %arg2 of 2 (%control_0) : tensor<f32>
      %output, %control_3 = tf_executor.Enter %trueOutput frame "loop" parallel_iterations 4 : tensor<f32>
      %output_4, %token, %control_5 = tf_executor.NextIteration.Source : tensor<f32>
      %output_6, %value_index, %control_7 = tf_executor.Merge %output, %output_4 : tensor<f32>
      %output_8, %control_9 = tf_executor.LoopCond %arg1 : tensor<i1>
      tf_executor.NextIteration.Sink[%token] %output_6 : tensor<f32>
      %output_10, %control_11 = tf_executor.Exit %output_6 : tensor<f32>
      %1 = tf_executor.ControlTrigger %control_2, %control_11
      tf_executor.fetch %output_10, %1 : tensor<f32>, !tf_executor.control
    }
    return %0 : tensor<f32>
  }
  func.func @replicas(%arg0: tensor<f32>, %arg1: tensor<!tf_type.resource<tensor<?xf32>>>) -> tensor<f32> {
    %0:2 = tf_device.replicate([%arg0, %arg0] as %arg2: tensor<f32>, %arg1 as %arg3: tensor<!tf_type.resource<tensor<?xf32>>>) {n = 2 : i32} {
      tf_device.return %arg2 : tensor<f32>
    }
    return %0#1 : tensor<f32>
  }
}

// -----

module {
  func.func @lite(%arg0: tensor<2xf32>, %arg1: tensor<f32>) -> tensor<2xf32> {
    %0 = tfl.add %arg0, %arg0 {fused_activation_function = "RELU"} : tensor<2xf32>
    %1 = tfl.mul(%0, %arg1) <{fused_activation_function = "NONE"}> : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
    %2 = "tfl.pseudo_sparse_const"() <{compressed_data = dense<1.000000e+00> : tensor<1xf32>, s_param = #tfl.sparsity_parameter<traversal_order = [0], block_map = [], dim_metadata = <format = SPARSE_CSR, dense_size = 0, segments = [0, 1], indices = [1]>>, value = dense<0.000000e+00> : tensor<2xf32>}> : () -> tensor<2xf32>
    %3 = "tfl.custom"(%1, %2) <{custom_code = "blend", custom_option = #tfl<const_bytes : "0x01FF">}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    return %3 : tensor<2xf32>
  }
}
