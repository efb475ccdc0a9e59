//! The `tf_executor` dialect: TensorFlow's dataflow graphs.

mod shapes;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "tf_executor",
    definitions: || include_str!("tf_executor.dialect").into(),
    hooks: &[shapes::register],
};
