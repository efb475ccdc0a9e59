//! The `affine` dialect.

use std::iter::repeat_n;

use mlir_analyzer_interpreter::{
    Call, Fault, Machine, Result, Results, Runs, Tensor, Value, budget, many,
};
use mlir_analyzer_ir::{
    AffineExpr, AffineOp, Attr, AttrKind, Code, DYNAMIC, Type, count, with_stack,
};
use mlir_analyzer_semantics::shape::{Context, Known, Outcome, values};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{Dim, require};

use super::memref::combine;
use super::regions::{branches, carries, regions_give_results, takes};
use super::rules::{fills_dynamic, has_type, same_element, shape_of};
use super::tensor::actual_mixed;
use crate::names::affine::*;
use crate::syntax::affine::input_counts;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[FOR]).extend(mlir_analyzer_analysis::shapes::Counting::Bounded(|op| {
        let bound = |name| match op.attr(name)?.as_affine_map()?.results[..] {
            [ref only] => only.as_constant(),
            _ => None,
        };
        Some([bound("lowerBoundMap")?, bound("upperBoundMap")?, op.attr("step")?.as_int()?])
    }));
    rows.row(&[APPLY])
        .verify(|cx| applied(cx, "map", cx.op.operands().len()))
        .verify(|cx| {
            ensure!(
                cx,
                result_count(cx, "map")? == 1,
                Code::InvalidAttribute,
                "the map must have one result"
            );
            Ok(())
        })
        .shape(|cx| infer_apply(cx, values::lesser))
        .kernel(|call| index(mapped(call, 0)?.into_iter().min().unwrap_or(0)));
    rows.row(&[DELINEARIZE_INDEX]).verify(|cx| basis(cx, cx.op.results().len())).kernel_values(
        |call| {
            let basis = actual_mixed(
                &call.ints_attr("static_basis")?,
                &mut call.each_int(1..)?.into_iter(),
            )?;
            let (mut rest, mut parts) = (call.int(0)?, Vec::new());
            for &size in basis.iter().rev().take(call.op.results().len().saturating_sub(1)) {
                require!(size > 0, "a size of the basis is {size}");
                parts.push(index(rest.rem_euclid(size))?);
                rest = rest.div_euclid(size);
            }
            many(parts.into_iter().chain([index(rest)?]).rev())
        },
    );
    rows.row(&[FOR])
        .verify_opaque(for_loop)
        .verify_opaque(regions_give_results)
        .control(counted_loop);
    rows.row(&[IF])
        .verify(|cx| applied(cx, "condition", cx.op.operands().len()))
        .verify_opaque(branches)
        .control(branch);
    rows.row(&[LINEARIZE_INDEX])
        .verify(|cx| basis(cx, cx.operands_named("multi_index")?.len()))
        .kernel(|call| {
            let count = call.first_group_size()?;
            let basis = actual_mixed(
                &call.ints_attr("static_basis")?,
                &mut call.each_int(count..)?.into_iter(),
            )?;
            let (mut sum, mut stride, mut sizes) = (0i64, 1i64, basis.into_iter().rev());
            for part in call.each_int(..count)?.into_iter().rev() {
                sum = sum.wrapping_add(part.wrapping_mul(stride));
                stride = stride.wrapping_mul(sizes.next().unwrap_or(1));
            }
            index(sum)
        });
    rows.row(&[LOAD])
        .verify(|cx| access(cx, cx.operand(0)?))
        .verify(|cx| has_type(cx, "the result", cx.result(0)?, cx.operand(0)?.element()))
        .kernel(|call| call.memref(0)?.at(&mapped(call, 1)?)?.load());
    rows.row(&[MAX])
        .verify(|cx| applied(cx, "map", cx.op.operands().len()))
        .verify(|cx| has_results(cx, "map"))
        .shape(|cx| infer_apply(cx, values::greater))
        .kernel(|call| index(mapped(call, 0)?.into_iter().max().unwrap_or(0)));
    rows.row(&[MIN])
        .verify(|cx| applied(cx, "map", cx.op.operands().len()))
        .verify(|cx| has_results(cx, "map"))
        .shape(|cx| infer_apply(cx, values::lesser))
        .kernel(|call| index(mapped(call, 0)?.into_iter().min().unwrap_or(0)));
    rows.row(&[PARALLEL])
        .verify_opaque(verify_parallel)
        .verify_opaque(regions_give_results)
        .control(run_parallel);
    rows.row(&[PREFETCH]).verify(|cx| access(cx, cx.operand(0)?)).kernel_values(|_| many([]));
    rows.row(&[STORE])
        .verify(|cx| access(cx, cx.operand(1)?))
        .verify(|cx| has_type(cx, "the value", cx.operand(0)?, cx.operand(1)?.element()))
        .kernel_values(|call| {
            call.memref(1)?.at(&mapped(call, 2)?)?.store(&call.tensor(0)?).and(many([]))
        });
    rows.row(&[VECTOR_LOAD])
        .verify(|cx| access(cx, cx.operand(0)?))
        .verify(|cx| same_element(cx, cx.operand(0)?, cx.result(0)?));
    rows.row(&[VECTOR_STORE])
        .verify(|cx| access(cx, cx.operand(1)?))
        .verify(|cx| same_element(cx, cx.operand(0)?, cx.operand(1)?));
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

fn verify_parallel(cx: &Check<'_>) -> Verdict {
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
        is_positive || cx.op.is(LINEARIZE_INDEX),
        Code::InvalidAttribute,
        "the sizes of a basis must be positive"
    );
    fills_dynamic(cx, &sizes, "dynamic_basis")
}

