//! The rewrite engine: what a pass is, patterns, and the drivers that apply them. Knows no text, no
//! salsa and no one pass.

mod catalog;
mod conversion;
mod edit;
mod exact;
mod functions;
mod greedy;
mod infer;
mod options;
mod pattern;
mod pipeline;
mod rewriter;
mod run;
pub mod sizes;
mod step;
pub mod tf;
mod worklist;

pub use self::catalog::{Catalog, PassInfo, PassSet, PipelineInfo, Scope};
pub use self::conversion::{Conversion, Legality};
pub use self::edit::{children, insert_for, insert_value, remove_operand, replace_value};
pub use self::exact::{note_reciprocal, note_zero};
pub use self::functions::{Functions, is_private, returns, signature, update_signature};
pub use self::greedy::Greedy;
pub use self::infer::{Snapshot, meet};
pub use self::options::{OptionInfo, OptionKind, Options};
pub use self::pattern::{
    Building, Match, Matched, Miss, OrMiss, Pattern, Patterns, Val, constant_op, pattern,
};
pub use self::rewriter::Rewriter;
pub use self::run::{Fallible, Run, failure};
pub use self::step::{Outcome, Step};
