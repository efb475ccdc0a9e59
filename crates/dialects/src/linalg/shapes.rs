//! Shapes of `linalg` ops, whose results are like the operands that they write into.

use mlir_analyzer_ir::{AffineExpr, Attr};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape};
use rustc_hash::FxHashMap;

use crate::Hooks;
use crate::shape::{Context, Known, Outcome, Rule, products, rules};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
    hooks.products("matmul batch_matmul matvec batch_matvec dot", products::matmul);
    hooks.products("conv_2d_nchw_fchw conv_2d_nhwc_fhwc", products::kernel::<0>);
    hooks.products("conv_2d_nhwc_hwcf depthwise_conv_2d_nhwc_hwc", products::kernel::<-1>);
}

const RULES: &[(&str, Rule)] = &[
    ("*", structured),
    ("index yield", rules::nothing),
    ("pack unpack", rules::like::<1>),
    ("transpose", |cx| {
        cx.set(0, cx.shape(1))?;
        cx.set(0, tensor::transpose(&cx.shape(0), &cx.attr_ints("permutation")?)?)
    }),
];

/// The last operands are the outputs. Where the op has indexing maps, axes that one loop runs along
/// have one size.
fn structured(cx: &mut Context<'_>) -> Outcome {
    let first = cx.operand_count().checked_sub(cx.result_count()).known()?;
    cx.set_each(cx.shapes(first..cx.operand_count()))?;
    let maps: Option<Vec<_>> =
        cx.attr("indexing_maps")?.as_array().known()?.iter().map(Attr::as_affine_map).collect();
    let maps = maps.filter(|maps| maps.len() == cx.operand_count()).known()?;
    let mut loops = FxHashMap::default();
    for (map, shape) in maps.iter().zip(cx.shapes(0..maps.len())) {
        for (axis, index) in
            map.results.iter().enumerate().filter_map(|(axis, e)| Some((axis, e.as_dim()?)))
        {
            let size = loops.entry(index).or_insert(Dim::UNKNOWN);
            *size = size.meet(shape.dim(axis), &format!("the sizes along loop {index}"))?;
        }
    }
    let size = |expr: &AffineExpr| expr.as_dim().map_or(Dim::UNKNOWN, |index| loops[&index]);
    cx.set_each(maps[first..].iter().map(|map| map.results.iter().map(size).collect::<Shape>()))
}
