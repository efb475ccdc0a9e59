sdy.mesh @mesh = <["a"=2, "b"=4]>

func.func @fits(%x: tensor<8x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a", "b":(1)2}, {"b":(2)2, ?}]>}) {
  return
}

func.func @unknown_axis(%x: tensor<8xf32>) {
  // expected-error @+1 {{the mesh has no axis "c"}}
  %0 = sdy.sharding_constraint %x <@mesh, [{"c"}]> : tensor<8xf32>
  return
}

func.func @overlap(%x: tensor<8x8xf32>) {
  // expected-error @+1 {{twice}}
  %0 = sdy.sharding_constraint %x <@mesh, [{"b"}, {"b":(1)2}]> : tensor<8x8xf32>
  return
}

func.func @rank(%x: tensor<8x8xf32>) {
  // expected-error @+1 {{the sharding has 1 dimension}}
  %0 = sdy.sharding_constraint %x <@mesh, [{"a"}]> : tensor<8x8xf32>
  return
}

func.func @local_shape(%x: tensor<8xf32>) {
  // expected-error @+1 {{operand 0 must be a `tensor<4xf32>`}}
  sdy.manual_computation(%x) in_shardings=[<@mesh, [{"a"}]>] out_shardings=[] manual_axes={"a"} (%part: tensor<8xf32>) {
    sdy.return
  } : (tensor<8xf32>) -> ()
  return
}
