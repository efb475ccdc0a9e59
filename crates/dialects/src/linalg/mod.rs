//! The `linalg` dialect: structured linear algebra.

mod shapes;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "linalg",
    definitions: || include_str!("linalg.dialect").into(),
    hooks: &[shapes::register],
};
