//! Two passes that help StableHLO's transposes to disappear.

use mlir_analyzer_ir::{Attr, Dense, Type};
use mlir_analyzer_rewrite::sizes::inverse;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, PassInfo, Patterns, Scope, pattern};
use mlir_analyzer_tensor::require;

use super::matching::{Hlo, HloVal, pick, reshaped_type};
use super::simplify::{evaluated_at_any_size, moved_splat};
use crate::names::{hlo, stablehlo};

pub(crate) const COMMUTE: PassInfo = PassInfo {
    name: "transpose-commute-ops",
    summary: "Moves a StableHLO transpose below the pad or reduce_window that uses it.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["stablehlo"],
    options: &[],
    run: |run| run.greedily(&[&SINKING]),
};

pub(crate) const FOLD_CONSTANT: PassInfo = PassInfo {
    name: "tf-stablehlo-fold-constant-transpose",
    summary: "Transposes StableHLO constants of f32, however large.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["stablehlo"],
    options: &[],
    run: |run| run.greedily(&[&FOLDING]),
};

static SINKING: Patterns = Patterns::in_dialects(
    &["mhlo", "stablehlo"],
    &[&[pattern!(&[stablehlo::PAD, stablehlo::REDUCE_WINDOW], sink_transpose)]],
);

static FOLDING: Patterns = Patterns::in_dialects(
    &["mhlo", "stablehlo"],
    &[&[pattern!(&[stablehlo::TRANSPOSE], transpose_constant)]],
);

/// The attributes with a number for each axis.
const PER_AXIS: &[&str] = &[
    "edge_padding_low", "edge_padding_high", "interior_padding", "window_dimensions",
    "window_strides", "base_dilations", "window_dilations",
];

fn sink_transpose(m: Match<'_>) -> Matched {
    let [input, scalar] = m.operands()?;
    let transpose = input.result_of(hlo::TRANSPOSE)?;
    require!(input.has_one_use(), "the transpose has other uses");
    let permutation = transpose.ints("permutation")?;
    let back = inverse(&permutation).or_unrelated()?;
    let mut moved = m.rebuild([transpose.operand(0)?, scalar]);
    for name in PER_AXIS {
        if let Ok(values) = m.ints(name) {
            moved = moved.attr(name, Attr::i64_array(pick(&values, &back)?));
        }
    }
    if let Ok(padding) = m.ints("padding") {
        let pairs = pick(padding.as_chunks::<2>().0, &back)?;
        let ty = Type::tensor([pairs.len() as i64, 2], Type::int(64));
        moved = moved.attr("padding", Dense::from_ints(ty, pairs.into_iter().flatten()));
    }
    let moved = m.op.regions().fold(moved, |op, region| op.region(m.moved(region)));
    let moved = moved.value(reshaped_type(m.ty()?, &pick(m.result()?.shape()?, &back)?)?);
    m.hlo(hlo::TRANSPOSE, [moved]).attr("permutation", m.dims(permutation)).replacing(m)
}

fn transpose_constant(m: Match<'_>) -> Matched {
    let input = m.operand(0)?;
    input.result_of(hlo::CONSTANT)?;
    require!(input.element() == Type::f32(), "the constant has {}, not f32", input.element());
    input.elements().because("the constant's elements are not in the file")?;
    moved_splat(m).or_else(|_| evaluated_at_any_size(m))
}
