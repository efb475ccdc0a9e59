//! `tensor`.

use mlir_analyzer_ir::{Attr, DYNAMIC, Type};
use mlir_analyzer_tensor::require;

use crate::budget::{TENSOR_WEIGHT, room};
use crate::fault::{Fault, Result};
use crate::kernels::{Padding, View, coordinates};
use crate::machine::Machine;
use crate::ops::{Call, Outcome, one};
use crate::tensor::{Tensor, size, sizes};

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let x = || call.tensor(0);
    let index = |from| {
        Tensor::from_ints(Type::index(), &[call.operands.len() - from], call.each_int(from..)?)
    };
    one(match call.name {
        "cast" => return call.values(..).map(Some),
        "bitcast" => x()?.bitcast(call.element()?)?,
        "dim" => Tensor::from_sizes(&call.shape(0)?)?.take(&call.tensor(1)?, 0, 0)?,
        "rank" => Tensor::from_size(call.rank(0)?)?,
        "empty" => Tensor::splat(call.element()?, &written_shape(call, 0)?, 0.0)?,
        "splat" => x()?.broadcast_to(&written_shape(call, 1)?)?,
        "from_elements" if call.operands.is_empty() => {
            Tensor::splat(call.element()?, &call.result_shape()?, 0.0)?
        }
        "from_elements" => Tensor::stack(&call.tensors(..)?, 0)?.reshape(&call.result_shape()?)?,
        "extract" => x()?.gather_nd(&index(1)?)?,
        "insert" => call.tensor(1)?.scatter_nd(&index(2)?, &x()?, None)?,
        "concat" => Tensor::concat(&call.tensors(..)?, call.int_attr("dim")?)?,
        "reshape" => x()?.reshape(&call.sizes(1)?)?,
        "expand_shape" => x()?.reshape(&expanded_shape(call)?)?,
        "collapse_shape" => x()?.reshape(&collapsed_shape(call)?)?,
        "extract_slice" => x()?.read(&without_unit_axes(&slice(call, x()?.view(), 1)?, call)?)?,
        "insert_slice" => {
            let view = slice(call, call.tensor(1)?.view(), 2)?;
            call.tensor(1)?.write(&view, &x()?.reshape(&view.shape())?)?
        }
        _ => return Ok(None),
    })
}

/// `generate` and `pad`, whose region gives the element at an index.
pub(super) fn generate<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    let unset = Tensor::splat(call.element()?, &[], 0.0)?;
    let (known, is_known) = match call.name {
        "generate" => (unset.broadcast_to(&written_shape(call, 0)?)?, unset),
        "pad" => {
            let mut dynamic = call.each_int(1..)?.into_iter();
            let [low, high] = ["static_low", "static_high"]
                .map(|name| mixed(&call.ints_attr(name)?, &mut dynamic));
            let paddings: Vec<_> =
                low?.into_iter().zip(high?).map(|(low, high)| Padding::edges(low, high)).collect();
            let ones = unset.scalar(1.0)?.broadcast_to(&call.shape(0)?)?;
            (call.tensor(0)?.pad(&paddings, &unset)?, ones.pad(&paddings, &unset)?)
        }
        _ => return Ok(None),
    };
    let (mut elements, mut moves) = (vec![known.flatten()?.narrow(0, 0, 0)?], Vec::new());
    let flags = is_known.broadcast_to(known.shape())?.to_floats()?;
    room(flags.iter().filter(|&&flag| flag == 0.0).count().saturating_mul(TENSOR_WEIGHT))?;
    for (at, flag) in flags.into_iter().enumerate() {
        if flag == 0.0 {
            let index = coordinates(known.shape(), at)
                .into_iter()
                .map(|it| Ok(Tensor::from_size(it)?.into()));
            for result in machine.run_region(call.op.region(0), index.collect::<Result<_>>()?)? {
                moves.push((at, moves.len()));
                elements.push(result.tensor()?.reshape(&[1])?);
            }
        }
    }
    one(known.accumulate(&Tensor::concat(&elements, 0)?, &moves, None)?)
}

pub(super) fn expanded_shape(call: &Call<'_>) -> Result<Vec<usize>> {
    sizes(&mixed(&call.ints_attr("static_output_shape")?, &mut call.each_int(1..)?.into_iter())?)
}

pub(super) fn collapsed_shape(call: &Call<'_>) -> Result<Vec<usize>> {
    let shape = call.shape(0)?;
    let size = |group: &Attr| group.as_ints()?.iter().map(|&it| shape.get(it as usize)).product();
    call.read("reassociation", |groups| groups.as_array()?.iter().map(size).collect())
}

/// Fills the dynamic entries of a list.
pub(super) fn mixed(written: &[i64], dynamic: &mut impl Iterator<Item = i64>) -> Result<Vec<i64>> {
    let entries = written.iter().map(|&it| if it == DYNAMIC { dynamic.next() } else { Some(it) });
    entries.collect::<Option<_>>().ok_or_else(|| Fault::trap("a dynamic size is missing"))
}

/// The result's shape, whose dynamic sizes are the operands from `first` on.
pub(super) fn written_shape(call: &Call<'_>, first: usize) -> Result<Vec<usize>> {
    sizes(&mixed(
        call.result_type()?.shape().unwrap_or_default(),
        &mut call.each_int(first..)?.into_iter(),
    )?)
}

/// The offsets, sizes and strides, whose dynamic entries are the operands from `first` on.
pub(super) fn ranges(call: &Call<'_>, first: usize) -> Result<[Vec<i64>; 3]> {
    let mut dynamic = call.each_int(first..)?.into_iter();
    let [starts, lengths, steps] = ["static_offsets", "static_sizes", "static_strides"]
        .map(|name| mixed(&call.ints_attr(name)?, &mut dynamic));
    Ok([starts?, lengths?, steps?])
}

pub(super) fn slice(call: &Call<'_>, mut view: View, first: usize) -> Result<View> {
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
pub(super) fn without_unit_axes(slice: &View, call: &Call<'_>) -> Result<View> {
    let mut wanted = call.result_type()?.shape().unwrap_or_default().iter().peekable();
    let written = call.ints_attr("static_sizes")?;
    let kept = (0..slice.axes.len())
        .zip(&written)
        .filter(|(_, size)| wanted.next_if(|it| it == size || **size != 1).is_some());
    Ok(slice.select(kept.map(|it| it.0)))
}
