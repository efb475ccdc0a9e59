//! Why a call was refused.

use std::fmt;
use std::ops::Range;

use crate::Diagnostic;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The text would be 4 GiB or more.
    TooLarge,
    /// The range is reversed, passes the end of the text, or splits a character.
    InvalidRange(Range<usize>),
    /// A settings or definition file cannot be read; the text says which, and why.
    Settings(String),
    /// A pipeline or another argument cannot be understood; the text says why.
    InvalidArgument(String),
    /// The text of a [`Pattern`](crate::Pattern) is wrong at that character, counted from 1.
    InvalidPattern { column: usize, message: String },
    /// A file cannot be read, or is not text; the text says which, and why.
    Unreadable(String),
    /// The file has errors, or a pass has failed on it.
    Diagnostics(Vec<Diagnostic>),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::TooLarge => f.write_str("the largest text that can be held is 4 GiB"),
            Error::InvalidRange(range) => write!(f, "{range:?} is not a range of the text"),
            Error::InvalidPattern { column, message } => {
                write!(f, "column {column} of the pattern: {message}")
            }
            Error::Settings(message)
            | Error::Unreadable(message)
            | Error::InvalidArgument(message) => f.write_str(message),
            Error::Diagnostics(all) => {
                f.write_str(all.first().map_or("the file has errors", |first| &first.message))
            }
        }
    }
}

impl std::error::Error for Error {}

impl Error {
    pub(crate) fn in_copy() -> Error {
        Error::InvalidArgument("the op is in a pass, and not in a file".into())
    }
}
