//! The `arith` dialect: arithmetic on integers and floats.

mod shapes;
mod syntax;
mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "arith",
    definitions: || include_str!("arith.dialect").into(),
    hooks: &[syntax::register, verify::register, shapes::register],
};
