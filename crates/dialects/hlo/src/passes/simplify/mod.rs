//! What makes an HLO program simpler. MHLO has these rules as its folds and canonical forms.
//! StableHLO has none, so that a program stays as it was exported, and has passes for them.

mod arithmetic;
mod branches;
mod dynamic;
pub mod evaluate;
mod layout;
mod regions;

use mlir_analyzer_rewrite::{OptionInfo, OptionKind, PassInfo, Patterns, Scope};

pub(crate) use self::evaluate::{evaluated_at_any_size, moved_splat};

pub(crate) static MHLO_FOLDS: Patterns = Patterns::in_dialects(
    &["mhlo"],
    &[arithmetic::FOLDS, layout::FOLDS, dynamic::FOLDS, regions::FOLDS, evaluate::FOLDS],
);

pub(crate) static MHLO_CANONICAL: Patterns = Patterns::in_dialects(
    &["mhlo"],
    &[
        arithmetic::CANONICAL,
        layout::CANONICAL,
        dynamic::CANONICAL,
        regions::CANONICAL,
        branches::CANONICAL,
        dynamic::SHAPES,
    ],
);

static IDENTITIES: Patterns = Patterns::in_dialects(
    &["stablehlo"],
    &[
        arithmetic::FOLDS,
        layout::FOLDS,
        dynamic::FOLDS,
        regions::FOLDS,
        arithmetic::CANONICAL,
        layout::CANONICAL,
        dynamic::CANONICAL,
        regions::CANONICAL,
        dynamic::SHAPES,
        arithmetic::STABLEHLO,
        layout::STABLEHLO,
    ],
);

static EVALUATIONS: Patterns = Patterns::in_dialects(
    &["stablehlo"],
    &[evaluate::FOLDS, evaluate::STABLEHLO, dynamic::FOLDS, regions::FOLDS, branches::CANONICAL],
);

const ELEMENT_LIMIT: OptionInfo = OptionInfo::new(
    "fold-op-element-limit",
    OptionKind::Integer,
    "65536",
    "The most elements of a folded constant, unless they are all the same.",
);

const OPTIMIZE_FLOAT: OptionInfo =
    OptionInfo::flag("optimize-float", true, "Evaluates arithmetic on floats too.");

const PURE_CALLS: OptionInfo = OptionInfo::flag(
    "assume-no-undeclared-side-effects",
    false,
    "Drops a loop that never runs even if it has calls.",
);

pub(crate) const SIMPLIFICATION: PassInfo = PassInfo {
    name: "stablehlo-aggressive-simplification",
    summary: "Applies algebraic identities, and turns StableHLO ops into simpler ones.",
    scope: Scope::Function,
    is_exact: true,
    dialects: &["stablehlo"],
    options: &[ELEMENT_LIMIT],
    run: |run| run.greedily(&[&IDENTITIES]),
};

pub(crate) const FOLDER: PassInfo = PassInfo {
    name: "stablehlo-aggressive-folder",
    summary: "Evaluates StableHLO ops on constants, and takes constant branches.",
    scope: Scope::Function,
    is_exact: true,
    dialects: &["stablehlo", "chlo"],
    options: &[ELEMENT_LIMIT, OPTIMIZE_FLOAT, PURE_CALLS],
    run: |run| run.greedily(&[&EVALUATIONS]),
};

pub(crate) const OPTIMIZATION: PassInfo = PassInfo {
    name: "stablehlo-target-independent-optimization",
    summary: "Simplifies and evaluates StableHLO in one run, so that each helps the other.",
    run: |run| run.greedily(&[&EVALUATIONS, &IDENTITIES]),
    ..FOLDER
};

static STATIC_OPS: Patterns = Patterns::in_dialects(&["stablehlo"], &[dynamic::STATIC]);

pub(crate) const DYNAMISM: PassInfo = PassInfo {
    name: "stablehlo-canonicalize-dynamism",
    summary: "Turns dynamic StableHLO ops into static ones, where their shapes are constants.",
    scope: Scope::Function,
    is_exact: true,
    dialects: &["stablehlo"],
    options: &[],
    run: |run| run.greedily(&[&STATIC_OPS]),
};
