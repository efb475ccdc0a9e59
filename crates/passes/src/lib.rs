//! The rewrite driver and the passes. Knows no text and no salsa.
