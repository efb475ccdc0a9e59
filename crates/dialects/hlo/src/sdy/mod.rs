//! Shardy, the dialect in which JAX says how values are spread over devices.

mod sharding;
mod syntax;
mod verify;

use mlir_analyzer_semantics::Hooks;

pub use self::sharding::{Axis, Mesh, Sharding};

pub(crate) fn register(hooks: &mut Hooks) {
    syntax::register(hooks);
    verify::register(hooks);
}
