//! What TFLite's kernels can run, which is less than what the verifier lets a `tfl` op be.

mod elements;

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Op, Type, Value};
use mlir_analyzer_rewrite::sizes::is_run_from;
use mlir_analyzer_rewrite::{PassInfo, Scope, failure};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_tensor::wrap_axis;
use mlir_analyzer_tf::names::tf;

use crate::names::tfl;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-runtime-verify",
    summary: "Reports the ops whose element types, shapes or constant operands no TFLite kernel takes.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tfl", "stablehlo"],
    options: &[],
    run: |run| {
        let refusal = |op: Op<'_>| {
            let verdict = check_kernel(op, run.registry).and_then(|()| check_stablehlo(op));
            Some(failure(op.id(), verdict.err()?))
        };
        let errors: Vec<_> = run.body.walk().filter_map(refusal).collect();
        errors.into_iter().for_each(|error| run.report(*error));
        Ok(())
    },
};

/// Says why no kernel runs `op`, if that is so. Ops of other dialects pass.
pub(crate) fn check_kernel(op: Op<'_>, registry: &Registry) -> Result<(), String> {
    let Some(info) = registry.info_of(op).filter(|_| op.name().dialect() == "tfl") else {
        return Ok(());
    };
    elements::check(op, info.def())
        .and_then(|()| check_mixing(op))
        .and_then(|()| check_zero_points(op))
        .and_then(|()| check_rank(op))
        .and_then(|()| check_broadcast(op))
        .and_then(|()| fault_in_operands(op).map_or(Ok(()), |fault| Err(fault.into())))
        .map_err(|reason| format!("no kernel runs this `{}`: {reason}", op.name()))
}

/// LiteRT runs a few of StableHLO's ops as they are, but not on all elements.
fn check_stablehlo(op: Op<'_>) -> Result<(), String> {
    let Some(element) = op.result_types().next().map(Type::element) else { return Ok(()) };
    let runs = match op.name().parts() {
        ("stablehlo", "shift_left") => [8, 16, 32].map(Type::int).contains(&element),
        ("stablehlo", "add" | "multiply" | "maximum" | "minimum") => element.as_complex().is_none(),
        _ => true,
    };
    if runs { Ok(()) } else { Err(format!("no kernel runs `{}` on {element}", op.name())) }
}

/// The highest rank at which the kernel of that name broadcasts its operands, if it has a limit.
pub fn broadcast_limit(name: &str) -> Option<usize> {
    Some(match name.strip_prefix("tfl.")? {
        "add" | "sub" | "mul" => 6,
        "div" | "maximum" | "minimum" | "select_v2" => 5,
        "equal" | "not_equal" | "less" | "less_equal" | "greater" | "greater_equal" | "pow"
        | "floor_div" | "floor_mod" | "squared_difference" | "prelu" => 4,
        _ => return None,
    })
}

fn stored(ty: Type) -> (bool, Type) {
    Uniform::of(ty).map_or((false, ty.element()), |uniform| (true, uniform.storage))
}

/// The rules on element types that tie two values together.
fn check_mixing(op: Op<'_>) -> Result<(), String> {
    let operands = op.operand_types().collect_tuple().zip(op.result_types().next());
    let Some(((left, right), result)) = operands else { return Ok(()) };
    let is_widening = left.element().is_int(8) && result.element().is_int(32);
    let is_short = stored(result) == (true, Type::int(16));
    let are_alike = || mlir_analyzer_tensor::shapes_compatible(left, right);
    match op.name().as_str() {
        tfl::ADD if stored(left) != stored(right) => {
            Err("its operands differ in element type".into())
        }
        tfl::ADD if is_short && !are_alike() => Err("it broadcasts 16-bit quantized values".into()),
        tfl::BATCH_MATMUL if stored(left) != stored(result) && !is_widening => {
            Err("its result's element type is not that of `x`".into())
        }
        _ => Ok(()),
    }
}

fn check_zero_points(op: Op<'_>) -> Result<(), String> {
    let mut all = op.result_types().filter_map(Uniform::of);
    match all.any(|it| it.storage == Type::int(16) && it.zero_points.iter().any(|&it| it != 0)) {
        true => Err("16-bit quantized values must have the zero point 0".into()),
        false => Ok(()),
    }
}

