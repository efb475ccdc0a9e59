//! Folds: rewrites that need no new op but a constant, and that every greedy pass makes.

use mlir_analyzer_ir::{Attr, NewOp, Place, Value, ValueId};
use mlir_analyzer_schema::Trait;

use super::{Match, Rewrite};
use crate::tf;

type Fold = fn(Match<'_>) -> Option<Folded>;

/// What an op's one result is known to be.
pub(crate) enum Folded {
    Value(ValueId),
    Constant(Attr),
}

impl From<Value<'_>> for Folded {
    fn from(value: Value<'_>) -> Folded {
        Folded::Value(value.id())
    }
}

/// The folds of a dialect, and the op that holds a constant which one of them gives.
fn dialect_fold(dialect: &str) -> Option<(Fold, &'static str)> {
    match dialect {
        "tf" => Some((tf::folds::fold, "tf.Const")),
        _ => None,
    }
}

pub(super) fn fold(at: Match<'_>) -> Option<Rewrite> {
    if at.has(Trait::ConstantLike) {
        return None;
    }
    by_dialect(at).or_else(|| constants_last(at)).or_else(|| forward(at, repeated(at)?))
}

fn by_dialect(at: Match<'_>) -> Option<Rewrite> {
    let (fold, constant_op) = dialect_fold(at.op.name().dialect())?;
    let ty = at.result()?.ty();
    match fold(at)? {
        Folded::Value(value) => forward(at, at.op.body().value(value)),
        Folded::Constant(value) => (value.value_type() == Some(ty)).then(|| {
            let constant = NewOp::new(constant_op).attr("value", value).results([ty]);
            Rewrite::replace(at.op, constant, Place::Before(at.op.id()))
        }),
    }
}

/// Replaces the op by `value`, if that keeps the type.
fn forward(at: Match<'_>, value: Value<'_>) -> Option<Rewrite> {
    at.result().filter(|&result| result != value && result.ty() == value.ty())?;
    let (op, value) = (at.op.id(), value.id());
    Some(Rewrite(Box::new(move |rewriter| rewriter.replace(op, &[value]))))
}

fn constants_last(at: Match<'_>) -> Option<Rewrite> {
    let is_constant = |value: Value<'_>| at.constant(value).is_some();
    // StableHLO has no folds, so that a program stays as its exporter wrote it.
    let may_swap =
        at.has(Trait::Commutative) && !matches!(at.op.name().dialect(), "stablehlo" | "chlo");
    if !may_swap || at.op.operands().map(is_constant).is_sorted() {
        return None;
    }
    let (op, mut operands) = (at.op.id(), at.op.operand_ids().to_vec());
    operands.sort_by_key(|&operand| is_constant(at.op.body().value(operand)));
    Some(Rewrite(Box::new(move |rewriter| rewriter.set_operands(op, operands))))
}

/// `f(f(x))` is `f(x)` for an idempotent `f`, and `x` for an involution.
fn repeated(at: Match<'_>) -> Option<Value<'_>> {
    if let Some([left, right]) = at.operands() {
        return (left == right && at.has(Trait::Idempotent)).then_some(left);
    }
    let [operand] = at.operands()?;
    let inner = at.producer(operand, &at.op.name())?;
    if at.has(Trait::Idempotent) {
        return Some(operand);
    }
    inner.op.operand(0).filter(|_| at.has(Trait::Involution))
}
