//! The `shape` dialect: computing with shapes.

mod shapes;
mod syntax;
mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "shape",
    definitions: || include_str!("shape.dialect").into(),
    hooks: &[syntax::register, verify::register, shapes::register],
};
