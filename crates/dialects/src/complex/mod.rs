//! The `complex` dialect: complex numbers.

mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "complex",
    definitions: || include_str!("complex.dialect").into(),
    hooks: &[verify::register],
};
