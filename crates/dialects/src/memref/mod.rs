//! The `memref` dialect: buffers.

mod shapes;
pub(crate) mod syntax;
mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "memref",
    definitions: || include_str!("memref.dialect").into(),
    hooks: &[
        syntax::register,
        verify::register,
        crate::upstream::views::register_reshapes,
        shapes::register,
    ],
};
