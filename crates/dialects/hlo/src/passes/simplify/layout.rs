//! Identities of the ops that only move data.

use mlir_analyzer_analysis::is_removable;
use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::sizes::{inverse, is_run_from};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::require;

use crate::names::{hlo, stablehlo};
use crate::numbers::gather_dims;
use crate::passes::matching::{Hlo, HloVal, filled, is_empty, item, pick, reshaped_type};

pub(super) const FOLDS: &[Pattern] = &[
    pattern!("fold_reshape", &[hlo::RESHAPE, hlo::BROADCAST], |m| m.bypass(m.operand(0)?)),
    pattern!("merge_reshape", &[hlo::RESHAPE], |m| m
        .set_operands(m.operand(0)?.parts::<1>(hlo::RESHAPE)?)),
    pattern!("needless_broadcast", &[hlo::BROADCAST_IN_DIM], |m| keeps_axes(
        m, "broadcast_dimensions"
    )),
    pattern!("needless_transpose", &[hlo::TRANSPOSE], |m| keeps_axes(m, "permutation")),
    pattern!("fold_concatenate", &[hlo::CONCATENATE], |m| m.fold_to(m.operands::<1>()?[0])),
    pattern!(&[hlo::SLICE], whole_slice),
    pattern!(&[hlo::PAD], empty_padding),
    pattern!(&[hlo::REVERSE], invisible_reversal),
    pattern!(&[hlo::IOTA], single_step_iota),
    pattern!(&[hlo::DYNAMIC_UPDATE_SLICE], trivial_update),
    pattern!(&[hlo::SCATTER], empty_scatter),
];

pub(super) const CANONICAL: &[Pattern] = &[
    pattern!(&[hlo::BROADCAST_IN_DIM], broadcast_as_reshape),
    pattern!(&[hlo::BROADCAST_IN_DIM], merge_broadcasts),
    pattern!(&[hlo::BROADCAST_IN_DIM], broadcast_as_transpose),
    pattern!(&[hlo::TRANSPOSE], merge_transposes),
    pattern!(&[hlo::TRANSPOSE], transpose_as_reshape),
    pattern!(&[hlo::CONCATENATE], drop_empty_pieces),
    pattern!(&[hlo::CONCATENATE], flatten_concatenations),
    pattern!(&[hlo::SLICE], slice_of_concatenation),
    pattern!(&[hlo::DYNAMIC_SLICE], slice_at_constants),
    pattern!(&[hlo::GATHER], gather_at_constants),
    pattern!(&[hlo::PAD], pad_of_nothing),
    pattern!(&[hlo::IOTA], iota_as_broadcast),
];

pub(super) const STABLEHLO: &[Pattern] = &[pattern!(&[stablehlo::EVERY_OP], empty_tensors)];

fn keeps_axes(m: Match<'_>, axes: &str) -> Matched {
    require!(is_run_from(0, &m.ints(axes)?));
    m.bypass(m.operand(0)?)
}

fn whole_slice(m: Match<'_>) -> Matched {
    m.ty()?.static_shape().or_unrelated()?;
    m.bypass(m.operand(0)?)
}

fn empty_padding(m: Match<'_>) -> Matched {
    for name in ["edge_padding_low", "edge_padding_high", "interior_padding"] {
        require!(m.ints(name)?.iter().all(|&amount| amount == 0));
    }
    m.fold_to(m.operand(0)?)
}

/// Whether every axis that a `reverse` turns around has one element.
pub(super) fn reverses_nothing(m: Match<'_>) -> Matched<bool> {
    Ok(pick(m.operand(0)?.shape()?, &m.ints("dimensions")?)?.iter().all(|&size| size == 1))
}

fn invisible_reversal(m: Match<'_>) -> Matched {
    let input = m.operand(0)?;
    let is_splat = input.elements().is_ok_and(|dense| dense.is_splat());
    require!(reverses_nothing(m)? || is_empty(input.ty()) || is_splat);
    m.fold_to(input)
}

pub(super) fn single_step_iota(m: Match<'_>) -> Matched {
    require!(is_empty(m.ty()?) || item(m.result()?.shape()?, m.int("iota_dimension")?)? == 1);
    m.fold_to_splat(0.0)
}

/// An update as large as the tensor starts at 0, since the indices are clamped.
fn trivial_update(m: Match<'_>) -> Matched {
    let (input, update) = (m.operand(0)?, m.operand(1)?);
    if is_empty(update.ty()) {
        return m.bypass(input);
    }
    require!(input.static_shape()? == update.static_shape()?);
    m.bypass(update)
}

