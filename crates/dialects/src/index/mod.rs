//! The `index` dialect: arithmetic on indices.

mod shapes;
mod syntax;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "index",
    definitions: || include_str!("index.dialect").into(),
    hooks: &[syntax::register, shapes::register],
};
