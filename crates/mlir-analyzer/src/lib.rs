//! An incremental analyzer, optimizer and language server for textual MLIR.
