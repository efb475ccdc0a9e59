//! The `ml_program` dialect: the globals and functions of ML programs.

mod syntax;
mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "ml_program",
    definitions: || include_str!("ml_program.dialect").into(),
    hooks: &[syntax::register, verify::register],
};
