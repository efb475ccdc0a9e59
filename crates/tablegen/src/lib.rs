//! A front end for TableGen. Knows nothing of MLIR, and runs no program.
//!
//! ```text
//! lexer -> preprocessor -> parser -> evaluator -> records
//! ```
//!
//! An error costs only the value that it is in, which becomes [`Value::Unknown`]. So a file that
//! misses an include, or was written for another version of one, still gives most of its records.
//! Types are converted but not checked.

mod ast;
mod evaluator;
mod json;
mod lexer;
mod outline;
mod parser;
mod preprocessor;
mod records;
#[cfg(test)]
mod tests;
mod value;

use std::fmt;
use std::path::{Path, PathBuf};

pub use self::outline::{Declaration, Outline};
pub use self::records::{Record, Records};
pub use self::value::Value;

/// Gives the files that are read.
pub trait Files {
    /// The file that `include "name"` stands for in the file `from`.
    fn find(&mut self, name: &str, from: &Path) -> Option<PathBuf>;
    fn read(&mut self, path: &Path) -> Result<String, String>;
}

/// Both numbers count from 1, the column in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// An index into [`Records::files`].
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub path: PathBuf,
    pub line: u32,
    pub column: u32,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}: {}", self.path.display(), self.line, self.column, self.message)
    }
}

const MOST_ERRORS: usize = 100;

#[derive(Default)]
struct Errors(Vec<(Place, String)>);

impl Errors {
    fn add(&mut self, at: Place, message: impl Into<String>) {
        if self.0.len() < MOST_ERRORS && self.0.iter().all(|(other, _)| *other != at) {
            self.0.push((at, message.into()));
        }
    }
}

/// Runs one level of a recursion whose depth the input decides.
fn with_stack<R>(run: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(128 << 10, 4 << 20, run)
}

/// Reads `roots` as if one file included each that those before it have not.
pub fn evaluate(roots: &[PathBuf], files: &mut dyn Files) -> (Records, Vec<Error>) {
    let mut errors = Errors::default();
    let (tokens, paths) = preprocessor::run(roots, files, &mut errors);
    let statements = parser::parse(&tokens, &mut errors);
    let records = Records::new(evaluator::run(&statements, &mut errors), paths);
    let placed = |(Place { file, line, column }, message)| {
        let path = records.files().get(file as usize).cloned().unwrap_or_default();
        Error { path, line, column, message }
    };
    let errors = errors.0.into_iter().map(placed).collect();
    (records, errors)
}
