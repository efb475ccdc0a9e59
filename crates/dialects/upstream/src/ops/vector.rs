//! The `vector` dialect.

use itertools::{Itertools, izip};
use mlir_analyzer_ir::{AffineExpr, AffineMap, Attr, Code, DYNAMIC, Type, count};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::without;

use super::axes::{
    Axis, axes_of, outer_product, shuffled, transfer_mask, vector, vector_or_scalar,
};
use super::regions::regions_give_results;
use super::rules::{
    alignment, axes, axis, fills_dynamic, from_and_to, has_shape, has_type, indexes, keeps_element,
    permuted, same_element, shape_of,
};
use super::tensor::lists_every_element;
use crate::names::vector::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[BITCAST]).verify(bitcast);
    rows.row(&[BROADCAST]).verify(keeps_element).verify(broadcast);
    rows.row(&[COMPRESSSTORE, EXPANDLOAD, GATHER, LOAD, MASKEDLOAD, MASKEDSTORE, SCATTER, STORE])
        .verify(alignment)
        .verify_opaque(memory_access);
    rows.row(&[CONSTANT_MASK]).verify(|cx| {
        let (bounds, mask) = (cx.ints("mask_dim_sizes")?, cx.result(0)?);
        let sizes = Some(shape_of(mask)?).filter(|sizes| !sizes.is_empty()).unwrap_or(&[1]);
        let fits = bounds.len() == sizes.len()
            && bounds.iter().zip(sizes).all(|(bound, &size)| (0..=size).contains(bound));
        ensure!(
            cx,
            fits,
            Code::InvalidAttribute,
            "each axis of `{mask}` needs one bound, from 0 to its size"
        );
        Ok(())
    });
    rows.row(&[CONTRACT]).verify(combines).verify(contract);
    rows.row(&[CREATE_MASK]).verify(|cx| {
        let wanted = shape_of(cx.result(0)?)?.len().max(1);
        ensure!(
            cx,
            cx.op.operands().len() == wanted,
            Code::Arity,
            "the mask needs {}",
            count(wanted, "bound")
        );
        Ok(())
    });
    rows.row(&[DEINTERLEAVE]).verify(|cx| doubles(cx, cx.result(0)?, cx.operand(0)?));
    rows.row(&[EXTRACT]).verify(|cx| position(cx, cx.operand(0)?, cx.result(0)?));
    rows.row(&[EXTRACT_STRIDED_SLICE]).verify(keeps_element).verify(extract_block);
    rows.row(&[FROM_ELEMENTS]).verify(lists_every_element);
    rows.row(&[INSERT]).verify(|cx| position(cx, cx.operand(1)?, cx.operand(0)?));
    rows.row(&[INSERT_STRIDED_SLICE]).verify(keeps_element).verify(insert_block);
    rows.row(&[INTERLEAVE]).verify(|cx| doubles(cx, cx.operand(0)?, cx.result(0)?));
    rows.row(&[MASK]).verify_opaque(regions_give_results);
    rows.row(&[MULTI_REDUCTION]).verify(combines).verify(|cx| {
        let (source, all) = (cx.operand(0)?, axes_of(cx.operand(0)?));
        let kept = without(
            &all,
            &cx.ints("reduction_dims")?.into_iter().map(|axis| axis as usize).collect_vec(),
        );
        has_type(cx, "the result", cx.result(0)?, vector_or_scalar(&kept, source.element()))
    });
    rows.row(&[OUTERPRODUCT]).verify(combines).verify(|cx| {
        let (lhs, rhs) = (cx.operand(0)?, cx.operand(1)?);
        ensure!(
            cx,
            lhs.rank() == Some(1) && rhs.rank().is_none_or(|rank| rank == 1),
            Code::OperandType,
            "the factors have one axis, or the second is a scalar"
        );
        same_element(cx, lhs, rhs)?;
        cx.op
            .operand_types()
            .skip(2)
            .chain(cx.op.result_types())
            .try_for_each(|ty| has_type(cx, "the product", ty, outer_product(lhs, rhs)))
    });
    rows.row(&[REDUCTION]).verify(combines).verify(|cx| {
        let source = cx.operand(0)?;
        ensure!(
            cx,
            shape_of(source)?.len() <= 1,
            Code::OperandType,
            "`{source}` has more than one axis"
        );
        has_type(cx, "the result", cx.result(0)?, source.element())
    });
    rows.row(&[SCAN]).verify(combines).verify(|cx| {
        let sizes = shape_of(cx.operand(0)?)?;
        has_shape(
            cx,
            "the initial value",
            cx.operand(1)?,
            &without(sizes, &[axis(cx, "reduction_dim", sizes.len())?]),
        )
    });
    rows.row(&[SHAPE_CAST]).verify(keeps_element).verify(|cx| {
        let (from, to) = from_and_to(cx)?;
        let size =
            |ty: Type| (ty.element_count(), axes_of(ty).iter().filter(|axis| axis.1).count());
        ensure!(
            cx,
            size(from) == size(to),
            Code::ShapeMismatch,
            "`{from}` and `{to}` must have equally many elements"
        );
        Ok(())
    });
    rows.row(&[SHUFFLE]).verify(shuffle);
    rows.row(&[TRANSFER_READ, TRANSFER_WRITE]).verify_opaque(transfer);
    rows.row(&[TRANSPOSE])
        .verify(|cx| gives(cx, &permuted(cx, "permutation", &axes_of(cx.operand(0)?))?));
}