fn empty_scatter(m: Match<'_>) -> Matched {
    let mut inputs = m.all_operands();
    require!(inputs.last().is_some_and(|updates| is_empty(updates.ty())));
    inputs.truncate(m.op.result_ids().len());
    require!(inputs.iter().map(|input| input.ty()).eq(m.op.result_types()));
    m.replace(inputs)
}

/// Whether a broadcast repeats nothing.
fn keeps_count(broadcast: Match<'_>) -> Matched<bool> {
    let count = broadcast.ty()?.element_count();
    Ok(count.is_some() && count == broadcast.operand(0)?.ty().element_count())
}

fn is_reshape(broadcast: Match<'_>) -> Matched<bool> {
    Ok(keeps_count(broadcast)? && broadcast.ints("broadcast_dimensions")?.is_sorted())
}

fn broadcast_as_reshape(m: Match<'_>) -> Matched {
    require!(is_reshape(m)?);
    m.becomes(m.hlo(hlo::RESHAPE, m.all_operands()))
}

/// The axes of a broadcast of the result of `inner`, from `inner`'s input.
pub(super) fn merged_axes(outer: Match<'_>, inner: Match<'_>) -> Matched<Vec<i64>> {
    pick(&outer.ints("broadcast_dimensions")?, &inner.ints("broadcast_dimensions")?)
}

fn merge_broadcasts(m: Match<'_>) -> Matched {
    let inner = m.operand(0)?.result_of(hlo::BROADCAST_IN_DIM)?;
    require!(!is_reshape(inner)?);
    m.becomes(m.broadcast(inner.operand(0)?, merged_axes(m, inner)?))
}

fn broadcast_as_transpose(m: Match<'_>) -> Matched {
    let (input, axes) = (m.operand(0)?, m.ints("broadcast_dimensions")?);
    require!(pick(m.result()?.static_shape()?, &axes)? == input.static_shape()?);
    require!(input.rank()? == m.result()?.rank()?);
    m.becomes(
        m.hlo(hlo::TRANSPOSE, [input]).attr("permutation", m.dims(inverse(&axes).or_unrelated()?)),
    )
}

fn merge_transposes(m: Match<'_>) -> Matched {
    let inner = m.operand(0)?.result_of(hlo::TRANSPOSE)?;
    let permutation = pick(&inner.ints("permutation")?, &m.ints("permutation")?)?;
    m.becomes(m.hlo(hlo::TRANSPOSE, inner.all_operands()).attr("permutation", m.dims(permutation)))
}

fn transpose_as_reshape(m: Match<'_>) -> Matched {
    let input = m.operand(0)?;
    input.static_shape()?;
    let moved = m.ints("permutation")?.into_iter().zip(m.result()?.static_shape()?);
    require!(moved.filter(|(_, size)| **size != 1).map(|(axis, _)| axis).is_sorted());
    m.becomes(m.hlo(hlo::RESHAPE, [input]))
}

fn drop_empty_pieces(m: Match<'_>) -> Matched {
    let (axis, mut pieces) = (m.int("dimension")? as usize, m.all_operands());
    pieces.retain(|piece| piece.ty().dim(axis) != Some(0));
    require!(!pieces.is_empty() && pieces.len() < m.op.operand_ids().len());
    m.set_operands(pieces)
}

fn flatten_concatenations<'a>(m: Match<'a>) -> Matched {
    let axis = m.int("dimension")?;
    let pieces_of = |piece: Val<'a>| match piece.result_of(hlo::CONCATENATE) {
        Ok(inner) if piece.has_one_use() && inner.int("dimension").ok() == Some(axis) => {
            inner.all_operands()
        }
        _ => vec![piece],
    };
    let pieces: Vec<_> = m.all_operands().into_iter().flat_map(pieces_of).collect();
    require!(pieces != m.all_operands());
    m.set_operands(pieces)
}

