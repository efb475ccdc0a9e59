//! The `tensor` dialect: building and slicing tensors.

pub(crate) mod shapes;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "tensor",
    definitions: || include_str!("tensor.dialect").into(),
    hooks: &[shapes::register],
};
