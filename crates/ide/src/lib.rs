//! Editor features as plain data. Knows no LSP.
