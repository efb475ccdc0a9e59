//! The `vector` dialect: vectors.

mod axes;
mod syntax;
mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "vector",
    definitions: || include_str!("vector.dialect").into(),
    hooks: &[syntax::register, verify::register],
};
