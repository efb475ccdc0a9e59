//! Products, decompositions and transforms.

use mlir_analyzer_interpreter::kernels::slice::Padding;
use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Call, Result, Runs, Tensor};
use mlir_analyzer_ir::Code;
use mlir_analyzer_semantics::shape::rules::{like, ranked};
use mlir_analyzer_semantics::shape::values::lesser;
use mlir_analyzer_semantics::shape::{Context, Outcome, array, products};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape};

use super::checks::{rank, result_fits, shape};
use super::convolutions::fused;
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[BATCH_MAT_MUL])
        .verify(|cx| {
            let (lhs, rhs) = (shape(cx, 0).skip_back(2), shape(cx, 1).skip_back(2));
            let mut pairs = lhs.dims().or_unchecked()?.iter().zip(rhs.dims().or_unchecked()?);
            pairs.try_for_each(|(lhs, &rhs)| cx.shapes(lhs.meet(rhs, "the batch sizes")).map(drop))
        })
        .verify(verify_batch_matmul)
        .shape(infer_batch_matmul)
        .products(products::matmul)
        .kernel(|call| run_matmul(call, ["adj_x", "adj_y"]));
    rows.row(&[BATCH_MAT_MUL_V2])
        .verify(verify_batch_matmul)
        .shape(infer_batch_matmul)
        .products(products::matmul)
        .kernel(|call| run_matmul(call, ["adj_x", "adj_y"]));
    rows.row(&[BATCH_MAT_MUL_V3])
        .shape(infer_batch_matmul)
        .products(products::matmul)
        .kernel(|call| run_matmul(call, ["adj_x", "adj_y"]));
    rows.row(&[CHOLESKY]).shape(square).kernel(|call| call.tensor(0)?.cholesky());
    rows.row(&[CHOLESKY_GRAD, LU, MATRIX_INVERSE, MATRIX_LOGARITHM, MATRIX_SQUARE_ROOT])
        .shape(square);
    rows.row(&[EIG, SELF_ADJOINT_EIG_V2, XLA_SELF_ADJOINT_EIG]).shape(eigen);
    rows.row(&[EINSUM])
        .verify(|cx| {
            ensure!(
                cx,
                (1..=2).contains(&cx.op.operands().len()),
                Code::Arity,
                "the op takes one or two operands"
            );
            Ok(())
        })
        .shape(einsum)
        .products(|cx| products::einsum(cx, cx.attr_str("equation")?))
        .kernel(|call| Tensor::einsum(call.text("equation"), &call.tensors(..)?));
    rows.row(&[FFT, FFT2D, FFT3D])
        .shape(like::<0>)
        .kernel(|call| call.tensor(0)?.fft(transformed_axes(call), false));
    rows.row(&[_FUSED_MAT_MUL])
        .shape(infer_matmul)
        .products(products::matmul)
        .kernel(|call| fused(call, run_matmul(call, ["transpose_a", "transpose_b"])?));
    rows.row(&[IFFT, IFFT2D, IFFT3D])
        .shape(like::<0>)
        .kernel(|call| call.tensor(0)?.fft(transformed_axes(call), true));
    rows.row(&[IRFFT]).shape(array::real_fft::<1, true>);
    rows.row(&[IRFFT2D]).shape(array::real_fft::<2, true>);
    rows.row(&[IRFFT3D]).shape(array::real_fft::<3, true>);
    rows.row(&[LOG_MATRIX_DETERMINANT, MATRIX_DETERMINANT]).shape(determinant);
    rows.row(&[MAT_MUL])
        .shape(infer_matmul)
        .products(products::matmul)
        .kernel(|call| run_matmul(call, ["transpose_a", "transpose_b"]));
    rows.row(&[MATRIX_SOLVE, MATRIX_SOLVE_LS, MATRIX_TRIANGULAR_SOLVE]).shape(solve);
    rows.row(&[QR])
        .verify(|cx| {
            let sizes = [0, 1].map(|axis| shape(cx, 0).dim_back(axis).size());
            ensure!(
                cx,
                sizes.iter().flatten().all(|&size| size <= i32::MAX.into()),
                Code::ShapeMismatch,
                "the sizes of the matrices must fit in 32 bits"
            );
            Ok(())
        })
        .shape(qr);
    rows.row(&[RFFT]).shape(array::real_fft::<1, false>).kernel(real_fft);
    rows.row(&[RFFT2D]).shape(array::real_fft::<2, false>).kernel(real_fft);
    rows.row(&[RFFT3D]).shape(array::real_fft::<3, false>).kernel(real_fft);
    rows.row(&[SPARSE_MAT_MUL]).shape(infer_matmul);
    rows.row(&[SPARSE_TENSOR_DENSE_MAT_MUL]).shape(ranked::<2>);
    rows.row(&[SVD]).shape(svd);
    rows.row(&[TRIDIAGONAL_MAT_MUL]).shape(like::<3>);
    rows.row(&[TRIDIAGONAL_SOLVE]).shape(like::<1>);
    rows.row(&[XLA_EINSUM])
        .shape(einsum)
        .products(|cx| products::einsum(cx, cx.attr_str("equation")?))
        .kernel(|call| Tensor::einsum(call.text("equation"), &call.tensors(..)?));
}

