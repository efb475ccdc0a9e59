//! Expands batch normalization into a product and a sum, which fuse into the layer before them.

use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::passes::TfBuilders;

use super::along_channels;

pub(super) const PATTERNS: &[Pattern] =
    &[pattern!(&[tf::FUSED_BATCH_NORM, tf::FUSED_BATCH_NORM_V2, tf::FUSED_BATCH_NORM_V3], expand)];

fn expand(m: Match<'_>) -> Matched {
    let ([x, scale, offset, mean, variance], results) = (m.operands()?, m.all_results());
    let (&y, statistics) = results.split_first().or_unrelated()?;
    require!(statistics.iter().all(|it| it.use_count() == 0), "its statistics are used");
    require!(x.element() == scale.element(), "its input and its scale differ in element type");
    let [mean, variance] = if m.flag("is_training") { moments(m, x)? } else { [mean, variance] };
    let spread = m.add(variance, m.scalar_like(variance, m.float("epsilon")?));
    let factor = m.mul(scale, m.apply(tf::RSQRT, [spread]));
    let is_centred = m.has_fast_math() || is_centred(m, mean, variance).unwrap_or(false);
    let moved = match is_centred {
        true => x,
        false => m.add(x, along_channels(m, m.apply(tf::NEG, [mean]), x)?),
    };
    let scaled = m.mul(moved, along_channels(m, factor, x)?);
    let shift = if is_centred { m.sub(offset, m.mul(mean, factor)) } else { offset };
    let shift = along_channels(m, shift, x)?;
    m.replace_uses(y, m.build(tf::ADD_V2, [scaled, shift]).value(y.ty()))?;
    m.erase()
}

/// Whether the means are so few deviations from 0 that they can be subtracted after the product,
/// which saves an op. Otherwise two large numbers would cancel there.
fn is_centred(m: Match<'_>, mean: Val<'_>, variance: Val<'_>) -> Matched<bool> {
    const MOST_DEVIATIONS: f64 = 16.0;
    let (epsilon, mut pairs) =
        (m.float("epsilon")?, mean.floats()?.into_iter().zip(variance.floats()?));
    Ok(pairs.all(|(mean, variance)| mean.abs() <= MOST_DEVIATIONS * (variance + epsilon).sqrt()))
}

/// The mean and the variance of each channel of this batch.
fn moments<'a>(m: Match<'a>, x: Val<'a>) -> Matched<[Val<'a>; 2]> {
    let format = m.text("data_format")?;
    let others = format.bytes().zip(0..).filter(|&(axis, _)| axis != b'C').map(|(_, index)| index);
    let axes = m.int_list(32, others);
    let mean = m.reduction(tf::MEAN, x, axes, false).inferred();
    let squares = m.apply(tf::SQUARED_DIFFERENCE, [x, along_channels(m, mean, x)?]);
    Ok([mean, m.reduction(tf::MEAN, squares, axes, false).inferred()])
}
