//! Why shapes do not fit.

use std::fmt;

use crate::Dim;

pub type Result<T, E = ShapeError> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShapeError {
    pub message: String,
    /// The sizes at fault, each of which may know where it came from.
    pub sizes: Vec<Dim>,
}

impl ShapeError {
    pub fn new(message: impl Into<String>) -> ShapeError {
        ShapeError { message: message.into(), sizes: Vec::new() }
    }

    /// Two sizes that must be equal are not. `what` is plural: "the contracted sizes".
    pub fn clash(what: &str, ours: Dim, theirs: Dim) -> ShapeError {
        ShapeError::new(format!("{what} differ: {ours} and {theirs}")).blame([ours, theirs])
    }

    #[must_use]
    pub fn blame(mut self, sizes: impl IntoIterator<Item = Dim>) -> ShapeError {
        self.sizes.extend(sizes);
        self
    }
}

impl fmt::Display for ShapeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ShapeError {}

/// Returns a [`ShapeError`] with the formatted message, or what it converts into, unless the
/// condition holds. Sizes to blame may come first: `require!(ok, [a, b], "...")`. Without a message
/// it returns the error's default.
#[macro_export]
macro_rules! require {
    ($holds:expr $(,)?) => {
        match $holds {
            true => {}
            false => return Err(Default::default()),
        }
    };
    ($holds:expr, [$($size:expr),*], $($message:tt)+) => {
        match $holds {
            true => {}
            false => return Err($crate::ShapeError::new(format!($($message)+)).blame([$($size),*]).into()),
        }
    };
    ($holds:expr, $($message:tt)+) => {
        $crate::require!($holds, [], $($message)+)
    };
}
