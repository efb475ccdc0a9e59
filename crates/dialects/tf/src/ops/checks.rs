//! Pieces of which the rules of TensorFlow's and TFLite's dialects are made.

use mlir_analyzer_ir::{Attr, Code, Op, Type, count};
use mlir_analyzer_semantics::ensure;
use mlir_analyzer_semantics::shape::written::operand_shape;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Signature, Verdict};
use mlir_analyzer_tensor::{Dim, Shape, ShapeError};
use mlir_analyzer_upstream::names::func;

use super::saved_model::is_exported;

pub fn shape(cx: &Check<'_>, operand: usize) -> Shape {
    operand_shape(cx.op, operand)
}

pub fn rank(cx: &Check<'_>, operand: usize) -> Verdict<usize> {
    cx.operand(operand)?.rank().or_unchecked()
}

/// The integers of a constant operand.
pub fn constant(cx: &Check<'_>, operand: usize) -> Verdict<Vec<i64>> {
    cx.constant_ints(operand).or_unchecked()
}

/// The integers of an operand that has `length` of them, each unknown if it is not constant.
pub fn sizes(cx: &Check<'_>, operand: usize, length: usize) -> Vec<Dim> {
    let known = cx.constant_ints(operand).filter(|values| values.len() == length);
    known.map_or_else(
        || vec![Dim::UNKNOWN; length],
        |values| values.into_iter().map(Dim::new).collect(),
    )
}

/// The first integer of a constant operand.
pub fn scalar(cx: &Check<'_>, operand: usize) -> Verdict<i64> {
    constant(cx, operand)?.first().copied().or_unchecked()
}

/// Fails unless a result can have the shape that follows from the operands.
pub fn result_fits(cx: &Check<'_>, result: usize, expected: &Shape) -> Verdict {
    let written = cx.result(result)?;
    cx.shapes(expected.meet(&Shape::of(written), "").map(drop).map_err(|error| {
        let expected = written.with_shape(
            expected.dims().unwrap_or_default().iter().map(|dim| dim.written()).collect::<Vec<_>>(),
        );
        ShapeError::new(format!("the result is `{expected}`, not `{written}`")).blame(error.sizes)
    }))
}

/// Fails unless an attribute that counts the op's operands or results says `actual`.
pub fn attr_counts(cx: &Check<'_>, attr: &str, actual: usize, noun: &str) -> Verdict {
    let stated = cx.int(attr)?;
    ensure!(cx at cx.at_attr(attr), stated == actual as i64, Code::Arity,
        "`{attr}` is {stated}, but the op has {}", count(actual, noun));
    Ok(())
}

/// The terminator of one of the op's regions, if it is the one that the definition names.
pub(crate) fn terminator<'a>(cx: &Check<'a>, region: usize) -> Verdict<Op<'a>> {
    let last = cx.op.entry(region).and_then(|block| block.last());
    last.filter(|op| op.is_exact() && Some(op.name()) == cx.def.implicit_terminator).or_unchecked()
}

/// A list of types, after the plural words for it.
pub(crate) type Described<'a> = (&'a str, &'a [Type]);

/// Fails at `op` unless the lists are equally long and agree pairwise.
pub fn lists_agree(
    op: Op<'_>,
    (these, ours): Described<'_>,
    (those, theirs): Described<'_>,
    agree: impl Fn(Type, Type) -> bool,
) -> Verdict {
    ensure!(op at op, ours.len() == theirs.len(), Code::Arity,
        "{these} number {}, but {those} {}", ours.len(), theirs.len());
    for (index, (&ours, &theirs)) in ours.iter().zip(theirs).enumerate() {
        ensure!(op at op, agree(ours, theirs), Code::TypeMismatch,
            "{these} have `{ours}` at position {index}, where {those} have `{theirs}`");
    }
    Ok(())
}

/// The function that an attribute refers to.
pub(crate) fn function(cx: &Check<'_>, attr: &str) -> Verdict<Signature> {
    referred_function(cx, attr, cx.attr(attr).or_unchecked()?)
}

/// The same for `reference`, which is a part of the attribute.
pub(crate) fn referred_function(
    cx: &Check<'_>,
    attr: &str,
    reference: &Attr,
) -> Verdict<Signature> {
    let header = cx.referred_symbol(attr, reference, func::FUNC)?;
    ensure!(cx at cx.at_attr(attr), !is_exported(&header.attrs), Code::InvalidOp,
        "`{reference}` is exported from the saved model, so nothing in the model may call it");
    header.signature().or_unchecked()
}

/// The sizes into which the constant second operand cuts `whole`, of which one may be -1 for "the rest".
pub fn parts_of(cx: &Check<'_>, whole: Dim) -> Verdict<Vec<Dim>> {
    let (sizes, at) = (constant(cx, 1)?, cx.at_operand(1));
    let open = sizes.iter().filter(|&&size| size < 0).count();
    ensure!(cx at at, open <= 1 && sizes.iter().all(|&size| size >= -1), Code::InvalidOp,
        "only one size may be negative, and only -1");
    let stated: Dim = sizes.iter().map(|&size| Dim::new(size.max(0))).sum();
    let rest = whole - stated;
    ensure!(cx at at, !rest.is_negative() && (open == 1 || rest.may_equal(0)), Code::ShapeMismatch,
        "the sizes add up to {stated}, but the axis has the size {whole}");
    Ok(sizes.into_iter().map(|size| if size < 0 { rest } else { Dim::new(size) }).collect())
}
