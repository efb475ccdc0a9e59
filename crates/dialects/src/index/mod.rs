//! The `index` dialect: arithmetic on indices.

mod shapes;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "index",
    definitions: || include_str!("index.dialect").into(),
    hooks: &[shapes::register],
};
