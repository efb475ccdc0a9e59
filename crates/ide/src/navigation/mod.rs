//! Getting about in a file.

mod calls;
mod links;
mod outline;
mod ranges;
mod references;
mod rename;
mod sources;

pub use self::calls::{Call, callable_at, callers, incoming_calls, outgoing_calls};
pub use self::links::{ops_made_by, source_line_at, source_links};
pub use self::outline::{OutlineItem, OutlineKind, named_symbols, outline, search_symbols};
pub use self::ranges::{Fold, FoldKind, folds, selection_ranges};
pub use self::references::{Reference, definition, highlights, references};
pub use self::rename::{rename, rename_range};
pub use self::sources::{defined_name_at, source_at};
pub use mlir_analyzer_db::SourceLine;
