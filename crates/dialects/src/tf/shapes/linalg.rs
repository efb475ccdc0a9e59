//! Products, diagonals and decompositions of batches of matrices.

use mlir_analyzer_tensor::{self as tensor, Dim, Shape, require};

use crate::shape::values::{greater, lesser};
use crate::shape::{Context, Known, Outcome, Stop, array};

pub(super) fn matmul(cx: &mut Context<'_>) -> Outcome {
    let lhs = cx.shape(0).with_rank(2, "the left operand")?.into();
    let rhs = cx.shape(1).with_rank(2, "the right operand")?.into();
    cx.set(0, tensor::matmul(&lhs, &rhs, cx.flag("transpose_a"), cx.flag("transpose_b"))?)
}

pub(crate) fn batch_matmul(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, tensor::matmul(&cx.shape(0), &cx.shape(1), cx.flag("adj_x"), cx.flag("adj_y"))?)
}

pub(super) fn einsum(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, tensor::einsum(cx.attr_str("equation")?, &cx.shapes(0..cx.operand_count()))?)
}

/// The batch, the rows and the columns of an operand.
fn matrices(cx: &Context<'_>, operand: usize) -> Outcome<(Shape, Dim, Dim)> {
    let shape = cx.shape(operand);
    shape.require_min_rank(2, "a batch of matrices")?;
    Ok((shape.skip_back(2), shape.dim_back(1), shape.dim_back(0)))
}

fn squares(cx: &Context<'_>) -> Outcome<(Shape, Dim)> {
    let (batch, rows, columns) = matrices(cx, 0)?;
    Ok((batch, rows.meet(columns, "the sides of a square matrix")?))
}

pub(super) fn square(cx: &mut Context<'_>) -> Outcome {
    let (batch, side) = squares(cx)?;
    cx.set_each([batch.then(&[side, side].into()), batch.then(&[side].into())])
}

pub(super) fn determinant(cx: &mut Context<'_>) -> Outcome {
    cx.set_all(squares(cx)?.0)
}

pub(super) fn eigen(cx: &mut Context<'_>) -> Outcome {
    let (batch, side) = squares(cx)?;
    let has_vectors = cx.attr("compute_v").is_err() || cx.flag("compute_v");
    let vectors = if has_vectors { batch.then(&[side, side].into()) } else { Shape::new(&[0]) };
    cx.set_each([batch.then(&[side].into()), vectors])
}

pub(super) fn solve(cx: &mut Context<'_>) -> Outcome {
    let ((batch, rows, unknowns), (others, equations, columns)) =
        (matrices(cx, 0)?, matrices(cx, 1)?);
    rows.meet(equations, "the numbers of equations")?;
    cx.set(0, tensor::broadcast(&batch, &others)?.then(&[unknowns, columns].into()))
}

pub(super) fn qr(cx: &mut Context<'_>) -> Outcome {
    let (batch, rows, columns) = matrices(cx, 0)?;
    let inner = if cx.flag("full_matrices") { rows } else { lesser(rows, columns) };
    cx.set_each([[rows, inner], [inner, columns]].map(|sides| batch.then(&sides.into())))
}

pub(super) fn svd(cx: &mut Context<'_>) -> Outcome {
    let (batch, rows, columns) = matrices(cx, 0)?;
    let count = lesser(rows, columns);
    let basis = |side| match (cx.flag("compute_uv"), cx.flag("full_matrices")) {
        (false, _) => Shape::new(&[0]),
        (true, is_full) => batch.then(&[side, if is_full { side } else { count }].into()),
    };
    cx.set_each([batch.then(&[count].into()), basis(rows), basis(columns)])
}

pub(super) fn diag(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, cx.shape(0).then(&cx.shape(0)))
}

pub(super) fn diag_part(cx: &mut Context<'_>) -> Outcome {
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

pub(super) fn matrix_diag_part(cx: &mut Context<'_>) -> Outcome {
    let (batch, rows, columns) = matrices(cx, 0)?;
    let (low, high) = if cx.operand_count() == 1 { (0, 0) } else { band(cx)? };
    let length = array::count(lesser(rows + high.min(0), columns - low.max(0)));
    let diagonals = if low == high { vec![length] } else { vec![Dim::new(high) - low + 1, length] };
    cx.set(0, batch.then(&diagonals.into()))
}

/// `(diagonals, band, rows, columns, ...)`, where -1 rows or columns are as few as will do.
pub(super) fn matrix_from_band(cx: &mut Context<'_>) -> Outcome {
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
