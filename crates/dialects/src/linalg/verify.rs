//! The rules of structured ops, and of packing.

use mlir_analyzer_ir::{AffineMap, Attr, Code, DYNAMIC, Diagnostic, Type, count};
use mlir_analyzer_tensor::without;
use smallvec::SmallVec;

use super::syntax::{MEMOIZED_MAPS, output_count};
use crate::Hooks;
use crate::upstream::regions::{difference, takes};
use crate::upstream::rules::{
    axes, axis, compatible_shapes, fills_dynamic, fits_shape, has_shape, has_type, permuted,
    same_element, shape_of,
};
use crate::verify::{Check, Fault, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("transpose", |cx| {
        has_shape(
            cx,
            "the output",
            cx.operand(1)?,
            &permuted(cx, "permutation", shape_of(cx.operand(0)?)?)?,
        )
    });
    hooks.verify("broadcast", |cx| {
        drops_dimensions(cx, cx.operand(1)?, "the input", cx.operand(0)?)
    });
    hooks.verify("reduce", reduce);
    hooks.verify("transpose broadcast", |cx| same_element(cx, cx.operand(0)?, cx.operand(1)?));
    hooks.verify("*", structured);
    hooks.verify("yield", yields_outputs);
    hooks.verify("index", |cx| {
        let parent = cx.ancestors().next().filter(|parent| parent.is_exact).or_unchecked()?;
        let loops = parent.attrs.get("iterator_types").and_then(Attr::as_array).or_unchecked()?;
        axis(cx, "dim", loops.len()).map(drop)
    });
    hooks.verify("softmax", |cx| {
        compatible_shapes(cx, cx.operand(0)?, cx.operand(1)?)?;
        axis(cx, "dimension", shape_of(cx.operand(0)?)?.len()).map(drop)
    });
    hooks.verify("pack", |cx| {
        cx.operands_named("padding_value")?
            .iter()
            .try_for_each(|value| has_type(cx, "the padding", value.ty(), cx.operand(0)?.element()))
    });
    hooks.verify("pack", |cx| packing(cx, cx.operand(0)?, cx.operand(1)?));
    hooks.verify("unpack", |cx| packing(cx, cx.operand(1)?, cx.operand(0)?));
}

/// A vector is one element to a structured op.
fn indexed_shape(ty: Type) -> Verdict<&'static [i64]> {
    if ty.is_tensor() || ty.is_memref() { shape_of(ty) } else { Ok(&[]) }
}

fn element(ty: Type) -> Type {
    if ty.is_vector() { ty } else { ty.element() }
}

fn structured(cx: &Check<'_>) -> Verdict {
    let op = cx.op;
    let entry = op.entry(0).or_unchecked()?;
    let inputs = output_count(op)
        .and_then(|outputs| op.operands().len().checked_sub(outputs))
        .or_unchecked()?;
    let is_mixed =
        op.operand_types().any(Type::is_tensor) && op.operand_types().any(Type::is_memref);
    ensure!(cx, !is_mixed, Code::OperandType, "the operands cannot mix tensors and memrefs");
    if let Some((code, words)) =
        difference(op.result_types(), op.operand_types().skip(inputs).filter(|ty| ty.is_tensor()))
    {
        return Err(Diagnostic::new(
            code,
            op,
            format!("to match its outputs, the op must give {words}"),
        )
        .into());
    }
    // Before LLVM 22 the region of a `map` took only the inputs.
    let is_old_map = op.is("linalg.map") && entry.arguments().len() == inputs;
    takes(
        cx,
        0,
        op.operand_types().take(if is_old_map { inputs } else { usize::MAX }).map(element),
    )?;
    match cx.attr("indexing_maps").or_else(|| cx.attr(MEMOIZED_MAPS)) {
        Some(maps) => loops(cx, maps.as_array().or_unchecked()?),
        None if cx
            .def
            .attrs
            .iter()
            .any(|attr| matches!(&*attr.name, "dimensions" | "permutation")) =>
        {
            Ok(())
        }
        None => {
            let output = op.operand_types().next_back().or_unchecked()?;
            op.operand_types()
                .filter(|ty| ty.rank().is_some_and(|rank| rank > 0) && !ty.is_vector())
                .try_for_each(|ty| compatible_shapes(cx, ty, output))
        }
    }
}

