// The rules of graphs and of device regions.

func.func @bare_op(%x: tensor<f32>) {
  tf_executor.graph {
    // expected-error @+1 {{belongs inside}}
    %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch
  }
  return
}

// -----

func.func @switch(%x: tensor<2xf32>, %p: tensor<i1>) {
  tf_executor.graph {
    // expected-error @+1 {{cannot be passed on}}
    %0:3 = tf_executor.Switch %x, %p : (tensor<2xf32>, tensor<i1>) -> (tensor<2xf32>, tensor<3xf32>, !tf_executor.control)
    tf_executor.fetch
  }
  return
}

// -----

func.func @merge(%x: tensor<f32>) {
  tf_executor.graph {
    // expected-error @+1 {{cannot be passed on}}
    %0:3 = tf_executor.Merge %x : (tensor<f32>) -> (tensor<!tf_type.f32ref>, tensor<i32>, !tf_executor.control)
    tf_executor.fetch
  }
  return
}

// -----

func.func @lone_source() {
  tf_executor.graph {
    // expected-error @+1 {{exactly one user}}
    %0:3 = tf_executor.NextIteration.Source : tensor<f32>
    tf_executor.fetch
  }
  return
}

// -----

func.func @sink(%x: tensor<i32>) {
  tf_executor.graph {
    %0:3 = tf_executor.NextIteration.Source : tensor<f32>
    // expected-error @+1 {{its sink takes}}
    tf_executor.NextIteration.Sink [%0#1] %x : tensor<i32>
    tf_executor.fetch
  }
  return
}

// -----

func.func @island(%x: tensor<f32>) {
  tf_executor.graph {
    %0 = "tf_executor.island"() ({
      // expected-error @+1 {{values yielded number 1}}
      tf_executor.yield %x : tensor<f32>
    }) : () -> !tf_executor.control
    tf_executor.fetch
  }
  return
}

// -----

func.func @outputs(%x: tensor<f32>, %i: tensor<i32>) {
  tf_executor.graph {
    // expected-error @+1 {{outputs}}
    %0 = tf_executor._SwitchN %x, %i of 0 : tensor<f32>
    tf_executor.fetch
  }
  return
}

// -----

func.func @replicas(%x: tensor<f32>) {
  // expected-error @+1 {{3 replicas cannot share 2 values}}
  tf_device.replicate([%x, %x] as %y: tensor<f32>) {n = 3 : i32} {
  }
  return
}

// -----

func.func @devices() {
  // expected-error @+1 {{each of 2 replicas}}
  tf_device.replicate {n = 2 : i32, devices = {core = ["/TPU:0"]}} {
  }
  return
}

// -----

func.func @parallel(%x: tensor<f32>) {
  // expected-error @+1 {{values of all regions}}
  %0 = "tf_device.parallel_execute"() ({
    tf_device.return %x : tensor<f32>
  }) : () -> tensor<i32>
  return
}
