//! The `tosa` dialect: the Tensor Operator Set Architecture.

mod shapes;
mod syntax;
mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "tosa",
    definitions: || include_str!("tosa.dialect").into(),
    hooks: &[syntax::register, verify::register, shapes::register],
};
