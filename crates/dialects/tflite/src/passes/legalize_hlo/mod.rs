//! From MHLO or StableHLO to TFLite.

mod control;
mod convolution;
mod dot;
mod elementwise;
mod expansions;
mod functions;
mod gather;
mod idioms;
mod movement;
mod reduce;
mod tracing;
mod windows;

use mlir_analyzer_hlo::names::hlo;
use mlir_analyzer_hlo::passes::matching::{Hlo, HloVal, is_hlo, is_one_of};
use mlir_analyzer_ir::{Op, OpId, Type};
use mlir_analyzer_rewrite::{
    Conversion, Fallible, Legality, Match, Matched, OptionInfo, OrMiss, PassInfo, Patterns, Run,
    Scope, failure,
};
use mlir_analyzer_tensor::require;
use rustc_hash::FxHashMap;

use super::kernels::check_kernel;

pub(super) const PASS: PassInfo = PassInfo {
    name: "tfl-legalize-hlo",
    summary: "Turns MHLO and StableHLO ops into TFLite ops.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["mhlo", "stablehlo"],
    options: &[gather::CLAMP, EXPAND],
    run,
};

const EXPAND: OptionInfo = OptionInfo::flag(
    "expand",
    false,
    "Also takes the ops that need several of TFLite's: other layouts, paddings, halves and CHLO.",
);

static PREPARATIONS: Patterns =
    Patterns::in_dialects(&["mhlo", "stablehlo"], &[expansions::FIRST, functions::RULES]);

static EXPANSIONS: Patterns = Patterns::in_dialects(&["mhlo", "stablehlo"], &[expansions::LAST]);

static IDIOMS: Patterns = Patterns::in_dialects(&["mhlo", "stablehlo"], &[idioms::RULES]);

static SINGLE_OPS: Patterns = Patterns::in_dialects(
    &["mhlo", "stablehlo"],
    &[
        control::RULES,
        convolution::RULES,
        dot::RULES,
        elementwise::RULES,
        gather::RULES,
        movement::RULES,
        reduce::RULES,
        windows::RULES,
    ],
);

type Rewrite = fn(Match<'_>) -> Matched;
/// The rewrites that look at the producers of their operands, which must still be HLO ops.
const COMBINATIONS: &[(&[&str], Rewrite)] = &[
    (&[hlo::REDUCE], reduce::index_of_extreme),
    (&[hlo::SORT], reduce::top_k),
    (&[hlo::DIVIDE], windows::average_pool),
    (
        &[
            hlo::ADD,
            hlo::SUBTRACT,
            hlo::MULTIPLY,
            hlo::DIVIDE,
            hlo::MAXIMUM,
            hlo::MINIMUM,
            hlo::POWER,
        ],
        elementwise::implicit_broadcast,
    ),
];

/// The ops that must not remain.
const ILLEGAL: &[&str] = &[
    hlo::ATAN2,
    hlo::BROADCAST_IN_DIM,
    hlo::CLAMP,
    hlo::CONCATENATE,
    hlo::CONSTANT,
    hlo::DIVIDE,
    hlo::DOT,
    hlo::DOT_GENERAL,
    hlo::DYNAMIC_BROADCAST_IN_DIM,
    hlo::DYNAMIC_RESHAPE,
    hlo::DYNAMIC_UPDATE_SLICE,
    hlo::GET_DIMENSION_SIZE,
    hlo::MAXIMUM,
    hlo::MULTIPLY,
    hlo::POWER,
    hlo::REAL_DYNAMIC_SLICE,
    hlo::REMAINDER,
    hlo::RESHAPE,
    hlo::REVERSE,
    hlo::ROUND_NEAREST_AFZ,
    hlo::ROUND_NEAREST_EVEN,
    hlo::SELECT,
    hlo::SHIFT_RIGHT_ARITHMETIC,
    hlo::SHIFT_RIGHT_LOGICAL,
    hlo::SLICE,
    hlo::TRANSPOSE,
];

fn run(run: &mut Run<'_>) -> Fallible {
    run.check = (!run.catalog.has_fast_math()).then_some(check_kernel);
    let lists = 1 + usize::from(run.options.flag(&EXPAND));
    run.greedily(&[&IDIOMS, &PREPARATIONS][..lists])?;
    for constant in converted_ops(run, &[hlo::CONSTANT]) {
        run.try_edit(constant, unfold_splat)?;
    }
    for (roots, rewrite) in COMBINATIONS {
        for op in converted_ops(run, roots) {
            run.try_edit(op, rewrite)?;
        }
    }
    let (check, registry) = (run.check, run.registry);
    let legality = |op: Op<'_>| match check.and_then(|check| check(op, registry).err()) {
        Some(reason) => Legality::Unwanted(reason),
        None => legality(op),
    };
    let conversion =
        Conversion { patterns: &[&SINGLE_OPS, &EXPANSIONS][..lists], legality: &legality };
    let illegal = conversion.apply(run)?;
    let reasons: FxHashMap<_, _> = run.outcome.misses.iter().cloned().collect();
    for op in illegal {
        let (name, origin) = (run.body.op(op).name(), run.body.op(op).origin());
        let reason = reasons.get(&origin).map_or("TFLite has no op like it", String::as_str);
        run.report(*failure(op, format!("failed to legalize operation '{name}': {reason}")));
    }
    Ok(())
}

/// The body of a reduction or the like is part of its op, and stays as it is if that does.
fn is_converted(op: Op<'_>) -> bool {
    let is_opaque =
        |outer: Op<'_>| is_hlo(outer) && !is_one_of(outer, [hlo::WHILE, hlo::IF, hlo::CASE]);
    let ends_hlo_region = is_one_of(op, hlo::RETURN) && op.parent().is_some_and(is_hlo);
    is_hlo(op) && !ends_hlo_region && !op.ancestors().skip(1).any(is_opaque)
}

fn converted_ops(run: &Run<'_>, mnemonics: &[&str]) -> Vec<OpId> {
    run.body.walk().filter(|&op| is_one_of(op, mnemonics) && is_converted(op)).map(Op::id).collect()
}

fn legality(op: Op<'_>) -> Legality {
    let reason = || format!("it needs a `{}` that TFLite does not have", op.name());
    match is_converted(op) {
        false => Legality::Legal,
        true if is_one_of(op, ILLEGAL) => Legality::Illegal(reason()),
        true => Legality::Unwanted(reason()),
    }
}

/// As a broadcast scalar, a splat is open to TFLite's own broadcasting.
fn unfold_splat(m: Match<'_>) -> Matched {
    let (dense, ty) = (m.result()?.elements()?, m.ty()?);
    require!(dense.is_splat() && dense.len() > 1);
    ty.element().width().or_unrelated()?;
    m.broadcast(m.literal(dense.with_type(Type::tensor([], ty.element()))), []).replacing(m)
}
