//! Functions of elements.

use mlir_analyzer_interpreter::budget::work;
use mlir_analyzer_interpreter::flow::is_true;
use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::compare::Comparison;
use mlir_analyzer_interpreter::kernels::special;
use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Call, Result, Results, Runs, Tensor, Value, one};
use mlir_analyzer_ir::{Attr, Code, Dense};
use mlir_analyzer_rewrite::passes::unchanged::same_type;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Rewrites, Val, note_zero};
use mlir_analyzer_semantics::shape::rules::{self, like};
use mlir_analyzer_semantics::shape::{Context, Known, Outcome, array, values};
use mlir_analyzer_semantics::types::{cast_compatible, elements_compatible};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Shape, require};

use super::arrays::{axes_in_range, passed_on};
use super::checks::{constant, rank, result_fits, shape};
use super::lists::{changed, list};
use crate::names::tf::*;

const SELU_SCALE: f64 = 1.0507009873554805;
const SELU_ALPHA: f64 = 1.6732632423543772;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ABS, COMPLEX_ABS]).shape(like::<0>).unary(Unary::Abs);
    rows.row(&[ACOS]).shape(like::<0>).unary(Unary::Acos);
    rows.row(&[ACOSH]).shape(like::<0>).unary(Unary::Acosh);
    rows.row(&[ADD]).shape(values::add).binary(Binary::Add);
    rows.row(&[ADD_N])
        .shape(rules::same_shape)
        .kernel_values(|call| match call.value(0)? {
            Value::List(_) => add_lists(call),
            _ => one(call
                .tensors(1..)?
                .iter()
                .try_fold(call.tensor(0)?, |sum, term| sum.add(term))?),
        })
        .fold(sum_with_zeros);
    rows.row(&[ADD_V2])
        .shape(values::add)
        .binary(Binary::Add)
        .fold(|m| unless_stretched(m, 0.0, true));
    rows.row(&[ANGLE]).shape(like::<0>).kernel(|call| call.tensor(0)?.complex_part(|z| z.arg()));
    rows.row(&[APPROXIMATE_EQUAL]).shape(rules::same_shape).kernel(|call| {
        let distance = call.tensor(0)?.sub(&call.tensor(1)?)?.unary(Unary::Abs)?;
        distance.compare(Comparison::Less, &distance.scalar(call.float_attr("tolerance")?)?)
    });
    rows.row(&[ASIN]).shape(like::<0>).unary(Unary::Asin);
    rows.row(&[ASINH]).shape(like::<0>).unary(Unary::Asinh);
    rows.row(&[ATAN]).shape(like::<0>).unary(Unary::Atan);
    rows.row(&[ATAN2]).shape(rules::broadcast).binary(Binary::Atan2);
    rows.row(&[ATANH]).shape(like::<0>).unary(Unary::Atanh);
    rows.row(&[
        BATCH_NORM_WITH_GLOBAL_NORMALIZATION, BESSEL_I0, BESSEL_I1, BESSEL_J0, BESSEL_J1,
        BESSEL_K0, BESSEL_K0E, BESSEL_K1, BESSEL_K1E, BESSEL_Y0, BESSEL_Y1, CHECK_NUMERICS_V2,
        CHECK_PINNED, DAWSN, DEBUG_GRADIENT_IDENTITY, DEBUG_GRADIENT_REF_IDENTITY, EXPINT,
        FRESNEL_COS, FRESNEL_SIN, ISOTONIC_REGRESSION, NDTRI, REVERSE, SPENCE,
        STRIDED_SLICE_ASSIGN, _UNARY_OPS_COMPOSITION,
    ])
    .shape(like::<0>);
    rows.row(&[BESSEL_I0E]).shape(like::<0>).unary(Unary::BesselI0e);
    rows.row(&[BESSEL_I1E]).shape(like::<0>).unary(Unary::BesselI1e);
    rows.row(&[BITCAST])
        .verify(|cx| {
            cx.operand(0)?.static_shape().and(cx.result(0)?.static_shape()).or_unchecked()?;
            cx.operand(0)?.element().width().and(cx.result(0)?.element().width()).or_unchecked()?;
            cx.shape_rule(rules::bitcast)
        })
        .shape(rules::bitcast)
        .kernel(|call| call.value(0)?.tensor()?.bitcast(call.result_type()?.element()));
    rows.row(&[BITWISE_AND]).shape(rules::broadcast).binary(Binary::And);
    rows.row(&[BITWISE_OR, LOGICAL_OR]).shape(rules::broadcast).binary(Binary::Or);
    rows.row(&[BITWISE_XOR]).shape(rules::broadcast).binary(Binary::Xor);
    rows.row(&[BUCKETIZE]).shape(like::<0>).kernel(|call| {
        let bounds: Vec<_> =
            call.read("boundaries", |it| it.as_array()?.iter().map(Attr::as_float).collect())?;
        work(call.tensor(0)?.len().saturating_mul(bounds.len()))?;
        let bucket =
            |value: f64| bounds.iter().filter(|&&bound: &&f64| bound <= value).count() as i64;
        Tensor::from_ints(
            call.element()?,
            &call.shape(0)?,
            call.tensor(0)?.to_floats()?.into_iter().map(bucket).collect(),
        )
    });
    rows.row(&[CAST]).shape(rules::cast).kernel_values(cast).fold(same_type);
    rows.row(&[CEIL]).shape(like::<0>).unary(Unary::Ceil);
    rows.row(&[CLIP_BY_VALUE]).shape(rules::elementwise).kernel(|call| clip(call.first()?));
    rows.row(&[COMPLEX])
        .shape(rules::broadcast)
        .kernel(|call| call.tensor(0)?.with_imag(&call.tensor(1)?));
    rows.row(&[CONJ]).shape(like::<0>).unary(Unary::Conj).fold(twice_is_nothing);
    rows.row(&[COS]).shape(like::<0>).unary(Unary::Cos);
    rows.row(&[COSH]).shape(like::<0>).unary(Unary::Cosh);
    rows.row(&[CROSS, LRN_GRAD]).shape(rules::same_shape);
    rows.row(&[CUMULATIVE_LOGSUMEXP])
        .verify(|cx| passed_on(cx, cast_compatible))
        .verify(|cx| axes_in_range(cx, &constant(cx, 1)?))
        .shape(like::<0>);
    rows.row(&[DIGAMMA]).shape(like::<0>).unary(Unary::Digamma);
    rows.row(&[DIV, REAL_DIV])
        .shape(values::divide)
        .binary(Binary::Div)
        .fold(|m| unless_stretched(m, 1.0, true));
    rows.row(&[DIV_NO_NAN])
        .shape(rules::broadcast)
        .kernel(|call| zero_where_zero(&call.tensor(1)?, &call.tensor(0)?.div(&call.tensor(1)?)?));
    rows.row(&[ELU])
        .shape(like::<0>)
        .kernel(|call| call.tensor(0)?.map_floats(&|x| if x < 0.0 { x.exp_m1() } else { x }));
    rows.row(&[ELU_GRAD])
        .shape(rules::same_shape)
        .kernel(|call| gradient(call, |[dy, y]| if y < 0.0 { dy * (y + 1.0) } else { dy }));
    rows.row(&[EQUAL])
        .verify(|cx| if cx.flag("incompatible_shape_error") { broadcasts(cx) } else { Ok(()) })
        .shape(equal)
        .kernel(|call| compare(call, Comparison::Equal));
    rows.row(&[ERF]).shape(like::<0>).unary(Unary::Erf);
    rows.row(&[ERFC]).shape(like::<0>).unary(Unary::Erfc);
    rows.row(&[ERFINV]).shape(like::<0>).unary(Unary::ErfInv);
    rows.row(&[EXP]).shape(like::<0>).unary(Unary::Exp);
    rows.row(&[EXPM1]).shape(like::<0>).unary(Unary::Expm1);
    rows.row(&[FLOOR]).shape(like::<0>).unary(Unary::Floor);
    rows.row(&[FLOOR_DIV]).shape(values::divide).binary(Binary::FloorDiv);
    rows.row(&[FLOOR_MOD]).shape(values::remainder).binary(Binary::FloorMod);
    rows.row(&[GREATER]).shape(rules::broadcast).kernel(|call| compare(call, Comparison::Greater));
    rows.row(&[GREATER_EQUAL])
        .shape(rules::broadcast)
        .kernel(|call| compare(call, Comparison::GreaterOrEqual));
    rows.row(&[IGAMMA, IGAMMAC, IGAMMA_GRAD_A]).shape(rules::broadcast);
    rows.row(&[IMAG]).shape(like::<0>).kernel(|call| call.tensor(0)?.imag());
    rows.row(&[INV]).shape(like::<0>).kernel(run_reciprocal);
    rows.row(&[INVERT, LOGICAL_NOT]).shape(like::<0>).unary(Unary::Not);
    rows.row(&[INV_GRAD, RECIPROCAL_GRAD])
        .shape(rules::same_shape)
        .kernel(|call| gradient(call, |[y, dy]| -dy * y * y));
    rows.row(&[IS_FINITE])
        .shape(like::<0>)
        .kernel(|call| call.tensor(0)?.test_floats(f64::is_finite));
    rows.row(&[IS_INF])
        .shape(like::<0>)
        .kernel(|call| call.tensor(0)?.test_floats(f64::is_infinite));
    rows.row(&[IS_NAN]).shape(like::<0>).kernel(|call| call.tensor(0)?.test_floats(f64::is_nan));
    rows.row(&[LEAKY_RELU])
        .shape(like::<0>)
        .kernel(|call| leak(&call.tensor(0)?, call.float_attr("alpha").unwrap_or(0.2)))
        .fold(|m| {
            require!(m.float("alpha")? == 1.0);
            same_type(m)
        });
    rows.row(&[LEAKY_RELU_GRAD]).shape(rules::same_shape).kernel(|call| {
        let alpha = call.float_attr("alpha")?;
        Tensor::formula([&call.tensor(0)?, &call.tensor(1)?], &|[dy, x]| {
            if x > 0.0 { dy } else { alpha * dy }
        })
    });
    rows.row(&[LEFT_SHIFT]).shape(rules::broadcast).kernel(|call| shift(call, Binary::ShiftLeft));
    rows.row(&[LESS]).shape(rules::broadcast).kernel(|call| compare(call, Comparison::Less));
    rows.row(&[LESS_EQUAL])
        .shape(rules::broadcast)
        .kernel(|call| compare(call, Comparison::LessOrEqual));
    rows.row(&[LGAMMA]).shape(like::<0>).unary(Unary::Lgamma);
    rows.row(&[LOG]).shape(like::<0>).unary(Unary::Log);
    rows.row(&[LOG1P]).shape(like::<0>).unary(Unary::Log1p);
    rows.row(&[LOGICAL_AND]).shape(rules::broadcast).binary(Binary::And).fold(and_false);
    rows.row(&[MAXIMUM]).shape(values::maximum).binary(Binary::Max);
    rows.row(&[MINIMUM]).shape(values::minimum).binary(Binary::Min);
    rows.row(&[MOD, TRUNCATE_MOD]).shape(values::remainder).binary(Binary::Rem);
    rows.row(&[MUL])
        .shape(values::multiply)
        .binary(Binary::Mul)
        .fold(|m| unless_stretched(m, 1.0, true));
    rows.row(&[MUL_NO_NAN])
        .shape(rules::broadcast)
        .kernel(|call| zero_where_zero(&call.tensor(1)?, &call.tensor(0)?.mul(&call.tensor(1)?)?));
    rows.row(&[NEG]).shape(values::negate).unary(Unary::Neg);
    rows.row(&[NEXT_AFTER])
        .shape(rules::broadcast)
        .kernel(|call| call.tensor(0)?.next_after(&call.tensor(1)?));
    rows.row(&[NOT_EQUAL])
        .verify(|cx| if cx.flag("incompatible_shape_error") { broadcasts(cx) } else { Ok(()) })
        .shape(equal)
        .kernel(|call| compare(call, Comparison::NotEqual));
    rows.row(&[POLYGAMMA]).shape(rules::broadcast).binary(Binary::Polygamma);
    rows.row(&[POPULATION_COUNT]).shape(like::<0>).unary(Unary::Popcount);
    rows.row(&[POW])
        .shape(rules::broadcast)
        .kernel(power)
        .fold(|m| unless_stretched(m, 1.0, true))
        .fold(zeroth_power);
    rows.row(&[REAL]).shape(like::<0>).kernel(|call| call.tensor(0)?.real());
    rows.row(&[RECIPROCAL]).shape(like::<0>).kernel(run_reciprocal).fold(twice_is_nothing);
    rows.row(&[RELU])
        .shape(like::<0>)
        .kernel(|call| call.tensor(0)?.clamp_between(0.0, f64::INFINITY));
    rows.row(&[RELU6]).shape(like::<0>).kernel(|call| call.tensor(0)?.clamp_between(0.0, 6.0));
    rows.row(&[RELU6_GRAD])
        .shape(rules::same_shape)
        .kernel(|call| gradient(call, |[dy, x]| if x > 0.0 && x < 6.0 { dy } else { 0.0 }));
    rows.row(&[RELU_GRAD])
        .shape(rules::same_shape)
        .kernel(|call| gradient(call, |[dy, x]| if x > 0.0 { dy } else { 0.0 }));
    rows.row(&[RIGHT_SHIFT]).shape(rules::broadcast).kernel(|call| {
        match call.tensor(0)?.element().is_unsigned() {
            true => shift(call, Binary::ShiftRightLogical),
            false => shift(call, Binary::ShiftRightArithmetic),
        }
    });
    rows.row(&[RINT, ROUND]).shape(like::<0>).unary(Unary::RoundEven);
    rows.row(&[RSQRT]).shape(like::<0>).unary(Unary::Rsqrt);
    rows.row(&[RSQRT_GRAD]).shape(rules::same_shape).kernel(|call| {
        gradient(call, |[y, dy]| if dy == 0.0 { 0.0 } else { -0.5 * dy * y * y * y })
    });
    rows.row(&[SELECT]).verify(select).shape(array::select).kernel(|call| {
        let [condition, yes, no] = call.first()?;
        if condition.rank() == 1 { condition.along(0, &yes)? } else { condition }.select(&yes, &no)
    });
    rows.row(&[SELECT_V2])
        .shape(rules::broadcast)
        .kernel(|call| call.tensor(0)?.select(&call.tensor(1)?, &call.tensor(2)?));
    rows.row(&[SELU]).shape(like::<0>).kernel(|call| {
        call.tensor(0)?
            .map_floats(&|x| SELU_SCALE * if x < 0.0 { SELU_ALPHA * x.exp_m1() } else { x })
    });
    rows.row(&[SELU_GRAD]).shape(rules::same_shape).kernel(|call| {
        gradient(call, |[dy, y]| {
            dy * if y < 0.0 { y + SELU_SCALE * SELU_ALPHA } else { SELU_SCALE }
        })
    });
    rows.row(&[SIGMOID]).shape(like::<0>).unary(Unary::Logistic);
    rows.row(&[SIGMOID_GRAD])
        .shape(rules::same_shape)
        .kernel(|call| gradient(call, |[y, dy]| dy * y * (1.0 - y)));
    rows.row(&[SIGN]).shape(like::<0>).unary(Unary::Sign);
    rows.row(&[SIN]).shape(like::<0>).unary(Unary::Sin);
    rows.row(&[SINH]).shape(like::<0>).unary(Unary::Sinh);
    rows.row(&[SOFTPLUS])
        .shape(like::<0>)
        .kernel(|call| call.tensor(0)?.map_floats(&|x| x.max(0.0) + (-x.abs()).exp().ln_1p()));
    rows.row(&[SOFTPLUS_GRAD])
        .shape(rules::same_shape)
        .kernel(|call| gradient(call, |[dy, x]| dy * special::logistic(x)));
    rows.row(&[SOFTSIGN])
        .shape(like::<0>)
        .kernel(|call| call.tensor(0)?.map_floats(&|x| x / (1.0 + x.abs())));
    rows.row(&[SOFTSIGN_GRAD])
        .shape(rules::same_shape)
        .kernel(|call| gradient(call, |[dy, x]| dy / (1.0 + x.abs()).powi(2)));
    rows.row(&[SQRT]).shape(like::<0>).unary(Unary::Sqrt);
    rows.row(&[SQRT_GRAD])
        .shape(rules::same_shape)
        .kernel(|call| gradient(call, |[y, dy]| if dy == 0.0 { 0.0 } else { 0.5 * dy / y }));
    rows.row(&[SQUARE]).shape(like::<0>).unary(Unary::Square);
    rows.row(&[SQUARED_DIFFERENCE]).shape(rules::broadcast).kernel(squared_difference);
    rows.row(&[SUB])
        .shape(values::subtract)
        .binary(Binary::Sub)
        .fold(|m| unless_stretched(m, 0.0, true));
    rows.row(&[TAN]).shape(like::<0>).unary(Unary::Tan);
    rows.row(&[TANH]).shape(like::<0>).unary(Unary::Tanh);
    rows.row(&[TANH_GRAD])
        .shape(rules::same_shape)
        .kernel(|call| gradient(call, |[y, dy]| dy * (1.0 - y * y)));
    rows.row(&[TO_BOOL])
        .shape(rules::scalar)
        .kernel(|call| Tensor::from_bools(&[], vec![is_true(&call.operands)?]));
    rows.row(&[TRUNCATE_DIV]).shape(values::divide).binary(Binary::TruncateDiv);
    rows.row(&[XDIVY])
        .shape(rules::broadcast)
        .kernel(|call| zero_where_zero(&call.tensor(0)?, &call.tensor(0)?.div(&call.tensor(1)?)?));
    rows.row(&[XLOG1PY]).shape(rules::broadcast).kernel(|call| {
        zero_where_zero(
            &call.tensor(0)?,
            &call.tensor(0)?.mul(&call.tensor(1)?.unary(Unary::Log1p)?)?,
        )
    });
    rows.row(&[XLOGY]).shape(rules::broadcast).kernel(|call| {
        zero_where_zero(
            &call.tensor(0)?,
            &call.tensor(0)?.mul(&call.tensor(1)?.unary(Unary::Log)?)?,
        )
    });
    rows.row(&[ZETA]).shape(rules::broadcast).binary(Binary::Zeta);
}

