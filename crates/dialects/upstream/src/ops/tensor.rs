//! The `tensor` dialect.

use std::iter::repeat_n;

use mlir_analyzer_interpreter::budget::{TENSOR_WEIGHT, room};
use mlir_analyzer_interpreter::flow::pass_through;
use mlir_analyzer_interpreter::kernels::slice::Padding;
use mlir_analyzer_interpreter::kernels::view::{View, coordinates};
use mlir_analyzer_interpreter::{
    Call, Fault, Machine, Result, Results, Runs, Tensor, one, size, sizes,
};
use mlir_analyzer_ir::{Attr, Code, DYNAMIC, Type, count};
use mlir_analyzer_rewrite::passes::evaluate::on_constants;
use mlir_analyzer_rewrite::passes::unchanged::{same_static_shape, same_type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Rewrites};
use mlir_analyzer_semantics::shape::rules::{self, like};
use mlir_analyzer_semantics::shape::{Context, Known, Outcome, array, values};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Dim, Pad, Shape, require, without};

use super::linalg::packing;
use super::regions::{gives, takes, terminator};
use super::rules::{
    axes, axis, compatible_shapes, fills_dynamic, fits_shape, from_and_to, has_shape, indexes,
    keeps_count, keeps_element, same_element, shape_of,
};
use super::views::{groups, parse_expand, slice};
use crate::names::linalg;
use crate::names::tensor::*;
use crate::syntax::retired::renamed;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[BITCAST])
        .verify(|cx| compatible_shapes(cx, cx.operand(0)?, cx.result(0)?))
        .verify(|cx| {
            let (from, to) = from_and_to(cx)?;
            ensure!(
                cx,
                from.element().width() == to.element().width(),
                Code::TypeMismatch,
                "the elements of `{from}` and `{to}` must be equally wide"
            );
            Ok(())
        })
        .shape(like::<0>)
        .kernel(|call| call.tensor(0)?.bitcast(call.element()?))
        .fold(same_type);
    rows.row(&[CAST])
        .verify(keeps_element)
        .verify(|cx| compatible_shapes(cx, cx.operand(0)?, cx.result(0)?))
        .shape(rules::identity)
        .kernel_values(pass_through)
        .fold(same_type);
    rows.row(&[COLLAPSE_SHAPE])
        .verify(keeps_element)
        .verify(|cx| groups(cx, cx.operand(0)?, cx.result(0)?))
        .shape(collapse)
        .kernel(|call| call.tensor(0)?.reshape(&collapsed_shape(call)?))
        .fold(same_type)
        .fold(|m| regrouped_back(m, EXPAND_SHAPE));
    rows.row(&[CONCAT])
        .verify(concat)
        .shape(|cx| values::concat(cx, 0..cx.operand_count(), cx.attr_int("dim")?))
        .kernel(|call| Tensor::concat(&call.tensors(..)?, call.int_attr("dim")?))
        .fold(|m| m.operands().and_then(|[only]| m.fold_to(only)));
    rows.row(&[DIM])
        .shape(dim)
        .kernel(|call| Tensor::from_sizes(&call.shape(0)?)?.take(&call.tensor(1)?, 0, 0))
        .fold(known_size);
    rows.row(&[EMPTY])
        .verify_opaque(|cx| fills_dynamic(cx, shape_of(cx.result(0)?)?, "dynamicSizes"))
        .shape(sized::<0>)
        .kernel(|call| Tensor::unset(call.element()?, &written_shape(call, 0)?));
    rows.row(&[EXPAND_SHAPE])
        .syntax(parse_expand, |p, op| p.format(op))
        .upgrade(|_, state| {
            if !state.attrs.contains("static_output_shape")
                && let Some(shape) = state.result_types.first().and_then(|ty| ty.static_shape())
            {
                state.attrs.set("static_output_shape", Attr::i64_array(shape.iter().copied()));
            }
            Ok(())
        })
        .verify(keeps_element)
        .verify(|cx| {
            let (sizes, result) = (cx.ints("static_output_shape")?, cx.result(0)?);
            groups(cx, result, cx.operand(0)?)?;
            let rank = shape_of(result)?.len();
            ensure!(
                cx,
                sizes.len() == rank,
                Code::ShapeMismatch,
                "`output_shape` needs {}, but has {}",
                count(rank, "size"),
                sizes.len()
            );
            fills_dynamic(cx, &sizes, "output_shape")
        })
        .shape(expand)
        .kernel(|call| call.tensor(0)?.reshape(&expanded_shape(call)?))
        .fold(same_static_shape)
        .fold(|m| regrouped_back(m, COLLAPSE_SHAPE));
    rows.row(&[EXTRACT])
        .verify_opaque(|cx| indexes(cx, cx.operand(0)?, "indices"))
        .shape(|cx| values::pick(cx, 0, 0, [if cx.operand_count() == 1 { 0 } else { cx.int(1)? }]))
        .kernel(|call| call.tensor(0)?.gather_nd(&position(call, 1)?))
        .fold(known_element);
    rows.row(&[EXTRACT_SLICE])
        .verify_opaque(|cx| slice(cx, cx.operand(0)?, cx.result(0)?).map(drop))
        .shape(infer_slice)
        .kernel(|call| {
            call.tensor(0)?
                .read(&without_unit_axes(&actual_slice(call, call.tensor(0)?.view(), 1)?, call)?)
        })
        .fold(whole_slice);
    rows.row(&[FROM_ELEMENTS])
        .verify(lists_every_element)
        .shape(|cx| cx.set_values(0, (0..cx.operand_count()).map(|at| cx.value(at)).collect()))
        .kernel(|call| match call.operands.is_empty() {
            true => Tensor::splat(call.element()?, &call.result_shape()?, 0.0),
            false => Tensor::stack(&call.tensors(..)?, 0)?.reshape(&call.result_shape()?),
        });
    rows.row(&[GATHER])
        .verify(keeps_element)
        .verify(|cx| slices_at(cx, "gather_dims", cx.operand(0)?, cx.operand(1)?, cx.result(0)?))
        .shape(|cx| {
            let (positions, rank) =
                (cx.shape(1).skip_back(1), cx.result(0).shape().rank().known()?);
            cx.set(0, positions.then(&Shape::of_rank(rank).skip(positions.rank().known()?)))
        });
    rows.row(&[GENERATE])
        .verify_opaque(|cx| fills_dynamic(cx, shape_of(cx.result(0)?)?, "dynamicExtents"))
        .verify(region_gives_elements)
        .shape(sized::<0>)
        .control(|machine, call| {
            let unset = Tensor::splat(call.element()?, &[], 0.0)?;
            generate(machine, call, unset.broadcast_to(&written_shape(call, 0)?)?, unset)
        });
    rows.row(&[INSERT])
        .verify_opaque(|cx| indexes(cx, cx.operand(1)?, "indices"))
        .shape(like::<1>)
        .kernel(|call| call.tensor(1)?.scatter_nd(&position(call, 2)?, &call.tensor(0)?, None));
    rows.row(&[INSERT_SLICE])
        .verify_opaque(|cx| slice(cx, cx.operand(1)?, cx.operand(0)?).map(drop))
        .shape(like::<1>)
        .kernel(|call| {
            let view = actual_slice(call, call.tensor(1)?.view(), 2)?;
            call.tensor(1)?.write(&view, &call.tensor(0)?.reshape(&view.shape())?)
        })
        .fold(whole_slice);
    rows.row(&[PACK])
        .upgrade(|p, _| renamed(p, linalg::PACK))
        .verify(|cx| packing(cx, cx.operand(0)?, cx.operand(1)?));
    rows.row(&[PAD])
        .verify(keeps_element)
        .verify(verify_pad)
        .verify(region_gives_elements)
        .shape(infer_pad)
        .control(run_pad);
    rows.row(&[PARALLEL_INSERT_SLICE])
        .verify_opaque(|cx| slice(cx, cx.operand(1)?, cx.operand(0)?).map(drop));
    rows.row(&[RANK])
        .shape(rules::rank_of)
        .kernel(|call| Tensor::from_size(call.rank(0)?))
        .fold(|m| m.fold_to_constant(Attr::index(m.operand(0)?.rank()? as i64)));
    rows.row(&[RESHAPE])
        .verify(keeps_count)
        .verify(keeps_element)
        .verify(|cx| {
            let (length, result) = (cx.operand(1)?.dim(0), cx.result(0)?);
            let rank = shape_of(result)?.len() as i64;
            ensure!(
                cx,
                length == Some(rank),
                Code::ShapeMismatch,
                "the shape must have the static length {rank}, as the result has that rank"
            );
            Ok(())
        })
        .shape(rules::reshape)
        .kernel(|call| call.tensor(0)?.reshape(&call.sizes(1)?))
        .fold(same_static_shape);
    rows.row(&[SCATTER])
        .verify(keeps_element)
        .verify(|cx| {
            ensure!(
                cx,
                cx.flag("unique"),
                Code::MissingAttribute,
                "the coordinates must be declared `unique`"
            );
            slices_at(cx, "scatter_dims", cx.operand(1)?, cx.operand(2)?, cx.operand(0)?)
        })
        .shape(like::<1>);
    rows.row(&[SPLAT])
        .verify_opaque(|cx| fills_dynamic(cx, shape_of(cx.result(0)?)?, "dynamicSizes"))
        .shape(sized::<1>)
        .kernel(|call| call.tensor(0)?.broadcast_to(&written_shape(call, 1)?));
    rows.row(&[UNPACK])
        .upgrade(|p, _| renamed(p, linalg::UNPACK))
        .verify(|cx| packing(cx, cx.operand(1)?, cx.operand(0)?));
    rows.every_op().fold(on_constants);
}

