//! The `arith` dialect: arithmetic on integers and floats.

mod shapes;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "arith",
    definitions: || include_str!("arith.dialect").into(),
    hooks: &[shapes::register],
};
