//! Ops that make and rearrange tensors.

use std::ops::Range;

use mlir_analyzer_interpreter::budget::room;
use mlir_analyzer_interpreter::flow::pass_through;
use mlir_analyzer_interpreter::kernels::slice::Padding;
use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Call, List, Result, Runs, Tensor, Value, many, one, size};
use mlir_analyzer_ir::{Attr, Code, DYNAMIC, Dense, Type};
use mlir_analyzer_rewrite::passes::unchanged::same_static_shape;
use mlir_analyzer_rewrite::sizes::{inverse, is_run_from};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Rewrites, Val};
use mlir_analyzer_semantics::shape::rules::{self, like, shaped_by};
use mlir_analyzer_semantics::shape::{Context, Fact, Known, Outcome, array, values};
use mlir_analyzer_semantics::types::{
    Uniform, broadcast_compatible, cast_compatible, elements_compatible, referent,
};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{
    self as tensor, Dim, Shape, range_length, require, shapes_compatible, wrap_axis,
};

use super::checks::{constant, parts_of, rank, result_fits, scalar, shape};
use super::elementwise::unless_stretched;
use super::lists::{changed, list};
use super::xla::stated;
use crate::names::tf::*;
use crate::names::tf_device;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[
        _ARRAY_TO_LIST, COPY, COPY_HOST, DEBUG_IDENTITY, DEBUG_IDENTITY_V3, _LIST_TO_ARRAY, PRINT,
        REF_IDENTITY,
    ])
    .shape(rules::identity);
    rows.row(&[BETAINC]).shape(rules::elementwise);
    rows.row(&[BROADCAST_TO])
        .lenient()
        .shape(array::broadcast_to)
        .kernel(|call| call.tensor(0)?.broadcast_to(&call.sizes(1)?))
        .fold(same_static_shape)
        .fold(broadcast_splat);
    rows.row(&[CHECK_NUMERICS]).shape(like::<0>).kernel(|call| {
        require!(
            call.tensor(0)?.to_floats()?.iter().all(|it| it.is_finite()),
            "{}",
            call.text("message")
        );
        call.tensor(0)
    });
    rows.row(&[CONCAT])
        .verify(|cx| verify_concat(cx, 0))
        .shape(|cx| infer_concat(cx, 1..cx.operand_count(), 0))
        .kernel(|call| Tensor::concat(&call.tensors(1..)?, call.int(0)?));
    rows.row(&[CONCAT_V2])
        .verify(|cx| verify_concat(cx, cx.op.operands().len().saturating_sub(1)))
        .shape(|cx| {
            let last = cx.operand_count().saturating_sub(1);
            infer_concat(cx, 0..last, last)
        })
        .kernel(|call| {
            let last = call.operands.len().saturating_sub(1);
            Tensor::concat(&call.tensors(..last)?, call.int(last)?)
        });
    rows.row(&[CONJUGATE_TRANSPOSE])
        .shape(array::transpose)
        .kernel(|call| run_transpose(call)?.unary(Unary::Conj));
    rows.row(&[CONST]).verify(|cx| {
        let (value, result) =
            (cx.attr("value").and_then(Attr::value_type).or_unchecked()?, cx.result(0)?);
        ensure!(cx at cx.at_attr("value"), broadcast_compatible(value, result), Code::TypeMismatch,
            "the value has the type `{value}`, but the result `{result}`");
        Ok(())
    }).shape(infer_constant).kernel(run_constant);
    rows.row(&[
        DEBUG_IDENTITY_V2, DEEP_COPY, GUARANTEE_CONST, IDENTITY_N, PREVENT_GRADIENT, SNAPSHOT,
    ])
    .shape(rules::identity)
    .kernel_values(pass_through);
    rows.row(&[DYNAMIC_PARTITION]).shape(partition);
    rows.row(&[EMPTY])
        .shape(shaped_by::<0>)
        .kernel(|call| Tensor::splat(call.element()?, &call.sizes(0)?, 0.0))
        .fold(empty);
    rows.row(&[EXPAND_DIMS])
        .shape(array::expand_dims)
        .kernel(|call| call.tensor(0)?.expand_dims(call.int(1)?));
    rows.row(&[FILL]).shape(array::fill).kernel(|call| {
        require!(call.rank(1)? <= 1, "the value is not a scalar");
        call.tensor(1)?.reshape(&[])?.broadcast_to(&call.sizes(0)?)
    });
    rows.row(&[HISTOGRAM_FIXED_WIDTH, LIN_SPACE])
        .shape(|cx| cx.set(0, [array::count(cx.value(2))]));
    rows.row(&[HOST_CONST]).kernel(run_constant);
    rows.row(&[IDENTITY])
        .verify(|cx| {
            passed_on(cx, |input, output| {
                let (given, wanted) = (input.element(), output.element());
                (elements_compatible(given, wanted)
                    || referent(given).is_some_and(|it| elements_compatible(it, wanted)))
                    && shapes_compatible(input, output)
            })
        })
        .shape(rules::identity)
        .kernel_values(pass_through);
    rows.row(&[IN_TOP_K, IN_TOP_K_V2, LOWER_BOUND, UPPER_BOUND]).shape(like::<1>);
    rows.row(&[MIRROR_PAD]).shape(array::pad).kernel(|call| {
        call.tensor(0)?.mirror_pad(&paddings(call, 1)?, call.text("mode") == "SYMMETRIC")
    });
    rows.row(&[MIRROR_PAD_GRAD]).shape(unpad);
    rows.row(&[NON_DETERMINISTIC_INTS]).shape(shaped_by::<0>);
    rows.row(&[ONES_LIKE])
        .shape(like::<0>)
        .kernel(|call| Tensor::splat(call.element()?, &call.shape(0)?, 1.0));
    rows.row(&[PACK])
        .verify(pack)
        .shape(array::pack)
        .kernel(|call| Tensor::stack(&call.tensors(..)?, call.int_or_zero("axis")))
        .fold(repacked_shape);
    rows.row(&[PAD, PAD_V2]).shape(array::pad).kernel(|call| {
        call.tensor(0)?.pad(
            &paddings(call, 1)?,
            &call.optional(2)?.map_or_else(|| call.tensor(0)?.scalar(0.0), Ok)?,
        )
    });
    rows.row(&[PLACEHOLDER_WITH_DEFAULT]).shape(stated).kernel_values(pass_through);
    rows.row(&[RANGE]).shape(array::range).kernel(range);
    rows.row(&[RESHAPE])
        .verify(verify_reshape)
        .shape(rules::reshape)
        .kernel(|call| run_reshape(&call.tensor(0)?, call.ints(1)?))
        .fold(same_static_shape);
    rows.row(&[REVERSE_V2]).shape(like::<0>).kernel(|call| call.tensor(0)?.reverse(&call.ints(1)?));
    rows.row(&[ROLL]).shape(like::<0>).kernel(|call| {
        call.ints(2)?
            .into_iter()
            .zip(call.ints(1)?)
            .try_fold(call.tensor(0)?, |x, (axis, shift)| x.roll(axis, shift))
    });
    rows.row(&[SPLIT]).verify(split).shape(array::split).kernel_values(|call| {
        many(call.tensor(1)?.split_evenly(call.int(0)?, call.op.results().len())?)
    });
    rows.row(&[SPLIT_V])
        .verify(split_sizes)
        .shape(array::split_sized)
        .kernel_values(|call| many(call.tensor(0)?.split(call.int(2)?, &call.indices(1)?)?));
    rows.row(&[SQUEEZE])
        .verify(|cx| axes_in_range(cx, &cx.ints("squeeze_dims")?))
        .shape(array::squeeze)
        .kernel(|call| {
            call.tensor(0)?.squeeze(&call.ints_attr("squeeze_dims").unwrap_or_default())
        });
    rows.row(&[STOP_GRADIENT])
        .verify(|cx| passed_on(cx, cast_compatible))
        .shape(rules::identity)
        .kernel_values(pass_through);
    rows.row(&[TILE])
        .verify(tile)
        .shape(array::tile)
        .kernel(|call| call.tensor(0)?.tile(&call.ints(1)?))
        .fold(|m| unless_stretched(m, 1.0, false));
    rows.row(&[TRANSPOSE])
        .verify(|cx| {
            cx.shapes(
                shape(cx, 0)
                    .meet(&rank_of(cx.result(0)?), "the ranks of the operand and the result"),
            )?;
            verify_transpose(cx)
        })
        .shape(array::transpose)
        .kernel(run_transpose)
        .fold(identity_transpose)
        .fold(inverse_transposes);
    rows.row(&[UNIQUE_V2, UNIQUE_WITH_COUNTS_V2]).shape(unique_along);
    rows.row(&[UNIQUE_WITH_COUNTS]).shape(array::unique);
    rows.row(&[UNPACK])
        .verify(unpack)
        .shape(array::unpack)
        .kernel_values(|call| many(call.tensor(0)?.unstack(call.int_or_zero("axis"))?));
    rows.row(&[ZEROS_LIKE])
        .shape(|cx| cx.set_fact(0, &cx.fact(0).without_elements()))
        .kernel_values(|call| match call.value(0)? {
            Value::List(_) => changed(list(call, 0)?, List::clear_items),
            _ => one(Tensor::splat(call.element()?, &call.shape(0)?, 0.0)?),
        });
}

