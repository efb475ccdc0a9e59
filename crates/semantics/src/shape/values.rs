//! Rules that follow the elements of small integer tensors, of which shapes are computed.

use std::ops::Range;

use mlir_analyzer_tensor::{self as tensor, Dim, Shape};

use super::context::Context;
use super::fact::MAX_VALUES;
use super::{Known, Outcome, Stop, rules};

/// Broadcasts two operands, and combines their elements where they pair up plainly.
pub fn binary(cx: &mut Context<'_>, apply: impl Fn(Dim, Dim) -> Dim) -> Outcome {
    rules::broadcast(cx)?;
    combine(cx, apply)
}

/// As [`binary`], for operands of one shape.
pub fn elementwise(cx: &mut Context<'_>, apply: impl Fn(Dim, Dim) -> Dim) -> Outcome {
    rules::same_shape(cx)?;
    combine(cx, apply)
}

/// The elements of [`binary`] alone, for an op with another rule for its shape.
pub fn combine(cx: &mut Context<'_>, apply: impl Fn(Dim, Dim) -> Dim) -> Outcome {
    cx.fact(0).values().or(cx.fact(1).values()).known()?;
    let (lhs, rhs) = (cx.values(0)?, cx.values(1)?);
    let values = match (&lhs[..], &rhs[..]) {
        (&[lhs], _) => rhs.iter().map(|&rhs| apply(lhs, rhs)).collect(),
        (_, &[rhs]) => lhs.iter().map(|&lhs| apply(lhs, rhs)).collect(),
        _ if lhs.len() == rhs.len() => lhs.iter().zip(&rhs).map(|(&a, &b)| apply(a, b)).collect(),
        _ => return Err(Stop::Unknown),
    };
    cx.set_values(0, values)
}

/// Applies a function of two numbers, if both are known.
pub fn on_static(lhs: Dim, rhs: Dim, apply: impl FnOnce(i64, i64) -> Option<i64>) -> Dim {
    lhs.size().zip(rhs.size()).and_then(|(lhs, rhs)| apply(lhs, rhs)).into()
}

pub fn add(cx: &mut Context<'_>) -> Outcome {
    binary(cx, |a, b| a + b)
}

pub fn subtract(cx: &mut Context<'_>) -> Outcome {
    binary(cx, |a, b| a - b)
}

pub fn multiply(cx: &mut Context<'_>) -> Outcome {
    binary(cx, times)
}

pub fn divide(cx: &mut Context<'_>) -> Outcome {
    binary(cx, quotient)
}

pub fn remainder(cx: &mut Context<'_>) -> Outcome {
    binary(cx, modulus)
}

pub fn maximum(cx: &mut Context<'_>) -> Outcome {
    binary(cx, greater)
}

pub fn minimum(cx: &mut Context<'_>) -> Outcome {
    binary(cx, lesser)
}

/// Unlike a size, a value below its bound may be negative, so only a positive factor keeps a bound.
pub fn times(lhs: Dim, rhs: Dim) -> Dim {
    let is_scaled = [lhs, rhs].iter().any(|it| it.size().is_some_and(|size| size > 0));
    if is_scaled { lhs * rhs } else { (lhs * rhs).with_bound(None) }
}

/// Known only for operands that are not negative, where all dialects round alike.
pub fn quotient(lhs: Dim, rhs: Dim) -> Dim {
    let exact = lhs.checked_div(rhs).filter(|_| !lhs.is_negative() && !rhs.is_negative());
    exact.unwrap_or_else(|| natural(lhs, rhs, i64::checked_div))
}

/// As [`quotient`], rounded up.
pub fn ceiling_quotient(lhs: Dim, rhs: Dim) -> Dim {
    rhs.size()
        .filter(|&by| by > 0 && !lhs.is_negative())
        .map_or(Dim::UNKNOWN, |by| lhs.div_ceil(by))
}

/// What [`quotient`] leaves.
pub fn modulus(lhs: Dim, rhs: Dim) -> Dim {
    natural(lhs, rhs, i64::checked_rem)
}

fn natural(lhs: Dim, rhs: Dim, apply: fn(i64, i64) -> Option<i64>) -> Dim {
    on_static(lhs, rhs, |a, b| apply(a, b).filter(|_| a >= 0 && b > 0))
}

pub fn greater(lhs: Dim, rhs: Dim) -> Dim {
    if lhs.must_equal(rhs) { lhs } else { on_static(lhs, rhs, |a, b| Some(a.max(b))) }
}

pub fn lesser(lhs: Dim, rhs: Dim) -> Dim {
    if lhs.must_equal(rhs) { lhs } else { on_static(lhs, rhs, |a, b| Some(a.min(b))) }
}

pub fn negate(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, cx.shape(0))?;
    cx.set_values(0, cx.values(0)?.into_iter().map(|value| Dim::new(0) - value).collect())
}

/// Joins `operands` along `axis`.
pub fn concat(cx: &mut Context<'_>, operands: Range<usize>, axis: i64) -> Outcome {
    let shape = tensor::concat(&cx.shapes(operands.clone()), axis)?;
    interleave(cx, operands, &shape, axis)
}

/// Stacks `operands` along a new `axis`.
pub fn stack(cx: &mut Context<'_>, operands: Range<usize>, axis: i64) -> Outcome {
    let shape = tensor::stack(&cx.shapes(operands.clone()), axis)?;
    interleave(cx, operands, &shape, axis)
}

fn interleave(cx: &mut Context<'_>, operands: Range<usize>, shape: &Shape, axis: i64) -> Outcome {
    cx.set(0, shape.clone())?;
    small_count(shape)?;
    let dims = shape.dims().known()?;
    let rows = small_count(&dims[..tensor::wrap_axis(axis, dims.len())?].into())?;
    // An operand of unknown shape may yet be known to be a scalar, from the others.
    let list = |operand| cx.values(operand).unwrap_or(vec![Dim::UNKNOWN]);
    let lists: Vec<_> = operands.map(list).collect();
    let row = |row| {
        lists.iter().flat_map(move |l| l.iter().skip(row * l.len() / rows).take(l.len() / rows))
    };
    cx.set_values(0, (0..rows).flat_map(row).copied().collect())
}

/// Says that the result has `shape`, and `value` in every place.
pub fn fill(cx: &mut Context<'_>, shape: Shape, value: Dim) -> Outcome {
    let count = small_count(&shape);
    cx.set(0, shape)?;
    cx.set_values(0, vec![value; count?])
}

/// Says that `result` has the elements at `positions` of `operand`, which is a list.
pub fn pick(
    cx: &mut Context<'_>,
    operand: usize,
    result: usize,
    positions: impl IntoIterator<Item = i64>,
) -> Outcome {
    let values = cx.values(operand).ok().filter(|_| cx.shape(operand).rank() <= Some(1)).known()?;
    let at = |position| values.get(usize::try_from(position).ok()?).copied();
    let picked: Option<_> = positions.into_iter().take(MAX_VALUES + 1).map(at).collect();
    cx.set_values(result, picked.known()?)
}

fn small_count(shape: &Shape) -> Outcome<usize> {
    let count = shape.element_count().size().and_then(|count| usize::try_from(count).ok());
    count.filter(|&count| count <= MAX_VALUES).known()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_of_values_that_may_be_negative_has_no_bound() {
        // From -5 to 3.
        let less = Dim::bounded(8) - 5;
        assert_eq!(times(less, less).bound(), None);
        assert_eq!(times(less - 3, Dim::new(-1)).bound(), None);
        assert_eq!(times(less, Dim::new(2)).bound(), Some(6));
    }
}
