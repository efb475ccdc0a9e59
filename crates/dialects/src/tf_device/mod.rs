//! The `tf_device` dialect: TensorFlow's devices and replicas.

mod shapes;
mod syntax;
mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "tf_device",
    definitions: || include_str!("tf_device.dialect").into(),
    hooks: &[syntax::register, verify::register, shapes::register],
};
