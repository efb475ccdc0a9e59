//! Brings TensorFlow's ops into forms that TFLite has.

mod batch_norm;
mod convolutions;

use mlir_analyzer_ir::{Attr, DYNAMIC};
use mlir_analyzer_rewrite::{Match, Matched, PassInfo, Pattern, Patterns, Scope, Val, pattern};
use mlir_analyzer_semantics::types::value_element;
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::passes::{EINSUM, TfBuilders};

use super::control_flow::takes_any_shape;
use super::reasons::Known;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-prepare-tf",
    summary: "Converts 2-D convolutions, expands batch norms and einsums, and drops identities.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run: |run| {
        // The idioms that span several ops come first, while their convolutions are TensorFlow's.
        run.greedily(&[&SIMPLIFICATIONS])?;
        run.outcome.misses.clear();
        run.greedily(&[&SIMPLIFICATIONS, &CONVOLUTIONS])
    },
};

static SIMPLIFICATIONS: Patterns =
    Patterns::new(&[PATTERNS, batch_norm::PATTERNS, convolutions::DILATED, EINSUM]);

pub(super) static CONVOLUTIONS: Patterns = Patterns::new(&[convolutions::PATTERNS]);

const PATTERNS: &[Pattern] = &[
    pattern!(
        &[
            tf::IDENTITY,
            tf::IDENTITY_N,
            tf::SNAPSHOT,
            tf::STOP_GRADIENT,
            tf::PREVENT_GRADIENT,
            tf::CHECK_NUMERICS,
            tf::PLACEHOLDER_WITH_DEFAULT,
            tf::XLA_SHARDING
        ],
        forward
    ),
    pattern!(&[tf::BIAS_ADD], bias_as_sum),
    pattern!(&[tf::RFFT], transform_in_two_dimensions),
];

fn forward(m: Match<'_>) -> Matched {
    let mut values = Vec::new();
    for (operand, result) in m.all_operands().into_iter().zip(m.all_results()) {
        // They differ where it reads a reference to a variable.
        require!(value_element(operand.ty()) == operand.element());
        let fits = operand.ty() == result.ty() || result.users().all(|it| takes_any_shape(it.op));
        values.push(if fits { operand } else { m.cast_to(operand, result.ty()) });
    }
    m.replace(values)
}

/// A vector with a number for each channel, shaped so that it broadcasts to `image`.
fn along_channels<'a>(m: Match<'a>, vector: Val<'a>, image: Val<'a>) -> Matched<Val<'a>> {
    if m.text("data_format")?.ends_with('C') {
        return Ok(vector);
    }
    let mut sizes = vec![1; image.known_rank("the input")?.max(2) - 1];
    sizes[0] = vector.ty().dim(0).unwrap_or(DYNAMIC);
    Ok(m.reshape(vector, 32, &sizes))
}

fn bias_as_sum(m: Match<'_>) -> Matched {
    let [value, bias] = m.operands()?;
    m.replace_with(tf::ADD_V2, [value, along_channels(m, bias, value)?])
}

/// TFLite has only the transform over two axes, so the input gets one of size 1.
fn transform_in_two_dimensions(m: Match<'_>) -> Matched {
    let [input, length] = m.operands()?;
    let rows = m.apply(tf::EXPAND_DIMS, [input, m.int_scalar(32, -2)]);
    let lengths = m.concat([m.int_list(32, [1]), length], m.int_scalar(32, 0));
    let ty = m.ty()?;
    let spectrum = m.build(tf::RFFT2D, [rows, lengths]).value(match ty.shape() {
        Some([outer @ .., last]) => ty.with_shape([outer, &[1, *last]].concat()),
        _ => ty,
    });
    m.build(tf::SQUEEZE, [spectrum]).attr("squeeze_dims", Attr::i64_list([-2])).replacing(m)
}