fn infer_apply(cx: &mut Context<'_>, choose: fn(Dim, Dim) -> Dim) -> Outcome {
    let map = cx.attr("map")?.as_affine_map().known()?;
    let results = map.results.iter().map(|expr| inferred_evaluate(cx, expr, map.dims));
    cx.set_values(0, vec![results.reduce(choose).known()?])
}

/// The operands are the `dims` dimensions, and then the symbols.
fn inferred_evaluate(cx: &Context<'_>, expr: &AffineExpr, dims: u32) -> Dim {
    match expr {
        AffineExpr::Constant(value) => Dim::new(*value),
        AffineExpr::Dim(index) => cx.value(*index as usize),
        AffineExpr::Symbol(index) => cx.value(dims as usize + *index as usize),
        AffineExpr::Binary(op, operands) => {
            let (lhs, rhs) = with_stack(|| {
                (inferred_evaluate(cx, &operands.0, dims), inferred_evaluate(cx, &operands.1, dims))
            });
            match op {
                AffineOp::Add => lhs + rhs,
                AffineOp::Mul => lhs * rhs,
                _ => values::on_static(lhs, rhs, |lhs, rhs| op.apply(lhs, rhs)),
            }
        }
    }
}

pub(crate) fn index(value: i64) -> Result<Tensor> {
    Tensor::from_ints(Type::index(), &[], vec![value])
}

/// `inputs` are the dimensions, and then the symbols.
pub(crate) fn actual_evaluate(expr: &AffineExpr, dims: u32, inputs: &[i64]) -> Result<i64> {
    let value = inputs.split_at_checked(dims as usize).and_then(|it| expr.evaluate(it.0, it.1));
    value.ok_or_else(|| Fault::trap("an affine expression overflows, or divides by zero"))
}

fn actual_apply(call: &Call<'_>, name: &str, inputs: &[i64]) -> Result<Vec<i64>> {
    let map = call.read(name, Attr::as_affine_map)?;
    map.results.iter().map(|expr| actual_evaluate(expr, map.dims, inputs)).collect()
}

fn branch<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    let AttrKind::IntegerSet(set) = call.read("condition", Some)?.kind() else {
        return Err(call.unsupported("condition"));
    };
    let inputs = call.each_int(..)?;
    let mut holds = true;
    for (expr, is_equation) in &set.constraints {
        let value = actual_evaluate(expr, set.dims, &inputs)?;
        holds &= value == 0 || value > 0 && !is_equation;
    }
    match call.op.region(usize::from(!holds)).filter(|region| !region.is_empty()) {
        None => many([]),
        region => machine.run_region(region, Vec::new()),
    }
}

/// From the greatest of `lows` up to the least of `highs`.
fn steps(
    lows: &[i64],
    highs: &[i64],
    step: i64,
) -> Result<impl Iterator<Item = i64> + Clone + use<>> {
    require!(step > 0, "the step is not positive");
    let (low, high) = (lows.iter().max().unwrap_or(&0), highs.iter().min().unwrap_or(&0));
    Ok((*low..*high).step_by(step as usize))
}

fn counted_loop<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Result<Vec<Value>> {
    let lower = call.first_group_size()?;
    let bounds = call.operands.len().saturating_sub(call.op.results().len());
    let lows = actual_apply(call, "lowerBoundMap", &call.each_int(..lower)?)?;
    let highs = actual_apply(call, "upperBoundMap", &call.each_int(lower..bounds)?)?;
    let mut values = call.values(bounds..)?;
    let turns = steps(&lows, &highs, call.int_attr("step")?)?;
    budget::foresee(turns.size_hint().0 as u64)?;
    for at in turns {
        values.insert(0, index(at)?.into());
        values = machine.run_region(call.op.region(0), values)?;
    }
    Ok(values)
}

fn run_parallel<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    let lower = call.read("lowerBoundsMap", Attr::as_affine_map)?;
    let split = (lower.dims + lower.symbols) as usize;
    let mut lows = actual_apply(call, "lowerBoundsMap", &call.each_int(..split)?)?.into_iter();
    let mut highs = actual_apply(call, "upperBoundsMap", &call.each_int(split..)?)?.into_iter();
    let [low_groups, high_groups, strides] =
        ["lowerBoundsGroups", "upperBoundsGroups", "steps"].map(|name| call.ints_attr(name));
    let axes = itertools::izip!(low_groups?, high_groups?, strides?).map(|(low, high, step)| {
        let lows: Vec<_> = lows.by_ref().take(low as usize).collect();
        steps(&lows, &highs.by_ref().take(high as usize).collect::<Vec<_>>(), step)
    });
    let axes: Vec<_> = axes.collect::<Result<_>>()?;
    let kinds = call.ints_attr("reductions").unwrap_or_default();
    let mut totals: Vec<Value> = Vec::new();
    for position in itertools::Itertools::multi_cartesian_product(axes.into_iter()) {
        budget::iteration()?;
        let position = position.into_iter().map(|at| Ok(index(at)?.into()));
        let mut terms = machine.run_region(call.op.region(0), position.collect::<Result<_>>()?)?;
        for (term, total, &kind) in itertools::izip!(&mut terms, &totals, &kinds) {
            *term = combine(kind, total.tensor()?, term.tensor()?)?.into();
        }
        totals = terms;
    }
    match totals.len() == kinds.len() {
        true => Ok(totals),
        false => Err(Fault::unsupported("a reduction over no steps")),
    }
}

/// The op's map, applied to the operands from `first` on.
fn mapped(call: &Call<'_>, first: usize) -> Result<Vec<i64>> {
    actual_apply(call, "map", &call.each_int(first..)?)
}
