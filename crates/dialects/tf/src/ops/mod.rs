//! A file for each topic, with a row for each op.

pub mod all;
pub mod arrays;
pub mod checks;
pub(crate) mod control;
pub(crate) mod convolutions;
mod counting;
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

pub use self::datasets::attr_shape;

use mlir_analyzer_semantics::Hooks;

pub(crate) fn register(rows: &mut Hooks) {
    all::register(rows);
    arrays::register(rows);
    control::register(rows);
    counting::register(rows);
    convolutions::register(rows);
    datasets::register(rows);
    devices::register(rows);
    elementwise::register(rows);
    images::register(rows);
    indexing::register(rows);
    layers::register(rows);
    lists::register(rows);
    matrices::register(rows);
    optimizers::register(rows);
    quantization::register(rows);
    random::register(rows);
    reductions::register(rows);
    runtime::register(rows);
    shapes::register(rows);
    sparse::register(rows);
    strings::register(rows);
    variables::register(rows);
    xla::register(rows);
}
