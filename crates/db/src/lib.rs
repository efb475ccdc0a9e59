//! The salsa database: what is memoized, and at what grain. Knows no LSP.
//!
//! The grain is the *segment*: a function, or a run of a few hundred ops of a long one (see
//! [`mlir_analyzer_syntax::Outline`]). Each is an input, and an edit sets the text of one.
//!
//! ```text
//! text -> parse -> meaning -> interface -> name_index, symbol_tables -> links -> checked
//! ```
//!
//! `meaning` drops the positions, so nothing after it runs when text only moves. `links` re-runs
//! cheaply when names change elsewhere, and shields what follows unless its answers change.

mod aliases;
mod changes;
mod checks;
mod database;
mod dead_code;
mod deadness;
mod diagnostics;
mod document;
mod functions;
mod inputs;
mod interface;
mod link;
mod module;
mod navigation;
mod parse;
mod rewriting;
mod severities;
mod shapes;
mod symbols;
mod use_counts;
mod verify;

#[cfg(test)]
mod tests;

pub use self::changes::Change;
pub use self::deadness::Liveness;
pub use self::document::{Document, LineColumn, Options, SILENCING_MARK, Stretch};
pub use self::functions::Function;
pub use self::inputs::Segment;
pub use self::link::Site;
pub use self::module::{Chunk, ChunkRewrite};
pub use self::rewriting::Rewritten;
pub use self::severities::Severities;
pub use self::shapes::Assumption;
