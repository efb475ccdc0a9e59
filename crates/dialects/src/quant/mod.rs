//! The `quant` dialect: quantized types, and casts to and from them.

pub(crate) mod shapes;
mod types;

pub use self::types::{Uniform, stored_width};
use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "quant",
    definitions: || include_str!("quant.dialect").into(),
    hooks: &[types::register, shapes::register],
};
