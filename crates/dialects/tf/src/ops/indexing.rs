//! Slices, gathers, scatters and diagonals.

use itertools::Itertools;
use mlir_analyzer_interpreter::budget::room;
use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::compare::Comparison;
use mlir_analyzer_interpreter::kernels::view::{View, coordinates};
use mlir_analyzer_interpreter::{Call, Fault, Result, Results, Runs, Tensor, dims, many, size};
use mlir_analyzer_ir::{Code, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Rewrites};
use mlir_analyzer_semantics::shape::fact::MAX_VALUES;
use mlir_analyzer_semantics::shape::rules::{self, like, shaped_by};
use mlir_analyzer_semantics::shape::values::{greater, lesser};
use mlir_analyzer_semantics::shape::{Context, Known, Outcome, Stop, array};
use mlir_analyzer_semantics::types::cast_compatible;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape, StridedSlice, require, wrap_axis};
use rustc_hash::FxHashMap;

use super::arrays::{passed_on, sliced_axes};
use super::checks::{constant, rank, result_fits, scalar, shape, sizes};
use super::matrices::matrices;
use super::reductions::after_prefix;
use super::shapes::integers;
use crate::names::tf::*;

/// A mask has a bit for each entry of a subscript.
const MASK_BITS: i64 = 32;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[DIAG]).shape(diag);
    rows.row(&[DIAG_PART]).shape(diag_part);
    rows.row(&[DYNAMIC_STITCH]).verify(dynamic_stitch).shape(infer_stitch).kernel(run_stitch);
    rows.row(&[GATHER]).shape(|cx| array::take(cx, &cx.shape(0), Ok(0))).kernel(|call| {
        call.tensor(0)?.take(
            &call.tensor(1)?,
            call.int_or_zero("axis"),
            call.int_or_zero("batch_dims"),
        )
    });
    rows.row(&[GATHER_ND])
        .shape(array::gather_nd)
        .kernel(|call| call.tensor(0)?.gather_nd(&call.tensor(1)?));
    rows.row(&[GATHER_V2])
        .verify(gather)
        .lenient()
        .shape(|cx| array::take(cx, &cx.shape(0), cx.int(2)))
        .kernel(|call| {
            call.tensor(0)?.take(&call.tensor(1)?, call.int(2)?, call.int_or_zero("batch_dims"))
        });
    rows.row(&[INPLACE_ADD])
        .verify(|cx| passed_on(cx, cast_compatible))
        .shape(like::<0>)
        .kernel(|call| update_rows(call, Some(Binary::Add)));
    rows.row(&[INPLACE_SUB]).shape(like::<0>).kernel(|call| update_rows(call, Some(Binary::Sub)));
    rows.row(&[INPLACE_UPDATE]).shape(like::<0>).kernel(|call| update_rows(call, None));
    rows.row(&[MATRIX_BAND_PART])
        .verify(|cx| passed_on(cx, cast_compatible))
        .shape(like::<0>)
        .kernel(|call| {
            let ([x], reaches) = (call.first()?, [call.int(1)?, call.int(2)?]);
            let [below, above] = reaches.map(|it| if it < 0 { i64::MAX } else { it });
            x.band(-below, above)?.select(&x, &x.scalar(0.0)?)
        });
    rows.row(&[MATRIX_DIAG])
        .shape(array::matrix_diag)
        .kernel(|call| from_diagonal(call, diagonal_offset(call, 1)?));
    rows.row(&[MATRIX_DIAG_PART, MATRIX_DIAG_PART_V2, MATRIX_DIAG_PART_V3])
        .shape(matrix_diag_part)
        .kernel(|call| call.tensor(0)?.read(&call.tensor(0)?.diagonal(diagonal_offset(call, 1)?)?));
    rows.row(&[MATRIX_DIAG_V2, MATRIX_DIAG_V3])
        .shape(matrix_from_band)
        .kernel(|call| from_diagonal(call, diagonal_offset(call, 1)?));
    rows.row(&[MATRIX_SET_DIAG, MATRIX_SET_DIAG_V2, MATRIX_SET_DIAG_V3]).shape(like::<0>).kernel(
        |call| {
            call.tensor(0)?
                .write(&call.tensor(0)?.diagonal(diagonal_offset(call, 2)?)?, &call.tensor(1)?)
        },
    );
    rows.row(&[ONE_HOT]).verify(verify_one_hot).shape(array::one_hot).kernel(run_one_hot);
    rows.row(&[PARALLEL_DYNAMIC_STITCH]).shape(infer_stitch).kernel(run_stitch);
    rows.row(&[REVERSE_SEQUENCE]).shape(like::<0>).kernel(reverse_sequence);
    rows.row(&[
        SCATTER_ADD, SCATTER_DIV, SCATTER_MAX, SCATTER_MIN, SCATTER_MUL, SCATTER_ND_ADD,
        SCATTER_ND_MAX, SCATTER_ND_MIN, SCATTER_ND_NON_ALIASING_ADD, SCATTER_ND_SUB,
        SCATTER_ND_UPDATE, SCATTER_SUB, SCATTER_UPDATE,
    ])
    .shape(like::<0>);
    rows.row(&[SCATTER_ND]).lenient().shape(array::scatter_nd).kernel(|call| {
        call.tensor(1)?.scalar(0.0)?.broadcast_to(&call.sizes(2)?)?.scatter_nd(
            &call.tensor(0)?,
            &call.tensor(1)?,
            Some(Binary::Add),
        )
    });
    rows.row(&[SLICE])
        .verify(slice)
        .shape(array::slice)
        .kernel(|call| call.tensor(0)?.slice_sized(&call.ints(1)?, &call.ints(2)?));
    rows.row(&[SPARSE_TO_DENSE]).shape(shaped_by::<1>).kernel(|call| {
        let canvas = call.tensor(3)?.broadcast_to(&call.sizes(1)?)?;
        canvas.scatter_nd(
            &call.tensor(0)?.reshape_inferring(&[-1, canvas.rank() as i64])?,
            &call.tensor(2)?,
            None,
        )
    });
    rows.row(&[STRIDED_SLICE])
        .verify(strided_slice)
        .lenient()
        .shape(array::strided_slice)
        .kernel(|call| call.tensor(0)?.read(&subscript(call, &call.tensor(0)?)?))
        .fold(slice_of_shape);
    rows.row(&[STRIDED_SLICE_GRAD]).verify(strided_slice).shape(shaped_by::<0>).kernel(|call| {
        let zeros = Tensor::splat(call.element()?, &call.sizes(0)?, 0.0)?;
        zeros.write(&subscript(call, &zeros)?, &call.tensor(4)?)
    });
    rows.row(&[TENSOR_SCATTER_ADD])
        .shape(like::<0>)
        .kernel(|call| scatter_into(call, Some(Binary::Add)));
    rows.row(&[TENSOR_SCATTER_MAX])
        .shape(like::<0>)
        .kernel(|call| scatter_into(call, Some(Binary::Max)));
    rows.row(&[TENSOR_SCATTER_MIN])
        .shape(like::<0>)
        .kernel(|call| scatter_into(call, Some(Binary::Min)));
    rows.row(&[TENSOR_SCATTER_SUB])
        .shape(like::<0>)
        .kernel(|call| scatter_into(call, Some(Binary::Sub)));
    rows.row(&[TENSOR_SCATTER_UPDATE])
        .verify(|cx| {
            let (depth, rank) = (shape(cx, 1).dim_back(0).size().or_unchecked()?, rank(cx, 0)?);
            ensure!(cx at cx.at_operand(1), depth <= rank as i64, Code::ShapeMismatch,
            "coordinates of length {depth} cannot index a tensor of rank {rank}");
            Ok(())
        })
        .shape(like::<0>)
        .kernel(|call| scatter_into(call, None));
    rows.row(&[TENSOR_STRIDED_SLICE_UPDATE]).shape(like::<0>).kernel(|call| {
        call.tensor(0)?.write(&subscript(call, &call.tensor(0)?)?, &call.tensor(4)?)
    });
    rows.row(&[UNIQUE]).shape(array::unique).kernel_values(|call| unique(&call.tensor(0)?));
    rows.row(&[WHERE]).shape(array::where_true).kernel(positions_of_true);
}