fn region_gives_elements(cx: &Check<'_>) -> Verdict {
    let result = cx.result(0)?;
    takes(cx, 0, repeat_n(Type::index(), shape_of(result)?.len()))?;
    gives(cx, terminator(cx, cx.op.entry(0))?, 0, repeat_n(result.element(), 1))
}

/// The rule of an op whose operands are all the elements of its result.
pub(crate) fn lists_every_element(cx: &Check<'_>) -> Verdict {
    let (result, given) = (cx.result(0)?, cx.op.operands().len());
    let wanted = result.element_count().or_unchecked()?;
    ensure!(
        cx,
        wanted == given as i64,
        Code::Arity,
        "`{result}` has {wanted} elements, but the op has {}",
        count(given, "operand")
    );
    Ok(())
}

fn concat(cx: &Check<'_>) -> Verdict {
    ensure!(
        cx,
        cx.op.operands().len() > 0,
        Code::Arity,
        "there must be at least one tensor to join"
    );
    let result = cx.result(0)?;
    let mut sizes = shape_of(result)?.to_vec();
    let along = axis(cx, "dim", sizes.len())?;
    sizes[along] = DYNAMIC;
    let mut total = Some(0i64);
    for input in cx.op.operand_types() {
        same_element(cx, input, result)?;
        fits_shape(cx, "each operand", input, &sizes)?;
        total = total.zip(input.dim(along)).and_then(|(total, size)| total.checked_add(size));
        for (axis, known) in sizes.iter_mut().enumerate().filter(|&(axis, _)| axis != along) {
            *known = input.dim(axis).unwrap_or(*known);
        }
    }
    sizes[along] = total.unwrap_or(DYNAMIC);
    fits_shape(cx, "the result", result, &sizes)
}

