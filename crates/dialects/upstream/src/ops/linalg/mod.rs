//! The `linalg` dialect. A structured op runs its region at each point of its loops.

pub(crate) mod named;

use itertools::Itertools;
use mlir_analyzer_interpreter::{
    self as interpreter, Call, Fault, Machine, MemRef, Result, Results, Runs, Value, budget, many,
    one,
};
use mlir_analyzer_ir::{AffineExpr, AffineMap, Attr, Code, DYNAMIC, Diagnostic, Type, count};
use mlir_analyzer_semantics::shape::{Context, Known, Outcome, rules};
use mlir_analyzer_semantics::verify::{self, Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape, require, without};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::named::{fixed_maps, indexing_maps};
use super::affine::{actual_evaluate, index};
use super::regions::{difference, takes};
use super::rules::{
    axes, axis, compatible_shapes, fills_dynamic, fits_shape, has_shape, has_type, permuted,
    same_element, shape_of,
};
use crate::names::linalg::*;
use crate::syntax::linalg::{MEMOIZED_MAPS, output_count};

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[BROADCAST])
        .verify(|cx| drops_dimensions(cx, cx.operand(1)?, "the input", cx.operand(0)?))
        .verify(|cx| same_element(cx, cx.operand(0)?, cx.operand(1)?));
    rows.row(&[INDEX])
        .verify(|cx| {
            let parent = cx.ancestors().next().filter(|parent| parent.is_exact).or_unchecked()?;
            let loops =
                parent.attrs.get("iterator_types").and_then(Attr::as_array).or_unchecked()?;
            axis(cx, "dim", loops.len()).map(drop)
        })
        .shape(rules::nothing)
        .control(|machine, call| {
            let at = machine.position.get(call.size_attr("dim")?);
            one(index(*at.ok_or_else(|| Fault::unsupported("this op outside its loops"))?)?)
        });
    rows.row(&[PACK])
        .verify(|cx| {
            cx.operands_named("padding_value")?.iter().try_for_each(|value| {
                has_type(cx, "the padding", value.ty(), cx.operand(0)?.element())
            })
        })
        .verify(|cx| packing(cx, cx.operand(0)?, cx.operand(1)?))
        .shape(rules::like::<1>);
    rows.row(&[REDUCE]).verify(reduce);
    rows.row(&[SOFTMAX])
        .verify(|cx| {
            compatible_shapes(cx, cx.operand(0)?, cx.operand(1)?)?;
            axis(cx, "dimension", shape_of(cx.operand(0)?)?.len()).map(drop)
        })
        .kernel_values(|call| {
            let (input, output) = (place(call, 0)?.load()?, place(call, 1)?);
            let (axis, last) =
                (input.axis(call.int_attr("dimension")?)?, input.rank().saturating_sub(1));
            output.store(&input.move_axis(axis, last)?.softmax()?.move_axis(last, axis)?)?;
            many(call.op.result(0).map(|_| output.load()).transpose()?)
        });
    rows.row(&[TRANSPOSE])
        .verify(|cx| {
            has_shape(
                cx,
                "the output",
                cx.operand(1)?,
                &permuted(cx, "permutation", shape_of(cx.operand(0)?)?)?,
            )
        })
        .verify(|cx| same_element(cx, cx.operand(0)?, cx.operand(1)?))
        .shape(|cx| {
            cx.set(0, cx.shape(1))?;
            cx.set(0, tensor::transpose(&cx.shape(0), &cx.attr_ints("permutation")?)?)
        });
    rows.row(&[UNPACK])
        .verify(|cx| packing(cx, cx.operand(1)?, cx.operand(0)?))
        .shape(rules::like::<1>);
    rows.row(&[YIELD]).verify(yields_outputs).shape(rules::nothing);
    rows.every_op().verify(verify_structured).shape(infer_structured).products(products).control(
        |machine, call| match indexing_maps(call.op, call.registry).zip(output_count(call.op)) {
            Some((maps, outputs)) => run_structured(machine, call, &maps, outputs),
            None => Err(Fault::unsupported("this op")),
        },
    );
}

/// A vector is one element to a structured op.
fn indexed_shape(ty: Type) -> Verdict<&'static [i64]> {
    if ty.is_tensor() || ty.is_memref() { shape_of(ty) } else { Ok(&[]) }
}

fn element(ty: Type) -> Type {
    if ty.is_vector() { ty } else { ty.element() }
}

fn verify_structured(cx: &Check<'_>) -> Verdict {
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
    let is_old_map = op.is(MAP) && entry.arguments().len() == inputs;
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
        return Err(verify::Fault::Unchecked);
    }
    fits_shape(cx, "the packed tensor", packed, &[sizes, tiles].concat())
}

