// Every function runs, and its checks hold. The expected values are NumPy's, from the LSTM equations.

func.func @a_step_with_peepholes_layer_norm_projection_and_clips() {
  %x = arith.constant dense<[[-0.8, -0.5]]> : tensor<1x2xf32>
  %wi = arith.constant dense<[[0.6, 0.2], [-0.8, -0.1], [0.0, -0.7]]> : tensor<3x2xf32>
  %wf = arith.constant dense<[[0.5, -0.8], [-0.2, 0.0], [-0.1, 0.2]]> : tensor<3x2xf32>
  %wc = arith.constant dense<[[0.5, 0.9], [-0.4, 0.3], [0.4, -0.4]]> : tensor<3x2xf32>
  %wo = arith.constant dense<[[-1.0, 0.9], [-0.4, -0.4], [0.8, 0.2]]> : tensor<3x2xf32>
  %ri = arith.constant dense<[[-0.1, 0.5], [-0.9, 0.4], [-0.3, -0.8]]> : tensor<3x2xf32>
  %rf = arith.constant dense<[[0.3, 0.9], [-0.6, 0.3], [-0.4, 0.5]]> : tensor<3x2xf32>
  %rc = arith.constant dense<[[0.4, -0.6], [0.7, 0.3], [0.4, 0.6]]> : tensor<3x2xf32>
  %ro = arith.constant dense<[[-0.1, 0.5], [0.8, -0.8], [0.7, -0.2]]> : tensor<3x2xf32>
  %pi = arith.constant dense<[0.5, 0.1, 0.8]> : tensor<3xf32>
  %pf = arith.constant dense<[-0.6, 0.7, -0.7]> : tensor<3xf32>
  %po = arith.constant dense<[0.9, 0.2, 0.2]> : tensor<3xf32>
  %bi = arith.constant dense<[0.0, -0.7, 0.4]> : tensor<3xf32>
  %bf = arith.constant dense<[-0.4, 0.7, -0.4]> : tensor<3xf32>
  %bc = arith.constant dense<[0.1, -0.2, 0.2]> : tensor<3xf32>
  %bo = arith.constant dense<[-0.6, -0.6, 0.5]> : tensor<3xf32>
  %project = arith.constant dense<[[0.7, 0.9, 0.4], [-0.6, 0.1, 0.4]]> : tensor<2x3xf32>
  %shift = arith.constant dense<[-0.9, 0.4]> : tensor<2xf32>
  %output = arith.constant dense<[[-0.3, 0.2]]> : tensor<1x2xf32>
  %cell = arith.constant dense<[[0.6, 0.6, 0.0]]> : tensor<1x3xf32>
  %ni = arith.constant dense<[0.9, 0.6, 0.6]> : tensor<3xf32>
  %nf = arith.constant dense<[-0.9, -0.3, -0.8]> : tensor<3xf32>
  %nc = arith.constant dense<[-0.6, -0.6, 0.7]> : tensor<3xf32>
  %no = arith.constant dense<[-0.7, -0.4, 0.0]> : tensor<3xf32>
  %y = "tfl.lstm"(
    %x, %wi, %wf, %wc, %wo, %ri, %rf, %rc, %ro, %pi, %pf, %po, %bi, %bf, %bc, %bo, %project, %shift, %output, %cell,
    %ni, %nf, %nc, %no)
    ({}) {fused_activation_function = "TANH", cell_clip = 0.5 : f32, proj_clip = 0.75 : f32}
    : (tensor<1x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>,
    tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>,
    tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2x3xf32>, tensor<2xf32>, tensor<1x2xf32>, tensor<1x3xf32>,
    tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<1x2xf32>
  check.expect_almost_eq_const %y, dense<[[-0.75, 0.41908]]> : tensor<1x2xf32>
  return
}

func.func @a_sequence_with_a_coupled_input_gate() {
  %none = "tfl.no_value"() {value} : () -> none
  %x = arith.constant dense<[[[0.1, -0.6]], [[0.0, -0.7]], [[0.0, 0.1]]]> : tensor<3x1x2xf32>
  %wf = arith.constant dense<[[-0.2, -0.2], [0.8, -0.2], [-0.3, -0.3]]> : tensor<3x2xf32>
  %wc = arith.constant dense<[[0.0, -0.8], [0.1, 0.8], [0.1, 0.5]]> : tensor<3x2xf32>
  %wo = arith.constant dense<[[0.9, 0.7], [0.5, 0.6], [0.6, -0.5]]> : tensor<3x2xf32>
  %rf = arith.constant dense<[[-0.2, 0.4, -0.8], [-0.7, 0.0, -0.2], [0.3, -0.3, -0.6]]> : tensor<3x3xf32>
  %rc = arith.constant dense<[[0.9, -0.5, -0.7], [-0.4, -0.3, -0.5], [0.1, 0.9, -0.7]]> : tensor<3x3xf32>
  %ro = arith.constant dense<[[-0.2, 0.3, 0.8], [1.0, -0.7, 0.1], [0.8, -0.9, 0.2]]> : tensor<3x3xf32>
  %bf = arith.constant dense<[0.1, -1.0, -0.9]> : tensor<3xf32>
  %bc = arith.constant dense<[-0.2, 0.7, -0.5]> : tensor<3xf32>
  %bo = arith.constant dense<[0.3, -0.2, -0.5]> : tensor<3xf32>
  %output = arith.constant dense<[[0.4, -0.4, -0.3]]> : tensor<1x3xf32>
  %cell = arith.constant dense<[[1.0, 0.0, 1.2]]> : tensor<1x3xf32>
  %y = "tfl.unidirectional_sequence_lstm"(
    %x, %none, %wf, %wc, %wo, %none, %rf, %rc, %ro, %none, %none, %none, %none, %bf, %bc, %bo, %none, %none,
    %output, %cell, %none, %none, %none, %none)
    {fused_activation_function = "TANH", time_major = true}
    : (tensor<3x1x2xf32>, none, tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>, none, tensor<3x3xf32>,
    tensor<3x3xf32>, tensor<3x3xf32>, none, none, none, none, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, none,
    none, tensor<1x3xf32>, tensor<1x3xf32>, none, none, none, none) -> tensor<3x1x3xf32>
  check.expect_almost_eq_const %y, dense<[[[0.27583, 0.12632, 0.05249]], [[0.27904, 0.01426, -0.18291]], [[0.21821, 0.24249, -0.12291]]]> : tensor<3x1x3xf32>
  return
}
