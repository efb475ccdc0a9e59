//! Softmax, and the cross-entropy of its result.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::numbers;
use crate::names::tf;
use crate::passes::builders::TfBuilders;

pub(super) const SOFTMAXES: &[Pattern] = &[pattern!(&[tf::SOFTMAX, tf::LOG_SOFTMAX], softmax)];
pub(super) const CROSS_ENTROPIES: &[Pattern] = &[
    pattern!(&[tf::SOFTMAX_CROSS_ENTROPY_WITH_LOGITS], cross_entropy),
    pattern!(&[tf::SPARSE_SOFTMAX_CROSS_ENTROPY_WITH_LOGITS], sparse_cross_entropy),
];

fn softmax(m: Match<'_>) -> Matched {
    let [logits] = numbers(m)?;
    let last = m.int_list(64, [-1]);
    // Less their greatest, no logit overflows.
    let shifted = m.sub(logits, m.reduction(tf::MAX, logits, last, true).inferred());
    let weights = m.apply(tf::EXP, [shifted]);
    let total = m.reduction(tf::SUM, weights, last, true).inferred();
    match m.is(tf::SOFTMAX) {
        true => m.replace_with(tf::DIV, [weights, total]),
        false => m.replace_with(tf::SUB, [shifted, m.apply(tf::LOG, [total])]),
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
        if may_stretch { m.add(logits, m.apply(tf::ZEROS_LIKE, [labels])) } else { logits };
    let logs = m.apply(tf::LOG_SOFTMAX, [logits]);
    let terms = m.apply(tf::MUL_NO_NAN, [logs, m.apply(tf::NEG, [labels])]);
    let loss = m.reduction(tf::SUM, terms, m.int_list(64, [-1]), false).value(loss.ty());
    let chances = m.apply(tf::SOFTMAX, [logits]);
    m.replace([loss, m.build(tf::SUB, [chances, labels]).value(gradient.ty())])
}

fn sparse_cross_entropy(m: Match<'_>) -> Matched {
    let [logits, classes] = numbers(m)?;
    let shape = logits.static_shape().because("the shape of the logits is not static")?;
    let depth = shape.get(1).copied().filter(|&it| i32::try_from(it).is_ok()).or_unrelated()?;
    let [one, zero, nan] = [1.0, 0.0, f64::NAN].map(|number| m.scalar_like(logits, number));
    let one_hot = m
        .build(tf::ONE_HOT, [classes, m.int_scalar(32, depth), one, zero])
        .attr("axis", Attr::i64(1))
        .inferred_as(logits.element());
    // A class that is out of range makes its whole row NaN.
    let from_first = m.compare(tf::LESS_EQUAL, m.scalar_like(classes, 0.0), classes);
    let to_last = m.compare(tf::LESS, classes, m.scalar_like(classes, depth as f64));
    let poison = m.select(m.apply(tf::LOGICAL_AND, [from_first, to_last]), zero, nan);
    let labels = m.add(one_hot, m.apply(tf::EXPAND_DIMS, [poison, m.int_list(64, [-1])]));
    m.replace_with(tf::SOFTMAX_CROSS_ENTROPY_WITH_LOGITS, [logits, labels])
}
