//! Verification, shape inference and deadness over the IR. Knows no text and no salsa.
