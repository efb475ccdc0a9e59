//! Has ops work on the quantized values that casts mark, and stores constants quantized.

mod absorb;
mod reference;
mod strict;

use mlir_analyzer_ir::{Attr, Location, Op, Type};
use mlir_analyzer_rewrite::{
    Fallible, Greedy, Match, Matched, OptionInfo, OptionKind, OrMiss, PassInfo, Patterns, Run,
    Scope, Val, failure, pattern,
};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_tensor::require;
use mlir_analyzer_upstream::names::arith;
use rustc_hash::FxHashMap;

use super::casts::VOLATILE;
use super::kernels::{Hybrid, custom_code, has_quantized_kernel};
use super::params::is_quantized;
use super::prepare::MODE;
use super::weights;
use crate::names::tfl;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-quantize",
    summary: "Absorbs the casts around each op into the op, and stores constants as integers.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tfl"],
    options: &[
        DYNAMIC_RANGE, WEIGHT_ONLY, CUSTOM_WEIGHT_ONLY, HALF, BLOCKED_OPS, BLOCKED_LOCATIONS,
        LEGACY, MODE, VERIFY, WHOLE_MODEL, TOLERANCE, LOG,
    ],
    run,
};

const DYNAMIC_RANGE: OptionInfo = OptionInfo::flag(
    "enable-dynamic-range-quantization",
    false,
    "Lets ops take quantized weights while their activations stay floats.",
);

const WEIGHT_ONLY: OptionInfo = OptionInfo::flag(
    "enable-weight-only-quantization",
    false,
    "With dynamic range, stores weights quantized but has every op take floats.",
);

const CUSTOM_WEIGHT_ONLY: OptionInfo = OptionInfo::new(
    "enable-custom-op-weight-only",
    OptionKind::Text,
    "",
    "The custom ops to quantize: `Name=true` for one that takes floats, `Name=false` for one that does not.",
);

const HALF: OptionInfo = OptionInfo::flag(
    "enable-float16-quantization",
    false,
    "The weights are `f16`, so that no op takes them as they are stored.",
);

const BLOCKED_OPS: OptionInfo = OptionInfo::new(
    "ops-blocklist",
    OptionKind::Text,
    "",
    "The names of the ops that keep to floats.",
);

const BLOCKED_LOCATIONS: OptionInfo = OptionInfo::new(
    "locs-blocklist",
    OptionKind::Text,
    "",
    "The location names of the ops that keep to floats.",
);

const LEGACY: OptionInfo =
    OptionInfo::flag("legacy-quantize", false, "Divides weights by their scales in `f32`.");

const VERIFY: OptionInfo = OptionInfo::flag(
    "numeric-verify",
    false,
    "Keeps each float op, and compares the quantized one with it.",
);

const WHOLE_MODEL: OptionInfo = OptionInfo::flag(
    "whole-model-verify",
    false,
    "Has those float ops feed each other, so that errors are compared as they build up.",
);

const TOLERANCE: OptionInfo = OptionInfo::new(
    "error-tolerance",
    OptionKind::Real,
    "5",
    "By how many steps a comparison may be off.",
);

const LOG: OptionInfo =
    OptionInfo::flag("log-if-failed", false, "Has a comparison that fails say so.");

const QUANTIZE: &str = tfl::QUANTIZE;
const DEQUANTIZE: &str = tfl::DEQUANTIZE;

struct Settings {
    is_dynamic: bool,
    /// By their codes, the custom ops that take part, and whether each must be given floats.
    custom_ops: FxHashMap<String, bool>,
}

impl Settings {
    fn custom_op(&self, op: Op<'_>) -> Option<bool> {
        self.custom_ops.get(custom_code(op)?).copied()
    }

    fn can_quantize(&self, op: Op<'_>) -> bool {
        has_quantized_kernel(op) || self.custom_op(op).is_some()
    }

    /// Whether the op's weights are stored quantized, whatever its activations are.
    fn is_hybrid(&self, op: Op<'_>) -> bool {
        self.is_dynamic && (Hybrid::of(op).is_some() || self.custom_op(op).is_some())
    }
}

static COMMON: Patterns = Patterns::new(&[&[
    pattern!("skip_round_trip", &[QUANTIZE], |m| m.fold_to(dequantized(m.operand(0)?)?)),
    pattern!(&[tfl::FULLY_CONNECTED], mend_kept_dimensions),
]]);

static ABSORB: Patterns = Patterns::new(&[&[pattern!(&["*"], absorb::absorb)]]);

static QUANTIZED_TABLES: Patterns = Patterns::new(&[&[pattern!(
    &[tfl::TRANSPOSE_CONV, tfl::EMBEDDING_LOOKUP],
    take_quantized_weights
)]]);

static UNUSED_PAIRS: Patterns = Patterns::new(&[&[pattern!(&[DEQUANTIZE], restore_constant)]]);