/// The maps must fit their operands, and agree on how far each loop runs.
fn loops(cx: &Check<'_>, maps: &[Attr]) -> Verdict {
    let operands = cx.op.operands().len();
    ensure!(
        cx,
        maps.len() == operands,
        Code::Arity,
        "the op has {}, but {}",
        count(operands, "operand"),
        count(maps.len(), "indexing map")
    );
    let maps: SmallVec<[&AffineMap; 5]> =
        maps.iter().map(Attr::as_affine_map).collect::<Option<_>>().or_unchecked()?;
    let declared = cx
        .def
        .attr("iterator_types")
        .and(cx.attr("iterator_types"))
        .and_then(Attr::as_array)
        .map(<[Attr]>::len);
    let loop_count = declared.or(maps.first().map(|map| map.dims as usize)).or_unchecked()?;
    // For each loop, the first axis that it indexes directly: its size, and its operand.
    let mut extents: SmallVec<[Option<(i64, usize)>; 8]> = smallvec::smallvec![None; loop_count];
    for (index, (map, ty)) in maps.iter().zip(cx.op.operand_types()).enumerate() {
        let shape = indexed_shape(ty)?;
        ensure!(
            cx,
            map.symbols == 0 && map.dims as usize == loop_count,
            Code::InvalidAttribute,
            "indexing map {index} must take the op's {}, and no symbol",
            count(loop_count, "loop")
        );
        ensure!(cx at cx.at_operand(index), map.results.len() == shape.len(), Code::ShapeMismatch,
            "this operand is indexed along {} axes, but is `{ty}`", map.results.len());
        for (expr, &size) in map.results.iter().zip(shape) {
            if let Some(extent) = expr.as_dim().and_then(|dim| extents.get_mut(dim as usize)) {
                extent.get_or_insert((size, index));
            }
        }
    }
    if let Some(unbounded) = extents.iter().position(Option::is_none) {
        let message =
            format!("nothing says how far loop d{unbounded} runs: no map has it as a plain index");
        return Err(Diagnostic::new(Code::InvalidAttribute, cx.op, message).into());
    }
    let ends: SmallVec<[i64; 8]> =
        extents.iter().flatten().map(|&(size, _)| size.saturating_sub(1)).collect();
    if ends.iter().any(|&end| end < 0) {
        return Ok(());
    }
    let starts: SmallVec<[i64; 8]> = smallvec::smallvec![0; loop_count];
    for (index, (map, ty)) in maps.iter().zip(cx.op.operand_types()).enumerate() {
        for (axis, (expr, &size)) in map
            .results
            .iter()
            .zip(indexed_shape(ty)?)
            .enumerate()
            .filter(|(_, (_, size))| **size > 0)
        {
            let (first, last) =
                expr.evaluate(&starts, &[]).zip(expr.evaluate(&ends, &[])).or_unchecked()?;
            let needed = first.max(last).saturating_add(1);
            let source = expr.as_dim().and_then(|dim| *extents.get(dim as usize)?);
            if needed > size || source.is_some() && needed != size {
                let message = format!(
                    "the loops cover {needed} elements along axis {axis} of this operand, but it is `{ty}`"
                );
                let error = Diagnostic::new(Code::ShapeMismatch, cx.at_operand(index), message);
                return Err(match source {
                    Some((_, other)) => {
                        error.label(cx.at_operand(other), format!("the {needed} comes from here"))
                    }
                    None => error,
                }
                .into());
            }
        }
    }
    Ok(())
}

fn yields_outputs(cx: &Check<'_>) -> Verdict {
    let parent = cx
        .op
        .parent()
        .filter(|parent| parent.is_exact() && parent.name().dialect() == "linalg")
        .or_unchecked()?;
    let inputs = output_count(parent)
        .and_then(|outputs| parent.operands().len().checked_sub(outputs))
        .or_unchecked()?;
    let wanted: SmallVec<[Type; 4]> =
        parent.operand_types().skip(inputs).map(Type::element).collect();
    cx.operands_match(0, cx.op.operands().len(), &wanted, "the output")
}

/// `narrow` is `wide` without the axes in `dimensions`.
fn drops_dimensions(cx: &Check<'_>, wide: Type, what: &str, narrow: Type) -> Verdict {
    let sizes = shape_of(wide)?;
    has_shape(cx, what, narrow, &without(sizes, &axes(cx, "dimensions", sizes.len())?))
}

fn reduce(cx: &Check<'_>) -> Verdict {
    ensure!(
        cx,
        cx.ints("dimensions")?.is_sorted(),
        Code::InvalidAttribute,
        "`dimensions` must be in order"
    );
    let first = cx.operand(0)?;
    cx.operands_named("inputs")?
        .iter()
        .try_for_each(|input| has_shape(cx, "each input", input.ty(), shape_of(first)?))?;
    cx.operands_named("inits")?
        .iter()
        .try_for_each(|init| drops_dimensions(cx, first, "each output", init.ty()))
}

/// `packed` has the axes of `plain`, counted in tiles and maybe reordered, and then those of a tile.
pub(crate) fn packing(cx: &Check<'_>, plain: Type, packed: Type) -> Verdict {
    let (mut sizes, tiles) = (shape_of(plain)?.to_vec(), cx.ints("static_inner_tiles")?);
    let tiled = axes(cx, "inner_dims_pos", sizes.len())?;
    ensure!(
        cx,
        tiled.len() == tiles.len(),
        Code::Arity,
        "`inner_dims_pos` and `inner_tiles` must be equally long"
    );
    ensure!(cx, !tiles.contains(&0), Code::InvalidAttribute, "a tile cannot be empty");
    fills_dynamic(cx, &tiles, "inner_tiles")?;
    let may_overhang =
        cx.operands_named("padding_value").map_or(true, |padding| !padding.is_empty());
    for (&axis, &tile) in tiled.iter().zip(&tiles) {
        let size = std::mem::replace(&mut sizes[axis], DYNAMIC);
        if size != DYNAMIC && tile > 0 {
            ensure!(
                cx,
                may_overhang || size % tile == 0,
                Code::ShapeMismatch,
                "tiles of {tile} do not fill axis {axis} of `{plain}`, so the op needs a `padding_value`"
            );
            sizes[axis] = size / tile + i64::from(size % tile != 0);
        }
    }
    if !cx.ints("outer_dims_perm")?.is_empty() {
        sizes = permuted(cx, "outer_dims_perm", &sizes)?;
    }
    if tiles.iter().any(|&tile| tile < 0 && tile != DYNAMIC) {
        return Err(Fault::Unchecked);
    }
    fits_shape(cx, "the packed tensor", packed, &[sizes, tiles].concat())
}