/// The rank of a type, and none of its sizes.
fn rank_of(ty: Type) -> Shape {
    Shape::of(ty).map(|_, _| Dim::UNKNOWN)
}

pub(crate) fn axes_in_range(cx: &Check<'_>, axes: &[i64]) -> Verdict {
    let rank = rank(cx, 0)?;
    axes.iter().try_for_each(|&axis| cx.shapes(wrap_axis(axis, rank)).map(drop))
}

/// The values differ in size along one axis at most, whichever the operand `axis` names.
fn verify_concat(cx: &Check<'_>, axis: usize) -> Verdict {
    let (mut common, mut joined) = (Shape::UNRANKED, None);
    for operand in (0..cx.op.operands().len()).filter(|&operand| operand != axis) {
        let next = shape(cx, operand);
        let differs = |&axis: &usize| !common.dim(axis).may_equal(next.dim(axis));
        joined = joined.or_else(|| (0..next.rank().unwrap_or(0)).find(differs));
        let off_axis = |shape: Shape| shape.with_dim(joined.unwrap_or(usize::MAX), Dim::UNKNOWN);
        common =
            cx.shapes(off_axis(common).meet(&off_axis(next), "the shapes off the joined axis"))?;
    }
    Ok(())
}

fn pack(cx: &Check<'_>) -> Verdict {
    let values: Vec<Shape> =
        (0..cx.op.operands().len()).map(|operand| shape(cx, operand)).collect();
    cx.shapes(tensor::stack(&values, cx.int("axis")?)).map(drop)
}

