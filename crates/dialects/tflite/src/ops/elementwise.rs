//! Functions of elements.

use mlir_analyzer_interpreter::Runs;
use mlir_analyzer_interpreter::kernels::special;
use mlir_analyzer_ir::{Attr, Code, Diagnostic, FloatKind, Type};
use mlir_analyzer_rewrite::passes::unchanged::same_type;
use mlir_analyzer_rewrite::{Match, Matched, Rewrites, note_zero};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::rules::{self, like};
use mlir_analyzer_semantics::shape::{Context, Outcome, Rule, array, values};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::ops::checks::shape;

use super::arrays::keeps_scale;
use super::layers::gives_element_of;
use crate::names::tfl::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ABS]).runs_as(tf::ABS);
    rows.row(&[ADD]).shape(|cx| arithmetic(cx, values::add)).runs_as(tf::ADD_V2).fold(without_zero);
    rows.row(&[ADD_N]).verify(keeps_scale).shape(rules::same_shape).runs_as(tf::ADD_N);
    rows.row(&[ATAN2]).runs_as(tf::ATAN2);
    rows.row(&[BITCAST]).verify(bitcast).shape(rules::bitcast).runs_as(tf::BITCAST);
    rows.row(&[BITWISE_XOR]).runs_as(tf::BITWISE_XOR);
    rows.row(&[BUCKETIZE]).runs_as(tf::BUCKETIZE);
    rows.row(&[CAST]).shape(rules::cast).runs_as(tf::CAST).fold(same_type);
    rows.row(&[CEIL]).shape(like::<0>).runs_as(tf::CEIL);
    rows.row(&[COMPLEX_ABS]).runs_as(tf::COMPLEX_ABS);
    rows.row(&[COS]).shape(like::<0>).runs_as(tf::COS);
    rows.row(&[DIV])
        .verify(|cx| operands_agree(cx, 0, 1, is_stored_alike))
        .shape(|cx| arithmetic(cx, values::divide))
        .runs_as(tf::DIV)
        .fold(|m| without_neutral(m, |value| value == 1.0));
    rows.row(&[ELU]).runs_as(tf::ELU);
    rows.row(&[EQUAL]).verify(|cx| operands_agree(cx, 0, 1, is_stored_alike)).runs_as(tf::EQUAL);
    rows.row(&[EXP]).shape(like::<0>).runs_as(tf::EXP);
    rows.row(&[FLOOR]).shape(like::<0>).runs_as(tf::FLOOR);
    rows.row(&[FLOOR_DIV])
        .verify(|cx| operands_agree(cx, 0, 1, is_stored_alike))
        .shape(|cx| arithmetic(cx, values::divide))
        .runs_as(tf::FLOOR_DIV);
    rows.row(&[FLOOR_MOD])
        .verify(|cx| operands_agree(cx, 0, 1, is_stored_alike))
        .shape(values::remainder)
        .runs_as(tf::FLOOR_MOD);
    rows.row(&[GELU]).kernel(|call| {
        let approximate = call.flag("approximate");
        call.tensor(0)?.map_floats(&|x| special::gelu(x, approximate))
    });
    rows.row(&[GREATER])
        .verify(|cx| operands_agree(cx, 0, 1, is_stored_alike))
        .runs_as(tf::GREATER);
    rows.row(&[GREATER_EQUAL])
        .verify(|cx| operands_agree(cx, 0, 1, is_stored_alike))
        .runs_as(tf::GREATER_EQUAL);
    rows.row(&[HARD_SWISH])
        .kernel(|call| call.tensor(0)?.map_floats(&|x| x * (x + 3.0).clamp(0.0, 6.0) / 6.0));
    rows.row(&[IMAG]).runs_as(tf::IMAG);
    rows.row(&[LEAKY_RELU]).runs_as(tf::LEAKY_RELU);
    rows.row(&[LESS]).verify(|cx| operands_agree(cx, 0, 1, is_stored_alike)).runs_as(tf::LESS);
    rows.row(&[LESS_EQUAL])
        .verify(|cx| operands_agree(cx, 0, 1, is_stored_alike))
        .runs_as(tf::LESS_EQUAL);
    rows.row(&[LOG]).shape(like::<0>).runs_as(tf::LOG);
    rows.row(&[LOGICAL_AND]).runs_as(tf::LOGICAL_AND);
    rows.row(&[LOGICAL_NOT]).runs_as(tf::LOGICAL_NOT);
    rows.row(&[LOGICAL_OR]).runs_as(tf::LOGICAL_OR);
    rows.row(&[LOGISTIC]).runs_as(tf::SIGMOID);
    rows.row(&[MAXIMUM])
        .verify(keeps_scale)
        .shape(values::maximum)
        .runs_as(tf::MAXIMUM)
        .fold(|m| without_extreme(m, -1.0));
    rows.row(&[MINIMUM])
        .verify(keeps_scale)
        .shape(values::minimum)
        .runs_as(tf::MINIMUM)
        .fold(|m| without_extreme(m, 1.0));
    rows.row(&[MUL])
        .verify(|cx| operands_agree(cx, 0, 1, is_stored_alike))
        .shape(|cx| arithmetic(cx, values::multiply))
        .runs_as(tf::MUL)
        .fold(|m| without_neutral(m, |value| value == 1.0))
        .fold(times_zero);
    rows.row(&[NEG]).shape(values::negate).runs_as(tf::NEG);
    rows.row(&[NOT_EQUAL])
        .verify(|cx| operands_agree(cx, 0, 1, is_stored_alike))
        .runs_as(tf::NOT_EQUAL);
    rows.row(&[POW]).runs_as(tf::POW);
    rows.row(&[REAL]).runs_as(tf::REAL);
    rows.row(&[RELU]).runs_as(tf::RELU);
    rows.row(&[RELU6]).runs_as(tf::RELU6);
    rows.row(&[RELU_0_TO_1]).kernel(|call| call.tensor(0)?.clamp_between(0.0, 1.0));
    rows.row(&[RELU_N1_TO_1]).kernel(|call| call.tensor(0)?.clamp_between(-1.0, 1.0));
    rows.row(&[RIGHT_SHIFT]).shape(rules::broadcast).runs_as(tf::RIGHT_SHIFT);
    rows.row(&[ROUND]).shape(like::<0>).runs_as(tf::ROUND);
    rows.row(&[RSQRT]).runs_as(tf::RSQRT);
    rows.row(&[SELECT])
        .verify(gives_element_of::<1>)
        .verify(|cx| operands_agree(cx, 1, 2, is_alike))
        .verify(keeps_scale)
        .shape(array::select)
        .runs_as(tf::SELECT);
    rows.row(&[SELECT_V2])
        .verify(gives_element_of::<1>)
        .verify(|cx| operands_agree(cx, 1, 2, is_alike))
        .verify(keeps_scale)
        .runs_as(tf::SELECT_V2);
    rows.row(&[SIGN]).runs_as(tf::SIGN);
    rows.row(&[SIN]).shape(like::<0>).runs_as(tf::SIN);
    rows.row(&[SQRT]).runs_as(tf::SQRT);
    rows.row(&[SQUARE]).shape(like::<0>).runs_as(tf::SQUARE);
    rows.row(&[SQUARED_DIFFERENCE])
        .verify(|cx| operands_agree(cx, 0, 1, is_stored_alike))
        .runs_as(tf::SQUARED_DIFFERENCE);
    rows.row(&[SUB])
        .verify(|cx| operands_agree(cx, 0, 1, is_stored_alike))
        .shape(|cx| arithmetic(cx, values::subtract))
        .runs_as(tf::SUB)
        .fold(without_zero);
    rows.row(&[TANH]).runs_as(tf::TANH);
}

