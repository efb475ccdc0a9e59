//! Handles that borrow nothing.

use mlir_analyzer_db::Key;
use mlir_analyzer_ir as ir;

use super::{Block, Home, Op, Region, Value};
use crate::File;

macro_rules! ids {
    ($($handle:ident $id:ident $get:ident $find:ident |$own:ident| $in_file:expr, $make:expr;)*) => {$(
        #[doc = concat!("Stands for one [`", stringify!($handle), "`] until its file is next edited.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $id(Key<ir::$id>);

        impl $handle<'_> {
            /// `None` in a copy.
            pub fn id(self) -> Option<$id> {
                let $own = self;
                Some($id($in_file?.to_key()))
            }
        }

        impl File {
            /// `None` if the id is from another file, or from before an edit.
            pub fn $get(&self, id: $id) -> Option<$handle<'_>> {
                self.document.$find(id.0).map(Home::File).map($make)
            }
        }
    )*};
}

ids! {
    Op OpId op op_by_key |op| op.in_file(), Op;
    Value ValueId value value_by_key |value| value.in_file(), Value::of;
    Block BlockId block block_by_key |block| block.0.in_file(), Block;
    Region RegionId region region_by_key |region| region.0.in_file(), Region;
}
