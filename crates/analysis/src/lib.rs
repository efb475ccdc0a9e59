//! Verification, shape inference and deadness over the IR. Knows no text and no salsa.

pub mod shapes;
mod verifier;

pub use self::verifier::verify;