fn verify_pad(cx: &Check<'_>) -> Verdict {
    let (source, result) = from_and_to(cx)?;
    let mut sizes = shape_of(source)?.to_vec();
    for (numbers, values) in [("static_low", "low"), ("static_high", "high")] {
        let added = cx.ints(numbers)?;
        ensure!(
            cx,
            added.len() == sizes.len(),
            Code::Arity,
            "`{values}` needs {}, but has {}",
            count(sizes.len(), "size"),
            added.len()
        );
        fills_dynamic(cx, &added, values)?;
        for (size, added) in sizes.iter_mut().zip(added) {
            *size = size
                .checked_add(added)
                .filter(|_| *size != DYNAMIC && added != DYNAMIC)
                .unwrap_or(DYNAMIC);
        }
    }
    // The result may know more than follows, but not less.
    for (size, &written) in
        sizes.iter_mut().zip(shape_of(result)?).filter(|(size, _)| **size == DYNAMIC)
    {
        *size = written;
    }
    has_shape(cx, "the result", result, &sizes)
}

/// `slices` has one slice of `whole` for each row of `coordinates`.
fn slices_at(cx: &Check<'_>, name: &str, whole: Type, coordinates: Type, slices: Type) -> Verdict {
    let mut sizes = shape_of(whole)?.to_vec();
    let picked = axes(cx, name, sizes.len())?;
    ensure!(
        cx,
        !picked.is_empty() && picked.is_sorted(),
        Code::InvalidAttribute,
        "`{name}` must name one axis or more, in order"
    );
    let (&width, batch) = shape_of(coordinates)?.split_last().or_unchecked()?;
    ensure!(
        cx,
        width == picked.len() as i64,
        Code::ShapeMismatch,
        "the last axis of `{coordinates}` must be as long as `{name}`"
    );
    if shape_of(slices)? == [batch, &without(&sizes, &picked)].concat() {
        return Ok(());
    }
    picked.iter().for_each(|&axis| sizes[axis] = 1);
    has_shape(cx, "the tensor of slices", slices, &[batch, &sizes].concat())
}

