//! The `quantfork` dialect: TensorFlow's quantization casts and statistics.

mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "quantfork",
    definitions: || include_str!("quantfork.dialect").into(),
    hooks: &[verify::register, crate::quant::shapes::register],
};

/// The same ops under the name that TensorFlow's own quantizer gives them.
pub(crate) const RENAMED: Bundle = Bundle {
    name: "quantization",
    definitions: || include_str!("quantfork.dialect").replace("quantfork", "quantization").into(),
    ..DIALECT
};
