//! The passes that take TensorFlow to TFLite, and optimize the result.

use mlir_analyzer_rewrite::PassSet;

pub const SET: PassSet = PassSet::EMPTY;
