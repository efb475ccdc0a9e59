//! The `complex` dialect: complex numbers.

mod syntax;
mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "complex",
    definitions: || include_str!("complex.dialect").into(),
    hooks: &[syntax::register, verify::register],
};
