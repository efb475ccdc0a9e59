//! The multiply-adds of products and convolutions, counted as if no input were padding.

use itertools::Itertools;
use mlir_analyzer_tensor::{Dim, Shape};

use super::context::Context;
use super::{Known, Outcome};

/// `terms` for each element of the result.
pub fn per_result(cx: &Context<'_>, terms: Dim) -> Outcome<Dim> {
    Ok(cx.result(0).shape().element_count() * terms)
}

/// The elements of a kernel for one output feature, whose axis counts from the end if negative.
pub fn per_feature(kernel: Shape, axis: i64) -> Outcome<Dim> {
    let axis = mlir_analyzer_tensor::wrap_axis(axis, kernel.rank().known()?)?;
    Ok(kernel.with_dim(axis, 1).element_count())
}

/// The second operand is a kernel, with its output features along `AXIS`.
pub fn kernel<const AXIS: i64>(cx: &Context<'_>) -> Outcome<Dim> {
    per_result(cx, per_feature(cx.shape(1), AXIS)?)
}

/// The second operand is a kernel whose first two axes are a window for each channel.
pub fn depthwise(cx: &Context<'_>) -> Outcome<Dim> {
    per_result(cx, cx.shape(1).skip_back(2).element_count())
}

pub fn matmul(cx: &Context<'_>) -> Outcome<Dim> {
    let is_transposed = cx.flag("transpose_a") || cx.flag("adj_x");
    per_result(cx, cx.shape(0).dim_back(usize::from(is_transposed)))
}

/// One for each combination of the labels that the output lacks.
pub fn einsum(cx: &Context<'_>, equation: &str) -> Outcome<Dim> {
    let (inputs, output) = equation.split_once("->").known()?;
    let summed = inputs.chars().filter(|&it| it.is_alphabetic() && !output.contains(it)).unique();
    let equation = format!("{inputs}->{}", summed.collect::<String>());
    let terms = mlir_analyzer_tensor::einsum(&equation, &cx.shapes(0..cx.operand_count()))?;
    per_result(cx, terms.element_count())
}
