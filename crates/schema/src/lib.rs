//! Op definitions as data: their model, file format and TableGen import. Knows no one dialect.

mod constraint;
mod enums;
mod file;
mod format;
mod import;
mod op;
mod relation;
mod traits;

pub use self::constraint::{AttrConstraint, TypeConstraint};
pub use self::enums::{EnumDef, EnumStorage};
pub use self::file::{DefinitionError, DialectFile, Literals};
pub use self::format::{Element, Typed};
pub use self::import::{ImportError, ImportedDialect, Source, import_tablegen};
pub use self::op::{
    Arity, AttrDef, Groups, OPERAND_SEGMENTS, OpDef, Presence, RESULT_SEGMENTS, RegionDef,
    ResultNames, Spelling, SuccessorDef, Syntax, ValueDef,
};
pub use self::relation::{Aspect, Derivation, Part, Relation};
pub use self::traits::{Trait, Traits};
