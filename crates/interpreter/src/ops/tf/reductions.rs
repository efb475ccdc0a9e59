//! Reductions along axes and over segments.

use mlir_analyzer_tensor::require;

use crate::fault::Result;
use crate::kernels::{Binary, Unary, special};
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::{Tensor, size};

fn function(name: &str) -> Option<Binary> {
    Some(match name {
        "Sum" => Binary::Add,
        "Prod" => Binary::Mul,
        "Max" => Binary::Max,
        "Min" => Binary::Min,
        "All" => Binary::And,
        "Any" => Binary::Or,
        _ => return None,
    })
}

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let x = || call.tensor(0);
    if let Some(function) = function(call.name) {
        let (x, axes) = (x()?, call.ints(1)?);
        let reduced = x.reduce(function, &axes, call.flag("keep_dims"))?;
        // A lone term is passed on as it is, so that -0 keeps its sign.
        let is_trivial = reduced.len() == x.len() && function == Binary::Add;
        return one(if is_trivial { x.reshape(reduced.shape())? } else { reduced });
    }
    if let Some((order @ ("" | "Unsorted"), name)) = call.name.split_once("Segment")
        && let Some(function) = function(name)
    {
        return one(segments(call, function, order.is_empty())?);
    }
    one(match call.name {
        "Mean" => x()?.mean(&call.ints(1)?, call.flag("keep_dims"))?,
        "L2Loss" => {
            let squares = x()?.widened()?.flatten()?.unary(Unary::Square)?;
            squares.sum(&[0], false)?.map_floats(&|sum| sum / 2.0)?
        }
        "ArgMax" | "ArgMin" => x()?.extreme_index(call.int(1)?, call.name == "ArgMax")?,
        "TopKV2" => return many(x()?.top_k(size(call.int(1)?)?, true)?),
        "Cumsum" | "Cumprod" => {
            let (axis, function) =
                (call.int(1)?, if call.name == "Cumsum" { Binary::Add } else { Binary::Mul });
            let reversed = if call.flag("reverse") { vec![axis] } else { Vec::new() };
            x()?.reverse(&reversed)?
                .scan(function, axis, call.flag("exclusive"))?
                .reverse(&reversed)?
        }
        _ => return Ok(None),
    })
}

/// Rows whose segment is negative are dropped.
fn segments(call: &Call<'_>, function: Binary, sorted: bool) -> Result<Tensor> {
    let ([x, ids], segments) = (call.first()?, call.indices(1)?);
    require!(x.shape().starts_with(ids.shape()), "there must be a segment for each row");
    require!(
        !sorted || segments.is_sorted() && segments.first().is_none_or(|&it| it >= 0),
        "the segments are not sorted from 0 up"
    );
    let count =
        if sorted { segments.last().map_or(0, |it| it.saturating_add(1)) } else { call.int(2)? };
    let row = &x.shape()[ids.rank()..];
    let kept: Vec<_> = (0..segments.len()).filter(|&at| segments[at] >= 0).collect();
    let kept = Tensor::from_sizes(&kept)?;
    let rows = x.reshape(&[&[ids.len()], row].concat())?.take(&kept, 0, 0)?;
    let ids = ids.flatten()?.take(&kept, 0, 0)?.expand_dims(-1)?;
    let mut start = x.identity(function)?;
    if let Some(kind) = x.element().as_float() {
        let largest = special::next_after(kind, f64::INFINITY, 0.0);
        start = start.clamp_between(-largest, largest)?;
    }
    let shape = [&[size(count)?], row].concat();
    let mut canvas = start.broadcast_to(&shape)?;
    if sorted && matches!(function, Binary::Max | Binary::Min) {
        // An empty segment is zero.
        canvas = x.scalar(0.0)?.broadcast_to(&shape)?.scatter_nd(&ids, &start, None)?;
    }
    canvas.scatter_nd(&ids, &rows, Some(function))
}
