//! The passes that quantize and compress a model.

use mlir_analyzer_rewrite::PassSet;

pub const SET: PassSet = PassSet::EMPTY;