fn unpack(cx: &Check<'_>) -> Verdict {
    let axis = cx.shapes(wrap_axis(cx.int("axis")?, rank(cx, 0)?))?;
    let results = cx.op.results().len() as i64;
    cx.shapes(
        shape(cx, 0).dim(axis).meet(results, "the size of the axis and the number of results"),
    )
    .map(drop)
}

/// `(input, shape)`, as TFLite has it too.
pub fn verify_reshape(cx: &Check<'_>) -> Verdict {
    let (input, [length]) = (shape(cx, 0), cx.shapes(shape(cx, 1).unpack("the shape"))?);
    let output = Shape::of(cx.result(0)?);
    let expected = match cx.constant_ints(1) {
        Some(sizes) => {
            // Without a size to work out, the sizes that are asked for may be any.
            let is_solved = input.is_static() && sizes.contains(&-1) && !sizes.contains(&0);
            let target: Vec<Dim> = sizes.into_iter().map(Dim::new).collect();
            cx.shapes(tensor::reshape(if is_solved { &input } else { &Shape::UNRANKED }, &target))?
        }
        None => {
            length.size().and_then(|it| it.try_into().ok()).map_or(Shape::UNRANKED, Shape::of_rank)
        }
    };
    if let Some(sizes) = output.dims().filter(|_| input.is_static() && output.is_static()) {
        cx.shapes(tensor::reshape(&input, sizes))?;
    }
    result_fits(cx, 0, &expected)?;
    // A quantized axis may move, which is for TFLite's rule on scales to judge.
    expected
        .rank()
        .and(output.rank())
        .filter(|_| cx.operand(0).is_ok_and(|ty| Uniform::of(ty).is_none()))
        .or_unchecked()?;
    passed_on(cx, |input, output| elements_compatible(input.element(), output.element()))
}

