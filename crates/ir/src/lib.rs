//! MLIR's types, attributes and operations, in arenas. Knows no dialect and reads no text.

mod affine;
mod attr;
mod body;
mod cancel;
mod code;
mod dense;
mod diagnostic;
mod dialect_value;
mod dict;
pub mod display;
mod dominance;
mod float;
mod location;
mod mention;
mod name;
mod spelling;
mod types;
mod weights;

pub use self::affine::{AffineExpr, AffineMap, AffineOp, IntegerSet};
pub use self::attr::{Attr, AttrKind, wrap_integer};
pub use self::body::{
    Block, BlockId, Body, Def, Form, Fragment, List, Loose, Mapping, NameTables, NewOp, Op, OpId,
    Origin, Place, Region, RegionId, Substitution, Use, Value, ValueId, id_at, index_of,
};
pub use self::cancel::{Cancellation, Cancelled, checkpoint};
pub use self::code::Code;
pub use self::dense::{Dense, decode_hex, encode_hex};
pub use self::diagnostic::{Anchor, Diagnostic, Fix, Severity, closest, count};
pub use self::dialect_value::DialectValue;
pub use self::dict::Dict;
pub use self::dominance::Dominance;
pub use self::float::FloatKind;
pub use self::location::Location;
pub use self::mention::{Mention, mentions_in, unescape};
pub use self::name::Name;
pub use self::types::{DYNAMIC, Signedness, Type, TypeKind};
pub use self::weights::{Blob, Weights};

/// Runs one level of a recursion whose depth the input decides, on more stack if it is needed.
pub fn with_stack<R>(run: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(256 * 1024, 8 * 1024 * 1024, run)
}
