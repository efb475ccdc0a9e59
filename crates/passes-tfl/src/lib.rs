//! The passes that take TensorFlow to TFLite, and optimize the result.

mod builders;
mod kernels;
mod optimize;

use mlir_analyzer_rewrite::PassSet;

pub use self::builders::{ACTIVATION, Tfl};
pub use self::kernels::{broadcast_limit, check_kernel};

pub const SET: PassSet = PassSet { passes: &[kernels::PASS, optimize::PASS], ..PassSet::EMPTY };