fn split(cx: &Check<'_>) -> Verdict {
    let parts = Some(cx.op.results().len() as i64).filter(|&parts| parts > 0).or_unchecked()?;
    cx.shapes(tensor::split(&shape(cx, 1), scalar(cx, 0)?, parts)).map(drop)
}

fn split_sizes(cx: &Check<'_>) -> Verdict {
    let parts = Shape::new(&[cx.op.results().len() as i64]);
    cx.shapes(shape(cx, 1).meet(&parts, "the shape of the sizes and the number of results"))?;
    let whole = shape(cx, 0).dim(cx.shapes(wrap_axis(scalar(cx, 2)?, rank(cx, 0)?))?);
    whole.size().or_unchecked()?;
    parts_of(cx, whole).map(drop)
}

fn tile(cx: &Check<'_>) -> Verdict {
    let (input, output) = (shape(cx, 0), cx.result(0)?);
    let rank = rank(cx, 0)?;
    cx.shapes(
        shape(cx, 1).dim(0).meet(rank as i64, "the number of multiples and the operand's rank"),
    )?;
    output.rank().or_unchecked()?;
    result_fits(cx, 0, &Shape::of_rank(rank))?;
    let multiples: Vec<Dim> = constant(cx, 1)?.into_iter().map(Dim::new).collect();
    result_fits(cx, 0, &cx.shapes(tensor::tile(&input, &multiples))?)
}

/// `(input, permutation)`, whose axes may count from the end.
fn verify_transpose(cx: &Check<'_>) -> Verdict {
    cx.result(0)?.rank().or_unchecked()?;
    let rank = rank(cx, 0)?;
    cx.shapes(
        shape(cx, 1)
            .dim(0)
            .meet(rank as i64, "the length of the permutation and the operand's rank"),
    )?;
    let axes = constant(cx, 1)?
        .into_iter()
        .map(|axis| Ok(shape(cx, 0).dim(cx.shapes(wrap_axis(axis, rank))?)));
    result_fits(cx, 0, &axes.collect::<Verdict<Shape>>()?)
}

pub(crate) fn passed_on(cx: &Check<'_>, agree: fn(Type, Type) -> bool) -> Verdict {
    let (input, output) = (cx.operand(0)?, cx.result(0)?);
    ensure!(cx at cx.at_operand(0), agree(input, output), Code::TypeMismatch,
        "`{input}` cannot be passed on as `{output}`");
    Ok(())
}

/// The written type counts where the value has another shape, as older exporters' lone numbers do.
fn infer_constant(cx: &mut Context<'_>) -> Outcome {
    let value = Fact::constant(cx.attr("value")?);
    cx.suggest(0, value.shape());
    cx.set_fact(0, &value.with_shape(Shape::UNRANKED))
}

