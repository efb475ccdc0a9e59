//! Ops that move elements or values about.

use itertools::izip;
use mlir_analyzer_dialects::hlo::numbers::gather_dims;
use mlir_analyzer_tensor::{require, wrap_axis};

use crate::fault::{Fault, Result};
use crate::kernels::Padding;
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::{Tensor, size, sizes};
use crate::value::Value;

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let x = || call.tensor(0);
    let list = |name| call.ints_attr(name);
    one(match call.name {
        "reshape" => x()?.reshape(&call.result_shape()?)?,
        "dynamic_reshape" => x()?.reshape(&call.sizes(1)?)?,
        "transpose" => x()?.transpose(&sizes(&list("permutation")?)?)?,
        "reverse" => x()?.reverse(&list("dimensions")?)?,
        "broadcast" => {
            x()?.broadcast_to(&[sizes(&list("broadcast_sizes")?)?, call.shape(0)?].concat())?
        }
        "broadcast_in_dim" => {
            x()?.broadcast_in_dim(&call.result_shape()?, &list("broadcast_dimensions")?)?
        }
        "dynamic_broadcast_in_dim" => dynamic_broadcast(call)?,
        "concatenate" => Tensor::concat(&call.tensors(..)?, call.int_attr("dimension")?)?,
        "iota" => Tensor::iota(&call.result_shape()?, call.int_attr("iota_dimension")?)?
            .convert(call.element()?)?,
        "dynamic_iota" => Tensor::iota(&call.sizes(0)?, call.int_attr("iota_dimension")?)?
            .convert(call.element()?)?,
        "slice" => {
            x()?.slice(&list("start_indices")?, &list("limit_indices")?, &list("strides")?)?
        }
        "real_dynamic_slice" => x()?.slice(&call.ints(1)?, &call.ints(2)?, &call.ints(3)?)?,
        "dynamic_slice" => {
            x()?.read(&x()?.clamped(&call.each_int(1..)?, &sizes(&list("slice_sizes")?)?)?)?
        }
        "dynamic_update_slice" => {
            x()?.write(&x()?.clamped(&call.each_int(2..)?, &call.shape(1)?)?, &call.tensor(1)?)?
        }
        "pad" => pad(
            call,
            [list("edge_padding_low")?, list("edge_padding_high")?, list("interior_padding")?],
        )?,
        "dynamic_pad" => pad(call, [call.ints(2)?, call.ints(3)?, call.ints(4)?])?,
        "gather" | "dynamic_gather" => {
            let slice = if call.name == "gather" { list("slice_sizes") } else { call.ints(2) }?;
            x()?.gather(&call.tensor(1)?, &slice, &call.read("dimension_numbers", gather_dims)?)?
        }
        "torch_index_select" => {
            x()?.take(&call.tensor(1)?, call.int_attr("dim")?, call.int_attr("batch_dims")?)?
        }
        "get_dimension_size" => Tensor::from_size(dimension_size(call)?)?,
        "set_dimension_size" => {
            x()?.narrow(call.size_attr("dimension")?, 0, size(call.int(1)?)?)?
        }
        "top_k" | "topk" => {
            return many(
                x()?.top_k(call.size_attr("k")?, call.name == "top_k" || call.flag("largest"))?,
            );
        }
        _ => return values(call),
    })
}

fn values(call: &Call<'_>) -> Outcome {
    Ok(Some(match call.name {
        "tuple" => vec![Value::Tuple(call.values(..)?.into())],
        "get_tuple_element" => {
            let Value::Tuple(members) = call.value(0)? else {
                return Err(Fault::trap("the operand is no tuple"));
            };
            let member = members.get(call.size_attr("index")?);
            vec![member.ok_or_else(|| Fault::trap("the tuple is too short"))?.clone()]
        }
        "create_token" | "after_all" => vec![Value::Nothing],
        "optimization_barrier" => call.values(..)?,
        "copy" | "domain" | "add_dependency" | "async_done" => call.values(..1)?,
        _ => return Ok(None),
    }))
}

/// Rewrites rely on what the op claims to know about its axes, so a false claim traps.
fn dynamic_broadcast(call: &Call<'_>) -> Result<Tensor> {
    let (x, axes) = (call.tensor(0)?, call.ints_attr("broadcast_dimensions")?);
    let result = x.broadcast_in_dim(&call.sizes(1)?, &axes)?;
    let known = |name| call.ints_attr(name).unwrap_or_default().into_iter().map(|it| x.axis(it));
    for axis in known("known_nonexpanding_dimensions") {
        let axis = axis?;
        let is_kept = x.shape()[axis] == result.shape()[axes[axis] as usize];
        require!(is_kept, "axis {axis} expands, but is stated not to");
    }
    for axis in known("known_expanding_dimensions") {
        let axis = axis?;
        require!(x.shape()[axis] == 1, "axis {axis} is stated to expand, but its size is not 1");
    }
    Ok(result)
}

fn dimension_size(call: &Call<'_>) -> Result<usize> {
    let axis = wrap_axis(call.int_attr("dimension")?, call.rank(0)?)?;
    match call.op.operand(0).and_then(|operand| operand.ty().dim(axis)) {
        Some(written) => size(written),
        None => Ok(call.shape(0)?[axis]),
    }
}

pub(in crate::ops) fn pad(call: &Call<'_>, [low, high, interior]: [Vec<i64>; 3]) -> Result<Tensor> {
    require!(
        low.len() == high.len() && low.len() == interior.len(),
        "the paddings differ in length"
    );
    let paddings: Vec<_> = izip!(low, high, interior)
        .map(|(low, high, interior)| Padding { low, high, interior })
        .collect();
    call.tensor(0)?.pad(&paddings, &call.tensor(1)?)
}