/// `sizes`, with the operands from `first` on in the place of those that are not static.
fn filled(cx: &Context<'_>, sizes: &[Dim], first: usize) -> Vec<Dim> {
    let mut operands = (first..).map(|operand| cx.value(operand));
    sizes
        .iter()
        .filter_map(|&size| if size.is_static() { Some(size) } else { operands.next() })
        .collect()
}

/// A list that is partly in an attribute and partly in a group of operands.
fn inferred_mixed(cx: &Context<'_>, attr: &str, group: &str) -> Outcome<Vec<Dim>> {
    let sizes: Vec<_> = cx.attr_ints(attr)?.into_iter().map(Dim::new).collect();
    Ok(filled(cx, &sizes, cx.group(group)?.start))
}

/// The operands from `FIRST` on are the dynamic sizes of the result.
pub(crate) fn sized<const FIRST: usize>(cx: &mut Context<'_>) -> Outcome {
    set_dynamic_sizes(cx, FIRST)
}

fn set_dynamic_sizes(cx: &mut Context<'_>, first: usize) -> Outcome {
    let sizes = filled(cx, cx.result(0).shape().dims().known()?, first);
    cx.set(0, sizes.into_iter().map(array::count).collect::<Shape>())
}

/// `(shaped value, axis)`.
pub(crate) fn dim(cx: &mut Context<'_>) -> Outcome {
    cx.set_values(0, vec![cx.shape(0).dim(cx.int(1)? as usize)])
}

fn inferred_groups(cx: &Context<'_>) -> Outcome<Vec<Vec<i64>>> {
    cx.attr("reassociation")?
        .as_array()
        .known()?
        .iter()
        .map(|group: &Attr| group.as_ints().known())
        .collect()
}

pub(crate) fn collapse(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let merge =
        |group: Vec<i64>| group.into_iter().map(|axis| input.dim(axis as usize)).product::<Dim>();
    rules::set_reshaped(cx, inferred_groups(cx)?.into_iter().map(merge).collect())
}

pub(crate) fn expand(cx: &mut Context<'_>) -> Outcome {
    let stated = inferred_mixed(cx, "static_output_shape", "output_shape")?
        .into_iter()
        .map(array::count)
        .collect::<Shape>();
    let mut sizes = Vec::new();
    for (axis, group) in inferred_groups(cx)?.into_iter().enumerate() {
        let target: Vec<_> = group.into_iter().map(|axis| stated.dim(axis as usize)).collect();
        sizes.extend(tensor::reshape(&[cx.shape(0).dim(axis)].into(), &target)?.dims().known()?);
    }
    cx.set(0, if sizes.is_empty() { stated } else { sizes.into() })
}

