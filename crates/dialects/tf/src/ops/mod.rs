//! A file for each topic, with a row for each op.

pub mod all;
pub mod arrays;
pub mod checks;
pub(crate) mod control;
pub(crate) mod convolutions;
pub(crate) mod datasets;
pub(crate) mod device;
pub(crate) mod devices;
pub(crate) mod elementwise;
pub(crate) mod executor;
pub(crate) mod images;
pub(crate) mod indexing;
pub(crate) mod layers;
pub(crate) mod lists;
pub mod matrices;
pub(crate) mod optimizers;
pub(crate) mod proto;
pub(crate) mod quantfork;
pub(crate) mod quantization;
pub(crate) mod random;
pub(crate) mod reductions;
pub(crate) mod runtime;
pub(crate) mod saved_model;
pub(crate) mod scheduler;
pub(crate) mod shapes;
pub(crate) mod sparse;
pub mod strings;
pub(crate) mod variables;
pub(crate) mod xla;

use mlir_analyzer_semantics::Hooks;

pub(crate) fn register(hooks: &mut Hooks) {
    all::register(hooks);
    arrays::register(hooks);
    control::register(hooks);
    convolutions::register(hooks);
    datasets::register(hooks);
    devices::register(hooks);
    elementwise::register(hooks);
    images::register(hooks);
    indexing::register(hooks);
    layers::register(hooks);
    lists::register(hooks);
    matrices::register(hooks);
    optimizers::register(hooks);
    quantization::register(hooks);
    random::register(hooks);
    reductions::register(hooks);
    runtime::register(hooks);
    shapes::register(hooks);
    sparse::register(hooks);
    strings::register(hooks);
    variables::register(hooks);
    xla::register(hooks);
}
