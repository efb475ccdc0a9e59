//! The `tf` dialect: TensorFlow's ops.

pub(crate) mod shapes;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "tf",
    definitions: || include_str!("tf.dialect").into(),
    hooks: &[shapes::register],
};