fn verify_one_hot(cx: &Check<'_>) -> Verdict {
    let (axis, most) =
        (cx.int("axis")?, cx.operand(0)?.rank().map_or(i64::MAX, |rank| rank as i64));
    ensure!(cx at cx.at_attr("axis"), (-1..=most).contains(&axis), Code::InvalidAttribute,
        "the indices have no place {axis} for a new axis");
    ensure!(cx at cx.at_operand(1), scalar(cx, 1)? >= 0, Code::InvalidOp, "the depth cannot be negative");
    Ok(())
}

fn slice(cx: &Check<'_>) -> Verdict {
    let length = cx
        .shapes(shape(cx, 1).dim(0).meet(shape(cx, 2).dim(0), "the numbers of starts and sizes"))?;
    let input = shape(cx, 0);
    if let Some(rank) = input.rank() {
        cx.shapes(length.meet(rank as i64, "the number of starts and the operand's rank"))?;
        result_fits(cx, 0, &Shape::of_rank(rank))?;
    }
    let axes = cx.constant_ints(1).or_else(|| cx.constant_ints(2)).or_unchecked()?.len();
    let (starts, sizes) = (sizes(cx, 1, axes), sizes(cx, 2, axes));
    let cut = cx.shapes(tensor::slice_sized(&input, &starts, &sizes))?;
    // Upstream holds the result only to sizes that are spelled out, and only if the starts are too.
    constant(cx, 1).and(rank(cx, 0))?;
    result_fits(cx, 0, &cut.map(|axis, size| if sizes[axis].is(-1) { Dim::UNKNOWN } else { size }))
}