fn run_reciprocal(call: &Call<'_>) -> Result<Tensor> {
    match call.tensor(0)? {
        x if x.element().is_integer() => x.scalar(1.0)?.div(&x),
        x => x.unary(Unary::Reciprocal),
    }
}

fn broadcasts(cx: &Check<'_>) -> Verdict {
    let both = cx.shapes(tensor::broadcast(&shape(cx, 0), &shape(cx, 1)))?;
    // Upstream lets the result have further axes in front.
    let extra = cx.result(0)?.rank().or_unchecked()?.saturating_sub(both.rank().or_unchecked()?);
    result_fits(cx, 0, &Shape::of_rank(extra).then(&both))
}

fn select(cx: &Check<'_>) -> Verdict {
    let (chosen, other) = (cx.operand(1)?, cx.operand(2)?);
    ensure!(cx at cx.at_operand(2), elements_compatible(chosen.element(), other.element()), Code::TypeMismatch,
        "the two choices, `{chosen}` and `{other}`, differ in element type");
    let values = cx.shapes(shape(cx, 1).meet(&shape(cx, 2), "the shapes of the two choices"))?;
    let (condition, choices) = (rank(cx, 0)?, values.rank().or_unchecked()?);
    ensure!(cx at cx.at_operand(0), [0, choices].contains(&condition) || condition == 1 && choices > 0,
        Code::ShapeMismatch, "the condition must be a scalar, a vector over the rows, or of the choices' rank");
    if condition == 1 && choices > 1 {
        cx.shapes(
            shape(cx, 0).dim(0).meet(values.dim(0), "the lengths of the condition and the choices"),
        )?;
    }
    Ok(())
}

