//! The passes that quantize and compress a model.

mod casts;
pub(crate) mod dynamic_range;
pub(crate) mod fake_quant;
mod kernels;
pub(crate) mod main_function;
mod params;
pub(crate) mod prepare;
pub(crate) mod quantize;
pub(crate) mod sink_dequantize;
pub(crate) mod sparse;
mod weights;

pub(super) use self::fake_quant::fake_quantized_element;
pub(super) use self::params::NARROWEST;