/// Fails unless the result has these axes, and the elements of the first operand.
fn gives(cx: &Check<'_>, axes: &[Axis]) -> Verdict {
    has_type(cx, "the result", cx.result(0)?, vector(axes, cx.operand(0)?.element()))
}

fn named_type(cx: &Check<'_>, name: &str) -> Verdict<Type> {
    Ok(cx.operands_named(name)?.first().or_unchecked()?.ty())
}

fn broadcast(cx: &Check<'_>) -> Verdict {
    let (from, to) = from_and_to(cx)?;
    let (old, new) = (axes_of(from), axes_of(to));
    let fits = old.len() <= new.len()
        && old
            .iter()
            .rev()
            .zip(new.iter().rev())
            .all(|(old, new)| old == new || *old == (1, false));
    ensure!(cx, fits, Code::ShapeMismatch, "`{from}` does not broadcast to `{to}`");
    Ok(())
}

fn bitcast(cx: &Check<'_>) -> Verdict {
    let (from, to) = from_and_to(cx)?;
    let rows = |ty: Type| {
        let (last, outer) = ty.shape()?.split_last().unwrap_or((&1, &[]));
        Some((outer, last.checked_mul(ty.element().width()?.into())?))
    };
    ensure!(
        cx,
        rows(from).or_unchecked()? == rows(to).or_unchecked()?,
        Code::ShapeMismatch,
        "`{from}` and `{to}` must have the same outer axes, and equally many bits along the last"
    );
    Ok(())
}

/// `part` is what `whole` has at the op's position, in which -1 stands for poison.
fn position(cx: &Check<'_>, whole: Type, part: Type) -> Verdict {
    let (position, all) = (cx.ints("static_position")?, axes_of(whole));
    fills_dynamic(cx, &position, "dynamic_position")?;
    ensure!(
        cx,
        position.len() <= all.len(),
        Code::Arity,
        "the position is longer than the rank of `{whole}`"
    );
    for (&index, &(size, _)) in position.iter().zip(&all) {
        ensure!(
            cx,
            index == DYNAMIC || (-1..size).contains(&index),
            Code::InvalidAttribute,
            "index {index} is outside `{whole}`"
        );
    }
    let wanted = vector_or_scalar(&all[position.len()..], whole.element());
    // Until LLVM 21 a vector of one element could stand for that element.
    if part.element_count() == Some(1) && part.element() == wanted {
        Ok(())
    } else {
        has_type(cx, "the part", part, wanted)
    }
}

