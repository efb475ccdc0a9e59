//! Scatters, in terms of `TensorScatterAdd`.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::numbers;
use crate::names::tf;
use crate::passes::builders::TfBuilders;

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(&[tf::SCATTER_ND], add_to_zeros),
    pattern!(&[tf::INVERT_PERMUTATION], invert_permutation),
];

pub(super) const UPDATE: &[Pattern] = &[pattern!(&[tf::TENSOR_SCATTER_UPDATE], mask_and_add)];

fn scatter<'a>(m: Match<'a>, name: &str, operands: [Val<'a>; 3]) -> Building<'a> {
    let policy = m.attr("bad_indices_policy").cloned().unwrap_or_else(|_| Attr::string(""));
    m.build(name, operands).attr("bad_indices_policy", policy)
}

fn add_to_zeros(m: Match<'_>) -> Matched {
    let [indices, updates, shape] = numbers(m)?;
    require!(!updates.element().is_int(1), "booleans cannot be added");
    let zeros = m.build(tf::FILL, [shape, m.scalar_like(updates, 0.0)]).value(m.ty()?);
    scatter(m, tf::TENSOR_SCATTER_ADD, [zeros, indices, updates]).replacing(m)
}

fn invert_permutation(m: Match<'_>) -> Matched {
    let [x] = numbers(m)?;
    let &[length] = x.static_shape().because("the length is not static")? else {
        return None.or_unrelated();
    };
    let positions = m.apply(tf::RANGE, [0.0, length as f64, 1.0].map(|it| m.scalar_like(x, it)));
    let indices = m.reshape(x, 32, &[length, 1]);
    m.replace([m.cast_to(overwrite(m, x, indices, positions), m.ty()?)])
}

fn mask_and_add(m: Match<'_>) -> Matched {
    let [x, indices, updates] = numbers(m)?;
    require!(
        are_distinct(indices),
        "the indices may repeat, and then the updates would be summed instead of stored"
    );
    let element = if x.element().is_int(1) { Type::int(32) } else { x.element() };
    let [x, updates] = [x, updates].map(|it| m.cast(it, element));
    m.replace([m.cast_to(overwrite(m, x, indices, updates), m.ty()?)])
}

/// `x` with `updates` at `indices`, which are distinct.
fn overwrite<'a>(m: Match<'a>, x: Val<'a>, indices: Val<'a>, updates: Val<'a>) -> Val<'a> {
    let spread = |values| {
        let shape = m.shape_of(x, indices.element());
        scatter(m, tf::SCATTER_ND, [indices, values, shape]).value(x.ty())
    };
    let keeps = m.sub(m.scalar_like(x, 1.0), spread(m.apply(tf::ONES_LIKE, [updates])));
    // Zero times an infinity that is overwritten must be zero.
    let kept = match x.element().is_integer() {
        true => m.mul(keeps, x),
        false => m.apply(tf::MUL_NO_NAN, [x, keeps]),
    };
    m.add(kept, spread(updates))
}

fn are_distinct(indices: Val<'_>) -> bool {
    let Some((&depth, places)) = indices.ty().shape().and_then(<[_]>::split_last) else {
        return false;
    };
    let differ = |all: Vec<i64>| depth > 0 && all.chunks(depth as usize).all_unique();
    places.iter().all(|&size| size == 1) || indices.ints().is_ok_and(differ)
}
