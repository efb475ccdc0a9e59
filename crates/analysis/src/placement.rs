//! How values are spread over devices, as a dialect tells it.

use mlir_analyzer_ir::Dict;
use mlir_analyzer_ir::Op;
use mlir_analyzer_ir::Type;
use mlir_analyzer_semantics::verify::AttrOwner;
/// The part of a value that one device holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shard {
    /// As the program spells it.
    pub sharding: String,
    pub ty: Type,
    pub devices: i64,
}

/// Gives the attributes of the symbol of a name.
pub type Symbols<'a> = &'a dyn Fn(&str) -> Option<Dict>;

/// A dialect's extension. It takes an op, one of its results or of its region's arguments, and
/// that value's type.
pub struct Placement(pub fn(Op<'_>, AttrOwner, Type, Symbols<'_>) -> Option<Shard>);
