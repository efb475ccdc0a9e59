//! What a dialect tells the general passes: of itself, and in the rows of its ops.

use mlir_analyzer_ir::{Attr, NewOp, Op, Type, ValueId};
use mlir_analyzer_semantics::{Registry, Row};

use crate::passes::evaluate::LARGE_BYTES;
use crate::pattern::Rewrite;

/// A dialect gives these to `Hooks::extend`, if they are not the default.
#[derive(Clone, Copy)]
pub struct Conventions {
    /// The op in which it keeps a constant of that value and type.
    pub constant: fn(&Attr, Type) -> &'static str,
    /// The most bytes that evaluating this op may give; `None` if it is not to be evaluated.
    pub folded_bytes: fn(Op<'_>) -> Option<u64>,
    /// Whether a constant's type may say less than its value's.
    pub has_vague_constants: bool,
    /// Whether the constant operands of a commutative op move to the end.
    pub sorts_operands: bool,
    /// For a dialect whose calls need not have the types of their callees. Its unknown ops can be
    /// inlined too.
    pub cast: Option<fn(ValueId, Type) -> NewOp>,
}

impl Conventions {
    pub const DEFAULT: Conventions = Conventions {
        constant: |_, _| "arith.constant",
        folded_bytes: |_| Some(LARGE_BYTES),
        has_vague_constants: false,
        sorts_operands: true,
        cast: None,
    };

    pub fn of(dialect: &str, registry: &Registry) -> Conventions {
        registry.extension(dialect).copied().unwrap_or(Conventions::DEFAULT)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It could take a constant from outside, but its dialect wants that to stay inside.
    KeepsConstants,
    /// It is a call that may give way to its callee.
    Inlinable,
}

impl Role {
    pub fn is_of(self, op: Op<'_>, registry: &Registry) -> bool {
        registry.info_of(op).is_some_and(|info| info.semantics.all().any(|it: &Role| *it == self))
    }
}

pub(crate) struct Fold(pub(crate) Rewrite);

/// What a row can say about rewriting its ops.
pub trait Rewrites {
    /// A rewrite that makes no new op but a constant. Every driver tries these first, in order.
    fn fold(&mut self, rewrite: Rewrite) -> &mut Row;

    fn role(&mut self, role: Role) -> &mut Row;
}

impl Rewrites for Row {
    fn fold(&mut self, rewrite: Rewrite) -> &mut Row {
        self.extend(Fold(rewrite))
    }

    fn role(&mut self, role: Role) -> &mut Row {
        self.extend(role)
    }
}
