//! The `affine` dialect: loops and accesses with affine indices.

mod access;
mod shapes;
mod syntax;
mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "affine",
    definitions: || include_str!("affine.dialect").into(),
    hooks: &[access::register, syntax::register, verify::register, shapes::register],
};