fn infer_concat(cx: &mut Context<'_>, operands: Range<usize>, axis: usize) -> Outcome {
    match cx.int(axis) {
        Ok(axis) => values::concat(cx, operands, axis),
        Err(_) => {
            cx.set(0, Shape::of_rank(cx.shapes(operands).iter().find_map(Shape::rank).known()?))
        }
    }
}

/// `(data, partitions)`.
fn partition(cx: &mut Context<'_>) -> Outcome {
    cx.set_all(Shape::of_rank(1).then(&cx.shape(0).skip(cx.shape(1).rank().known()?)))
}

/// `(input, axes)`, with one axis or none.
fn unique_along(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    cx.set_each([array::rank_only(&input, 0), Shape::of_rank(1), Shape::of_rank(1)])?;
    let axis = wrap_axis(cx.ints(1)?.pop().unwrap_or(0), input.rank().known()?)?;
    cx.set_each([input.clone().with_dim(axis, Dim::UNKNOWN), [input.dim(axis)].into()])
}

/// `(input, paddings)`, of which the result is the part that was not padding.
fn unpad(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let crop = |pad: tensor::Pad| tensor::Pad::edges(Dim::new(0) - pad.low, Dim::new(0) - pad.high);
    let crops: Vec<_> = array::pads(cx, 1, input.rank())?.into_iter().map(crop).collect();
    cx.set(0, tensor::pad(&input, &crops)?)
}

fn run_transpose(call: &Call<'_>) -> Result<Tensor> {
    let x = call.tensor(0)?;
    x.transpose(&call.ints(1)?.into_iter().map(|axis| x.axis(axis)).collect::<Result<Vec<_>>>()?)
}

/// From an operand of shape `[rank, 2]`.
pub(crate) fn paddings(call: &Call<'_>, index: usize) -> Result<Vec<Padding>> {
    let edges = call.ints(index)?;
    require!(
        edges.len().is_multiple_of(2) && edges.iter().all(|&it| it >= 0),
        "{edges:?} are not pairs of paddings"
    );
    Ok(edges.chunks(2).map(|pair| Padding::edges(pair[0], pair[1])).collect())
}

fn range(call: &Call<'_>) -> Result<Tensor> {
    let [start, limit, step] = call.first()?;
    let [from, to, by] = [start.to_float()?, limit.to_float()?, step.to_float()?];
    require!(by != 0.0 && (to - from) / by >= 0.0, "steps of {by} do not lead from {from} to {to}");
    let length = match start.element().is_float() {
        true => limit.sub(&start)?.div(&step)?.to_float()?.ceil() as usize,
        false => {
            size(range_length(start.to_int()?, limit.to_int()?, step.to_int()?).unwrap_or(-1))?
        }
    };
    let wide = if start.element().is_float() { start.element() } else { Type::int(64) };
    Tensor::positions(&[room(length)?])?.convert(wide)?.mul(&step)?.add(&start)
}

/// A lone number stands for all elements of the written type, as some exporters have it.
fn run_constant(call: &Call<'_>) -> Result<Tensor> {
    let value = call.tensor_attr("value")?;
    match call.result_shape() {
        Ok(shape) if value.len() == 1 && shape != value.shape() => {
            value.reshape(&[])?.broadcast_to(&shape)
        }
        _ => Ok(value),
    }
}

/// Beside a size of 0, a -1 is worked out from the sizes that are not 0.
fn run_reshape(x: &Tensor, mut sizes: Vec<i64>) -> Result<Tensor> {
    if let Some(open) = sizes.iter().position(|&size| size == -1).filter(|_| sizes.contains(&0)) {
        let product =
            |sizes: &[i64]| sizes.iter().fold(1i64, |all, &it| all.saturating_mul(it.max(1)));
        let own: Vec<_> = x.shape().iter().map(|&size| size as i64).collect();
        sizes[open] = product(&own) / product(&sizes);
    }
    x.reshape_inferring(&sizes)
}

