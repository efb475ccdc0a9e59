//! The `cf` dialect: branches between blocks.

mod syntax;
mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "cf",
    definitions: || include_str!("cf.dialect").into(),
    hooks: &[syntax::register, verify::register],
};
