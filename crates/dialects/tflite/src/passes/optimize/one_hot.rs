//! Comparisons with a range become `tfl.one_hot`, and a product with one becomes a lookup.

use mlir_analyzer_ir::{Attr, DYNAMIC, Type};
use mlir_analyzer_rewrite::sizes::{is_run_from, product};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, pattern};
use mlir_analyzer_tensor::require;

use super::affine_output::Layer;
use super::reading::{Read, is_unfused, outer, reshape_to_result};
use crate::names::tfl;
use crate::passes::builders::Tfl;

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(&[tfl::EQUAL], equal_to_range),
    pattern!(&[tfl::CAST], cast_to_float),
    pattern!(&[tfl::FULLY_CONNECTED], lookup),
];

fn equal_to_range(m: Match<'_>) -> Matched {
    let [indices, range] = m.operands()?;
    let (shape, sizes) = (indices.shape()?, range.literal()?.shape()?);
    require!(range.element().is_int(32) || range.element().is_int(64));
    require!(shape.len() >= 2 && indices.last_size()? == 1 && sizes.len() <= shape.len());
    require!(!shape.contains(&DYNAMIC) || shape.len() == 2);
    require!(outer(sizes).iter().all(|&size| size == 1) && is_run_from(0, &range.ints()?));
    let operands = [
        m.reshape(indices, outer(shape)),
        m.scalar(Type::int(32), range.last_size()? as f64),
        m.scalar(Type::int(1), 1.0),
        m.scalar(Type::int(1), 0.0),
    ];
    m.build(tfl::ONE_HOT, operands).attr("axis", Attr::i32(-1)).replacing(m)
}

fn cast_to_float(m: Match<'_>) -> Matched {
    let one_hot = m.operand(0)?.made_by(tfl::ONE_HOT)?;
    let [indices, depth, on, off] = one_hot.operands()?;
    require!(m.ty()?.element() == Type::f32());
    let on = m.scalar(Type::f32(), on.literal()?.splat()?);
    let off = m.scalar(Type::f32(), off.literal()?.splat()?);
    m.build(tfl::ONE_HOT, [indices, depth, on, off]).attrs_of(one_hot).replacing(m)
}

/// An index that is out of range gives a row of zeros in a one-hot, and an error in a lookup. So
/// the indices are clamped, and the rows of those that this changes are zeroed.
fn lookup(m: Match<'_>) -> Matched {
    let layer = Layer::new(m)?;
    let one_hot = m.operand(0)?.made_by(tfl::ONE_HOT)?;
    let [indices, depth, on, off] = one_hot.operands()?;
    let (units, depth) = (layer.channels().or_unrelated()?, depth.literal()?.int()?);
    require!(on.real()? == 1.0 && off.real()? == 0.0 && one_hot.int("axis")? == -1);
    require!(is_unfused(m) && layer.bias.ty().is_none() && layer.filter.element() == Type::f32());
    require!(depth > 0 && layer.filter.last_size()? == depth);
    require!(indices.element().is_int(32), "a lookup takes indices of type i32");
    let (rows, indices) = match indices.shape()? {
        &[rows] => (rows, indices),
        shape => product(shape).map(|rows| (rows, m.reshape(indices, &[rows]))).or_unrelated()?,
    };
    let bound = |name, value, limit| {
        m.build(name, [value, m.scalar(Type::int(32), limit)]).value(indices.ty())
    };
    let clamped = bound(tfl::MINIMUM, bound(tfl::MAXIMUM, indices, 0.0), (depth - 1) as f64);
    let ty = Type::tensor([rows, units], Type::f32());
    let table = m.transpose(layer.filter, &[1, 0]);
    let found = m.build(tfl::EMBEDDING_LOOKUP, [clamped, table]).value(ty);
    let is_in_range = m.build(tfl::EQUAL, [indices, clamped]).inferred_as(Type::int(1));
    let choices = [m.reshape(is_in_range, &[rows, 1]), found, m.scalar(Type::f32(), 0.0)];
    let result = m.build(tfl::SELECT_V2, choices).value(ty);
    if m.ty()? == ty { m.replace([result]) } else { reshape_to_result(m, result) }
}