fn without_zero(m: Match<'_>) -> Matched {
    note_zero(m, m.operand(1)?, m.is(SUB));
    without_neutral(m, |value| value == 0.0)
}

/// Upstream asks only that the narrower elements make up whole wider ones.
fn bitcast(cx: &Check<'_>) -> Verdict {
    let (from, to) =
        cx.operand(0)?.element().width().zip(cx.result(0)?.element().width()).or_unchecked()?;
    let ratio = to.checked_div(from).filter(|&ratio| ratio > 1).or_unchecked()?;
    cx.shapes(shape(cx, 0).dim_back(0).divide(i64::from(ratio), "the last size")).map(drop)
}

pub(crate) fn storage(element: Type) -> Option<Type> {
    element.as_dialect()?.param("storage").and_then(Attr::as_type)
}

/// Equal, or quantized to the same width.
pub(crate) fn is_stored_alike(a: Type, b: Type) -> bool {
    a == b || storage(a).zip(storage(b)).is_some_and(|(a, b)| a.width() == b.width())
}

/// The same, or two types that a model file does not tell apart.
pub(crate) fn is_alike(a: Type, b: Type) -> bool {
    let is_byte = |ty: Type| ty.is("tf_type.quint8") || ty.is_unsigned() && ty.width() == Some(8);
    is_stored_alike(a, b) || is_byte(a) && is_byte(b)
}

