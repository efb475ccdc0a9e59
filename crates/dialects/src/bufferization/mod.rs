//! The `bufferization` dialect: the passage from tensors to buffers.

mod shapes;
mod syntax;
mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "bufferization",
    definitions: || include_str!("bufferization.dialect").into(),
    hooks: &[syntax::register, verify::register, shapes::register],
};
