//! The `affine` dialect: loops and accesses with affine indices.

mod shapes;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "affine",
    definitions: || include_str!("affine.dialect").into(),
    hooks: &[shapes::register],
};
