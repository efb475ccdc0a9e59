//! Ops whose regions work on single elements: reductions, scatters, maps and sorts.

use mlir_analyzer_ir::{Code, Type, count};
use mlir_analyzer_tensor::{Shape, wrap_axis};

use super::control::body_of;
use super::elements::{operand_element, result_count, result_element};
use super::types::{compatible_shapes, require_all, require_compatible, scalar};
use crate::Hooks;
use crate::quant::{Uniform, stored_width};
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("reduce", |cx| {
        reduce(cx, cx.result(0).ok().and_then(Type::shape).unwrap_or_default())
    });
    hooks.verify("reduce_window", |cx| reduce(cx, &cx.ints("window_dimensions")?));
    hooks.verify("scatter", scatter);
    hooks.verify("select_and_scatter", select_and_scatter);
    hooks.verify("map", map);
    hooks.verify("sort", sort);
}

/// Whether a value of `from` can be widened to `to`. Floats may narrow too.
fn is_promotable(from: Type, to: Type) -> bool {
    let (from, to) = (from.element(), to.element());
    let expressed = |ty| Uniform::of(ty).map(|it| it.expressed);
    let is_akin = from.is_integer() && to.is_integer()
        || from.as_complex().is_some() && to.as_complex().is_some()
        || expressed(from).is_some() && expressed(from) == expressed(to);
    from.is_float() && to.is_float() || is_akin && stored_width(from) <= stored_width(to)
}

/// Checks a region that folds `inputs` into accumulators which start as `inits`, and gives the
/// accumulators' types. Their sizes must be among `room`, in order.
pub(super) fn reducer(
    cx: &Check<'_>,
    region: usize,
    inputs: &[Type],
    inits: &[Type],
    room: &[i64],
) -> Verdict<Vec<Type>> {
    let (arguments, sums) = body_of(cx, region)?;
    let wanted = inputs.len();
    ensure!(
        cx,
        arguments.len() == 2 * wanted,
        Code::InvalidRegion,
        "the region must take {} arguments, two for each input, not {}",
        2 * wanted,
        arguments.len()
    );
    ensure!(
        cx,
        sums.len() == wanted && sums.iter().all(|ty| ty.is_tensor()),
        Code::InvalidRegion,
        "the region must give {}, one for each input",
        count(wanted, "tensor")
    );
    require_all(cx, "the region's accumulators", &arguments[..wanted], &sums)?;
    require_all(cx, "the region's elements", &arguments[wanted..], &sums)?;
    for ((&sum, &input), &init) in sums.iter().zip(inputs).zip(inits) {
        ensure!(
            cx,
            compatible_shapes(sum, init),
            Code::ShapeMismatch,
            "the region gives `{sum}`, which has not the shape of the initial value, `{init}`"
        );
        for from in [init, input] {
            ensure!(
                cx,
                is_promotable(from, sum),
                Code::TypeMismatch,
                "the region works on `{}`, to which `{}` cannot be promoted",
                sum.element(),
                from.element()
            );
        }
        let mut rest = room.iter();
        let shape = Shape::of(sum);
        let fits = shape
            .dims()
            .unwrap_or_default()
            .iter()
            .all(|dim| rest.any(|&size| dim.may_equal(size)));
        ensure!(
            cx,
            fits,
            Code::ShapeMismatch,
            "the region works on `{sum}`, whose sizes are not among {}",
            Shape::new(room)
        );
    }
    Ok(sums)
}

/// The results hold what the accumulators do.
fn results_hold(cx: &Check<'_>, sums: &[Type]) -> Verdict {
    sums.iter().enumerate().try_for_each(|(index, &sum)| result_element(cx, index, sum))
}

fn reduce(cx: &Check<'_>, room: &[i64]) -> Verdict {
    let types: Vec<Type> = cx.op.operand_types().collect();
    let (inputs, inits) = types.split_at(types.len() / 2);
    result_count(cx, inputs.len())?;
    results_hold(cx, &reducer(cx, 0, inputs, inits, room)?)
}

fn scatter(cx: &Check<'_>) -> Verdict {
    let types: Vec<Type> = cx.op.operand_types().collect();
    let (inputs, rest) = types.split_at(types.len() / 2);
    result_count(cx, inputs.len())?;
    let updates: Vec<Type> = rest.iter().skip(1).map(|update| scalar(update.element())).collect();
    results_hold(cx, &reducer(cx, 0, inputs, &updates, &[])?)
}

/// A region that takes two elements of each of `inputs`, and gives one boolean.
fn predicate(cx: &Check<'_>, inputs: impl Iterator<Item = Type>) -> Verdict {
    let (arguments, results) = body_of(cx, 0)?;
    let wanted: Vec<Type> = inputs.flat_map(|input| [scalar(input.element()); 2]).collect();
    require_all(cx, "the comparison's arguments", &arguments, &wanted)?;
    require_all(cx, "the comparison's results", &results, &[scalar(Type::int(1))])
}

fn select_and_scatter(cx: &Check<'_>) -> Verdict {
    let (operand, source) = (cx.operand(0)?, cx.operand(1)?);
    // Floats may be compared, and scattered, in another precision.
    let are_floats = |other: Type| operand.element().is_float() && other.element().is_float();
    let compared = cx.op.entry(0).and_then(|block| block.argument_types().next());
    predicate(cx, [compared.filter(|&ty| are_floats(ty)).unwrap_or(operand)].into_iter())?;
    if !are_floats(source) {
        operand_element(cx, 1, operand)?;
    }
    results_hold(cx, &reducer(cx, 1, &[source], &[cx.operand(2)?], &[])?)
}

fn sort(cx: &Check<'_>) -> Verdict {
    let rank = cx.operand(0)?.rank().or_unchecked()?;
    cx.shapes(wrap_axis(cx.int("dimension")?, rank))?;
    predicate(cx, cx.op.operand_types())
}

fn map(cx: &Check<'_>) -> Verdict {
    let (arguments, results) = body_of(cx, 0)?;
    let wanted: Vec<Type> = cx.op.operand_types().map(|input| scalar(input.element())).collect();
    require_all(cx, "the region's arguments", &arguments, &wanted)?;
    ensure!(
        cx,
        results.len() == 1,
        Code::InvalidRegion,
        "the region must give one value, not {}",
        results.len()
    );
    require_compatible(cx.op, "the region's result", results[0], scalar(cx.result(0)?.element()))?;
    let rank = cx.operand(0)?.rank().or_unchecked()?;
    ensure!(
        cx,
        cx.ints("dimensions")?.into_iter().eq(0..rank as i64),
        Code::InvalidAttribute,
        "`dimensions` must list all {rank} axes in order"
    );
    Ok(())
}
