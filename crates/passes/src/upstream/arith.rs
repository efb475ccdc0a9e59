//! Identities of `arith`. Those of floats hold for every value, NaN and the sign of zero included.

use mlir_analyzer_ir::{Attr, Dense, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern, require};

use crate::unchanged::same_type;

pub(crate) const FOLDS: &[Pattern] = &[
    pattern("arith.addi arith.subi arith.ori arith.xori arith.shli arith.shrsi arith.shrui", |m| {
        neutral(m, 0.0)
    }),
    pattern(
        "arith.muli arith.divsi arith.divui arith.ceildivsi arith.ceildivui arith.floordivsi",
        |m| neutral(m, 1.0),
    ),
    pattern("arith.mulf arith.divf", |m| neutral(m, 1.0)),
    pattern("arith.addf", |m| neutral(m, -0.0)),
    pattern("arith.subf", |m| neutral(m, 0.0)),
    pattern("arith.andi", |m| neutral(m, all_ones(m)?)),
    pattern("arith.muli arith.andi", |m| absorbing(m, 0.0)),
    pattern("arith.ori", |m| absorbing(m, all_ones(m)?)),
    pattern("arith.remsi arith.remui", |m| {
        require!(is(m.operand(1)?, 1.0));
        to_number(m, 0)
    }),
    pattern("arith.subi arith.xori", |m| twice(m).and_then(|_| to_number(m, 0))),
    pattern("arith.maxsi arith.maxui arith.minsi arith.minui", |m| m.fold_to(twice(m)?)),
    pattern("arith.maximumf arith.minimumf arith.maxnumf arith.minnumf", |m| m.fold_to(twice(m)?)),
    pattern("arith.addi", |m| undone(m, "arith.subi")),
    pattern("arith.subi", |m| undone(m, "arith.addi")),
    pattern("arith.xori", |m| undone(m, "arith.xori")),
    pattern("arith.negf", |m| m.fold_to(m.operand(0)?.made_by("arith.negf")?.operand(0)?)),
    pattern("arith.trunci", |m| {
        m.fold_to(m.operand(0)?.made_by("arith.extsi arith.extui")?.operand(0)?)
    }),
    pattern("arith.truncf", |m| m.fold_to(m.operand(0)?.made_by("arith.extf")?.operand(0)?)),
    pattern("arith.bitcast", same_type),
    pattern("arith.extsi arith.extui arith.trunci arith.bitcast", one_cast_for_two),
    pattern("arith.cmpi", compared_with_itself),
    pattern("arith.cmpi", constant_to_the_right),
    pattern("arith.select", decided_select),
];

pub(crate) const CANONICAL: &[Pattern] = &[pattern("arith.addi arith.muli", gather_constants)];

fn is(value: Val<'_>, number: f64) -> bool {
    value.splat().is_ok_and(|splat| splat.to_bits() == number.to_bits())
}

fn all_ones(m: Match<'_>) -> Matched<f64> {
    Ok(if m.ty()?.element().is_int(1) { 1.0 } else { -1.0 })
}

fn neutral(m: Match<'_>, number: f64) -> Matched {
    require!(is(m.operand(1)?, number));
    m.fold_to(m.operand(0)?)
}

fn absorbing(m: Match<'_>, number: f64) -> Matched {
    require!(is(m.operand(1)?, number));
    m.fold_to(m.operand(1)?)
}

fn twice(m: Match<'_>) -> Matched<Val<'_>> {
    let [left, right] = m.operands()?;
    Some(left).filter(|_| left == right).or_unrelated()
}

fn number(ty: Type, value: i64) -> Matched<Attr> {
    match ty.is_shaped() {
        true => ty.static_shape().map(|_| Dense::from_ints(ty, [value]).into()).or_unrelated(),
        false => Ok(Attr::int(value, ty)),
    }
}

fn to_number(m: Match<'_>, value: i64) -> Matched {
    m.fold_to_constant(number(m.ty()?, value)?)
}

/// `(a - b) + b` is `a`, and so on.
fn undone(m: Match<'_>, inverse: &str) -> Matched {
    let [left, right] = m.operands()?;
    let undo = |outer: Val<'_>, inner: Val<'_>| {
        let [kept, other] = inner.made_by(inverse)?.operands()?.map(Val::id);
        let swaps = inverse != "arith.subi";
        let kept = (other == outer.id())
            .then_some(kept)
            .or((swaps && kept == outer.id()).then_some(other));
        m.fold_to(m.val(kept.or_unrelated()?))
    };
    undo(right, left).or_else(|miss| if m.is("arith.subi") { Err(miss) } else { undo(left, right) })
}

fn one_cast_for_two(m: Match<'_>) -> Matched {
    m.set_operand(0, m.operand(0)?.made_by(m.name())?.operand(0)?)
}

/// `eq, ne, slt, sle, sgt, sge, ult, ule, ugt, uge`: whether each holds of equal values, and the
/// one that it becomes when its operands swap.
const PREDICATES: [(bool, i64); 10] = [
    (true, 0),
    (false, 1),
    (false, 4),
    (true, 5),
    (false, 2),
    (true, 3),
    (false, 8),
    (true, 9),
    (false, 6),
    (true, 7),
];

fn predicate(m: Match<'_>) -> Matched<(bool, i64)> {
    PREDICATES.get(m.int("predicate")? as usize).copied().or_unrelated()
}

fn compared_with_itself(m: Match<'_>) -> Matched {
    twice(m)?;
    to_number(m, predicate(m)?.0.into())
}

fn constant_to_the_right(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    require!(left.constant().is_ok() && right.constant().is_err());
    m.set_attr("predicate", Attr::i64(predicate(m)?.1))?;
    m.set_operands([right, left])
}

fn decided_select(m: Match<'_>) -> Matched {
    let [condition, yes, no] = m.operands()?;
    if yes.element().is_int(1) && is(yes, 1.0) && is(no, 0.0) && condition.ty() == yes.ty() {
        return m.fold_to(condition);
    }
    m.fold_to(if yes == no || condition.int()? != 0 { yes } else { no })
}

/// `(x + a) + b` is `x + (a + b)`.
fn gather_constants(m: Match<'_>) -> Matched {
    let [inner, second] = m.operands()?;
    let [input, first] = inner.made_by(m.name())?.operands()?;
    require!(m.ty()?.element().width().is_some_and(|width| width <= 64));
    let (first, second) = (first.int()?, second.int()?);
    let both =
        if m.is("arith.addi") { first.wrapping_add(second) } else { first.wrapping_mul(second) };
    let constant = m.constant("arith.constant", number(m.ty()?, both)?);
    m.rebuild([input, constant]).without("overflowFlags").replacing(m)
}