/// Without `incompatible_shape_error`, operands that do not broadcast give a scalar.
fn equal(cx: &mut Context<'_>) -> Outcome {
    let (lhs, rhs) = (cx.shape(0), cx.shape(1));
    if cx.flag("incompatible_shape_error") || lhs.rank() == Some(0) || rhs.rank() == Some(0) {
        return rules::broadcast(cx);
    }
    (lhs.is_static() && rhs.is_static()).then_some(()).known()?;
    cx.set(0, tensor::broadcast(&lhs, &rhs).unwrap_or(Shape::SCALAR))
}

/// The parts of a complex number are clipped each by itself.
fn clip([x, low, high]: [Tensor; 3]) -> Result<Tensor> {
    if x.element().as_complex().is_none() {
        return x.binary(Binary::Min, &high)?.binary(Binary::Max, &low);
    }
    let real = clip([x.real()?, low.real()?, high.real()?])?;
    real.with_imag(&clip([x.imag()?, low.imag()?, high.imag()?])?)
}

fn zero_where_zero(guard: &Tensor, value: &Tensor) -> Result<Tensor> {
    let zero = guard.scalar(0.0)?;
    guard.compare(Comparison::Equal, &zero)?.select(&zero, value)
}

fn compare(call: &Call<'_>, comparison: Comparison) -> Result<Tensor> {
    let [x, y] = call.first()?;
    let is_lenient = call.find("incompatible_shape_error").and_then(Attr::as_bool) == Some(false);
    if is_lenient && mlir_analyzer_tensor::broadcast(&x.dims(), &y.dims()).is_err() {
        return Tensor::from_bools(&[], vec![comparison == Comparison::NotEqual]);
    }
    x.compare(comparison, &y)
}

