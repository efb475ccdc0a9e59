//! Marks each float value with the parameters with which it is to be quantized.

mod axes;
mod checks;
mod inputs;
mod propagation;
mod recurrent;
pub(crate) mod statistics;

use mlir_analyzer_ir::OpId;
use mlir_analyzer_rewrite::{
    Fallible, Greedy, Match, Matched, OptionInfo, OptionKind, OrMiss, PassInfo, Patterns, Run,
    Scope, failure, pattern,
};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_upstream::names::arith;

use self::inputs::InputRanges;
use super::casts::{Casts, QUANTIZE, STATISTICS, arith_value, is_dequantize, with_neutral_ops};
use super::kernels::Runtime;
use super::params::{Format, to_signed};
use crate::names::tfl;

pub(crate) const TFL_PASS: PassInfo = PassInfo {
    name: "tfl-prepare-quantize",
    summary: "Turns statistics into quantization parameters, and spreads those over a TFLite function.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf", "tfl", "quantfork"],
    options: &[
        SIGNED, BITS, POST_TRAINING, LEGACY, PER_TENSOR, ALLOWLIST, INPUT_RANGES, KEEP_INPUTS, MODE,
    ],
    run: |run| with_neutral_ops(run, |run| for_each_function(run, prepare_for_tflite)),
};

pub(crate) const TF_PASS: PassInfo = PassInfo {
    name: "quant-prepare-quantize",
    summary: "Turns statistics into int8 parameters, and spreads those over a TensorFlow function.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf", "tfl", "quantfork"],
    options: &[POST_TRAINING, PER_CHANNEL],
    run: |run| for_each_function(run, prepare_for_tensorflow),
};

const SIGNED: OptionInfo =
    OptionInfo::flag("quantize-signed", false, "Stores values in signed integers.");

const BITS: OptionInfo = OptionInfo::new(
    "activation-number-of-bits",
    OptionKind::Integer,
    "8",
    "The width of activations: 8, or 16 if they are signed.",
);

const POST_TRAINING: OptionInfo = OptionInfo::flag(
    "post-training-quantize",
    false,
    "The model was calibrated after training, and has statistics on its values.",
);

const LEGACY: OptionInfo =
    OptionInfo::flag("legacy-float-scale", false, "Computes scales in `f32`.");

const PER_TENSOR: OptionInfo = OptionInfo::flag(
    "disable-per-channel",
    false,
    "Gives each filter one scale, not one for each channel.",
);

const PER_CHANNEL: OptionInfo = OptionInfo::flag(
    "enable-per-channel-quantization", false, "Gives filters a scale for each channel.",
);

const ALLOWLIST: OptionInfo = OptionInfo::new(
    "quantize-allowlist",
    OptionKind::Text,
    "",
    "The functions whose float arguments lie in [0, 255].",
);

const INPUT_RANGES: OptionInfo = OptionInfo::new(
    "input-ranges",
    OptionKind::Text,
    "",
    "A `min|max` for each argument of `@main`.",
);

const KEEP_INPUTS: OptionInfo = OptionInfo::flag(
    "disable-set-input-nodes-quantization-params", false,
    "Gives the arguments no range of their own.",
);

pub(crate) const MODE: OptionInfo = OptionInfo::new(
    "qdq-conversion-mode",
    OptionKind::Choice(&["None", "Static", "Dynamic", "Strict"]),
    "None",
    "How far the casts that the model already has are all that decides.",
);

struct Settings {
    runtime: Runtime,
    casts: Casts,
    activations: Format,
    is_per_channel: bool,
    /// Whether weights, and the results of ops with a fixed range, get parameters unasked.
    infers_ranges: bool,
    /// Whether the model's author has placed the casts.
    follows_casts: bool,
    /// Whether that author has also chosen the types of all weights.
    is_strict: bool,
}

static RECURRENT_RANGES: Patterns =
    Patterns::new(&[&[pattern!(recurrent::LSTMS, recurrent::share_output_range)]]);

static MOVED_AXES: Patterns =
    Patterns::new(&[&[pattern!(&[tfl::RESHAPE, tfl::TRANSPOSE], axes::follow)]]);

static SIGNED_CASTS: Patterns = Patterns::new(&[&[pattern!(QUANTIZE, make_signed)]]);

static STATISTICS_TO_CASTS: Patterns =
    Patterns::new(&[&[pattern!(STATISTICS, statistics::to_casts)]]);

static RECURRENT_OPERANDS: Patterns = Patterns::new(&[&[
    pattern!(recurrent::LSTMS, recurrent::quantize_intermediates),
    pattern!(recurrent::LSTMS, recurrent::mark_lstm_operands),
    pattern!(&[tfl::SVDF], recurrent::mark_svdf_operands),
]]);

static ARITH_CONSTANTS: Patterns =
    Patterns::new(&[&[pattern!("constant_to_arith", &[tf::CONST], |m| {
        m.replace([m.constant(arith::CONSTANT, arith_value(m.op).or_unrelated()?.clone())])
    })]]);

static REQUANTIZATIONS: Patterns = Patterns::new(&[&[pattern!(QUANTIZE, skip_first_cast)]]);

fn for_each_function(run: &mut Run<'_>, prepare: fn(&mut Run<'_>, OpId) -> Fallible) -> Fallible {
    run.outermost().into_iter().try_for_each(|function| prepare(run, function))
}

