//! The rewrite driver and the passes. Knows no text and no salsa.

mod catalog;
mod edit;
mod options;
mod pipeline;
mod rewrite;
mod shapes;
mod step;
#[cfg(test)]
mod testing;
mod tf;

pub use self::catalog::{PassInfo, Scope, find, passes};
pub use self::options::{OptionInfo, OptionKind};
pub use self::pipeline::parse_pipeline;
pub use self::step::{Outcome, Step};
