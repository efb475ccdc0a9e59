//! `convolution(x, filter) * scale` becomes `convolution(x, filter * scale)`.

use mlir_analyzer_ir::{Dense, Place};
use mlir_analyzer_rewrite::sizes::stored_indices;
use mlir_analyzer_rewrite::{
    Match, Matched, OrMiss, PassInfo, Pattern, Patterns, Scope, Val, pattern,
};
use mlir_analyzer_tensor::require;
use mlir_analyzer_upstream::names::shape;

use super::matching::{BROADCASTS, Hlo, HloVal, item};
use crate::names::hlo;
use crate::numbers::conv_dims;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "fuse-mhlo-convolution-pass",
    summary: "Moves a constant factor on a convolution's result into its filter.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["mhlo", "stablehlo"],
    options: &[],
    run: |run| run.greedily(&[&PATTERNS]),
};

const RULES: &[Pattern] = &[pattern!(&[hlo::MULTIPLY], scale_filter)];

static PATTERNS: Patterns = Patterns::in_dialects(&["mhlo", "stablehlo"], &[RULES]);

fn scale_filter(m: Match<'_>) -> Matched {
    let [result, factor] = m.operands()?;
    let conv = result.result_of(hlo::CONVOLUTION)?;
    let [_, kernel, output] = conv_dims(conv.attr("dimension_numbers")?).or_unrelated()?;
    let scales = per_feature(factor, output.feature)?;
    let filter = conv.operand(1)?;
    require!(filter.elements().is_ok(), "the filter is not a constant");
    require!(filter.element() == factor.element(), "the filter has other elements than the result");
    require!(
        products_fit(filter.elements()?, &scales),
        "the new filter would leave the range of {}",
        filter.element()
    );
    let mut users = result.users();
    require!(
        users.all(|user| user.id() == m.id() || user.is(shape::SHAPE_OF)),
        "the convolution's result has other uses"
    );
    m.insert_at(Place::Before(conv.id()));
    let scales = m.broadcast(m.literal(scales), [kernel.batch]).value(filter.ty());
    conv.set_operand(1, m.hlo(hlo::MULTIPLY, [scales, filter]).value(filter.ty()))?;
    m.fold_to(result)
}

/// Whether each scale keeps the largest weight a normal number.
fn products_fit(filter: &Dense, scales: &Dense) -> bool {
    let Some(kind) = filter.ty().element().as_float() else { return true };
    let weights = stored_indices(filter).filter_map(|at| filter.float(at));
    let largest = weights.fold(0.0, |most, it| it.abs().max(most));
    let step = (1.0 - f64::from(kind.precision())).exp2();
    let mut products = stored_indices(scales).filter_map(|at| Some(scales.float(at)? * largest));
    products.all(|it| (kind.decode(kind.encode(it)) - it).abs() <= it.abs() * step)
}

/// A constant that varies along the axis `feature` alone, as a list.
fn per_feature(factor: Val<'_>, feature: i64) -> Matched<Dense> {
    let (source, axes) = match factor.result_of(BROADCASTS) {
        Ok(broadcast) => (broadcast.operand(0)?, broadcast.ints("broadcast_dimensions")?),
        Err(_) => (factor, (0..factor.rank()? as i64).collect()),
    };
    let dense = source.elements()?;
    if dense.is_splat() {
        return Ok(dense.with_type(source.ty().with_shape([1])));
    }
    require!(
        axes.iter().zip(source.static_shape()?).all(|(&axis, &size)| size == 1 || axis == feature),
        "the factor varies along more than the features"
    );
    require!(item(factor.shape()?, feature)? == dense.len() as i64);
    Ok(dense.with_type(source.ty().with_shape([dense.len() as i64])))
}
