//! The `arith` dialect, where the op and not the type says whether an integer has a sign.

use std::cmp::Ordering;

use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::compare::Comparison;
use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Call, Fault, Result, Runs, Tensor, many, one};
use mlir_analyzer_ir::{Attr, AttrKind, Code, Dense, Signedness, Type, TypeKind};
use mlir_analyzer_rewrite::passes::evaluate::on_constants;
use mlir_analyzer_rewrite::passes::unchanged::same_type;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Rewrites, Val};
use mlir_analyzer_semantics::shape::values::{self, elementwise};
use mlir_analyzer_semantics::shape::{Context, Outcome, rules};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::require;

use super::rules::{from_and_to, has_type};
use crate::names::arith::*;

const SIGNED: Signedness = Signedness::Signed;
const UNSIGNED: Signedness = Signedness::Unsigned;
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

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ADDF]).kernel(|call| apply(call, Binary::Add, SIGNED)).fold(|m| neutral(m, -0.0));
    rows.row(&[ADDI])
        .shape(|cx| elementwise(cx, |a, b| a + b))
        .kernel(|call| apply(call, Binary::Add, SIGNED))
        .fold(|m| neutral(m, 0.0))
        .fold(|m| undone(m, SUBI));
    rows.row(&[ADDUI_EXTENDED]).kernel_values(|call| {
        let sum = apply(call, Binary::Add, UNSIGNED)?;
        many([sum.clone(), sum.compare(Comparison::Less, &operand(call, 0, UNSIGNED)?)?])
    });
    rows.row(&[ANDI])
        .kernel(|call| apply(call, Binary::And, SIGNED))
        .fold(|m| neutral(m, all_ones(m)?))
        .fold(|m| absorbing(m, 0.0));
    rows.row(&[BITCAST])
        .verify(keeps_shape_of_operand)
        .verify(|cx| width(cx, Ordering::Equal, "as wide as"))
        .kernel(|call| call.tensor(0)?.bitcast(call.element()?))
        .fold(same_type)
        .fold(one_cast_for_two);
    rows.row(&[CEILDIVSI])
        .shape(|cx| elementwise(cx, values::ceiling_quotient))
        .kernel(|call| apply(call, Binary::CeilDiv, SIGNED))
        .fold(|m| neutral(m, 1.0));
    rows.row(&[CEILDIVUI])
        .shape(|cx| elementwise(cx, values::ceiling_quotient))
        .kernel(|call| apply(call, Binary::CeilDiv, UNSIGNED))
        .fold(|m| neutral(m, 1.0));
    rows.row(&[CMPF]).kernel(compare);
    rows.row(&[CMPI]).kernel(compare).fold(compared_with_itself).fold(constant_to_the_right);
    rows.row(&[CONSTANT]).verify(constant).kernel(|call| call.tensor_attr("value"));
    rows.row(&[DIVF]).kernel(|call| apply(call, Binary::Div, SIGNED)).fold(|m| neutral(m, 1.0));
    rows.row(&[DIVSI])
        .shape(|cx| elementwise(cx, values::quotient))
        .kernel(|call| apply(call, Binary::Div, SIGNED))
        .fold(|m| neutral(m, 1.0));
    rows.row(&[DIVUI])
        .shape(|cx| elementwise(cx, values::quotient))
        .kernel(|call| apply(call, Binary::Div, UNSIGNED))
        .fold(|m| neutral(m, 1.0));
    rows.row(&[EXTF])
        .verify(keeps_shape_of_operand)
        .verify(|cx| width(cx, Ordering::Greater, "wider than"))
        .kernel(|call| cast(call, SIGNED));
    rows.row(&[EXTSI])
        .verify(keeps_shape_of_operand)
        .verify(|cx| width(cx, Ordering::Greater, "wider than"))
        .shape(cast_unless_bit)
        .kernel(|call| cast(call, SIGNED))
        .fold(one_cast_for_two);
    rows.row(&[EXTUI])
        .verify(keeps_shape_of_operand)
        .verify(|cx| width(cx, Ordering::Greater, "wider than"))
        .kernel(|call| cast(call, UNSIGNED))
        .fold(one_cast_for_two);
    rows.row(&[FLOORDIVSI])
        .shape(|cx| elementwise(cx, values::quotient))
        .kernel(|call| apply(call, Binary::FloorDiv, SIGNED))
        .fold(|m| neutral(m, 1.0));
    rows.row(&[FPTOSI, SITOFP]).verify(keeps_shape_of_operand).kernel(|call| cast(call, SIGNED));
    rows.row(&[FPTOUI, UITOFP]).verify(keeps_shape_of_operand).kernel(|call| cast(call, UNSIGNED));
    rows.row(&[INDEX_CAST])
        .verify(keeps_shape_of_operand)
        .verify(one_side_is_index)
        .shape(cast_unless_bit)
        .kernel(|call| cast(call, SIGNED));
    rows.row(&[INDEX_CASTUI])
        .verify(keeps_shape_of_operand)
        .verify(one_side_is_index)
        .kernel(|call| cast(call, UNSIGNED));
    rows.row(&[MAXF]).kernel(|call| apply(call, Binary::Max, SIGNED));
    rows.row(&[MAXIMUMF])
        .kernel(|call| apply(call, Binary::Max, SIGNED))
        .fold(|m| m.fold_to(twice(m)?));
    rows.row(&[MAXNUMF]).binary(Binary::MaxNumber).fold(|m| m.fold_to(twice(m)?));
    rows.row(&[MAXSI])
        .shape(|cx| elementwise(cx, if is_bit(cx) { values::lesser } else { values::greater }))
        .kernel(|call| apply(call, Binary::Max, SIGNED))
        .fold(|m| m.fold_to(twice(m)?));
    rows.row(&[MAXUI])
        .kernel(|call| apply(call, Binary::Max, UNSIGNED))
        .fold(|m| m.fold_to(twice(m)?));
    rows.row(&[MINF]).kernel(|call| apply(call, Binary::Min, SIGNED));
    rows.row(&[MINIMUMF])
        .kernel(|call| apply(call, Binary::Min, SIGNED))
        .fold(|m| m.fold_to(twice(m)?));
    rows.row(&[MINNUMF]).binary(Binary::MinNumber).fold(|m| m.fold_to(twice(m)?));
    rows.row(&[MINSI])
        .shape(|cx| elementwise(cx, if is_bit(cx) { values::greater } else { values::lesser }))
        .kernel(|call| apply(call, Binary::Min, SIGNED))
        .fold(|m| m.fold_to(twice(m)?));
    rows.row(&[MINUI])
        .kernel(|call| apply(call, Binary::Min, UNSIGNED))
        .fold(|m| m.fold_to(twice(m)?));
    rows.row(&[MULF]).kernel(|call| apply(call, Binary::Mul, SIGNED)).fold(|m| neutral(m, 1.0));
    rows.row(&[MULI])
        .shape(|cx| elementwise(cx, values::times))
        .kernel(|call| apply(call, Binary::Mul, SIGNED))
        .fold(|m| neutral(m, 1.0))
        .fold(|m| absorbing(m, 0.0));
    rows.row(&[MULSI_EXTENDED]).kernel_values(|call| {
        many([apply(call, Binary::Mul, SIGNED)?, apply(call, Binary::MulHigh, SIGNED)?])
    });
    rows.row(&[MULUI_EXTENDED]).kernel_values(|call| {
        many([apply(call, Binary::Mul, UNSIGNED)?, apply(call, Binary::MulHigh, UNSIGNED)?])
    });
    rows.row(&[NEGF])
        .kernel(|call| call.tensor(0)?.unary(Unary::Neg))
        .fold(|m| m.fold_to(m.operand(0)?.made_by(NEGF)?.operand(0)?));
    rows.row(&[ORI])
        .kernel(|call| apply(call, Binary::Or, SIGNED))
        .fold(|m| neutral(m, 0.0))
        .fold(|m| absorbing(m, all_ones(m)?));
    rows.row(&[REMF]).kernel(|call| apply(call, Binary::Rem, SIGNED));
    rows.row(&[REMSI])
        .shape(|cx| elementwise(cx, values::modulus))
        .kernel(|call| apply(call, Binary::Rem, SIGNED))
        .fold(remainder_by_one);
    rows.row(&[REMUI])
        .shape(|cx| elementwise(cx, values::modulus))
        .kernel(|call| apply(call, Binary::Rem, UNSIGNED))
        .fold(remainder_by_one);
    rows.row(&[SCALING_EXTF]).verify(|cx| width(cx, Ordering::Greater, "wider than"));
    rows.row(&[SCALING_TRUNCF]).verify(|cx| width(cx, Ordering::Less, "narrower than"));
    rows.row(&[SELECT])
        .verify(|cx| match cx.operand(0)? {
            condition if condition.is_int(1) => Ok(()),
            condition => {
                has_type(cx, "the condition", condition, cx.result(0)?.with_element(Type::int(1)))
            }
        })
        .shape(|cx| {
            let sides = cx.facts_from(1);
            match cx.shape(0).rank() {
                None | Some(0) => rules::set_either(cx, &sides),
                _ => rules::same_shape(cx),
            }
        })
        .kernel_values(|call| match call.shape(0)?.is_empty() {
            true => Ok(vec![call.value(if call.int(0)? != 0 { 1 } else { 2 })?.clone()]),
            false => one(call.tensor(0)?.select(&call.tensor(1)?, &call.tensor(2)?)?),
        })
        .fold(decided_select);
    rows.row(&[SHLI])
        .kernel(|call| apply(call, Binary::ShiftLeft, SIGNED))
        .fold(|m| neutral(m, 0.0));
    rows.row(&[SHRSI])
        .kernel(|call| apply(call, Binary::ShiftRightArithmetic, SIGNED))
        .fold(|m| neutral(m, 0.0));
    rows.row(&[SHRUI])
        .kernel(|call| apply(call, Binary::ShiftRightLogical, UNSIGNED))
        .fold(|m| neutral(m, 0.0));
    rows.row(&[SUBF]).kernel(|call| apply(call, Binary::Sub, SIGNED)).fold(|m| neutral(m, 0.0));
    rows.row(&[SUBI])
        .shape(|cx| elementwise(cx, |a, b| a - b))
        .kernel(|call| apply(call, Binary::Sub, SIGNED))
        .fold(|m| neutral(m, 0.0))
        .fold(|m| twice(m).and_then(|_| to_number(m, 0)))
        .fold(|m| undone(m, ADDI));
    rows.row(&[TRUNCF])
        .verify(keeps_shape_of_operand)
        .verify(|cx| width(cx, Ordering::Less, "narrower than"))
        .kernel(|call| match call.int_or_zero("roundingmode") {
            0 => cast(call, SIGNED),
            _ => Err(call.unsupported("roundingmode")),
        })
        .fold(|m| m.fold_to(m.operand(0)?.made_by(EXTF)?.operand(0)?));
    rows.row(&[TRUNCI])
        .verify(keeps_shape_of_operand)
        .verify(|cx| width(cx, Ordering::Less, "narrower than"))
        .shape(cast_unless_bit)
        .kernel(|call| cast(call, SIGNED))
        .fold(|m| m.fold_to(m.operand(0)?.made_by([EXTSI, EXTUI])?.operand(0)?))
        .fold(one_cast_for_two);
    rows.row(&[XORI])
        .kernel(|call| apply(call, Binary::Xor, SIGNED))
        .fold(|m| neutral(m, 0.0))
        .fold(|m| twice(m).and_then(|_| to_number(m, 0)))
        .fold(|m| undone(m, XORI));
    rows.every_op().fold(on_constants);
}

