//! The passes that share a TFLite model out among devices.

use mlir_analyzer_rewrite::PassSet;

pub const SET: PassSet = PassSet::EMPTY;
