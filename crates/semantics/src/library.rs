//! Dialects that are looked for when they are first met.

use std::path::PathBuf;
use std::sync::Arc;

use mlir_analyzer_schema::Source;

/// Its answers must not change while it lives, since queries are memoized on them.
pub trait Library: Send + Sync {
    /// The definition file of a dialect.
    fn definitions(&self, dialect: &str) -> Option<Arc<str>>;
    fn dialect_names(&self) -> Vec<String>;
    /// Where an op, a `!type` or an `#attribute` is defined. Unless it `may_search`, only among the
    /// dialects that it has read already.
    fn source(&self, name: &str, may_search: bool) -> Option<Source>;
    /// The `!types` of a dialect that it has, with those whose syntax is not known.
    fn type_names(&self, dialect: &str) -> Vec<String>;

    /// The dialects that it has read in part or not at all, each with the reason.
    fn gaps(&self) -> Vec<(String, Gap)>;
}

pub enum Gap {
    /// A file, and the include that it cannot find.
    Include(PathBuf, String),
    /// A fault in the TableGen, with its place.
    Error(String),
}
