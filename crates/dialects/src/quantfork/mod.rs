//! The `quantfork` dialect: TensorFlow's quantization casts and statistics.

mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "quantfork",
    definitions: || include_str!("quantfork.dialect").into(),
    hooks: &[verify::register, crate::quant::shapes::register],
};