/// The distance is clamped to less than the width.
fn shift(call: &Call<'_>, function: Binary) -> Result<Tensor> {
    let [x, y] = call.first()?;
    x.binary(function, &y.clamp_between(0.0, f64::from(x.element().width().unwrap_or(1) - 1))?)
}

pub(crate) fn leak(x: &Tensor, slope: f64) -> Result<Tensor> {
    x.map_floats(&|x| if x > 0.0 { x } else { slope * x })
}

fn gradient(call: &Call<'_>, formula: fn([f64; 2]) -> f64) -> Result<Tensor> {
    Tensor::formula(call.first()?.each_ref(), &formula)
}

fn power(call: &Call<'_>) -> Result<Tensor> {
    let [x, y] = call.first()?;
    if x.element().is_integer() && call.op.is(POW) {
        let is_negative = y.compare(Comparison::Less, &y.scalar(0.0)?)?;
        require!(!is_negative.stored_bits().contains(&1), "an integer has a negative exponent");
    }
    x.binary(Binary::Pow, &y)
}

/// A difference of floats is rounded before it is squared.
fn squared_difference(call: &Call<'_>) -> Result<Tensor> {
    match call.first()? {
        [x, y] if x.element().is_float() => x.sub(&y)?.unary(Unary::Square),
        [x, y] => x.binary(Binary::SquaredDifference, &y),
    }
}

