//! A file for each topic, with a row for each op. Most run as the `tf` op that means the same.

pub(crate) mod all;
pub(crate) mod arrays;
pub(crate) mod constants;
pub(crate) mod control;
mod counting;
pub(crate) mod elementwise;
pub(crate) mod layers;
pub(crate) mod recurrent;
pub(crate) mod reductions;
pub(crate) mod sparse;

use mlir_analyzer_semantics::Hooks;

pub(crate) fn register(rows: &mut Hooks) {
    all::register(rows);
    arrays::register(rows);
    constants::register(rows);
    control::register(rows);
    counting::register(rows);
    elementwise::register(rows);
    layers::register(rows);
    recurrent::register(rows);
    reductions::register(rows);
}