/// As TFLite has it too. Neither compares the sizes that are contracted.
pub fn verify_batch_matmul(cx: &Check<'_>) -> Verdict {
    let (flip_lhs, flip_rhs) = (cx.flag("adj_x"), cx.flag("adj_y"));
    let contracted = rank(cx, 0)?.saturating_sub(if flip_lhs { 2 } else { 1 });
    rank(cx, 1)?;
    let lhs = shape(cx, 0).with_dim(contracted, Dim::UNKNOWN);
    result_fits(cx, 0, &cx.shapes(tensor::matmul(&lhs, &shape(cx, 1), flip_lhs, flip_rhs))?)
}

pub(crate) fn infer_matmul(cx: &mut Context<'_>) -> Outcome {
    let lhs = cx.shape(0).with_rank(2, "the left operand")?.into();
    let rhs = cx.shape(1).with_rank(2, "the right operand")?.into();
    cx.set(0, tensor::matmul(&lhs, &rhs, cx.flag("transpose_a"), cx.flag("transpose_b"))?)
}

pub fn infer_batch_matmul(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, tensor::matmul(&cx.shape(0), &cx.shape(1), cx.flag("adj_x"), cx.flag("adj_y"))?)
}

fn einsum(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, tensor::einsum(cx.attr_str("equation")?, &cx.shapes(0..cx.operand_count()))?)
}

/// The batch, the rows and the columns of an operand.
pub(crate) fn matrices(cx: &Context<'_>, operand: usize) -> Outcome<(Shape, Dim, Dim)> {
    let shape = cx.shape(operand);
    shape.require_min_rank(2, "a batch of matrices")?;
    Ok((shape.skip_back(2), shape.dim_back(1), shape.dim_back(0)))
}

fn squares(cx: &Context<'_>) -> Outcome<(Shape, Dim)> {
    let (batch, rows, columns) = matrices(cx, 0)?;
    Ok((batch, rows.meet(columns, "the sides of a square matrix")?))
}

fn square(cx: &mut Context<'_>) -> Outcome {
    let (batch, side) = squares(cx)?;
    cx.set_each([batch.then(&[side, side].into()), batch.then(&[side].into())])
}

fn determinant(cx: &mut Context<'_>) -> Outcome {
    cx.set_all(squares(cx)?.0)
}

fn eigen(cx: &mut Context<'_>) -> Outcome {
    let (batch, side) = squares(cx)?;
    let has_vectors = cx.attr("compute_v").is_err() || cx.flag("compute_v");
    let vectors = if has_vectors { batch.then(&[side, side].into()) } else { Shape::new(&[0]) };
    cx.set_each([batch.then(&[side].into()), vectors])
}

fn solve(cx: &mut Context<'_>) -> Outcome {
    let ((batch, rows, unknowns), (others, equations, columns)) =
        (matrices(cx, 0)?, matrices(cx, 1)?);
    rows.meet(equations, "the numbers of equations")?;
    cx.set(0, tensor::broadcast(&batch, &others)?.then(&[unknowns, columns].into()))
}

fn qr(cx: &mut Context<'_>) -> Outcome {
    let (batch, rows, columns) = matrices(cx, 0)?;
    let inner = if cx.flag("full_matrices") { rows } else { lesser(rows, columns) };
    cx.set_each([[rows, inner], [inner, columns]].map(|sides| batch.then(&sides.into())))
}

fn svd(cx: &mut Context<'_>) -> Outcome {
    let (batch, rows, columns) = matrices(cx, 0)?;
    let count = lesser(rows, columns);
    let basis = |side| match (cx.flag("compute_uv"), cx.flag("full_matrices")) {
        (false, _) => Shape::new(&[0]),
        (true, is_full) => batch.then(&[side, if is_full { side } else { count }].into()),
    };
    cx.set_each([batch.then(&[count].into()), basis(rows), basis(columns)])
}

fn run_matmul(call: &Call<'_>, flags: [&str; 2]) -> Result<Tensor> {
    let factor = |index: usize| {
        let factor = call.factor(index)?;
        match flags[index] {
            flag if !call.flag(flag) => Ok(factor),
            "adj_x" | "adj_y" => factor.transpose_matrices()?.unary(Unary::Conj),
            _ => factor.transpose_matrices(),
        }
    };
    factor(0)?.matmul(&factor(1)?)
}

fn transformed_axes(call: &Call<'_>) -> usize {
    if call.name.ends_with("3D") { 3 } else { 1 + usize::from(call.name.ends_with("2D")) }
}

/// The last axes are first cut or padded to the lengths in the second operand.
fn real_fft(call: &Call<'_>) -> Result<Tensor> {
    let (x, lengths) = (call.tensor(0)?, call.sizes(1)?);
    let mut paddings = vec![Padding::default(); x.rank()];
    for ((padding, &size), &length) in
        paddings.iter_mut().zip(x.shape()).rev().zip(lengths.iter().rev())
    {
        padding.high = length as i64 - size as i64;
    }
    x.pad(&paddings, &x.scalar(0.0)?)?.real_fft(transformed_axes(call))
}
