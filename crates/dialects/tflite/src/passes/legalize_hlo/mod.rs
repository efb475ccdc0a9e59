//! From MHLO or StableHLO to TFLite.

mod control;
mod convolution;
mod dot;
mod elementwise;
mod gather;
mod idioms;
mod movement;
mod reduce;
mod tracing;
mod windows;

use mlir_analyzer_ir::{Op, OpId, Type};
use mlir_analyzer_rewrite::{
    Conversion, Fallible, Legality, Match, Matched, OrMiss, PassInfo, Patterns, Run, Scope,
    failure, require,
};
use rustc_hash::FxHashMap;

use crate::hlo::{Hlo, HloVal, is_hlo, is_one_of};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-legalize-hlo",
    summary: "Turns MHLO and StableHLO ops into TFLite ops.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["mhlo", "stablehlo"],
    options: &[gather::CLAMP],
    run,
};

static IDIOMS: Patterns = Patterns::new(&[idioms::RULES.mhlo, idioms::RULES.stablehlo]);

static SINGLE_OPS: Patterns = Patterns::new(&[
    control::RULES.mhlo,
    control::RULES.stablehlo,
    convolution::RULES.mhlo,
    convolution::RULES.stablehlo,
    dot::RULES.mhlo,
    dot::RULES.stablehlo,
    elementwise::RULES.mhlo,
    elementwise::RULES.stablehlo,
    gather::RULES.mhlo,
    gather::RULES.stablehlo,
    movement::RULES.mhlo,
    movement::RULES.stablehlo,
    reduce::RULES.mhlo,
    reduce::RULES.stablehlo,
    windows::RULES.mhlo,
    windows::RULES.stablehlo,
]);

type Rewrite = fn(Match<'_>) -> Matched;

/// The rewrites that look at the producers of their operands, which must still be HLO ops.
const COMBINATIONS: &[(&str, Rewrite)] = &[
    ("reduce", reduce::index_of_extreme),
    ("sort", reduce::top_k),
    ("divide", windows::average_pool),
    ("add subtract multiply divide maximum minimum power", elementwise::implicit_broadcast),
];

/// The ops that must not remain.
const ILLEGAL: &str = "atan2 broadcast_in_dim clamp concatenate constant divide dot dot_general
    dynamic_broadcast_in_dim dynamic_reshape dynamic_update_slice get_dimension_size maximum multiply
    power real_dynamic_slice remainder reshape reverse round_nearest_afz round_nearest_even select
    shift_right_arithmetic shift_right_logical slice transpose";

fn run(run: &mut Run<'_>) -> Fallible {
    run.greedily(&[&IDIOMS])?;
    for constant in converted_ops(run, "constant") {
        run.try_edit(constant, unfold_splat)?;
    }
    for (roots, rewrite) in COMBINATIONS {
        for op in converted_ops(run, roots) {
            run.try_edit(op, rewrite)?;
        }
    }
    let conversion = Conversion { patterns: &[&SINGLE_OPS], legality: &legality };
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
    let is_opaque = |outer: Op<'_>| is_hlo(outer) && !is_one_of(outer, "while if case");
    let ends_hlo_region = is_one_of(op, "return") && op.parent().is_some_and(is_hlo);
    is_hlo(op) && !ends_hlo_region && !op.ancestors().skip(1).any(is_opaque)
}

fn converted_ops(run: &Run<'_>, mnemonics: &str) -> Vec<OpId> {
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