pub(crate) fn operands_agree(
    cx: &Check<'_>,
    first: usize,
    second: usize,
    agree: fn(Type, Type) -> bool,
) -> Verdict {
    let (ours, theirs) = (cx.operand(first)?.element(), cx.operand(second)?.element());
    if agree(ours, theirs) {
        return Ok(());
    }
    let name = |index: usize| cx.def.operands.get(index).map(|operand| operand.name).or_unchecked();
    let message = format!(
        "`{}` and `{}` must agree in element type, but have `{ours}` and `{theirs}`",
        name(first)?,
        name(second)?
    );
    let error = Diagnostic::new(Code::TypeMismatch, cx.at_operand(second), message);
    Err(error.label(cx.at_operand(first), format!("this has `{ours}`")).into())
}

/// An activation changes the elements.
fn arithmetic(cx: &mut Context<'_>, rule: Rule) -> Outcome {
    match cx.attr_str("fused_activation_function") {
        Ok("NONE") | Err(_) => rule(cx),
        Ok(_) => rules::broadcast(cx),
    }
}

pub(crate) fn has_no_activation(m: Match<'_>) -> bool {
    m.text("fused_activation_function").unwrap_or("NONE") == "NONE"
}

fn without_neutral(m: Match<'_>, is_neutral: impl Fn(f64) -> bool) -> Matched {
    let [kept, other] = m.operands()?;
    require!(
        has_no_activation(m)
            && other.element().as_dialect().is_none()
            && is_neutral(other.splat()?)
    );
    let may_stretch =
        other.ty().element_count() != Some(1) || other.rank()? > kept.rank().unwrap_or(0);
    require!(!may_stretch || kept.static_shape().is_ok());
    m.fold_to(kept)
}

/// The greatest float of that sign, or infinity.
fn without_extreme(m: Match<'_>, sign: f64) -> Matched {
    let greatest = match m.ty()?.element().as_float() {
        Some(FloatKind::F32) => f32::MAX.into(),
        Some(FloatKind::F64) => f64::MAX,
        _ => f64::INFINITY,
    };
    if m.operand(1)?.splat()?.is_finite() {
        m.inexact("if x is infinite");
    }
    without_neutral(m, |value| value * sign >= greatest)
}

fn times_zero(m: Match<'_>) -> Matched {
    let zero = m.operand(1)?;
    require!(
        has_no_activation(m) && zero.is_splat_of(0.0) && zero.element().as_dialect().is_none()
    );
    zero.static_shape()?;
    if !zero.element().is_integer() {
        m.inexact("if x is NaN, infinite or negative");
    }
    m.fold_to(zero)
}