fn cast(call: &Call<'_>) -> Results {
    if matches!(call.value(0)?, Value::Resource(_) | Value::List(_)) {
        return call.values(..);
    }
    let (x, to) = (call.tensor(0)?, call.element()?);
    if call.flag("Truncate")
        && x.element().is_float()
        && to.is_float()
        && to.width() < x.element().width()
    {
        return Err(call.unsupported("Truncate"));
    }
    one(x.convert(to)?)
}

fn add_lists(call: &Call<'_>) -> Results {
    changed(list(call, 0)?, |sum| {
        (1..call.operands.len()).try_for_each(|at| sum.add(&list(call, at)?))
    })
}

/// `x + 0` and `x * 1`, unless the constant could stretch `x`.
pub(crate) fn unless_stretched(m: Match<'_>, neutral: f64, broadcasts: bool) -> Matched {
    let [kept, other] = m.operands()?;
    require!(other.is_splat_of(neutral) && other.element().as_complex().is_none());
    require!(!broadcasts || other.ty().rank() == Some(0) || kept.static_shape().is_ok());
    if neutral == 0.0 {
        note_zero(m, other, m.is(SUB));
    }
    m.fold_to(kept)
}

fn sum_with_zeros(m: Match<'_>) -> Matched {
    let terms = m.all_operands();
    if let [only] = *terms {
        return m.fold_to(only);
    }
    let mut others = terms.iter().copied().filter(|term| !term.is_splat_of(0.0));
    let kept: Val<'_> = others.next().or(terms.first().copied()).or_unrelated()?;
    require!(others.next().is_none() && kept.static_shape().is_ok());
    terms.iter().filter(|&&term| term != kept).for_each(|&zero| note_zero(m, zero, false));
    m.fold_to(kept)
}

fn zeroth_power(m: Match<'_>) -> Matched {
    require!(m.operand(1)?.is_splat_of(0.0) && m.result()?.static_shape().is_ok());
    m.fold_to_constant(Dense::splat(m.ty()?, 1.0))
}

fn and_false(m: Match<'_>) -> Matched {
    let is_false = |operand: &Val<'_>| operand.is_splat_of(0.0) && operand.static_shape().is_ok();
    m.fold_to_constant(
        m.all_operands().into_iter().find(is_false).or_unrelated()?.constant()?.clone(),
    )
}

fn twice_is_nothing(m: Match<'_>) -> Matched {
    let input = m.operand(0)?.made_by(m.name())?.operand(0)?;
    require!(
        !input.element().is_integer(),
        "the reciprocal of an integer is rounded, so a second does not undo it"
    );
    if m.is(RECIPROCAL) {
        m.inexact("if the first reciprocal rounds");
    }
    m.fold_to(input)
}
