//! The rules of the affine ops.

use std::iter::repeat_n;

use mlir_analyzer_ir::{Attr, Code, DYNAMIC, Type, count};

use super::syntax::input_counts;
use crate::Hooks;
use crate::upstream::regions::{branches, carries, regions_give_results, takes};
use crate::upstream::rules::{fills_dynamic, has_type, same_element, shape_of};
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("apply min max", |cx| applied(cx, "map", cx.op.operands().len()));
    hooks.verify("apply", |cx| {
        ensure!(
            cx,
            result_count(cx, "map")? == 1,
            Code::InvalidAttribute,
            "the map must have one result"
        );
        Ok(())
    });
    hooks.verify("min max", |cx| has_results(cx, "map"));
    hooks.verify("if", |cx| applied(cx, "condition", cx.op.operands().len()));
    hooks.verify_opaque("if", branches);
    hooks.verify_opaque("for", for_loop);
    hooks.verify_opaque("parallel", parallel);
    hooks.verify_opaque("for parallel", regions_give_results);
    hooks.verify("load vector_load prefetch", |cx| access(cx, cx.operand(0)?));
    hooks.verify("store vector_store", |cx| access(cx, cx.operand(1)?));
    hooks.verify("load", |cx| has_type(cx, "the result", cx.result(0)?, cx.operand(0)?.element()));
    hooks.verify("store", |cx| has_type(cx, "the value", cx.operand(0)?, cx.operand(1)?.element()));
    hooks.verify("vector_load", |cx| same_element(cx, cx.operand(0)?, cx.result(0)?));
    hooks.verify("vector_store", |cx| same_element(cx, cx.operand(0)?, cx.operand(1)?));
    hooks.verify("delinearize_index", |cx| basis(cx, cx.op.results().len()));
    hooks.verify("linearize_index", |cx| basis(cx, cx.operands_named("multi_index")?.len()));
}

/// Fails unless the map or set `name` takes `given` values.
fn applied(cx: &Check<'_>, name: &str, given: usize) -> Verdict {
    let (dims, symbols) = cx.attr(name).and_then(input_counts).or_unchecked()?;
    ensure!(
        cx,
        dims + symbols == given,
        Code::Arity,
        "`{name}` takes {}, but is given {given}",
        count(dims + symbols, "value")
    );
    Ok(())
}

fn result_count(cx: &Check<'_>, name: &str) -> Verdict<usize> {
    Ok(cx.attr(name).and_then(Attr::as_affine_map).or_unchecked()?.results.len())
}

fn has_results(cx: &Check<'_>, name: &str) -> Verdict {
    ensure!(cx, result_count(cx, name)? > 0, Code::InvalidAttribute, "`{name}` must have a result");
    Ok(())
}

fn for_loop(cx: &Check<'_>) -> Verdict {
    for (map, operands) in
        [("lowerBoundMap", "lowerBoundOperands"), ("upperBoundMap", "upperBoundOperands")]
    {
        applied(cx, map, cx.operands_named(operands)?.len())?;
        has_results(cx, map)?;
    }
    ensure!(cx, cx.int("step")? >= 0, Code::InvalidAttribute, "the step cannot be negative");
    carries(cx, repeat_n(Type::index(), 1), cx.operands_named("inits")?.into_iter())
}

fn parallel(cx: &Check<'_>) -> Verdict {
    let rank = cx.ints("steps")?.len();
    for (map, groups) in
        [("lowerBoundsMap", "lowerBoundsGroups"), ("upperBoundsMap", "upperBoundsGroups")]
    {
        let lengths = cx.ints(groups)?;
        ensure!(
            cx,
            lengths.len() == rank,
            Code::Arity,
            "the bounds and the steps must be equally many"
        );
        let total: i128 = lengths.iter().map(|&length| i128::from(length)).sum();
        ensure!(
            cx,
            total == result_count(cx, map)? as i128,
            Code::Arity,
            "`{groups}` must add up to the results of `{map}`"
        );
    }
    let reductions = cx.attr("reductions").and_then(Attr::as_array).or_unchecked()?;
    ensure!(
        cx,
        reductions.len() == cx.op.results().len(),
        Code::Arity,
        "each result needs one reduction"
    );
    takes(cx, 0, repeat_n(Type::index(), rank))
}

fn access(cx: &Check<'_>, buffer: Type) -> Verdict {
    let (rank, given) = (shape_of(buffer)?.len(), result_count(cx, "map")?);
    ensure!(
        cx,
        rank == given,
        Code::Arity,
        "`{buffer}` needs an index for each of its {}, but has {given}",
        count(rank, "dimension")
    );
    applied(cx, "map", cx.operands_named("indices")?.len())
}

/// The basis may leave out the bound of the outermost coordinate.
fn basis(cx: &Check<'_>, coordinates: usize) -> Verdict {
    let sizes = cx.ints("static_basis")?;
    ensure!(
        cx,
        coordinates == sizes.len() || coordinates == sizes.len() + 1,
        Code::Arity,
        "a basis of {} does not go with {}",
        count(sizes.len(), "size"),
        count(coordinates, "coordinate")
    );
    let is_positive = sizes.iter().all(|&size| size > 0 || size == DYNAMIC);
    ensure!(
        cx,
        is_positive || cx.op.is("affine.linearize_index"),
        Code::InvalidAttribute,
        "the sizes of a basis must be positive"
    );
    fills_dynamic(cx, &sizes, "dynamic_basis")
}