/// The last operands are the outputs. Where the op has indexing maps, axes that one loop runs along
/// have one size.
fn infer_structured(cx: &mut Context<'_>) -> Outcome {
    let first = cx.operand_count().checked_sub(cx.result_count()).known()?;
    cx.set_each(cx.shapes(first..cx.operand_count()))?;
    let maps: Option<Vec<_>> =
        cx.attr("indexing_maps")?.as_array().known()?.iter().map(Attr::as_affine_map).collect();
    let maps = maps.filter(|maps| maps.len() == cx.operand_count()).known()?;
    let mut loops = FxHashMap::default();
    for (map, shape) in maps.iter().zip(cx.shapes(0..maps.len())) {
        for (axis, index) in
            map.results.iter().enumerate().filter_map(|(axis, e)| Some((axis, e.as_dim()?)))
        {
            let size = loops.entry(index).or_insert(Dim::UNKNOWN);
            *size = size.meet(shape.dim(axis), &format!("the sizes along loop {index}"))?;
        }
    }
    let size = |expr: &AffineExpr| expr.as_dim().map_or(Dim::UNKNOWN, |index| loops[&index]);
    cx.set_each(maps[first..].iter().map(|map| map.results.iter().map(size).collect::<Shape>()))
}

/// One at each point of the loops, if the op multiplies its inputs and sums along some of those.
fn products(cx: &Context<'_>) -> Outcome<Dim> {
    let op = cx.op();
    let multiplies =
        op.walk().any(|it| ["mulf", "muli", "mul"].contains(&it.name().mnemonic()) && it != op);
    let maps = cx
        .attr("indexing_maps")
        .ok()
        .cloned()
        .or_else(|| fixed_maps(op.name().mnemonic(), op.attrs()));
    let maps = maps
        .iter()
        .filter_map(Attr::as_array)
        .flatten()
        .filter_map(Attr::as_affine_map)
        .collect_vec();
    let output = maps.last().filter(|it| {
        multiplies
            && maps.len() > 2
            && it.results.iter().filter(|it| it.as_dim().is_some()).count() < it.dims as usize
    });
    let size = |index| {
        let operands = maps.iter().zip(cx.shapes(0..cx.operand_count()));
        let sizes = operands.filter_map(|(map, shape)| {
            Some(shape.dim(map.results.iter().position(|it| it.as_dim() == Some(index))?))
        });
        sizes.min_by_key(|it| (!it.is_static(), it.symbol().is_none())).unwrap_or(Dim::UNKNOWN)
    };
    Ok(output.map_or(Dim::new(0), |it| (0..it.dims).map(|index| size(index as _)).product()))
}

/// An operand as memory. A tensor gets its own, which becomes the result if it is an output.
fn place(call: &Call<'_>, operand: usize) -> Result<MemRef> {
    match call.value(operand)? {
        Value::Tensor(tensor) => MemRef::holding(tensor.ty(), tensor.clone()),
        other => other.memref().cloned(),
    }
}

/// How far each loop runs: as far as the axes that it indexes by itself.
fn extents(maps: &[AffineMap], places: &[MemRef]) -> Result<Vec<usize>> {
    let mut extents = vec![None; maps.first().map_or(0, |map| map.dims as usize)];
    for (map, place) in maps.iter().zip(places) {
        for (expr, size) in map.results.iter().zip(place.view.shape()) {
            if let Some(extent) = expr.as_dim().and_then(|dim| extents.get_mut(dim as usize)) {
                let first = *extent.get_or_insert(size);
                require!(first == size, "one loop runs along axes of {first} and {size} elements");
            }
        }
    }
    extents.into_iter().collect::<Option<_>>().ok_or_else(|| Fault::trap("a loop has no bound"))
}

fn run_structured<'a>(
    machine: &mut Machine<'a>,
    call: &Call<'a>,
    maps: &[AffineMap],
    outputs: usize,
) -> Results {
    let places: Vec<_> = (0..call.operands.len()).map(|it| place(call, it)).try_collect()?;
    require!(maps.len() == places.len() && outputs <= maps.len(), "each operand needs a map");
    let (extents, inputs) = (extents(maps, &places)?, places.len() - outputs);
    let taken = call.op.entry(0).map_or(0, |block| block.arguments().len());
    budget::foresee(interpreter::count(&extents)? as u64)?;
    let outer = std::mem::take(&mut machine.position);
    for position in extents.iter().map(|&extent| 0..extent as i64).multi_cartesian_product() {
        let element = |(map, place): (&AffineMap, &MemRef)| {
            let index = map.results.iter().map(|expr| actual_evaluate(expr, map.dims, &position));
            place.at(&index.collect::<Result<Vec<_>>>()?)
        };
        let elements: Vec<_> = maps.iter().zip(&places).map(element).try_collect()?;
        let arguments = elements.iter().take(taken).map(|it| it.load().map(Value::from));
        machine.position = position;
        let yielded = machine.run_region(call.op.region(0), arguments.collect::<Result<_>>()?)?;
        elements[inputs..].iter().zip(yielded).try_for_each(|(it, new)| it.store(new.tensor()?))?;
    }
    machine.position = outer;
    let results = places[inputs..].iter().take(call.op.results().len());
    many(results.map(MemRef::load).collect::<Result<Vec<_>>>()?)
}