fn strided_slice(cx: &Check<'_>) -> Verdict {
    let mut length = Dim::UNKNOWN;
    for operand in 1..4 {
        let listed = cx.constant_ints(operand).map(|values| values.len() as i64);
        let own = shape(cx, operand).dim(0).size().or(listed);
        length = cx.shapes(length.meet(own, "the lengths of begin, end and strides"))?;
    }
    ensure!(
        cx,
        length.size().is_none_or(|length| length < MASK_BITS),
        Code::ShapeMismatch,
        "a subscript has fewer than {MASK_BITS} entries"
    );
    ensure!(cx at cx.at_attr("ellipsis_mask"), cx.int("ellipsis_mask")?.count_ones() <= 1, Code::InvalidAttribute,
        "a subscript has one ellipsis at most");
    ensure!(cx at cx.at_operand(3), !constant(cx, 3)?.contains(&0), Code::InvalidOp, "a stride cannot be 0");
    Ok(())
}

fn gather(cx: &Check<'_>) -> Verdict {
    let mut batch = cx.int("batch_dims")?;
    if let Some(rank) = cx.operand(1)?.rank().map(|rank| rank as i64) {
        ensure!(cx at cx.at_attr("batch_dims"), (-rank..=rank).contains(&batch), Code::InvalidAttribute,
            "indices of rank {rank} cannot have {batch} batch dimensions");
        batch += if batch < 0 { rank } else { 0 };
    }
    let axis = match (scalar(cx, 2)?, cx.operand(0)?.rank()) {
        (axis, Some(rank)) => cx.shapes(wrap_axis(axis, rank))? as i64,
        (axis, None) => axis,
    };
    ensure!(cx at cx.at_operand(2), axis < 0 || axis >= batch, Code::InvalidOp,
        "axis {axis} is among the {batch} batch dimensions");
    Ok(())
}

fn dynamic_stitch(cx: &Check<'_>) -> Verdict {
    let inputs = cx.op.operands().len() / 2;
    ensure!(cx, inputs > 0, Code::Arity, "the op needs indices and data");
    let (mut row, mut rows) = (Shape::UNRANKED, Some(Vec::new()));
    for input in 0..inputs {
        let indices = cx.constant_ints(input);
        ensure!(cx at cx.at_operand(input), indices.iter().flatten().all(|&index| index >= 0), Code::InvalidOp,
            "an index cannot be negative");
        rows = rows.zip(indices).map(|(mut rows, indices)| {
            rows.extend(indices.into_iter().dedup());
            rows
        });
        row = cx.shapes(
            row.meet(&after_prefix(cx, input, inputs + input)?, "the shapes of the rows"),
        )?;
    }
    let mut rows = rows.or_unchecked()?;
    rows.sort_unstable();
    rows.dedup();
    let missing = (0..).zip(&rows).find(|(index, row)| index != *row);
    ensure!(
        cx,
        missing.is_none(),
        Code::InvalidOp,
        "no index names row {}",
        missing.map_or(0, |it| it.0)
    );
    result_fits(cx, 0, &Shape::new(&[rows.len() as i64]).then(&row))
}

