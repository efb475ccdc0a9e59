//! Verification, shape inference and deadness over the IR. Knows no text and no salsa.

pub mod dead_code;
pub mod deadness;
mod effects;
pub mod shapes;
mod verifier;

pub use self::effects::is_removable;
pub use self::verifier::verify;
