//! The `tfl` dialect: TensorFlow Lite's ops.

mod shapes;
mod syntax;
mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "tfl",
    definitions: || include_str!("tfl.dialect").into(),
    hooks: &[syntax::register, verify::register, shapes::register],
};
