//! The passes that share a TFLite model out among devices.

pub(crate) mod alternatives;
pub(crate) mod annotate;
mod builtin;
pub(crate) mod cost;
pub(crate) mod pick;
mod placement;
pub(crate) mod raise;
mod target;
mod to_float;
pub(crate) mod transforms;

pub use self::target::Target;
