//! The rewrite engine: what a pass is, patterns, the drivers that apply them, and the passes for
//! any dialect. Knows no text and no salsa.

mod catalog;
mod conventions;
mod conversion;
mod edit;
mod exact;
mod functions;
mod greedy;
mod infer;
mod options;
pub mod passes;
mod pattern;
mod pipeline;
mod rewriter;
mod run;
pub mod sizes;
mod step;
mod worklist;

pub use self::catalog::{Catalog, Family, PassInfo, PipelineInfo, Scope};
pub use self::conventions::{Conventions, Rewrites, Role};
pub use self::conversion::{Conversion, Legality};
pub use self::edit::{children, insert_for, insert_value, remove_operand, replace_value};
pub use self::exact::{note_reciprocal, note_zero};
pub use self::functions::{Functions, is_private, returns, signature, update_signature};
pub use self::greedy::Greedy;
pub use self::infer::{Snapshot, meet};
pub use self::options::{OptionInfo, OptionKind, Options};
pub use self::pattern::{Building, Match, Matched, Miss, OpNames, OrMiss, Pattern, Patterns, Val};
pub use self::rewriter::Rewriter;
pub use self::run::{Fallible, Run, failure};
pub use self::step::{Outcome, Step};
pub use mlir_analyzer_tensor::require;
