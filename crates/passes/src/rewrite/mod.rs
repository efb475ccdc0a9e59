//! Patterns, and the greedy driver that applies them.
//!
//! A pattern only reads. It answers with the [`Rewrite`] to make or with the [`Miss`] that stopped
//! it, so a pattern that gives up halfway has changed nothing.

mod constants;
mod driver;
mod fold;
mod regions;
mod rewriter;
mod worklist;

use mlir_analyzer_dialects::Registry;
use mlir_analyzer_ir::{Attr, NewOp, Op, Place, Value};
use mlir_analyzer_schema::Trait;

pub(crate) use self::driver::{apply_greedily, apply_greedily_in};
pub(crate) use self::fold::Folded;
use self::rewriter::Rewriter;

pub(crate) struct Pattern {
    /// The name of the op at which it starts; any op if `None`.
    pub(crate) root: Option<&'static str>,
    pub(crate) matcher: fn(Match<'_>) -> Matched,
}

pub(crate) type Matched<T = Rewrite> = Result<T, Miss>;

/// Why a pattern does not apply.
pub(crate) enum Miss {
    /// The ops are not those that the pattern is about.
    Unrelated,
    /// They are, but this condition fails.
    Near(String),
}

/// Ends the match with a reason, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        if !$condition {
            return Err($crate::rewrite::Miss::Near(format!($($reason)+)));
        }
    };
}
pub(crate) use require;

pub(crate) trait OrUnrelated<T> {
    fn or_unrelated(self) -> Matched<T>;
}

impl<T> OrUnrelated<T> for Option<T> {
    fn or_unrelated(self) -> Matched<T> {
        self.ok_or(Miss::Unrelated)
    }
}

/// The op at which a pattern or a fold is tried. It has a definition and was parsed in full.
#[derive(Clone, Copy)]
pub(crate) struct Match<'a> {
    pub(crate) op: Op<'a>,
    pub(crate) registry: &'a Registry,
}

impl<'a> Match<'a> {
    pub(crate) fn has(self, wanted: Trait) -> bool {
        self.registry.has_trait(self.op, wanted)
    }

    /// The operands, if there are that many.
    pub(crate) fn operands<const COUNT: usize>(self) -> Option<[Value<'a>; COUNT]> {
        let ids: [_; COUNT] = self.op.operand_ids().try_into().ok()?;
        Some(ids.map(|id| self.op.body().value(id)))
    }

    /// The result, if there is just one.
    pub(crate) fn result(self) -> Option<Value<'a>> {
        self.op.result(0).filter(|_| self.op.result_ids().len() == 1)
    }

    /// An attribute, or its default.
    pub(crate) fn attr(self, name: &str) -> Option<&'a Attr> {
        self.registry.attr(self.op, name)
    }

    pub(crate) fn flag(self, name: &str) -> bool {
        self.attr(name).and_then(Attr::as_bool) == Some(true)
    }

    /// `op`, if it has one of these names.
    pub(crate) fn named(self, op: Op<'a>, names: &[&str]) -> Option<Match<'a>> {
        (op.is_exact() && names.contains(&op.name().as_str())).then_some(Match { op, ..self })
    }

    /// The op of that name which gives `value`.
    pub(crate) fn producer(self, value: Value<'a>, name: &str) -> Option<Match<'a>> {
        self.named(value.producer()?, &[name])
    }

    /// The newest user of the result that has one of these names.
    pub(crate) fn user(self, names: &[&str]) -> Option<Match<'a>> {
        self.result()?.users().find_map(|user| self.named(user, names))
    }

    pub(crate) fn has_one_use(self) -> bool {
        self.result().is_some_and(|result| result.uses().len() == 1)
    }

    /// The value of a constant op's result.
    pub(crate) fn constant(self, value: Value<'a>) -> Option<&'a Attr> {
        let is_constant = |op: &Op<'_>| self.registry.has_trait(*op, Trait::ConstantLike);
        value.producer().filter(is_constant)?.attr("value")
    }
}

/// A change that is yet to be made.
pub(crate) struct Rewrite(Box<dyn FnOnce(&mut Rewriter<'_>)>);

impl Rewrite {
    /// Puts `new` at `place`, and its results in place of those of `old`.
    pub(crate) fn replace(old: Op<'_>, new: NewOp, place: Place) -> Rewrite {
        let old = old.id();
        Rewrite(Box::new(move |rewriter| {
            let new = rewriter.insert(place, new, old);
            let results = rewriter.body().op(new).result_ids().to_vec();
            rewriter.replace(old, &results);
        }))
    }

    pub(crate) fn set_operand(op: Op<'_>, index: usize, value: Value<'_>) -> Rewrite {
        let (op, mut operands) = (op.id(), op.operand_ids().to_vec());
        operands[index] = value.id();
        Rewrite(Box::new(move |rewriter| rewriter.set_operands(op, operands)))
    }
}
