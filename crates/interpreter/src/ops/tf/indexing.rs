//! Slices, gathers, scatters and diagonals.

use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::{StridedSlice, require};
use rustc_hash::FxHashMap;

use super::elementwise::binary;
use crate::budget::room;
use crate::fault::{Fault, Result};
use crate::kernels::{Binary, Comparison, View, coordinates};
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::{Tensor, dims, size};

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let (x, y) = (|| call.tensor(0), || call.tensor(1));
    if let Some(how) = call.name.strip_prefix("TensorScatter") {
        return one(x()?.scatter_nd(&y()?, &call.tensor(2)?, update_function(how)?)?);
    }
    one(match call.name {
        "Slice" => x()?.slice_sized(&call.ints(1)?, &call.ints(2)?)?,
        "StridedSlice" => x()?.read(&subscript(call, &x()?)?)?,
        "TensorStridedSliceUpdate" => x()?.write(&subscript(call, &x()?)?, &call.tensor(4)?)?,
        "StridedSliceGrad" => {
            let zeros = Tensor::splat(call.element()?, &call.sizes(0)?, 0.0)?;
            zeros.write(&subscript(call, &zeros)?, &call.tensor(4)?)?
        }
        "Gather" => x()?.take(&y()?, call.int_or_zero("axis"), call.int_or_zero("batch_dims"))?,
        "GatherV2" => x()?.take(&y()?, call.int(2)?, call.int_or_zero("batch_dims"))?,
        "GatherNd" => x()?.gather_nd(&y()?)?,
        "ScatterNd" => y()?.scalar(0.0)?.broadcast_to(&call.sizes(2)?)?.scatter_nd(
            &x()?,
            &y()?,
            Some(Binary::Add),
        )?,
        "InplaceUpdate" | "InplaceAdd" | "InplaceSub" => x()?.scatter_nd(
            &y()?.expand_dims(-1)?,
            &call.tensor(2)?,
            update_function(&call.name["Inplace".len()..])?,
        )?,
        "SparseToDense" => {
            let canvas = call.tensor(3)?.broadcast_to(&call.sizes(1)?)?;
            canvas.scatter_nd(
                &x()?.reshape_inferring(&[-1, canvas.rank() as i64])?,
                &call.tensor(2)?,
                None,
            )?
        }
        "OneHot" => one_hot(call)?,
        "DynamicStitch" | "ParallelDynamicStitch" => stitch(call)?,
        "ReverseSequence" => reverse_sequence(call)?,
        "Where" => {
            let (x, flags) = (x()?, x()?.convert(Type::int(1))?.to_ints()?);
            let found: Vec<_> = (0..flags.len()).filter(|&at| flags[at] != 0).collect();
            room(found.len().saturating_mul(x.rank()))?;
            let indices: Vec<_> = found.iter().flat_map(|&at| coordinates(x.shape(), at)).collect();
            Tensor::from_sizes(&indices)?.reshape(&[found.len(), x.rank()])?
        }
        "Unique" => return unique(&x()?),
        _ => return diagonals(call),
    })
}

/// From the end of a scatter's name. An update that replaces has no function.
pub(super) fn update_function(how: &str) -> Result<Option<Binary>> {
    match how {
        "Update" => Ok(None),
        _ => binary(how).map(Some).ok_or_else(|| Fault::unsupported("this op")),
    }
}

/// What operands 1 to 3 and the masks pick from `whole`.
pub(super) fn subscript(call: &Call<'_>, whole: &Tensor) -> Result<View> {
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

fn one_hot(call: &Call<'_>) -> Result<Tensor> {
    let axis = call.int_attr("axis")?;
    let indices = call.tensor(0)?.expand_dims(axis)?;
    let classes =
        Tensor::positions(&[size(call.int(1)?)?])?.along(indices.axis(axis)?, &indices)?;
    classes.compare(Comparison::Equal, &indices)?.select(&call.tensor(2)?, &call.tensor(3)?)
}

fn stitch(call: &Call<'_>) -> Result<Tensor> {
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

fn unique(x: &Tensor) -> Outcome {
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

fn diagonals(call: &Call<'_>) -> Outcome {
    let x = || call.tensor(0);
    let offset = |index| match call.optional(index)?.map_or(Ok(vec![0]), |it| it.to_ints())?[..] {
        [offset] => Ok(offset),
        [low, high] if low == high => Ok(low),
        _ => Err(Fault::unsupported("a band of several diagonals")),
    };
    one(match call.name {
        "MatrixBandPart" => {
            let reach = |index| {
                Ok::<_, Fault>(Some(call.int(index)?).filter(|&it| it >= 0).unwrap_or(i64::MAX))
            };
            x()?.band(-reach(1)?, reach(2)?)?.select(&x()?, &x()?.scalar(0.0)?)?
        }
        "MatrixDiagPart" | "MatrixDiagPartV2" | "MatrixDiagPartV3" => {
            x()?.read(&x()?.diagonal(offset(1)?)?)?
        }
        "MatrixSetDiag" | "MatrixSetDiagV2" | "MatrixSetDiagV3" => {
            x()?.write(&x()?.diagonal(offset(2)?)?, &call.tensor(1)?)?
        }
        "MatrixDiag" | "MatrixDiagV2" | "MatrixDiagV3" => from_diagonal(call, offset(1)?)?,
        _ => return Ok(None),
    })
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