fn broadcast_splat(m: Match<'_>) -> Matched {
    let (splat, ty) = (m.operand(0)?.dense()?, m.ty()?);
    require!(
        splat.is_splat() && ty.static_shape().is_some() && ty.element() == splat.ty().element()
    );
    m.fold_to_constant(splat.with_type(ty))
}

fn identity_transpose(m: Match<'_>) -> Matched {
    let [input, permutation] = m.operands()?;
    require!(is_run_from(0, &permutation.ints()?));
    m.fold_to(input)
}

fn inverse_transposes(m: Match<'_>) -> Matched {
    let [transposed, outer] = m.operands()?;
    let first = transposed.made_by(TRANSPOSE)?;
    // One that is outside a cluster was put there to run on the host.
    require!(first.op.block() == m.op.block() || !m.parent()?.is(tf_device::CLUSTER));
    require!(inverse(&outer.ints()?) == Some(first.operand(1)?.ints()?));
    m.fold_to(first.operand(0)?)
}

/// Its elements may be anything, and so zeros.
fn empty(m: Match<'_>) -> Matched {
    let ty = m.ty()?;
    m.operand(0)?.constant()?;
    require!(ty.static_shape().is_some() && Dense::element_bytes(ty.element()).is_some());
    m.fold_to_constant(Dense::splat(ty, 0.0))
}

/// The `tf.Shape` that `slice` cuts, and the axes that it picks.
pub(crate) fn sliced_axes(slice: Match<'_>) -> Matched<(Match<'_>, Vec<usize>)> {
    let [shape, begin, end, stride] = slice.operands()?;
    let shape = shape.made_by(SHAPE)?;
    let rank = shape.operand(0)?.rank()? as i64;
    let one = |list: Val<'_>| <[i64; 1]>::try_from(list.ints()?).ok().or_unrelated();
    let ([begin], [end], [stride]) = (one(begin)?, one(end)?, one(stride)?);
    let mask = |name| slice.int(name).is_ok_and(|mask| mask & 1 == 1);
    require!(stride != 0 && !mask("ellipsis_mask") && !mask("new_axis_mask"));
    let wrap = |index: i64| if index < 0 { index.saturating_add(rank) } else { index };
    if mask("shrink_axis_mask") {
        require!((0..rank).contains(&wrap(begin)) && !(mask("begin_mask") && begin != 0));
        return Ok((shape, vec![wrap(begin) as usize]));
    }
    let (low, high) = if stride > 0 { (0, rank) } else { (-1, rank - 1) };
    let (first, last) = if stride > 0 { (low, high) } else { (high, low) };
    let begin = if mask("begin_mask") { first } else { wrap(begin).clamp(low, high) };
    let end = if mask("end_mask") { last } else { wrap(end).clamp(low, high) };
    let axes = std::iter::successors(Some(begin), |axis| axis.checked_add(stride));
    let axes = axes.take_while(|&axis| if stride > 0 { axis < end } else { axis > end });
    Ok((shape, axes.map(|axis| axis as usize).collect()))
}

/// A list of the sizes of a tensor, some cut from its shape and some constant, is that shape.
fn repacked_shape(m: Match<'_>) -> Matched {
    let sizes = m.all_operands();
    fn cut(size: Val<'_>) -> Matched<(Match<'_>, Vec<usize>)> {
        sliced_axes(size.made_by(STRIDED_SLICE)?)
    }
    let (shape, _) = sizes.iter().find_map(|&size| cut(size).ok()).or_unrelated()?;
    let known = shape.operand(0)?.shape()?;
    let is_size = |(axis, &size): (usize, &Val<'_>)| {
        let is_cut = cut(size).is_ok_and(|(of, axes)| of.op == shape.op && axes == [axis]);
        size.ty().rank() == Some(0)
            && (is_cut || size.int().is_ok_and(|it| it == known[axis] && it != DYNAMIC))
    };
    require!(sizes.len() == known.len() && sizes.iter().enumerate().all(is_size));
    m.fold_to(shape.result()?)
}
