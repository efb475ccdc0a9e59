//! The canonical forms of `arith` and `tensor`.

use mlir_analyzer_rewrite::{Match, Matched, Pattern, meet, pattern};
use mlir_analyzer_tensor::require;

use crate::names::{arith, tensor};
use crate::ops::arith::number;

pub(crate) const ARITH: &[Pattern] = &[pattern!(&[arith::ADDI, arith::MULI], gather_constants)];
pub(crate) const TENSOR: &[Pattern] = &[pattern!(&[tensor::CAST], one_cast_for_two)];

/// `(x + a) + b` is `x + (a + b)`.
fn gather_constants(m: Match<'_>) -> Matched {
    let [inner, second] = m.operands()?;
    let [input, first] = inner.made_by(m.name())?.operands()?;
    require!(m.ty()?.element().width().is_some_and(|width| width <= 64));
    let (first, second) = (first.int()?, second.int()?);
    let both =
        if m.is(arith::ADDI) { first.wrapping_add(second) } else { first.wrapping_mul(second) };
    let constant = m.constant(arith::CONSTANT, number(m.ty()?, both)?);
    m.rebuild([input, constant]).without("overflowFlags").replacing(m)
}

/// The type between them must assert nothing that the other two do not.
fn one_cast_for_two(m: Match<'_>) -> Matched {
    let middle = m.operand(0)?;
    let source = middle.made_by(tensor::CAST)?.operand(0)?;
    require!(mlir_analyzer_tensor::shapes_compatible(source.ty(), m.ty()?));
    let ends = meet(source.ty(), m.ty()?);
    require!(meet(ends, middle.ty()) == ends);
    m.set_operand(0, source)
}
