//! Sparse constants. They are read from their compressed form, as the runtime reads them.

use mlir_analyzer_interpreter::budget::room;
use mlir_analyzer_interpreter::kernels::view::View;
use mlir_analyzer_interpreter::{Call, Fault, Result, Tensor, count, sizes};
use mlir_analyzer_ir::Attr;
use mlir_analyzer_tensor::{distinct_axes, require};

pub(super) fn expand(call: &Call<'_>) -> Result<Tensor> {
    let (shape, data) = (call.result_shape()?, call.tensor_attr("compressed_data")?);
    let list = |name| call.read("s_param", |it| it.param(name)?.as_ints());
    let levels = call.read("s_param", |it| it.param("dim_metadata")?.as_array())?;
    let order =
        distinct_axes(&list("traversal_order")?, Some(levels.len()), "the traversal order")?;
    let blocked = distinct_axes(&list("block_map")?, Some(shape.len()), "the block map")?;
    require!(
        order.len() == levels.len() && order.len() == shape.len() + blocked.len(),
        "there must be a level for each axis and block"
    );
    count(&shape)?;
    // Each blocked axis counts whole blocks, and gains a last axis for the place in one.
    let mut view = View::of(&shape);
    for axis in blocked {
        let level = order.iter().position(|&it| it == view.axes.len()).map(|at| &levels[at]);
        let block = level.and_then(|it| usize::try_from(it.param("dense_size")?.as_int()?).ok());
        let ((size, stride), block) = (view.axes[axis], block.unwrap_or(0));
        require!(
            block > 0 && size > 0 && size.is_multiple_of(block),
            "the blocks do not divide axis {axis}"
        );
        view.axes[axis] = (size / block, stride * block);
        view.axes.push((block, stride));
    }
    let positions = levels
        .iter()
        .zip(order)
        .try_fold(vec![0], |all, (level, axis)| descend(&all, level, view.axes[axis]))?;
    let data = data.reshape(&[positions.len()])?;
    data.scalar(0.0)?.broadcast_to(&shape)?.accumulate(
        &data,
        &positions.into_iter().zip(0..).collect(),
        None,
    )
}

/// From the position of each stored entry of one level to those of the next.
fn descend(starts: &[usize], level: &Attr, (size, stride): (usize, usize)) -> Result<Vec<usize>> {
    if level.param("format").and_then(Attr::as_case) == Some("DENSE") {
        room(starts.len().saturating_mul(size))?;
        return Ok(starts
            .iter()
            .flat_map(|start| (0..size).map(move |at| start + at * stride))
            .collect());
    }
    let list = |name| sizes(&level.param(name).and_then(Attr::as_ints).unwrap_or_default());
    let (segments, indices) = (list("segments")?, list("indices")?);
    require!(
        segments.len() == starts.len() + 1 && indices.iter().all(|&it| it < size),
        "a sparse level does not suit its axis"
    );
    let mut positions = Vec::new();
    for (start, ends) in starts.iter().zip(segments.windows(2)) {
        let row = indices
            .get(ends[0]..ends[1])
            .ok_or_else(|| Fault::trap("a segment is out of range"))?;
        positions.extend(row.iter().map(|at| start + at * stride));
    }
    Ok(positions)
}
