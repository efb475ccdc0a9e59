//! A file for each topic, with a row for each op. Most run as the `tf` op that means the same.

pub(crate) mod all;
pub(crate) mod arrays;
pub(crate) mod constants;
pub(crate) mod control;
pub(crate) mod elementwise;
pub(crate) mod layers;
pub(crate) mod recurrent;
pub(crate) mod reductions;
pub(crate) mod sparse;

use mlir_analyzer_semantics::Hooks;

pub(crate) fn register(hooks: &mut Hooks) {
    all::register(hooks);
    arrays::register(hooks);
    constants::register(hooks);
    control::register(hooks);
    elementwise::register(hooks);
    layers::register(hooks);
    recurrent::register(hooks);
    reductions::register(hooks);
}