/// Lists of indices, and then as many tensors whose slices go there.
fn infer_stitch(cx: &mut Context<'_>) -> Outcome {
    let count = cx.operand_count() / 2;
    let slice = |list| {
        cx.shape(list).rank().map_or(Shape::UNRANKED, |rank| cx.shape(count + list).skip(rank))
    };
    let slice = rules::common_shape(&(0..count).map(slice).collect::<Vec<_>>())?;
    let indices = (0..count).map(|list| cx.ints(list)).collect::<Outcome<Vec<_>>>();
    let last =
        indices.as_ref().ok().map(|lists| lists.iter().flatten().copied().max().unwrap_or(-1));
    let length = array::count(Dim::from(last) + 1);
    cx.set(0, Shape::from([length]).then(&slice))?;
    let length =
        length.size().filter(|&length| length <= MAX_VALUES as i64 && slice.rank() == Some(0));
    let mut merged = vec![Dim::UNKNOWN; length.known()? as usize];
    for (list, indices) in indices?.into_iter().enumerate() {
        for (index, value) in indices.into_iter().zip(cx.values(count + list)?) {
            *merged.get_mut(index as usize).known()? = value;
        }
    }
    cx.set_values(0, merged)
}

fn diag(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, cx.shape(0).then(&cx.shape(0)))
}

fn diag_part(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let half = input.rank().known()? / 2;
    cx.set(0, input.skip_back(half).meet(&input.skip(half), "the halves of the shape")?)
}

/// The lowest and the highest of the diagonals that the second operand names.
fn band(cx: &Context<'_>) -> Outcome<(i64, i64)> {
    let (low, high) = match cx.ints(1)?[..] {
        [only] => (only, only),
        [low, high] => (low, high),
        _ => return Err(Stop::Unknown),
    };
    require!(low <= high, "the band of diagonals from {low} to {high} is empty");
    Ok((low, high))
}

fn matrix_diag_part(cx: &mut Context<'_>) -> Outcome {
    let (batch, rows, columns) = matrices(cx, 0)?;
    let (low, high) = if cx.operand_count() == 1 { (0, 0) } else { band(cx)? };
    let length = array::count(lesser(rows + high.min(0), columns - low.max(0)));
    let diagonals = if low == high { vec![length] } else { vec![Dim::new(high) - low + 1, length] };
    cx.set(0, batch.then(&diagonals.into()))
}

/// `(diagonals, band, rows, columns, ...)`, where -1 rows or columns are as few as will do.
fn matrix_from_band(cx: &mut Context<'_>) -> Outcome {
    let (diagonals, (low, high)) = (cx.shape(0), band(cx)?);
    let length = diagonals.dim_back(0);
    let (least_rows, least_columns) = (length - high.min(0), length + low.max(0));
    let sides = match (cx.value(2), cx.value(3)) {
        (rows, columns) if rows.is(-1) && columns.is(-1) => [greater(least_rows, least_columns); 2],
        (rows, columns) if !rows.is_static() || !columns.is_static() => {
            [rows, columns].map(array::count)
        }
        (rows, columns) => [
            if rows.is_negative() { least_rows } else { rows },
            if columns.is_negative() { least_columns } else { columns },
        ],
    };
    cx.set(0, diagonals.skip_back(if low == high { 1 } else { 2 }).then(&sides.into()))
}

/// What operands 1 to 3 and the masks pick from `whole`.
pub(crate) fn subscript(call: &Call<'_>, whole: &Tensor) -> Result<View> {
    let masks = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"];
    let (begin, mut end) = (call.ints(1)?, call.ints(2)?);
    if call.flag("offset") {
        end.iter_mut().zip(&begin).for_each(|(end, &begin)| *end = end.saturating_add(begin));
    }
    let masks = masks.map(|name| call.int_or_zero(name));
    whole.subscript(&StridedSlice::from_masks(
        &dims(&begin),
        &dims(&end),
        &dims(&call.ints(3)?),
        masks,
    )?)
}

fn run_one_hot(call: &Call<'_>) -> Result<Tensor> {
    let axis = call.int_attr("axis")?;
    let indices = call.tensor(0)?.expand_dims(axis)?;
    let classes =
        Tensor::positions(&[size(call.int(1)?)?])?.along(indices.axis(axis)?, &indices)?;
    classes.compare(Comparison::Equal, &indices)?.select(&call.tensor(2)?, &call.tensor(3)?)
}

fn run_stitch(call: &Call<'_>) -> Result<Tensor> {
    let half = call.operands.len() / 2;
    let (indices, parts) = (call.tensors(..half)?, call.tensors(half..)?);
    let all: Vec<_> = indices.iter().map(Tensor::to_indices).collect::<Result<_>>()?;
    let rows = size(all.concat().into_iter().max().map_or(0, |most| most.saturating_add(1)))?;
    let row = call.shape(half)?.into_iter().skip(call.rank(0)?);
    let zeros =
        Tensor::splat(call.element()?, &std::iter::once(rows).chain(row).collect::<Vec<_>>(), 0.0)?;
    indices
        .iter()
        .zip(&parts)
        .try_fold(zeros, |all, (at, part)| all.scatter_nd(&at.expand_dims(-1)?, part, None))
}