fn prepare_for_tflite(run: &mut Run<'_>, function: OpId) -> Fallible {
    let options = run.options;
    let (is_signed, is_calibrated) = (options.flag(&SIGNED), options.flag(&POST_TRAINING));
    let bits = match options.integer(&BITS) {
        8 => 8,
        16 if is_signed => 16,
        _ => {
            let message = "unsupported inference type specification: activations have 8 bits, or 16 with `quantize-signed`";
            return Err(failure(function, message));
        }
    };
    let allowed = options.list(&ALLOWLIST);
    let mut settings = Settings {
        runtime: Runtime::TfLite,
        casts: Casts::QUANTFORK,
        activations: Format {
            bits,
            is_signed,
            is_narrow: false,
            is_legacy: options.flag(&LEGACY),
            is_centred: !run.catalog.has_fast_math(),
        },
        is_per_channel: !options.flag(&PER_TENSOR),
        infers_ranges: is_calibrated || is_signed || !allowed.is_empty(),
        follows_casts: options.text(&MODE) != "None",
        is_strict: options.text(&MODE) == "Strict",
    };
    let ranges = match run.body.op(function).symbol_name() {
        _ if is_calibrated || options.flag(&KEEP_INPUTS) => InputRanges::Unknown,
        Some("main") => {
            InputRanges::parse(&options.list(&INPUT_RANGES)).map_err(|it| failure(function, it))?
        }
        Some(name) if allowed.contains(&name) => InputRanges::Bytes,
        _ => InputRanges::Unknown,
    };
    if !start(run, function, &ranges, &mut settings)? {
        return Ok(());
    }
    let chosen = |lists: &[(bool, &'static Patterns)]| -> Vec<_> {
        lists.iter().filter(|(is_chosen, _)| *is_chosen).map(|(_, patterns)| *patterns).collect()
    };
    let first =
        chosen(&[(is_calibrated, &RECURRENT_RANGES), (settings.follows_casts, &MOVED_AXES)]);
    let second = chosen(&[
        (is_signed && !settings.is_strict, &SIGNED_CASTS),
        (true, &STATISTICS_TO_CASTS),
        (is_calibrated, &RECURRENT_OPERANDS),
    ]);
    for patterns in [first, second] {
        Greedy { state: &settings, ..Greedy::new(&patterns) }.apply_in(run, function)?;
    }
    finish(run, function, &settings)
}

fn prepare_for_tensorflow(run: &mut Run<'_>, function: OpId) -> Fallible {
    let is_calibrated = run.options.flag(&POST_TRAINING);
    let has_quantfork = run.body.op(function).walk().any(|op| op.name().dialect() == "quantfork");
    let mut settings = Settings {
        runtime: Runtime::TensorFlow,
        casts: if has_quantfork { Casts::QUANTFORK } else { Casts::QUANTIZATION },
        activations: Format::signed(8),
        is_per_channel: run.options.flag(&PER_CHANNEL),
        infers_ranges: is_calibrated,
        follows_casts: false,
        is_strict: false,
    };
    let ranges = match run.body.op(function).symbol_name() {
        _ if is_calibrated => InputRanges::Unknown,
        Some("main") => InputRanges::Each(Vec::new()),
        _ => InputRanges::Bytes,
    };
    if !start(run, function, &ranges, &mut settings)? {
        return Ok(());
    }
    let patterns = [&ARITH_CONSTANTS, &SIGNED_CASTS, &STATISTICS_TO_CASTS];
    Greedy { state: &settings, ..Greedy::new(&patterns) }.apply_in(run, function)?;
    finish(run, function, &settings)?;
    Greedy { state: &settings, ..Greedy::new(&[&REQUANTIZATIONS]) }
        .apply_in(run, function)
        .map(drop)
}

/// Settles where the ranges come from. Returns whether there is anything to go on with.
fn start(
    run: &mut Run<'_>,
    function: OpId,
    ranges: &InputRanges,
    settings: &mut Settings,
) -> Fallible<bool> {
    if run.options.flag(&POST_TRAINING) {
        statistics::drop_redundant(run.body, function, settings);
    }
    let has_inputs = run.try_edit(function, |m| ranges.mark_arguments(m, settings))?.is_some();
    settings.infers_ranges |= run.body.op(function).walk().any(is_dequantize);
    Ok(has_inputs)
}

fn finish(run: &mut Run<'_>, function: OpId, settings: &Settings) -> Fallible {
    checks::return_through_casts(run.body, function);
    checks::warn_of_lost_precision(run, function);
    propagation::propagate(run, function, settings)
}

fn make_signed(m: Match<'_>) -> Matched {
    let signed = Uniform::of(m.ty()?).and_then(to_signed).or_unrelated()?;
    // Any other user has the unsigned type in its own signature.
    let mut users = m.result()?.users();
    if let Some(user) = users.find(|user| !user.is(QUANTIZE) && !is_dequantize(user.op)) {
        return None.because(&format!("`{}` takes the unsigned values", user.name()));
    }
    m.replace([m.state::<Settings>()?.casts.quantize(m, m.operand(0)?, signed.to_type())])
}

/// Rounding twice loses more than rounding once.
fn skip_first_cast(m: Match<'_>) -> Matched {
    let original = m.operand(0)?.made_by(QUANTIZE)?.operand(0)?;
    m.replace([m.state::<Settings>()?.casts.quantize_volatile(m, original, m.ty()?.element())])
}
