//! Follows an axis back through the ops that only move data.

use mlir_analyzer_hlo::names::hlo;
use mlir_analyzer_hlo::passes::matching::{Hlo, HloVal, LONGEST_CHAIN, item, position};
use mlir_analyzer_rewrite::{Matched, OrMiss, Val};
use mlir_analyzer_tensor::require;

/// The axes that are longer than 1, and their sizes.
fn long_axes(value: Val<'_>) -> Matched<(Vec<i64>, Vec<i64>)> {
    Ok((0..).zip(value.static_shape()?.iter().copied()).filter(|it| it.1 != 1).unzip())
}

/// The value and its axis that `axis` of `value` runs along, one op earlier.
fn step(value: Val<'_>, axis: i64) -> Matched<(Val<'_>, i64)> {
    let op = value.result_of([
        hlo::BROADCAST_IN_DIM,
        hlo::DYNAMIC_BROADCAST_IN_DIM,
        hlo::RESHAPE,
        hlo::TRANSPOSE,
    ])?;
    let source = op.operand(0)?;
    let from = match op.mnemonic() {
        hlo::TRANSPOSE => item(&op.ints("permutation")?, axis)?,
        hlo::RESHAPE => {
            let ((ours, sizes), (theirs, source_sizes)) = (long_axes(value)?, long_axes(source)?);
            require!(sizes == source_sizes);
            item(&theirs, position(&ours, axis)?)?
        }
        _ => position(&op.ints("broadcast_dimensions")?, axis)?,
    };
    require!(item(source.shape()?, from)? == item(value.shape()?, axis)?);
    Ok((source, from))
}

/// The same, as far back as it goes.
pub(super) fn origin(value: Val<'_>, axis: i64) -> (Val<'_>, i64) {
    let steps = std::iter::successors(Some((value, axis)), |&(value, axis)| step(value, axis).ok());
    steps.take(LONGEST_CHAIN).last().unwrap_or((value, axis))
}

/// Whether each element of `value` is its own index along `axis`.
pub(super) fn counts_along(value: Val<'_>, axis: i64) -> Matched<bool> {
    if item(value.shape()?, axis)? == 1 && value.repeats(0.0) {
        return Ok(true);
    }
    let (source, axis) = origin(value, axis);
    if let Ok(iota) = source.result_of([hlo::IOTA, hlo::DYNAMIC_IOTA]) {
        return Ok(iota.int("iota_dimension")? == axis);
    }
    let (shape, dense) = (source.static_shape()?, source.elements()?);
    require!(!dense.is_splat() && !dense.is_empty());
    let (&size, inner) = shape.get(axis as usize..).and_then(<[_]>::split_first).or_unrelated()?;
    let run = inner.iter().product::<i64>() as usize;
    Ok((0..dense.len()).all(|at| dense.int(at) == Some((at / run % size as usize) as i128)))
}
