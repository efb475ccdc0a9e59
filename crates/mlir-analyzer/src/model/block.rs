//! Regions and their blocks.

use std::fmt;

use mlir_analyzer_db::{FileBlock, FileRegion};
use mlir_analyzer_ir as ir;

use super::{Home, Op, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Region<'a>(pub(super) Home<'a, ir::Region<'a>>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block<'a>(pub(super) Home<'a, ir::Block<'a>>);

impl<'a> Region<'a> {
    /// The first is where it is entered.
    pub fn blocks(self) -> Vec<Block<'a>> {
        self.0.all(FileRegion::blocks, ir::Region::blocks).map(Block).collect()
    }
}

impl<'a> Block<'a> {
    /// Such as `^bb1`.
    pub fn label(self) -> Option<String> {
        Some(self.0.ir().label()).filter(|it| !it.is_empty()).map(|it| format!("^{it}"))
    }

    pub fn arguments(self) -> Vec<Value<'a>> {
        self.0.all(FileBlock::arguments, ir::Block::arguments).map(Value::of).collect()
    }

    /// Those directly in it.
    pub fn ops(self) -> impl Iterator<Item = Op<'a>> {
        self.0.all(FileBlock::ops, ir::Block::ops).filter_map(Op::real)
    }

    /// The blocks to which its last op may branch.
    pub fn successors(self) -> Vec<Block<'a>> {
        self.0.all(FileBlock::successors, ir::Block::successors).map(Block).collect()
    }
}

impl fmt::Debug for Region<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.blocks()).finish()
    }
}

impl fmt::Debug for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.label().as_deref().unwrap_or("entry"))
    }
}