static CONSTANTS: Patterns = Patterns::new(&[&[pattern!(&[QUANTIZE], store_constant)]]);

fn run(run: &mut Run<'_>) -> Fallible {
    let (options, mode) = (run.options, run.options.text(&MODE));
    let Some(&function) = run.outermost().first() else { return Ok(()) };
    let custom_ops = options.list(&CUSTOM_WEIGHT_ONLY).into_iter().map(custom_op);
    let settings = Settings {
        is_dynamic: options.flag(&DYNAMIC_RANGE) || mode == "Dynamic",
        custom_ops: custom_ops.collect::<Result<_, _>>().map_err(|it| failure(function, it))?,
    };
    let (ops, constants): (&[_], &[_]) = match mode {
        "Strict" => (&[&COMMON, &strict::PATTERNS], &[&CONSTANTS]),
        "Static" if !settings.is_dynamic => (&[&COMMON, &ABSORB], &[&UNUSED_PAIRS, &CONSTANTS]),
        _ => (&[&COMMON, &ABSORB, &QUANTIZED_TABLES], &[&UNUSED_PAIRS, &CONSTANTS]),
    };
    Greedy { state: &settings, ..Greedy::new(ops) }.apply(run)?;
    if options.flag(&VERIFY) && options.flag(&WHOLE_MODEL) {
        reference::chain_float_ops(run, function);
    }
    // Storing a constant loses its floats, so it comes once no op can want them any more.
    Greedy { state: &settings, ..Greedy::new(constants) }.apply(run)
}

fn custom_op(item: &str) -> Result<(String, bool), String> {
    let name = CUSTOM_WEIGHT_ONLY.name;
    let complaint = || format!("`{name}` takes items such as `Name=true`, not `{item}`");
    let (code, flag) = item.split_once('=').ok_or_else(complaint)?;
    Ok((code.to_owned(), flag.to_lowercase().parse().map_err(|_| complaint())?))
}

/// The quantized value from which a cast makes `value`.
fn dequantized(value: Val<'_>) -> Matched<Val<'_>> {
    let stored = value.made_by(DEQUANTIZE)?.operand(0)?;
    require!(is_quantized(stored.ty()));
    Ok(stored)
}

/// The option that keeps the op to floats.
fn blocking_option(m: Match<'_>) -> Option<&'static str> {
    let lists =
        |option, name: &[u8]| m.options().list(option).iter().any(|it| it.as_bytes() == name);
    if lists(&BLOCKED_OPS, m.name().as_bytes())
        || custom_code(m.op).is_some_and(|it| lists(&BLOCKED_OPS, it.as_bytes()))
    {
        return Some(BLOCKED_OPS.name);
    }
    match m.op.location()?.as_location()? {
        Location::Name { name, .. } if lists(&BLOCKED_LOCATIONS, name) => {
            Some(BLOCKED_LOCATIONS.name)
        }
        _ => None,
    }
}

/// These two kernels dequantize their weights themselves.
fn take_quantized_weights(m: Match<'_>) -> Matched {
    let weights = dequantized(m.operand(1)?)?;
    let width = Uniform::of(weights.ty()).and_then(|it| it.storage.width()).or_unrelated()?;
    let widths: &[u32] = if m.is(tfl::TRANSPOSE_CONV) { &[8, 16] } else { &[2, 4, 8] };
    require!(widths.contains(&width) && m.ty()?.element() == Type::f32());
    require!(blocking_option(m).is_none() && !reference::is_compared(m.op));
    m.set_operand(1, weights)
}

/// An input that has lost a reshape need not have the result's rank any more.
fn mend_kept_dimensions(m: Match<'_>) -> Matched {
    require!(m.flag("keep_num_dims") && m.operand(0)?.rank()? != m.result()?.rank()?);
    m.set_attr("keep_num_dims", Attr::bool(false))
}

/// A constant that no op takes quantized need lose no precision.
fn restore_constant(m: Match<'_>) -> Matched {
    let original = m.operand(0)?.made_by(QUANTIZE)?.operand(0)?;
    let value = original.made_by(arith::CONSTANT)?.attr("value")?;
    let settings = m.state::<Settings>()?;
    require!(original.element() == Type::f32() && original.ty() == m.ty()?);
    require!(!m.result()?.users().any(|user| settings.is_hybrid(user.op)));
    m.replace([m.constant(tfl::PSEUDO_CONST, value.clone())])
}

fn store_constant(m: Match<'_>) -> Matched {
    let (values, ty) = (m.operand(0)?.dense()?, m.ty()?);
    let stored =
        weights::quantize(values, &Uniform::of(ty).or_unrelated()?, m.options().flag(&LEGACY))?;
    m.build(tfl::PSEUDO_QCONST, [])
        .attr("qtype", ty)
        .attr("value", stored)
        .copy(m, VOLATILE)
        .replacing(m)
}
