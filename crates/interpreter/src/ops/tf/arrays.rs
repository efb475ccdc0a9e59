//! Ops that make, measure and rearrange tensors.

use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_tensor::{self as algebra, Dim, Shape, range_length, require};

use crate::budget::room;
use crate::fault::{Fault, Result};
use crate::kernels::{Binary, Padding, Unary, inverse_permutation};
use crate::ops::upstream::broadcast_shapes;
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::{Tensor, count, size, sizes};

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let (x, results) = (|| call.tensor(0), call.op.result_ids().len());
    let last = call.operands.len().saturating_sub(1);
    one(match call.name {
        "Const" | "HostConst" => constant(call)?,
        "Identity"
        | "IdentityN"
        | "StopGradient"
        | "PreventGradient"
        | "Snapshot"
        | "DeepCopy"
        | "GuaranteeConst"
        | "PlaceholderWithDefault"
        | "XlaSharding"
        | "DebugIdentityV2" => {
            return call.values(..).map(Some);
        }
        "EnsureShape" => return ensure_shape(call),
        "CheckNumerics" => {
            require!(x()?.to_floats()?.iter().all(|it| it.is_finite()), "{}", call.text("message"));
            x()?
        }
        "Shape" | "ShapeN" => {
            return many(
                (0..results)
                    .map(|index| Tensor::from_sizes(&call.shape(index)?))
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        "Rank" => {
            Tensor::from_size(call.rank(0)?)?.reshape(&call.result_shape().unwrap_or_default())?
        }
        "Size" => Tensor::from_size(count(&call.shape(0)?)?)?,
        "ZerosLike" => Tensor::splat(call.element()?, &call.shape(0)?, 0.0)?,
        "OnesLike" => Tensor::splat(call.element()?, &call.shape(0)?, 1.0)?,
        "Empty" => Tensor::splat(call.element()?, &call.sizes(0)?, 0.0)?,
        "Fill" => {
            require!(call.rank(1)? <= 1, "the value is not a scalar");
            call.tensor(1)?.reshape(&[])?.broadcast_to(&call.sizes(0)?)?
        }
        "Range" => range(call)?,
        "Reshape" => reshape(&x()?, call.ints(1)?)?,
        "ExpandDims" => x()?.expand_dims(call.int(1)?)?,
        "Squeeze" => x()?.squeeze(&call.ints_attr("squeeze_dims").unwrap_or_default())?,
        "Transpose" => transpose(call)?,
        "ConjugateTranspose" => transpose(call)?.unary(Unary::Conj)?,
        "BroadcastTo" => x()?.broadcast_to(&call.sizes(1)?)?,
        "Tile" => x()?.tile(&call.ints(1)?)?,
        "ReverseV2" => x()?.reverse(&call.ints(1)?)?,
        "Roll" => call
            .ints(2)?
            .into_iter()
            .zip(call.ints(1)?)
            .try_fold(x()?, |x, (axis, shift)| x.roll(axis, shift))?,
        "Concat" => Tensor::concat(&call.tensors(1..)?, call.int(0)?)?,
        "ConcatV2" => Tensor::concat(&call.tensors(..last)?, call.int(last)?)?,
        "Pack" => Tensor::stack(&call.tensors(..)?, call.int_or_zero("axis"))?,
        "Unpack" => return many(x()?.unstack(call.int_or_zero("axis"))?),
        "Split" => return many(call.tensor(1)?.split_evenly(call.int(0)?, results)?),
        "SplitV" => return many(x()?.split(call.int(2)?, &call.indices(1)?)?),
        "Pad" | "PadV2" => {
            x()?.pad(&paddings(call, 1)?, &call.optional(2)?.map_or_else(|| x()?.scalar(0.0), Ok)?)?
        }
        "MirrorPad" => x()?.mirror_pad(&paddings(call, 1)?, call.text("mode") == "SYMMETRIC")?,
        _ => return on_shapes(call),
    })
}

fn ensure_shape(call: &Call<'_>) -> Outcome {
    let wanted = call.find("shape").and_then(|it| it.param("shape")).and_then(Attr::as_ints);
    if let (Some(wanted), Ok(x)) = (wanted, call.value(0)?.tensor()) {
        open_shape(wanted).meet(&x.dims(), "the ensured shape and the operand's")?;
    }
    call.values(..).map(Some)
}

/// A shape in which each negative size is open.
pub(super) fn open_shape(sizes: Vec<i64>) -> Shape {
    sizes.into_iter().map(|size| if size < 0 { Dim::UNKNOWN } else { Dim::new(size) }).collect()
}

/// Ops whose operands are shapes or permutations.
fn on_shapes(call: &Call<'_>) -> Outcome {
    one(match call.name {
        "BroadcastArgs" => broadcast_shapes(call)?,
        "BroadcastGradientArgs" => {
            let (ours, theirs) = (call.ints(0)?, call.ints(1)?);
            let rank =
                algebra::broadcast(&Shape::new(&ours), &Shape::new(&theirs))?.rank().unwrap_or(0);
            let stretched = |shape: &[i64]| {
                let is_one = |axis: &usize| {
                    ours != theirs
                        && (axis + shape.len()).checked_sub(rank).is_none_or(|at| shape[at] == 1)
                };
                Tensor::from_sizes(&(0..rank).filter(is_one).collect::<Vec<_>>())
            };
            return many([stretched(&ours)?, stretched(&theirs)?]);
        }
        "ConcatOffset" => return concat_offsets(call),
        "InvertPermutation" => {
            let order = sizes(&call.indices(0)?)?;
            let inverse = inverse_permutation(&order);
            require!(
                inverse.iter().enumerate().all(|(place, &at)| order[at] == place),
                "the operand is no permutation"
            );
            Tensor::from_sizes(&inverse)?
        }
        "DataFormatVecPermute" => {
            let (x, [from, to]) =
                (call.tensor(0)?, ["src_format", "dst_format"].map(|it| call.text(it)));
            let is_full = x.shape().first() == Some(&from.len());
            let [from, to] =
                [from, to].map(|it| if is_full { it.into() } else { it.replace(['N', 'C'], "") });
            x.take(&places(&to, &from)?, 0, 0)?
        }
        "DataFormatDimMap" => {
            let (x, places) =
                (call.tensor(0)?, places(call.text("src_format"), call.text("dst_format"))?);
            places.take(&x.binary(Binary::FloorMod, &Tensor::from_size(places.len())?)?, 0, 0)?
        }
        _ => return Ok(None),
    })
}

/// Where each of `letters` is in `layout`.
fn places(letters: &str, layout: &str) -> Result<Tensor> {
    let places: Option<Vec<_>> = letters.chars().map(|letter| layout.find(letter)).collect();
    Tensor::from_sizes(&places.ok_or_else(|| Fault::trap("the formats have different letters"))?)
}

fn concat_offsets(call: &Call<'_>) -> Outcome {
    let shapes: Vec<_> =
        (1..call.operands.len()).map(|index| call.ints(index)).collect::<Result<_>>()?;
    algebra::concat(&shapes.iter().map(|it| Shape::new(it)).collect::<Vec<_>>(), call.int(0)?)?;
    let (mut offsets, mut start) = (Vec::new(), 0i64);
    for shape in shapes {
        let (mut offset, axis) =
            (vec![0; shape.len()], algebra::wrap_axis(call.int(0)?, shape.len())?);
        (offset[axis], start) = (start, start.saturating_add(shape[axis]));
        offsets.push(Tensor::from_sizes(&sizes(&offset)?)?);
    }
    many(offsets)
}

fn transpose(call: &Call<'_>) -> Result<Tensor> {
    let x = call.tensor(0)?;
    x.transpose(&call.ints(1)?.into_iter().map(|axis| x.axis(axis)).collect::<Result<Vec<_>>>()?)
}

/// From an operand of shape `[rank, 2]`.
pub(super) fn paddings(call: &Call<'_>, index: usize) -> Result<Vec<Padding>> {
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
fn constant(call: &Call<'_>) -> Result<Tensor> {
    let value = call.tensor_attr("value")?;
    match call.result_shape() {
        Ok(shape) if value.len() == 1 && shape != value.shape() => {
            value.reshape(&[])?.broadcast_to(&shape)
        }
        _ => Ok(value),
    }
}

/// Beside a size of 0, a -1 is worked out from the sizes that are not 0.
fn reshape(x: &Tensor, mut sizes: Vec<i64>) -> Result<Tensor> {
    if let Some(open) = sizes.iter().position(|&size| size == -1).filter(|_| sizes.contains(&0)) {
        let product =
            |sizes: &[i64]| sizes.iter().fold(1i64, |all, &it| all.saturating_mul(it.max(1)));
        let own: Vec<_> = x.shape().iter().map(|&size| size as i64).collect();
        sizes[open] = product(&own) / product(&sizes);
    }
    x.reshape_inferring(&sizes)
}
