//! The `quant` dialect: quantized types, and casts to and from them.

pub(crate) mod shapes;
mod types;
mod verify;

pub use self::types::{Uniform, stored_width};
use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "quant",
    definitions: || include_str!("quant.dialect").into(),
    hooks: &[verify::register, types::register, shapes::register],
};
