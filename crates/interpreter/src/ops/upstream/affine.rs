//! `affine`.

use mlir_analyzer_ir::{AffineExpr, Attr, AttrKind, Type};
use mlir_analyzer_tensor::require;

use super::memref::combine;
use super::tensor::mixed;
use crate::budget;
use crate::fault::{Fault, Result};
use crate::machine::Machine;
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::Tensor;
use crate::value::Value;

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    let mapped = |first| apply(call, "map", &call.each_int(first..)?);
    match call.name {
        "apply" | "min" => one(index(mapped(0)?.into_iter().min().unwrap_or(0))?),
        "max" => one(index(mapped(0)?.into_iter().max().unwrap_or(0))?),
        "load" => one(call.memref(0)?.at(&mapped(1)?)?.load()?),
        "store" => call.memref(1)?.at(&mapped(2)?)?.store(&call.tensor(0)?).and(many([])),
        "prefetch" => many([]),
        "if" => branch(machine, call),
        "for" => counted_loop(machine, call).map(Some),
        "parallel" => parallel(machine, call),
        "delinearize_index" => {
            let basis =
                mixed(&call.ints_attr("static_basis")?, &mut call.each_int(1..)?.into_iter())?;
            let (mut rest, mut parts) = (call.int(0)?, Vec::new());
            for &size in basis.iter().rev().take(call.op.results().len().saturating_sub(1)) {
                require!(size > 0, "a size of the basis is {size}");
                parts.push(index(rest.rem_euclid(size))?);
                rest = rest.div_euclid(size);
            }
            many(parts.into_iter().chain([index(rest)?]).rev())
        }
        "linearize_index" => {
            let count = call.first_group_size()?;
            let basis =
                mixed(&call.ints_attr("static_basis")?, &mut call.each_int(count..)?.into_iter())?;
            let (mut sum, mut stride, mut sizes) = (0i64, 1i64, basis.into_iter().rev());
            for part in call.each_int(..count)?.into_iter().rev() {
                sum = sum.wrapping_add(part.wrapping_mul(stride));
                stride = stride.wrapping_mul(sizes.next().unwrap_or(1));
            }
            one(index(sum)?)
        }
        _ => Ok(None),
    }
}

pub(super) fn index(value: i64) -> Result<Tensor> {
    Tensor::from_ints(Type::index(), &[], vec![value])
}

/// `inputs` are the dimensions, and then the symbols.
pub(super) fn evaluate(expr: &AffineExpr, dims: u32, inputs: &[i64]) -> Result<i64> {
    let value = inputs.split_at_checked(dims as usize).and_then(|it| expr.evaluate(it.0, it.1));
    value.ok_or_else(|| Fault::trap("an affine expression overflows, or divides by zero"))
}

fn apply(call: &Call<'_>, name: &str, inputs: &[i64]) -> Result<Vec<i64>> {
    let map = call.read(name, Attr::as_affine_map)?;
    map.results.iter().map(|expr| evaluate(expr, map.dims, inputs)).collect()
}

fn branch<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    let AttrKind::IntegerSet(set) = call.read("condition", Some)?.kind() else {
        return Err(call.unsupported("condition"));
    };
    let inputs = call.each_int(..)?;
    let mut holds = true;
    for (expr, is_equation) in &set.constraints {
        let value = evaluate(expr, set.dims, &inputs)?;
        holds &= value == 0 || value > 0 && !is_equation;
    }
    match call.op.region(usize::from(!holds)).filter(|region| !region.is_empty()) {
        None => many([]),
        region => machine.run_region(region, Vec::new()).map(Some),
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
    let lows = apply(call, "lowerBoundMap", &call.each_int(..lower)?)?;
    let highs = apply(call, "upperBoundMap", &call.each_int(lower..bounds)?)?;
    let mut values = call.values(bounds..)?;
    for at in steps(&lows, &highs, call.int_attr("step")?)? {
        budget::iteration()?;
        values.insert(0, index(at)?.into());
        values = machine.run_region(call.op.region(0), values)?;
    }
    Ok(values)
}

fn parallel<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    let lower = call.read("lowerBoundsMap", Attr::as_affine_map)?;
    let split = (lower.dims + lower.symbols) as usize;
    let mut lows = apply(call, "lowerBoundsMap", &call.each_int(..split)?)?.into_iter();
    let mut highs = apply(call, "upperBoundsMap", &call.each_int(split..)?)?.into_iter();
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
        true => Ok(Some(totals)),
        false => Err(Fault::unsupported("a reduction over no steps")),
    }
}
