//! The `tf_device` dialect: TensorFlow's devices and replicas.

mod shapes;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "tf_device",
    definitions: || include_str!("tf_device.dialect").into(),
    hooks: &[shapes::register],
};
