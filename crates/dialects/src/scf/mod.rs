//! The `scf` dialect: structured control flow.

mod shapes;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "scf",
    definitions: || include_str!("scf.dialect").into(),
    hooks: &[shapes::register],
};
