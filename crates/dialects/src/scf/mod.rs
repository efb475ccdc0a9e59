//! The `scf` dialect: structured control flow.

mod shapes;
mod syntax;
mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "scf",
    definitions: || include_str!("scf.dialect").into(),
    hooks: &[syntax::register, verify::register, shapes::register],
};
