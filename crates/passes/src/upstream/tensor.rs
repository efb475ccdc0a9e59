//! The ops of `tensor` that do nothing, or that a type or a producer answers.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, meet, pattern, require};

use crate::unchanged::{same_static_shape, same_type};

pub(crate) const FOLDS: &[Pattern] = &[
    pattern("tensor.cast tensor.bitcast tensor.collapse_shape", same_type),
    pattern("tensor.expand_shape tensor.reshape", same_static_shape),
    pattern("tensor.concat", |m| m.operands().and_then(|[only]| m.fold_to(only))),
    pattern("tensor.expand_shape", |m| regrouped_back(m, "tensor.collapse_shape")),
    pattern("tensor.collapse_shape", |m| regrouped_back(m, "tensor.expand_shape")),
    pattern("tensor.extract_slice tensor.insert_slice", whole_slice),
    pattern("tensor.rank", |m| m.fold_to_constant(Attr::index(m.operand(0)?.rank()? as i64))),
    pattern("tensor.dim", known_size),
    pattern("tensor.extract", known_element),
];

pub(crate) const CANONICAL: &[Pattern] = &[pattern("tensor.cast", one_cast_for_two)];

fn regrouped_back(m: Match<'_>, inverse: &str) -> Matched {
    let first = m.operand(0)?.made_by(inverse)?;
    let is_same_grouping =
        m.is("tensor.collapse_shape") && m.attr("reassociation")? == first.attr("reassociation")?;
    require!(is_same_grouping || m.result()?.static_shape().is_ok());
    m.fold_to(first.operand(0)?)
}

fn whole_slice(m: Match<'_>) -> Matched {
    let all = |name, wanted| m.ints(name).is_ok_and(|values| values.iter().all(|&it| it == wanted));
    require!(all("static_offsets", 0) && all("static_strides", 1));
    require!(m.ints("static_sizes")? == m.result()?.static_shape()?);
    m.fold_to(m.operand(0)?)
}

fn known_size(m: Match<'_>) -> Matched {
    let [source, axis] = m.operands()?;
    let axis = usize::try_from(axis.int()?)
        .ok()
        .filter(|&axis| Some(axis) < source.ty().rank())
        .or_unrelated()?;
    if let Some(size) = source.ty().dim(axis) {
        return m.fold_to_constant(Attr::index(size));
    }
    if let Ok(cast) = source.made_by("tensor.cast") {
        cast.operand(0)?.rank()?;
        return m.set_operand(0, cast.operand(0)?);
    }
    let earlier = (0..axis).filter(|&earlier| source.ty().dim(earlier).is_none()).count();
    m.fold_to(source.made_by("tensor.empty tensor.generate")?.operand(earlier)?)
}

fn known_element(m: Match<'_>) -> Matched {
    let source = m.operand(0)?;
    if let Ok(splat) = source.made_by("tensor.splat") {
        return m.fold_to(splat.operand(0)?);
    }
    let (list, mut position) = (source.made_by("tensor.from_elements")?, 0);
    for (index, &size) in m.all_operands().into_iter().skip(1).zip(source.static_shape()?) {
        require!((0..size).contains(&index.int()?));
        position = position * size + index.int()?;
    }
    m.fold_to(list.operand(position as usize)?)
}

/// The type between them must assert nothing that the other two do not.
fn one_cast_for_two(m: Match<'_>) -> Matched {
    let middle = m.operand(0)?;
    let source = middle.made_by("tensor.cast")?.operand(0)?;
    require!(mlir_analyzer_tensor::shapes_compatible(source.ty(), m.ty()?));
    let ends = meet(source.ty(), m.ty()?);
    require!(meet(ends, middle.ty()) == ends);
    m.set_operand(0, source)
}
