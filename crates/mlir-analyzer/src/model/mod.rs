//! The functions, regions, blocks, ops and values of a file, as handles that are cheap to copy.
//!
//! Whatever leads out of a function, or tells where it is, says so with a [`Read`](mlir_analyzer_db::Read).

mod attribute;
mod block;
mod function;
mod id;
mod op;
mod ty;
mod value;

use mlir_analyzer_db::InFile;
use mlir_analyzer_rewrite::Match;

pub use self::attribute::Attribute;
pub use self::block::{Block, Region};
pub use self::function::{Function, Summary, Total};
pub use self::id::{BlockId, OpId, RegionId, ValueId};
pub use self::op::{Op, SourceLine};
pub use self::ty::Type;
pub use self::value::Value;
pub(crate) use self::value::ValueHome;

/// Where an entity is.
#[derive(Clone, Copy)]
pub(crate) enum Home<'a, T> {
    File(InFile<'a, T>),
    /// In what a pass is rewriting. A pattern has the means to change that.
    Copy(T, Option<Match<'a>>),
}

impl<'a, T: Copy> Home<'a, T> {
    fn ir(self) -> T {
        match self {
            Home::File(it) => *it,
            Home::Copy(it, _) => it,
        }
    }

    fn in_file(self) -> Option<InFile<'a, T>> {
        match self {
            Home::File(it) => Some(it),
            Home::Copy(..) => None,
        }
    }

    /// The entities that one of two functions leads to.
    fn all<U, A, B>(
        self,
        in_file: impl FnOnce(InFile<'a, T>) -> A,
        in_copy: impl FnOnce(T) -> B,
    ) -> impl Iterator<Item = Home<'a, U>>
    where
        A: IntoIterator<Item = InFile<'a, U>>,
        B: IntoIterator<Item = U>,
    {
        match self {
            Home::File(it) => itertools::Either::Left(in_file(it).into_iter().map(Home::File)),
            Home::Copy(it, means) => itertools::Either::Right(
                in_copy(it).into_iter().map(move |it| Home::Copy(it, means)),
            ),
        }
    }
}

impl<T: Copy + PartialEq> PartialEq for Home<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Home::File(ours), Home::File(theirs)) => {
                ours == theirs && std::ptr::eq(ours.document(), theirs.document())
            }
            (Home::Copy(ours, _), Home::Copy(theirs, _)) => ours == theirs,
            _ => false,
        }
    }
}

impl<T: Copy + Eq> Eq for Home<'_, T> {}
