//! The `shape` dialect: computing with shapes.

mod shapes;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "shape",
    definitions: || include_str!("shape.dialect").into(),
    hooks: &[shapes::register],
};
