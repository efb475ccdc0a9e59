//! The bundled dialects: definitions, syntax, verifiers and shape rules. Knows no salsa and no pass.

pub mod shape;
