//! Softmax, and the cross-entropy of its result.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern, require};

use super::numbers;
use crate::TfBuilders;

pub(super) const SOFTMAXES: &[Pattern] = &[pattern("tf.Softmax tf.LogSoftmax", softmax)];

pub(super) const CROSS_ENTROPIES: &[Pattern] = &[
    pattern("tf.SoftmaxCrossEntropyWithLogits", cross_entropy),
    pattern("tf.SparseSoftmaxCrossEntropyWithLogits", sparse_cross_entropy),
];

fn softmax(m: Match<'_>) -> Matched {
    let [logits] = numbers(m)?;
    let last = m.int_list(64, [-1]);
    // Less their greatest, no logit overflows.
    let shifted = m.sub(logits, m.reduction("tf.Max", logits, last, true).inferred());
    let weights = m.apply("tf.Exp", [shifted]);
    let total = m.reduction("tf.Sum", weights, last, true).inferred();
    match m.is("tf.Softmax") {
        true => m.replace_with("tf.Div", [weights, total]),
        false => m.replace_with("tf.Sub", [shifted, m.apply("tf.Log", [total])]),
    }
}

fn cross_entropy(m: Match<'_>) -> Matched {
    let ([logits, labels], [loss, gradient]) = (numbers(m)?, m.results()?);
    require!(
        [logits, labels].iter().all(|it| it.ty().rank().is_some_and(|rank| rank > 0)),
        "the logits or the labels are a scalar, or have no known rank"
    );
    // A lone logit is broadcast over the classes before the softmax, and not after it.
    let classes = |x: Val<'_>| x.ty().dim(x.ty().rank()? - 1);
    let may_stretch = matches!(classes(logits), None | Some(1)) && classes(labels) != Some(1);
    let logits =
        if may_stretch { m.add(logits, m.apply("tf.ZerosLike", [labels])) } else { logits };
    let logs = m.apply("tf.LogSoftmax", [logits]);
    let terms = m.apply("tf.MulNoNan", [logs, m.apply("tf.Neg", [labels])]);
    let loss = m.reduction("tf.Sum", terms, m.int_list(64, [-1]), false).value(loss.ty());
    let chances = m.apply("tf.Softmax", [logits]);
    m.replace([loss, m.build("tf.Sub", [chances, labels]).value(gradient.ty())])
}

fn sparse_cross_entropy(m: Match<'_>) -> Matched {
    let [logits, classes] = numbers(m)?;
    let shape = logits.static_shape().because("the shape of the logits is not static")?;
    let depth = shape.get(1).copied().filter(|&it| i32::try_from(it).is_ok()).or_unrelated()?;
    let [one, zero, nan] = [1.0, 0.0, f64::NAN].map(|number| m.scalar_like(logits, number));
    let one_hot = m
        .build("tf.OneHot", [classes, m.int_scalar(32, depth), one, zero])
        .attr("axis", Attr::i64(1))
        .inferred_as(logits.element());
    // A class that is out of range makes its whole row NaN.
    let from_first = m.compare("tf.LessEqual", m.scalar_like(classes, 0.0), classes);
    let to_last = m.compare("tf.Less", classes, m.scalar_like(classes, depth as f64));
    let poison = m.select(m.apply("tf.LogicalAnd", [from_first, to_last]), zero, nan);
    let labels = m.add(one_hot, m.apply("tf.ExpandDims", [poison, m.int_list(64, [-1])]));
    m.replace_with("tf.SoftmaxCrossEntropyWithLogits", [logits, labels])
}