/// The result may leave out static sizes of 1, but never a dynamic one.
pub(crate) fn infer_slice(cx: &mut Context<'_>) -> Outcome {
    set_dynamic_sizes(cx, cx.group("sizes")?.start)
}

fn infer_pad(cx: &mut Context<'_>) -> Outcome {
    let (low, high) =
        (inferred_mixed(cx, "static_low", "low")?, inferred_mixed(cx, "static_high", "high")?);
    let pads: Vec<_> = low.into_iter().zip(high).map(|(low, high)| Pad::edges(low, high)).collect();
    cx.set(0, tensor::pad(&cx.shape(0), &pads)?)
}

pub(crate) fn expanded_shape(call: &Call<'_>) -> Result<Vec<usize>> {
    sizes(&actual_mixed(
        &call.ints_attr("static_output_shape")?,
        &mut call.each_int(1..)?.into_iter(),
    )?)
}

pub(crate) fn collapsed_shape(call: &Call<'_>) -> Result<Vec<usize>> {
    let shape = call.shape(0)?;
    let size = |group: &Attr| group.as_ints()?.iter().map(|&it| shape.get(it as usize)).product();
    call.read("reassociation", |groups| groups.as_array()?.iter().map(size).collect())
}

/// Fills the dynamic entries of a list.
pub(crate) fn actual_mixed(
    written: &[i64],
    dynamic: &mut impl Iterator<Item = i64>,
) -> Result<Vec<i64>> {
    let entries = written.iter().map(|&it| if it == DYNAMIC { dynamic.next() } else { Some(it) });
    entries.collect::<Option<_>>().ok_or_else(|| Fault::trap("a dynamic size is missing"))
}

/// The result's shape, whose dynamic sizes are the operands from `first` on.
pub(crate) fn written_shape(call: &Call<'_>, first: usize) -> Result<Vec<usize>> {
    sizes(&actual_mixed(
        call.result_type()?.shape().unwrap_or_default(),
        &mut call.each_int(first..)?.into_iter(),
    )?)
}

/// The offsets, sizes and strides, whose dynamic entries are the operands from `first` on.
pub(crate) fn ranges(call: &Call<'_>, first: usize) -> Result<[Vec<i64>; 3]> {
    let mut dynamic = call.each_int(first..)?.into_iter();
    let [starts, lengths, steps] = ["static_offsets", "static_sizes", "static_strides"]
        .map(|name| actual_mixed(&call.ints_attr(name)?, &mut dynamic));
    Ok([starts?, lengths?, steps?])
}

pub(crate) fn actual_slice(call: &Call<'_>, mut view: View, first: usize) -> Result<View> {
    let [starts, lengths, steps] = ranges(call, first)?;
    for (axis, start, length, step, most) in
        itertools::izip!(0.., starts, lengths, steps, view.shape())
    {
        let last = start.saturating_add(length.saturating_sub(1).saturating_mul(step));
        let is_inside = |at: i64| (0..most as i64).contains(&at);
        require!(
            length == 0 || is_inside(start) && is_inside(last),
            "the slice overruns axis {axis}"
        );
        view.narrow(axis, start as usize, size(length)?, step);
    }
    Ok(view)
}

/// Drops the axes of size 1 that the result's type lacks.
pub(crate) fn without_unit_axes(slice: &View, call: &Call<'_>) -> Result<View> {
    let mut wanted = call.result_type()?.shape().unwrap_or_default().iter().peekable();
    let written = call.ints_attr("static_sizes")?;
    let kept = (0..slice.axes.len())
        .zip(&written)
        .filter(|(_, size)| wanted.next_if(|it| it == size || **size != 1).is_some());
    Ok(slice.select(kept.map(|it| it.0)))
}