/// Leaves out the pieces that the slice does not reach.
fn slice_of_concatenation(m: Match<'_>) -> Matched {
    let concat = m.operand(0)?.result_of(hlo::CONCATENATE)?;
    let axis = concat.int("dimension")?;
    let (mut starts, mut limits) = (m.ints("start_indices")?, m.ints("limit_indices")?);
    let (start, limit) = (item(&starts, axis)?, item(&limits, axis)?);
    let (mut reached, mut skipped, mut offset) = (Vec::new(), 0, 0i64);
    for piece in concat.all_operands() {
        let end = offset.checked_add(item(piece.static_shape()?, axis)?).or_unrelated()?;
        if end <= start {
            skipped = end;
        } else if offset < limit {
            reached.push(piece);
        }
        offset = end;
    }
    require!(reached.len() < concat.op.operand_ids().len());
    let input = match *reached {
        [] => return None.or_unrelated(),
        [only] => only,
        _ => {
            require!(concat.has_one_use(), "the concatenation has other uses");
            concat.rebuild(reached).inferred()
        }
    };
    (starts[axis as usize], limits[axis as usize]) = (start - skipped, limit - skipped);
    m.becomes(m.slice(input, &starts, &limits, &m.ints("strides")?))
}

/// The corners of a box of `sizes` that is as near to `starts` as fits in `shape`.
fn clamped_box(shape: &[i64], starts: &[i64], sizes: &[i64]) -> Matched<(Vec<i64>, Vec<i64>)> {
    require!(shape.len() == starts.len() && shape.len() == sizes.len());
    require!(shape.iter().zip(sizes).all(|(whole, size)| (0..=*whole).contains(size)));
    let corners = itertools::izip!(shape, starts, sizes).map(|(whole, &start, size)| {
        let start = start.clamp(0, whole - size);
        (start, start + size)
    });
    Ok(corners.unzip())
}

fn slice_at_constants(m: Match<'_>) -> Matched {
    let input = m.operand(0)?;
    let starts = m.all_operands().into_iter().skip(1).map(|start| item(&start.sizes()?, 0));
    let starts = starts.collect::<Matched<Vec<_>>>()?;
    let shape = input.static_shape().because("the input's shape is not static")?;
    let (starts, limits) = clamped_box(shape, &starts, &m.ints("slice_sizes")?)?;
    m.becomes(m.slice(input, &starts, &limits, &vec![1; shape.len()]))
}

fn gather_at_constants(m: Match<'_>) -> Matched {
    let [input, indices] = m.operands()?;
    let dims = gather_dims(m.attr("dimension_numbers")?).or_unrelated()?;
    require!(dims.index_vector_dim == 0 && indices.rank()? <= 1);
    let (shape, sizes) = (input.static_shape()?, m.ints("slice_sizes")?);
    let mut starts = vec![0; shape.len()];
    for (&axis, start) in dims.index_map.iter().zip(indices.sizes()?) {
        *starts.get_mut(axis as usize).or_unrelated()? = start;
    }
    require!(pick(&sizes, &dims.collapsed)?.iter().all(|&size| size == 1));
    let (starts, limits) = clamped_box(shape, &starts, &sizes)?;
    let slice = m.slice(input, &starts, &limits, &vec![1; shape.len()]);
    let slice = slice.value(reshaped_type(input.ty(), &sizes)?);
    m.fold_to(m.with_shape(slice, m.result()?.static_shape()?)?)
}

fn pad_of_nothing(m: Match<'_>) -> Matched {
    let [input, filler] = m.operands()?;
    require!(is_empty(input.ty()) && filler.rank()? == 0 && m.result()?.static_shape().is_ok());
    m.becomes(m.broadcast(filler, []))
}

fn iota_as_broadcast(m: Match<'_>) -> Matched {
    let (shape, axis) = (m.result()?.static_shape()?, m.int("iota_dimension")?);
    require!(shape.len() > 1);
    let line = reshaped_type(m.ty()?, &[item(shape, axis)?])?;
    let line = m.hlo(hlo::IOTA, []).attr("iota_dimension", Attr::i64(0)).value(line);
    m.becomes(m.broadcast(line, [axis]))
}

/// A tensor with no elements is a constant, wherever it comes from.
fn empty_tensors<'a>(m: Match<'a>) -> Matched {
    let constant = |ty: Type| filled(ty, 0.0).ok().filter(|_| is_empty(ty)).map(|it| m.literal(it));
    require!(m.op.operand_types().chain(m.op.result_types()).any(is_empty));
    require!(!m.has(Trait::ConstantLike));
    require!(m.has(Trait::RecursiveEffects) || is_removable(m.op, m.registry()));
    for result in m.all_results().into_iter().filter(|result| result.use_count() > 0) {
        constant(result.ty()).map_or(Ok(()), |new| m.replace_uses(result, new))?;
    }
    for (index, operand) in m.all_operands().into_iter().enumerate() {
        if operand.constant().is_err() {
            constant(operand.ty()).map_or(Ok(()), |new| m.set_operand(index, new))?;
        }
    }
    Ok(())
}
