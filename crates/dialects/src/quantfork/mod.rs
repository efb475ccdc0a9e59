//! The `quantfork` dialect: TensorFlow's quantization casts and statistics.

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "quantfork",
    definitions: || include_str!("quantfork.dialect").into(),
    hooks: &[crate::quant::shapes::register],
};
