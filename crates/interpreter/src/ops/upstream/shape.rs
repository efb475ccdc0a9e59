//! `shape`. A shape is a vector of sizes, and one that is invalid traps.

use mlir_analyzer_tensor::{self as algebra, Shape, require};

use crate::fault::Result;
use crate::kernels::Binary;
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::{Tensor, count, known, sizes};
use crate::value::Value;

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let x = || call.tensor(0);
    let apply = |function| x()?.binary(function, &call.tensor(1)?);
    one(match call.name {
        "const_shape" => call.tensor_attr("shape")?,
        "const_size" => call.tensor_attr("value")?,
        "shape_of" => Tensor::from_sizes(&call.shape(0)?)?,
        "dim" => Tensor::from_sizes(&call.shape(0)?)?.take(&call.tensor(1)?, 0, 0)?,
        "get_extent" => x()?.take(&call.tensor(1)?, 0, 0)?,
        "rank" => Tensor::from_size(x()?.len())?,
        "num_elements" => Tensor::from_size(count(&call.sizes(0)?)?)?,
        "any" | "index_to_size" | "size_to_index" | "to_extent_tensor" | "from_extent_tensor"
        | "value_as_shape" => x()?,
        "from_extents" => Tensor::from_sizes(&sizes(&call.each_int(..)?)?)?,
        "add" => apply(Binary::Add)?,
        "mul" => apply(Binary::Mul)?,
        "div" => apply(Binary::FloorDiv)?,
        "max" => apply(Binary::Max)?,
        "min" => apply(Binary::Min)?,
        "concat" => Tensor::concat(&call.tensors(..)?, 0)?,
        "split_at" => {
            let at = call.int(1)?;
            return many(
                x()?.split(0, &if at < 0 { [-1, at.saturating_neg()] } else { [at, -1] })?,
            );
        }
        "broadcast" => broadcast_shapes(call)?,
        "is_broadcastable" => Tensor::from_bools(&[], vec![broadcast(&shapes(call)?).is_ok()])?,
        "shape_eq" => Tensor::from_bools(&[], vec![are_equal(call)?])?,
        _ => return witness(call),
    })
}

fn witness(call: &Call<'_>) -> Outcome {
    let holds = match call.name {
        "cstr_broadcastable" => broadcast(&shapes(call)?).is_ok(),
        "cstr_eq" => are_equal(call)?,
        "cstr_require" => call.int(0)? != 0,
        "const_witness" => call.flag("passing"),
        "assuming_all" => true,
        _ => return Ok(None),
    };
    require!(holds, "the constraint does not hold");
    Ok(Some(vec![Value::Nothing]))
}

fn shapes(call: &Call<'_>) -> Result<Vec<Vec<i64>>> {
    (0..call.operands.len()).map(|index| call.ints(index)).collect()
}

fn are_equal(call: &Call<'_>) -> Result<bool> {
    Ok(shapes(call)?.windows(2).all(|pair| pair[0] == pair[1]))
}

fn broadcast(shapes: &[Vec<i64>]) -> Result<Vec<usize>> {
    known(
        shapes
            .iter()
            .try_fold(Shape::SCALAR, |all, it| algebra::broadcast(&all, &Shape::new(it)))?,
    )
}

/// The shape to which those in the operands broadcast.
pub(in crate::ops) fn broadcast_shapes(call: &Call<'_>) -> Result<Tensor> {
    Tensor::from_sizes(&broadcast(&shapes(call)?)?)
}