fn keeps_shape_of_operand(cx: &Check<'_>) -> Verdict {
    let (from, to) = from_and_to(cx)?;
    ensure!(
        cx,
        from.shape() == to.shape() || from.is_memref(),
        Code::ShapeMismatch,
        "`{from}` and `{to}` must have the same shape"
    );
    Ok(())
}

fn cast_unless_bit(cx: &mut Context<'_>) -> Outcome {
    match is_bit(cx) {
        true => rules::like::<0>(cx),
        false => rules::cast(cx),
    }
}

fn one_side_is_index(cx: &Check<'_>) -> Verdict {
    let (from, to) = from_and_to(cx)?;
    ensure!(
        cx,
        from.element().is_index() != to.element().is_index(),
        Code::TypeMismatch,
        "just one of `{from}` and `{to}` must be of `index`"
    );
    Ok(())
}

fn remainder_by_one(m: Match<'_>) -> Matched {
    require!(is(m.operand(1)?, 1.0));
    to_number(m, 0)
}

fn constant(cx: &Check<'_>) -> Verdict {
    let (value, ty) = (cx.attr("value").or_unchecked()?, cx.result(0)?);
    let is_signless =
        ty.as_integer().is_none_or(|(_, signedness)| signedness == Signedness::Signless);
    ensure!(
        cx,
        is_signless,
        Code::ResultType,
        "an integer constant is signless, which `{ty}` is not"
    );
    ensure!(
        cx,
        !matches!(value.kind(), AttrKind::String { .. }),
        Code::InvalidAttribute,
        "a constant is a number, or numbers"
    );
    let is_scalable =
        matches!(ty.kind(), TypeKind::Vector { scalable, .. } if scalable.contains(&true));
    ensure!(
        cx,
        !is_scalable || value.as_dense().is_none_or(|dense| dense.is_splat()),
        Code::InvalidAttribute,
        "all elements of a scalable constant must be equal"
    );
    Ok(())
}

