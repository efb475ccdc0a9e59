//! The shape rule of each `tensor` op. `memref` and `bufferization` share some.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_tensor::{self as tensor, Dim, Pad, Shape};

use crate::Hooks;
use crate::shape::rules::{self, like};
use crate::shape::{Context, Known, Outcome, Rule, array, values};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
}

const RULES: &[(&str, Rule)] = &[
    ("bitcast", like::<0>),
    ("cast", rules::identity),
    ("insert insert_slice scatter", like::<1>),
    ("collapse_shape", collapse),
    ("expand_shape", expand),
    ("concat", |cx| values::concat(cx, 0..cx.operand_count(), cx.attr_int("dim")?)),
    ("dim", dim),
    ("rank", rules::rank_of),
    ("empty generate", sized::<0>),
    ("splat", sized::<1>),
    ("reshape", rules::reshape),
    ("extract", |cx| {
        values::pick(cx, 0, 0, [if cx.operand_count() == 1 { 0 } else { cx.int(1)? }])
    }),
    ("from_elements", |cx| {
        cx.set_values(0, (0..cx.operand_count()).map(|at| cx.value(at)).collect())
    }),
    ("extract_slice", slice),
    ("pad", pad),
    ("gather", |cx| {
        let (positions, rank) = (cx.shape(1).skip_back(1), cx.result(0).shape().rank().known()?);
        cx.set(0, positions.then(&Shape::of_rank(rank).skip(positions.rank().known()?)))
    }),
];

/// `sizes`, with the operands from `first` on in the place of those that are not static.
fn filled(cx: &Context<'_>, sizes: &[Dim], first: usize) -> Vec<Dim> {
    let mut operands = (first..).map(|operand| cx.value(operand));
    sizes
        .iter()
        .filter_map(|&size| if size.is_static() { Some(size) } else { operands.next() })
        .collect()
}

/// A list that is partly in an attribute and partly in a group of operands.
fn mixed(cx: &Context<'_>, attr: &str, group: &str) -> Outcome<Vec<Dim>> {
    let sizes: Vec<_> = cx.attr_ints(attr)?.into_iter().map(Dim::new).collect();
    Ok(filled(cx, &sizes, cx.group(group)?.start))
}

/// The operands from `FIRST` on are the dynamic sizes of the result.
pub(crate) fn sized<const FIRST: usize>(cx: &mut Context<'_>) -> Outcome {
    set_dynamic_sizes(cx, FIRST)
}

fn set_dynamic_sizes(cx: &mut Context<'_>, first: usize) -> Outcome {
    let sizes = filled(cx, cx.result(0).shape().dims().known()?, first);
    cx.set(0, sizes.into_iter().map(array::count).collect::<Shape>())
}

/// `(shaped value, axis)`.
pub(crate) fn dim(cx: &mut Context<'_>) -> Outcome {
    cx.set_values(0, vec![cx.shape(0).dim(cx.int(1)? as usize)])
}

fn groups(cx: &Context<'_>) -> Outcome<Vec<Vec<i64>>> {
    cx.attr("reassociation")?
        .as_array()
        .known()?
        .iter()
        .map(|group: &Attr| group.as_ints().known())
        .collect()
}

pub(crate) fn collapse(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let merge =
        |group: Vec<i64>| group.into_iter().map(|axis| input.dim(axis as usize)).product::<Dim>();
    rules::set_reshaped(cx, groups(cx)?.into_iter().map(merge).collect())
}

pub(crate) fn expand(cx: &mut Context<'_>) -> Outcome {
    let stated = mixed(cx, "static_output_shape", "output_shape")?
        .into_iter()
        .map(array::count)
        .collect::<Shape>();
    let mut sizes = Vec::new();
    for (axis, group) in groups(cx)?.into_iter().enumerate() {
        let target: Vec<_> = group.into_iter().map(|axis| stated.dim(axis as usize)).collect();
        sizes.extend(tensor::reshape(&[cx.shape(0).dim(axis)].into(), &target)?.dims().known()?);
    }
    cx.set(0, if sizes.is_empty() { stated } else { sizes.into() })
}

/// The result may leave out static sizes of 1, but never a dynamic one.
pub(crate) fn slice(cx: &mut Context<'_>) -> Outcome {
    set_dynamic_sizes(cx, cx.group("sizes")?.start)
}

fn pad(cx: &mut Context<'_>) -> Outcome {
    let (low, high) = (mixed(cx, "static_low", "low")?, mixed(cx, "static_high", "high")?);
    let pads: Vec<_> = low.into_iter().zip(high).map(|(low, high)| Pad::edges(low, high)).collect();
    cx.set(0, tensor::pad(&cx.shape(0), &pads)?)
}
