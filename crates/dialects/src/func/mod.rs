//! The `func` dialect: functions and calls.

pub(crate) mod syntax;
pub(crate) mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "func",
    definitions: || include_str!("func.dialect").into(),
    hooks: &[syntax::register, verify::register],
};
