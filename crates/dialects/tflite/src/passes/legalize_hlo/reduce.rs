//! Reductions and sorts, known by their bodies.

use mlir_analyzer_hlo::names::hlo;
use mlir_analyzer_hlo::passes::matching::{Hlo, HloVal, item};
use mlir_analyzer_hlo::passes::reducer::{Reducer, is_neutral};
use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::elementwise::binary;
use super::tracing::counts_along;
use crate::names::tfl;
use crate::passes::builders::Tfl;

pub(super) const RULES: &[Pattern] = &[pattern!(&[hlo::REDUCE], reduce)];

pub(super) fn reduction<'a>(
    m: Match<'a>,
    operation: &str,
    operands: [Val<'a>; 2],
) -> Matched<Building<'a>> {
    let name = match (operation, operands[0].element().is_int(1)) {
        (hlo::OR | hlo::MAXIMUM, true) => tfl::REDUCE_ANY,
        (hlo::AND | hlo::MINIMUM, true) => tfl::REDUCE_ALL,
        (hlo::ADD, _) => tfl::SUM,
        (hlo::MULTIPLY, _) => tfl::REDUCE_PROD,
        (hlo::MAXIMUM, _) => tfl::REDUCE_MAX,
        (hlo::MINIMUM, _) => tfl::REDUCE_MIN,
        _ => return None.because("TFLite has no bitwise reduction"),
    };
    Ok(m.build(name, operands).attr("keep_dims", Attr::bool(false)))
}

fn reduce(m: Match<'_>) -> Matched {
    m.result()?;
    let reducer = Reducer::of(m).because("TFLite has no reduction with this body")?;
    let Reducer { input, init, operation } = reducer;
    let reduced = reduction(m, operation, [input, m.i32s(m.ints("dimensions")?)])?.value(m.ty()?);
    if reducer.starts_neutral() {
        return m.replace([reduced]);
    }
    require!(
        !matches!(operation, hlo::MAXIMUM | hlo::MINIMUM),
        "the initial value is not the extreme"
    );
    binary(m, operation, [reduced, init])?.replacing(m)
}

/// An argmax or an argmin.
struct Extreme {
    operation: &'static str,
    /// The comparisons that hold of a better value, and of one that is no worse.
    better: &'static str,
    no_worse: &'static str,
    index_op: &'static str,
}

const EXTREMES: &[Extreme] = &[
    Extreme { operation: hlo::MAXIMUM, better: "GT", no_worse: "GE", index_op: tfl::ARG_MAX },
    Extreme { operation: hlo::MINIMUM, better: "LT", no_worse: "LE", index_op: tfl::ARG_MIN },
];

/// A reduction of values together with their indices.
pub(super) fn index_of_extreme(m: Match<'_>) -> Matched {
    let ([input, indices, init, first], [value, index]) = (m.operands()?, m.results()?);
    let [axis] = *m.ints("dimensions")? else { return None.because("it reduces several axes") };
    let extreme = EXTREMES.iter().find(|extreme| extreme.is_body_of(m).unwrap_or(false));
    let extreme = extreme.because("the body is not that of an argmax or an argmin")?;
    require!(
        is_neutral(init, extreme.operation) && first.is_all(0.0),
        "the initial values are not the extreme and 0"
    );
    require!(counts_along(indices, axis).unwrap_or(false), "the indices are not an iota");
    let operands = [input, m.i32s([axis])];
    m.replace([
        reduction(m, extreme.operation, operands)?.value(value.ty()),
        m.build(extreme.index_op, operands).value(index.ty()),
    ])
}

fn compares<'a>(test: Val<'a>, direction: &str, sides: [Val<'a>; 2]) -> bool {
    test.compared(direction).is_ok_and(|it| it == sides)
}

/// Whether `check` holds of the operands of a commutative op, in some order.
fn joins<'a>(value: Val<'a>, mnemonic: &str, check: impl Fn(Val<'a>, Val<'a>) -> bool) -> bool {
    value.parts(mnemonic).is_ok_and(|[x, y]| check(x, y) || check(y, x))
}

fn selects<'a>(value: Val<'a>, sides: [Val<'a>; 2], check: impl Fn(Val<'a>) -> bool) -> bool {
    value.parts(hlo::SELECT).is_ok_and(|[condition, x, y]| [x, y] == sides && check(condition))
}

impl Extreme {
    /// JAX and PyTorch write it in two ways: the better value, and of equals the lower index.
    fn is_body_of(&self, m: Match<'_>) -> Matched<bool> {
        let (arguments, returned) = m.lambda(0)?;
        let (&[a, i, b, j], &[value, index]) = (&*arguments, &*returned) else { return Ok(false) };
        let is_better = |test| compares(test, self.better, [a, b]);
        let wins = |test| {
            is_better(test)
                || joins(test, hlo::OR, |x, nan| is_better(x) && compares(nan, "NE", [a, a]))
        };
        let is_no_worse = |test| wins(test) || compares(test, self.no_worse, [a, b]);
        let is_tie = |test| compares(test, "EQ", [a, b]);
        let wins_tie = |test| joins(test, hlo::AND, |x, y| is_tie(x) && compares(y, "LT", [i, j]));
        let is_from_jax =
            selects(index, [i, j], |test| joins(test, hlo::OR, |x, y| wins(x) && wins_tie(y)));
        let is_from_torch = index.parts(hlo::SELECT).is_ok_and(|[test, lower, better]| {
            is_tie(test)
                && joins(lower, hlo::MINIMUM, |x, y| [x, y] == [i, j])
                && selects(better, [i, j], is_no_worse)
        });
        let keeps_value = selects(value, [a, b], is_no_worse)
            || joins(value, self.operation, |x, y| [x, y] == [a, b]);
        Ok(keeps_value && (is_from_jax || is_from_torch))
    }
}

/// A falling sort of values together with their indices.
pub(super) fn top_k(m: Match<'_>) -> Matched {
    let [values, indices] = m.operands().because("TFLite sorts only values with their indices")?;
    let shape = values.static_shape().because("the shape is not static")?;
    let last = shape.len() as i64 - 1;
    require!([-1, last].contains(&m.int("dimension")?), "TFLite sorts only along the last axis");
    require!(
        indices.element().is_int(32) && counts_along(indices, last).unwrap_or(false),
        "the second input is not an iota of i32"
    );
    let (arguments, returned) = m.lambda(0)?;
    let is_falling = item(&returned, 0)?.result_of(hlo::COMPARE).is_ok_and(|compare| {
        compare.text("comparison_direction").is_ok_and(|direction| direction == "GT")
            && arguments.starts_with(&compare.all_operands())
    });
    require!(is_falling, "the comparator is not one `GT` of the values");
    let count = item(shape, last)?;
    require!(count > 0 && values.element().width().is_some());
    m.build(tfl::TOPK_V2, [values, m.scalar(Type::int(32), count as f64)]).replacing(m)
}
