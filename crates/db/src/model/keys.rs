//! Handles that borrow nothing, for those who cannot hold a reference.

use mlir_analyzer_ir::{BlockId, OpId, RegionId, ValueId};

use crate::parse::body;
use crate::{Document, FileBlock, FileOp, FileRegion, FileValue};

/// It stands for an entity until the file is next edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key<Id> {
    version: u64,
    segment: u32,
    id: Id,
}

macro_rules! keyed {
    ($($handle:ident $id:ident $get:ident $find:ident;)*) => {$(
        impl $handle<'_> {
            pub fn to_key(self) -> Key<$id> {
                Key { version: self.document.version(), segment: self.segment.number(self.db()), id: self.ir.id() }
            }
        }

        impl Document {
            pub fn $find(&self, key: Key<$id>) -> Option<$handle<'_>> {
                let segment = self.numbered(key.segment).filter(|_| key.version == self.version())?;
                Some(self.handle(segment, body(self.db(), segment).$get(key.id)))
            }
        }
    )*};
}

keyed! {
    FileOp OpId op op_by_key;
    FileValue ValueId value value_by_key;
    FileBlock BlockId block block_by_key;
    FileRegion RegionId region region_by_key;
}
