//! A batch norm takes in the Relu after it, and a sum between them.

use mlir_analyzer_ir::{Attr, Place, Type, count};
use mlir_analyzer_rewrite::{Match, Matched, PassInfo, Patterns, Scope, Val, pattern};
use mlir_analyzer_tensor::require;

use crate::names::tf;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-gpu-op-fusion",
    summary: "Fuses an inference batch norm with the sum and the Relu after it.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run: |run| run.greedily(&[&PATTERNS]),
};

static PATTERNS: Patterns = Patterns::new(&[&[
    pattern!("batch_norm_with_relu", &[tf::RELU], |relu| fuse(relu, relu.operand(0)?, None)),
    pattern!("batch_norm_with_added_relu", &[tf::RELU], |relu| fuse_with_sum(relu, 0)),
    pattern!("batch_norm_added_to_with_relu", &[tf::RELU], |relu| fuse_with_sum(relu, 1)),
]]);

fn fuse_with_sum(relu: Match<'_>, side: usize) -> Matched {
    let sum = relu.operand(0)?.made_by(tf::ADD_V2)?;
    let addends = sum.operands::<2>()?;
    fuse(relu, addends[side], Some((sum, addends[1 - side])))
}

fn fuse<'a>(relu: Match<'a>, y: Val<'a>, sum: Option<(Match<'a>, Val<'a>)>) -> Matched {
    let norm = y.made_by(tf::FUSED_BATCH_NORM_V3)?;
    let (operands, results) = (norm.operands::<5>()?, norm.results::<6>()?);
    require!(y == results[0]);
    require!(!norm.flag("is_training"), "the batch norm is training");
    require!(y.has_one_use(), "the batch norm's result has {}", count(y.use_count(), "use"));
    require!(norm.text("data_format")?.len() == 4, "only batch norms over images are fused");
    require!(operands[1].element() == Type::f32(), "the batch norm's parameters are not f32");
    if let Some((_, addend)) = sum {
        let are_alike = y.static_shape().is_ok() && addend.ty().shape() == y.ty().shape();
        require!(are_alike, "the sum may broadcast");
        let are_unused = results[1..].iter().all(|result| result.use_count() == 0);
        require!(are_unused, "the batch norm's other results are used");
    }

    let last = sum.map_or(norm, |(sum, _)| sum);
    let takes_relu = relu.operand(0)?.has_one_use();
    relu.insert_at(Place::Before(last.id()));
    let fused = relu
        .build(tf::_FUSED_BATCH_NORM_EX, operands.into_iter().chain(sum.map(|(_, addend)| addend)))
        .attrs_of(norm);
    let fused =
        if takes_relu { fused.attr("activation_mode", Attr::string("Relu")) } else { fused };
    let replaced = if takes_relu { relu } else { last };
    let fused = fused.values([replaced.ty()?].into_iter().chain(norm.op.result_types().skip(1)));
    replaced.replace([fused[0]])?;
    results.into_iter().zip(fused).skip(1).try_for_each(|(old, new)| relu.replace_uses(old, new))
}