fn within(cx: &Check<'_>, whole: Type, offsets: &[i64], sizes: &[i64]) -> Verdict {
    ensure!(
        cx,
        cx.ints("strides")?.iter().all(|&stride| stride == 1),
        Code::InvalidAttribute,
        "the strides must be 1"
    );
    for (axis, (&offset, &size, &bound)) in izip!(offsets, sizes, shape_of(whole)?).enumerate() {
        ensure!(
            cx,
            offset >= 0 && size > 0 && offset.saturating_add(size) <= bound,
            Code::ShapeMismatch,
            "along axis {axis} the block is not inside `{whole}`"
        );
    }
    Ok(())
}

fn extract_block(cx: &Check<'_>) -> Verdict {
    let (source, offsets, sizes) = (cx.operand(0)?, cx.ints("offsets")?, cx.ints("sizes")?);
    let mut result = axes_of(source);
    ensure!(
        cx,
        offsets.len() == sizes.len()
            && sizes.len() == cx.ints("strides")?.len()
            && sizes.len() <= result.len(),
        Code::Arity,
        "the offsets, sizes and strides must be equally many, and no more than the axes of `{source}`"
    );
    within(cx, source, &offsets, &sizes)?;
    result.iter_mut().zip(sizes).for_each(|(axis, size)| axis.0 = size);
    gives(cx, &result)
}

fn insert_block(cx: &Check<'_>) -> Verdict {
    let (block, whole, offsets) = (shape_of(cx.operand(0)?)?, cx.operand(1)?, cx.ints("offsets")?);
    ensure!(
        cx,
        Some(offsets.len()) == whole.rank()
            && cx.ints("strides")?.len() == block.len()
            && block.len() <= offsets.len(),
        Code::Arity,
        "there must be an offset for each axis of `{whole}`, and a stride for each axis of the block"
    );
    within(cx, whole, &offsets, &[&vec![1; offsets.len() - block.len()], block].concat())
}

fn shuffle(cx: &Check<'_>) -> Verdict {
    let (first, second, picks) = (cx.operand(0)?, cx.operand(1)?, cx.ints("mask")?);
    ensure!(
        cx,
        first.rank() == second.rank() && shuffled(first, 1) == shuffled(second, 1),
        Code::TypeMismatch,
        "`{first}` and `{second}` may differ only in their first axis"
    );
    let rows = first.dim(0).unwrap_or(1).saturating_add(second.dim(0).unwrap_or(1));
    ensure!(
        cx,
        picks.iter().all(|pick| (-1..rows).contains(pick)),
        Code::InvalidAttribute,
        "the mask can pick only among {rows} rows"
    );
    has_type(cx, "the result", cx.result(0)?, shuffled(first, picks.len()))
}

fn doubles(cx: &Check<'_>, half: Type, whole: Type) -> Verdict {
    let mut axes = axes_of(half);
    let (size, is_scalable) = axes.pop().unwrap_or((1, false));
    axes.push((size.saturating_mul(2), is_scalable));
    has_type(cx, "the interleaved vector", whole, vector(&axes, half.element()))
}

fn combines(cx: &Check<'_>) -> Verdict {
    let (kind, element) = (cx.case("kind")?, cx.result(0)?.element());
    let fits = matches!(kind, "add" | "mul") || kind.ends_with('f') == element.is_float();
    ensure!(
        cx,
        fits || cx.op.is(MULTI_REDUCTION),
        Code::InvalidAttribute,
        "`{kind}` does not combine values of `{element}`"
    );
    if cx.op.is(MULTI_REDUCTION) {
        axes(cx, "reduction_dims", shape_of(cx.operand(0)?)?.len())?;
    }
    Ok(())
}

