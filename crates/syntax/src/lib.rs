//! MLIR's text: lexer, parser with recovery, lossless tree and printer. Knows no salsa.