fn check_rank(op: Op<'_>) -> Result<(), String> {
    let shape = |index| op.operand(index).and_then(|it| it.ty().shape()).unwrap_or_default();
    let new_axes = || op.attr("new_axis_mask").and_then(Attr::as_int).unwrap_or(0) as u32;
    let (rank, limit) = match op.name().as_str() {
        tfl::BATCH_MATMUL => (shape(0).len().max(shape(1).len()), 5),
        tfl::SLICE => (shape(0).len(), 6),
        tfl::STRIDED_SLICE => (shape(0).len() + new_axes().count_ones() as usize, 5),
        tfl::TRANSPOSE => (shape(0).iter().filter(|&&size| size != 1).count(), 6),
        _ => return Ok(()),
    };
    match rank <= limit {
        true => Ok(()),
        false => Err(format!("it works on {rank} dimensions, and {limit} is the most")),
    }
}

/// The sizes, constants and attributes at which a kernel stops, or computes something else.
fn fault_in_operands(op: Op<'_>) -> Option<&'static str> {
    let ty = |index| op.operand(index).map(Value::ty);
    let ints = |index| op.operand(index)?.producer()?.attr("value")?.as_ints();
    let (holds, fault) = match op.name().as_str() {
        tfl::REVERSE_V2 => {
            (axis_runs(ty(0)?, ints(1)?)?.len() == 1, "it has no axes, or they are not neighbours")
        }
        tfl::RFFT2D => {
            let lengths = ints(1)?;
            let are_powers = lengths.iter().all(|&it| it > 0 && it.count_ones() == 1);
            (
                are_powers && *lengths.last()? > 1,
                "its lengths are not powers of two, the last above 1",
            )
        }
        tfl::SEGMENT_SUM => (skips_no_id(&ints(1)?), "it skips an id"),
        tfl::SPACE_TO_BATCH_ND | tfl::BATCH_TO_SPACE_ND => (
            matches!((ty(0)?.rank()?, ty(1)?.dim(0)?), (3, 1) | (4, 2)),
            "its blocks do not span the one or two axes between the batch and the channels",
        ),
        tfl::UNPACK => (!ty(0)?.shape()?.contains(&0), "its input is empty"),
        tfl::FULLY_CONNECTED => (ty(1)?.dim(1)? > 0, "its rows are empty"),
        tfl::BATCH_MATMUL => (
            !op.operand_types().any(|ty| ty.shape().is_some_and(|it| it.contains(&0))),
            "a factor is empty",
        ),
        tfl::FAKE_QUANT => (!op.attr("narrow_range")?.as_bool()?, "its range is narrow"),
        _ => return None,
    };
    (!holds).then_some(fault)
}

/// The axes of a tensor of type `ty`, in groups of neighbours.
pub(crate) fn axis_runs(ty: Type, axes: Vec<i64>) -> Option<Vec<Vec<i64>>> {
    let wrap = |axis| ty.rank().map_or(Some(axis), |rank| Some(wrap_axis(axis, rank).ok()? as i64));
    let mut axes: Vec<_> = axes.into_iter().map(wrap).collect::<Option<_>>()?;
    axes.sort_unstable();
    Some(
        axes.chunk_by(|&a, &b| a != -1 && a.checked_add(1) == Some(b)).map(<[_]>::to_vec).collect(),
    )
}

pub(crate) fn skips_no_id(ids: &[i64]) -> bool {
    is_run_from(0, &ids.iter().copied().dedup().collect_vec())
}

fn check_broadcast(op: Op<'_>) -> Result<(), String> {
    let Some(limit) = broadcast_limit(op.name().as_str()) else { return Ok(()) };
    let rank = op.operand_types().filter_map(Type::rank).max().unwrap_or(0);
    let shapes = op.operand_types().map(Type::static_shape).all_equal_value();
    let common_shape = op.operands().map(broadcast_arguments).all_equal_value();
    match rank <= limit || matches!(shapes, Ok(Some(_))) || matches!(common_shape, Ok(Some(_))) {
        true => Ok(()),
        false => Err(format!("it broadcasts at rank {rank}, and {limit} is the most")),
    }
}

/// The op that worked out the shape to which `value` was broadcast.
fn broadcast_arguments(value: Value<'_>) -> Option<Op<'_>> {
    let broadcast =
        value.producer().filter(|op| op.is(tfl::BROADCAST_TO) || op.is(tf::BROADCAST_TO));
    let shape = broadcast?.operand(1)?.producer();
    shape.filter(|op| op.is(tfl::BROADCAST_ARGS) || op.is(tf::BROADCAST_ARGS))
}