fn contract(cx: &Check<'_>) -> Verdict {
    let maps = cx.attr("indexing_maps").and_then(Attr::as_array).or_unchecked()?;
    let loops = cx.attr("iterator_types").and_then(Attr::as_array).or_unchecked()?.len();
    ensure!(cx, maps.len() == 3, Code::Arity, "the op needs 3 indexing maps");
    has_type(cx, "the result", cx.result(0)?, cx.operand(2)?)?;
    let mut extents = vec![None; loops];
    for (index, (map, ty)) in maps.iter().zip(cx.op.operand_types()).enumerate() {
        let (map, axes) = (map.as_affine_map().or_unchecked()?, axes_of(ty));
        let dims = map.results.iter().filter_map(AffineExpr::as_dim).unique().collect_vec();
        ensure!(
            cx,
            map.dims as usize == loops
                && map.results.len() == axes.len()
                && dims.len() == axes.len(),
            Code::InvalidAttribute,
            "indexing map {index} must take {} and pick a different one for each axis of `{ty}`",
            count(loops, "loop")
        );
        for (dim, axis) in dims.into_iter().zip(axes) {
            let (size, _) = *extents.get_mut(dim as usize).or_unchecked()?.get_or_insert(axis);
            ensure!(cx at cx.at_operand(index), size == axis.0, Code::ShapeMismatch, "loop d{dim} has {size} steps, but `{ty}` has {} along it", axis.0);
        }
    }
    Ok(())
}

fn memory_access(cx: &Check<'_>) -> Verdict {
    let base = named_type(cx, "base")?;
    let moved = named_type(cx, "valueToStore").or_else(|_| cx.result(0))?;
    let offsets = cx.operands_named("offsets").is_ok();
    indexes(cx, base, if offsets { "offsets" } else { "indices" })?;
    if base.element() != moved {
        same_element(cx, base, moved)?;
    }
    if let Ok(fallback) = named_type(cx, "pass_thru") {
        has_type(cx, "`pass_thru`", fallback, moved)?;
    }
    if offsets {
        has_shape(cx, "the vector of indices", named_type(cx, "indices")?, shape_of(moved)?)?;
    }
    has_shape(cx, "the mask", named_type(cx, "mask")?, shape_of(moved)?)
}

fn transfer(cx: &Check<'_>) -> Verdict {
    let base = named_type(cx, "base")?;
    let moved = named_type(cx, "valueToStore").or_else(|_| cx.result(0))?;
    indexes(cx, base, "indices")?;
    let map: &AffineMap =
        cx.attr("permutation_map").and_then(Attr::as_affine_map).or_unchecked()?;
    let rank = shape_of(moved)?.len().saturating_sub(axes_of(base.element()).len());
    ensure!(
        cx,
        map.dims as usize == shape_of(base)?.len() && map.results.len() == rank,
        Code::InvalidAttribute,
        "`permutation_map` must go from the axes of `{base}` to those of `{moved}`"
    );
    let may_broadcast = cx.op.is(TRANSFER_READ);
    let is_plain = map
        .results
        .iter()
        .all(|expr| expr.as_dim().is_some() || may_broadcast && expr.as_constant() == Some(0));
    ensure!(
        cx,
        is_plain && map.results.iter().filter_map(AffineExpr::as_dim).all_unique(),
        Code::InvalidAttribute,
        "`permutation_map` can only pick distinct axes, or for a read 0"
    );
    ensure!(
        cx,
        cx.attr("in_bounds").and_then(Attr::as_array).or_unchecked()?.len() == rank,
        Code::InvalidAttribute,
        "`in_bounds` needs {}",
        count(rank, "flag")
    );
    let row_bits = |ty: Type| {
        ty.shape().and_then(<[i64]>::last).unwrap_or(&1).checked_mul(ty.element().width()?.into())
    };
    if let Some((row, element)) =
        row_bits(moved).zip(row_bits(base.element())).filter(|(_, element)| *element > 0)
    {
        ensure!(
            cx,
            row % element == 0,
            Code::TypeMismatch,
            "a row of `{moved}` is not a whole number of the elements of `{base}`"
        );
    }
    if let Ok(padding) = named_type(cx, "padding") {
        has_type(cx, "the padding", padding, base.element())?;
    }
    has_type(cx, "the mask", named_type(cx, "mask")?, transfer_mask(map, moved))
}
