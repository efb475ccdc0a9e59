//! The passes that quantize and compress a model.

mod casts;
mod dynamic_range;
mod fake_quant;
mod kernels;
mod main_function;
mod params;
mod prepare;
mod quantize;
mod sink_dequantize;
mod sparse;
mod weights;

use mlir_analyzer_rewrite::PassSet;

pub use self::fake_quant::fake_quantized_element;
pub use self::params::NARROWEST;

pub const SET: PassSet = PassSet {
    passes: &[
        dynamic_range::PASS,
        fake_quant::PASS,
        main_function::PASS,
        prepare::TF_PASS,
        prepare::TFL_PASS,
        quantize::PASS,
        sink_dequantize::PASS,
        sparse::PASS,
    ],
    ..PassSet::EMPTY
};
