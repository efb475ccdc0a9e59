//! The `tensor` dialect: building and slicing tensors.

pub(crate) mod shapes;
pub(crate) mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "tensor",
    definitions: || include_str!("tensor.dialect").into(),
    hooks: &[verify::register, crate::upstream::views::register_reshapes, shapes::register],
};
