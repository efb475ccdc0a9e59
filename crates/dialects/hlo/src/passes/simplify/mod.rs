//! What makes an HLO program simpler. MHLO has these rules as its folds and canonical forms.
//! StableHLO has none, so that a program stays as it was exported, and has passes for them.

mod arithmetic;
mod branches;
mod dynamic;
mod evaluate;
mod layout;
mod regions;

use mlir_analyzer_rewrite::{OptionInfo, OptionKind, PassInfo, Patterns, Scope};

pub(crate) use self::evaluate::{evaluated_at_any_size, moved_splat};

pub(crate) static MHLO_FOLDS: Patterns = Patterns::new(&[
    arithmetic::FOLDS.mhlo,
    layout::FOLDS.mhlo,
    dynamic::FOLDS.mhlo,
    regions::FOLDS.mhlo,
    evaluate::FOLDS.mhlo,
]);

pub(crate) static MHLO_CANONICAL: Patterns = Patterns::new(&[
    arithmetic::CANONICAL.mhlo,
    layout::CANONICAL.mhlo,
    dynamic::CANONICAL.mhlo,
    regions::CANONICAL.mhlo,
    branches::CANONICAL.mhlo,
    dynamic::SHAPES,
]);

static IDENTITIES: Patterns = Patterns::new(&[
    arithmetic::FOLDS.stablehlo,
    layout::FOLDS.stablehlo,
    dynamic::FOLDS.stablehlo,
    regions::FOLDS.stablehlo,
    arithmetic::CANONICAL.stablehlo,
    layout::CANONICAL.stablehlo,
    dynamic::CANONICAL.stablehlo,
    regions::CANONICAL.stablehlo,
    dynamic::SHAPES,
    arithmetic::STABLEHLO,
    layout::STABLEHLO,
]);

static EVALUATIONS: Patterns = Patterns::new(&[
    evaluate::FOLDS.stablehlo,
    evaluate::STABLEHLO,
    dynamic::FOLDS.stablehlo,
    regions::FOLDS.stablehlo,
    branches::CANONICAL.stablehlo,
]);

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
