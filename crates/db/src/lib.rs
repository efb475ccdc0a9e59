//! The salsa database: what is memoized, and at what grain. Knows no LSP.
//!
//! [`Document`] is the one door, and `model` has the handles that it gives. Behind it the grain is
//! the *segment*: a function, or a run of ops of a long one (see [`mlir_analyzer_syntax::Outline`]).
//! Each is an input, and an edit sets the text of one.
//!
//! ```text
//! text -> parse -> meaning -> interface -> affected -> name_index, symbol_tables -> links -> checked
//! ```
//!
//! `meaning` drops the positions, so nothing after it runs when text only moves. `affected` tells
//! which other segments an edit bears on, and no others are asked again.

mod affected;
mod aliases;
mod changes;
mod checks;
mod database;
mod dead_code;
mod deadness;
mod diagnostics;
mod document;
mod exports;
mod functions;
mod hints;
mod inputs;
mod interface;
mod link;
mod lints;
mod log;
mod memo;
mod model;
mod module;
mod parse;
mod point;
mod rewriting;
mod search;
mod severities;
mod shapes;
mod sites;
mod symbols;
mod use_counts;
mod verify;
mod watchlist;

#[cfg(test)]
mod tests;

pub use self::changes::Change;
pub use self::database::unless_cancelled;
pub use self::deadness::Liveness;
pub use self::document::{Chunk, Document, LineColumn, Options, SILENCING_MARK, Stretch};
pub use self::functions::Function;
pub use self::inputs::Assumption;
pub use self::lints::{Check, Lint};
pub use self::memo::{QueryKey, Read};
pub use self::model::sources::{Source, SourceLine};
pub use self::model::{
    FileBlock, FileOp, FileRegion, FileValue, InFile, Key, Kind, Listed, Symbol, Target, Token,
    Trees, ValueName,
};
pub use self::module::ChunkRewrite;
pub use self::rewriting::Rewritten;
pub use self::search::Found;
pub use self::severities::Severities;
