//! The `memref` dialect: buffers.

mod shapes;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "memref",
    definitions: || include_str!("memref.dialect").into(),
    hooks: &[shapes::register],
};