/// The index that the operands from `first` on spell.
fn position(call: &Call<'_>, first: usize) -> Result<Tensor> {
    let index = call.each_int(first..)?;
    Tensor::from_ints(Type::index(), &[index.len()], index)
}

fn run_pad<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    let unset = Tensor::splat(call.element()?, &[], 0.0)?;
    let mut dynamic = call.each_int(1..)?.into_iter();
    let [low, high] = ["static_low", "static_high"]
        .map(|name| actual_mixed(&call.ints_attr(name)?, &mut dynamic));
    let paddings: Vec<_> =
        low?.into_iter().zip(high?).map(|(low, high)| Padding::edges(low, high)).collect();
    let ones = unset.scalar(1.0)?.broadcast_to(&call.shape(0)?)?;
    generate(machine, call, call.tensor(0)?.pad(&paddings, &unset)?, ones.pad(&paddings, &unset)?)
}

/// `known`, with what the op's region gives at each index where `is_known` is 0.
fn generate<'a>(
    machine: &mut Machine<'a>,
    call: &Call<'a>,
    known: Tensor,
    is_known: Tensor,
) -> Results {
    let (mut elements, mut moves) = (vec![known.flatten()?.narrow(0, 0, 0)?], Vec::new());
    let flags = is_known.broadcast_to(known.shape())?.to_floats()?;
    room(flags.iter().filter(|&&flag| flag == 0.0).count().saturating_mul(TENSOR_WEIGHT))?;
    for at in (0..flags.len()).filter(|&at| flags[at] == 0.0) {
        let index =
            coordinates(known.shape(), at).into_iter().map(|it| Ok(Tensor::from_size(it)?.into()));
        for result in machine.run_region(call.op.region(0), index.collect::<Result<_>>()?)? {
            moves.push((at, moves.len()));
            elements.push(result.tensor()?.reshape(&[1])?);
        }
    }
    one(known.accumulate(&Tensor::concat(&elements, 0)?, &moves, None)?)
}

fn regrouped_back(m: Match<'_>, inverse: &str) -> Matched {
    let first = m.operand(0)?.made_by(inverse)?;
    let is_same_grouping =
        m.is(COLLAPSE_SHAPE) && m.attr("reassociation")? == first.attr("reassociation")?;
    require!(is_same_grouping || m.result()?.static_shape().is_ok());
    m.fold_to(first.operand(0)?)
}

fn whole_slice(m: Match<'_>) -> Matched {
    let all = |name, wanted| m.ints(name).is_ok_and(|values| values.iter().all(|&it| it == wanted));
    require!(all("static_offsets", 0) && all("static_strides", 1));
    require!(m.ints("static_sizes")? == m.result()?.static_shape()?);
    m.fold_to(m.operand(0)?)
}

fn known_size(m: Match<'_>) -> Matched {
    let [source, axis] = m.operands()?;
    let axis = usize::try_from(axis.int()?)
        .ok()
        .filter(|&axis| Some(axis) < source.ty().rank())
        .or_unrelated()?;
    if let Some(size) = source.ty().dim(axis) {
        return m.fold_to_constant(Attr::index(size));
    }
    if let Ok(cast) = source.made_by(CAST) {
        cast.operand(0)?.rank()?;
        return m.set_operand(0, cast.operand(0)?);
    }
    let earlier = (0..axis).filter(|&earlier| source.ty().dim(earlier).is_none()).count();
    m.fold_to(source.made_by([EMPTY, GENERATE])?.operand(earlier)?)
}

fn known_element(m: Match<'_>) -> Matched {
    let source = m.operand(0)?;
    if let Ok(splat) = source.made_by(SPLAT) {
        return m.fold_to(splat.operand(0)?);
    }
    let (list, mut position) = (source.made_by(FROM_ELEMENTS)?, 0);
    for (index, &size) in m.all_operands().into_iter().skip(1).zip(source.static_shape()?) {
        require!((0..size).contains(&index.int()?));
        position = position * size + index.int()?;
    }
    m.fold_to(list.operand(position as usize)?)
}
