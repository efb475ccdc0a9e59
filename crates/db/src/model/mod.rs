//! The one door to what is known of a file. Its ops, values, blocks and tokens are handles that
//! lead to each other and to the text, and none shows where the file is cut.

mod blocks;
mod chunks;
mod keys;
mod locations;
mod ops;
mod origins;
mod overview;
pub(crate) mod sources;
mod targets;
mod tokens;
mod values;

use std::ops::Deref;

use mlir_analyzer_ir::{Block, Op, Region, Value};
use mlir_analyzer_syntax::{Parsed, TextRange};

use crate::database::Db;
use crate::document::Document;
use crate::inputs::Segment;

pub use self::keys::Key;
pub use self::overview::Listed;
pub use self::targets::{Kind, Symbol, Target};
pub use self::tokens::{Token, Trees};
pub use self::values::ValueName;

/// An entity of a file. It derefs to its IR, for what needs no other entity: a name, a type or an
/// attribute.
#[derive(Clone, Copy)]
pub struct InFile<'a, T> {
    document: &'a Document,
    segment: Segment,
    ir: T,
}

pub type FileOp<'a> = InFile<'a, Op<'a>>;
/// A definition, or a mention that may stand for one elsewhere.
pub type FileValue<'a> = InFile<'a, Value<'a>>;
pub type FileBlock<'a> = InFile<'a, Block<'a>>;
pub type FileRegion<'a> = InFile<'a, Region<'a>>;

impl<T> Deref for InFile<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.ir
    }
}

impl<T: PartialEq> PartialEq for InFile<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        self.segment == other.segment && self.ir == other.ir
    }
}

impl<T: Eq> Eq for InFile<'_, T> {}

impl Document {
    pub(crate) fn handle<T>(&self, segment: Segment, ir: T) -> InFile<'_, T> {
        InFile { document: self, segment, ir }
    }
}

impl<'a, T: Copy> InFile<'a, T> {
    pub fn document(self) -> &'a Document {
        self.document
    }

    fn db(self) -> &'a dyn Db {
        self.document.db()
    }

    /// Another entity of the same segment.
    fn with<U>(self, ir: U) -> InFile<'a, U> {
        self.document.handle(self.segment, ir)
    }

    fn parsed(self) -> &'a Parsed {
        self.document.parsed(self.segment)
    }

    fn absolute(self, range: TextRange) -> TextRange {
        self.document.absolute(self.segment, range)
    }
}