fn width(cx: &Check<'_>, wanted: Ordering, words: &str) -> Verdict {
    let (from, to) = (cx.operand(0)?.element(), cx.result(0)?.element());
    let ordering = to.width().or_unchecked()?.cmp(&from.width().or_unchecked()?);
    ensure!(cx, ordering == wanted, Code::TypeMismatch, "`{to}` must be {words} `{from}`");
    Ok(())
}

/// True is 1 in a fact, but -1 to a signed op.
fn is_bit(cx: &Context<'_>) -> bool {
    cx.fact(0).base_type().element().is_int(1)
}

/// Reads an integer operand with or without a sign.
fn operand(call: &Call<'_>, index: usize, signedness: Signedness) -> Result<Tensor> {
    let tensor = call.tensor(index)?;
    match tensor.element().width() {
        Some(width) if !tensor.element().is_float() => {
            tensor.convert(Type::integer(width, signedness))
        }
        _ => Ok(tensor),
    }
}

fn cast(call: &Call<'_>, signedness: Signedness) -> Result<Tensor> {
    let element = call.element()?;
    let target =
        element.as_integer().map_or(element, |(width, _)| Type::integer(width, signedness));
    operand(call, 0, signedness)?.convert(target)
}

fn compare(call: &Call<'_>) -> Result<Tensor> {
    const INTEGER: [&str; 10] =
        ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
    const FLOAT: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult",
        "ule", "une", "uno", "true",
    ];
    let names = if call.is(CMPI) { &INTEGER[..] } else { &FLOAT };
    let name = *names
        .get(call.size_attr("predicate")?)
        .ok_or_else(|| Fault::trap("there is no such predicate"))?;
    // A `u` stands for "unsigned" among integers, and for "or unordered" among floats.
    let (has_u, comparison) =
        (name.starts_with('u'), Comparison::from_letters(&name[name.len() - 2..]));
    let signedness = if has_u { UNSIGNED } else { SIGNED };
    let holds = |order: Option<_>| match (order, comparison) {
        (None, _) => has_u || name == "true",
        (_, Some(comparison)) => comparison.holds(order),
        _ => matches!(name, "ord" | "true"),
    };
    operand(call, 0, signedness)?.compare_by(&operand(call, 1, signedness)?, &holds)
}

fn apply(call: &Call<'_>, function: Binary, sign: Signedness) -> Result<Tensor> {
    operand(call, 0, sign)?.binary(function, &operand(call, 1, sign)?)
}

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

pub(crate) fn number(ty: Type, value: i64) -> Matched<Attr> {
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
        let swaps = inverse != SUBI;
        let kept = (other == outer.id())
            .then_some(kept)
            .or((swaps && kept == outer.id()).then_some(other));
        m.fold_to(m.val(kept.or_unrelated()?))
    };
    undo(right, left).or_else(|miss| if m.is(SUBI) { Err(miss) } else { undo(left, right) })
}

fn one_cast_for_two(m: Match<'_>) -> Matched {
    m.set_operand(0, m.operand(0)?.made_by(m.name())?.operand(0)?)
}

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
