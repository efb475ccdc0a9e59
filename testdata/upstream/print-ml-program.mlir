#extern = #ml_program.extern : tensor<4xi32>
module {
  ml_program.global private mutable @state(dense<4> : tensor<4xi32>) : tensor<?xi32>
  ml_program.global public @weights(#extern) : tensor<4xi32>
  ml_program.subgraph @step(%arg0: tensor<?xi32>) {
    %weights = ml_program.global_load_const @weights : tensor<4xi32>
    %result, %produceToken = ml_program.global_load_graph @state ordering(() -> !ml_program.token) : tensor<?xi32>
    %0 = ml_program.global_store_graph @state = %arg0 ordering(%produceToken -> !ml_program.token) : tensor<?xi32>
    ml_program.output
  }
}