fn reverse_sequence(call: &Call<'_>) -> Result<Tensor> {
    let (x, lengths) = (call.tensor(0)?, call.indices(1)?);
    let (batch, axis) =
        (x.axis(call.int_or_zero("batch_dim"))?, x.axis(call.int_attr("seq_dim")?)?);
    require!(
        batch != axis && lengths.len() == x.shape()[batch],
        "there must be a length for each sequence"
    );
    let reverse = |(index, &length): (usize, &i64)| {
        let mut parts =
            x.narrow(batch, index, 1)?.split(axis as i64, &[size(length)? as i64, -1])?;
        parts[0] = parts[0].reverse(&[axis as i64])?;
        Tensor::concat(&parts, axis as i64)
    };
    Tensor::concat(
        &lengths.iter().enumerate().map(reverse).collect::<Result<Vec<_>>>()?,
        batch as i64,
    )
}

fn unique(x: &Tensor) -> Results {
    let keys = x.add(&x.scalar(0.0)?)?.total_order()?.to_ints()?;
    let (mut seen, mut firsts) = (FxHashMap::default(), Vec::new());
    let number = |(at, key)| {
        *seen.entry(key).or_insert_with(|| {
            firsts.push(at);
            firsts.len() - 1
        })
    };
    let numbers: Vec<_> = keys.into_iter().enumerate().map(number).collect();
    many([x.pick(&[firsts.len()], &firsts)?, Tensor::from_sizes(&numbers)?])
}

fn from_diagonal(call: &Call<'_>, offset: i64) -> Result<Tensor> {
    let x = call.tensor(0)?;
    let last = x.axis(-1)?;
    let least = [offset.saturating_neg(), offset]
        .map(|it| x.shape()[last].saturating_add(it.max(0) as usize));
    let given = |index| call.int(index).ok().and_then(|it| usize::try_from(it).ok());
    // In a fold, a size that is not known must not pass for one that is left out.
    call.tensors(..)?;
    let matrix = match [given(2), given(3)] {
        [None, None] => [least[0].max(least[1]); 2],
        [rows, columns] => [rows.unwrap_or(least[0]), columns.unwrap_or(least[1])],
    };
    let fill = call.optional(4)?.map_or_else(|| x.scalar(0.0), Ok)?;
    let canvas = fill.broadcast_to(&[&x.shape()[..last], &matrix].concat())?;
    canvas.write(&canvas.diagonal(offset)?, &x)
}

fn scatter_into(call: &Call<'_>, function: Option<Binary>) -> Result<Tensor> {
    call.tensor(0)?.scatter_nd(&call.tensor(1)?, &call.tensor(2)?, function)
}

fn update_rows(call: &Call<'_>, function: Option<Binary>) -> Result<Tensor> {
    call.tensor(0)?.scatter_nd(&call.tensor(1)?.expand_dims(-1)?, &call.tensor(2)?, function)
}

fn positions_of_true(call: &Call<'_>) -> Result<Tensor> {
    let x = call.tensor(0)?;
    let flags = x.convert(Type::int(1))?.to_ints()?;
    let found: Vec<_> = (0..flags.len()).filter(|&at| flags[at] != 0).collect();
    room(found.len().saturating_mul(x.rank()))?;
    let indices: Vec<_> = found.iter().flat_map(|&at| coordinates(x.shape(), at)).collect();
    Tensor::from_sizes(&indices)?.reshape(&[found.len(), x.rank()])
}

fn diagonal_offset(call: &Call<'_>, index: usize) -> Result<i64> {
    match call.optional(index)?.map_or(Ok(vec![0]), |it| it.to_ints())?[..] {
        [offset] => Ok(offset),
        [low, high] if low == high => Ok(low),
        _ => Err(Fault::unsupported("a band of several diagonals")),
    }
}

fn slice_of_shape(m: Match<'_>) -> Matched {
    let (shape, axes) = sliced_axes(m)?;
    let of = shape.operand(0)?.ty();
    let sizes: Vec<_> =
        axes.iter().map(|&axis| of.dim(axis)).collect::<Option<_>>().or_unrelated()?;
    let is_scalar = m.int("shrink_axis_mask").is_ok_and(|mask| mask & 1 == 1);
    let count = [sizes.len() as i64];
    m.replace([integers(m, &sizes, if is_scalar { &[] } else { &count }, m.ty()?)?])
}
