//! Converts TensorFlow's ops to TFLite's.

mod broadcasting;
mod direct;
mod fake_quant;
mod layers;
mod limits;
mod products;
mod recurrent;

use mlir_analyzer_analysis::verify_op;
use mlir_analyzer_ir::Op;
use mlir_analyzer_rewrite::{
    Conversion, Fallible, Legality, OptionInfo, PassInfo, Patterns, Run, Scope, pattern,
};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::passes::LOWERINGS;
use mlir_analyzer_upstream::names::{arith, func};

use super::builders::{in_single_precision, is_half};
use super::kernels::check_kernel;

const CHECK_KERNELS: OptionInfo = OptionInfo::flag(
    "run-tfl-runtime-verification",
    true,
    "Leave an op as it is if no kernel would run what it becomes.",
);

const KEEP_ASSERTS: OptionInfo = OptionInfo::flag("preserve-assert-op", false, "Keep `tf.Assert`.");
const WIDEN_HALVES: OptionInfo = OptionInfo::flag(
    "widen-halves",
    false,
    "Computes in `f32` what no kernel does in `f16` or `bf16`, and rounds the result.",
);

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-legalize-tf",
    summary: "Converts TensorFlow's ops to TFLite's, and leaves those that TFLite cannot run.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf"],
    options: &[CHECK_KERNELS, KEEP_ASSERTS, WIDEN_HALVES],
    run,
};

/// A round can convert what the round before could not, as when it has made an operand constant.
const MAX_ROUNDS: usize = 15;

static CONVERSIONS: Patterns = Patterns::new(&[
    limits::PATTERNS,
    direct::RENAMED,
    direct::ADAPTED,
    direct::EXPANDED,
    fake_quant::PATTERNS,
    layers::PATTERNS,
    products::PATTERNS,
    recurrent::PATTERNS,
    &[pattern!("legalize_assert", &[tf::ASSERT], |m| {
        require!(!m.options().flag(&KEEP_ASSERTS));
        m.erase()
    })],
]);

static STEPPING_STONES: Patterns = Patterns::new(LOWERINGS);

static BROADCASTS: Patterns = Patterns::new(&[broadcasting::PATTERNS]);

fn run(run: &mut Run<'_>) -> Fallible {
    let checks_kernels = run.options.flag(&CHECK_KERNELS);
    convert(run, &[&CONVERSIONS, &STEPPING_STONES], checks_kernels)?;
    convert(run, &[&CONVERSIONS, &BROADCASTS, &STEPPING_STONES], checks_kernels)?;
    let has_halves = |op: Op<'_>| op.name().dialect() == "tf" && op.operand_types().any(is_half);
    if run.options.flag(&WIDEN_HALVES) && run.body.walk().any(has_halves) {
        let patterns =
            [&CONVERSIONS, &super::prepare::CONVOLUTIONS, &HALVES, &BROADCASTS, &STEPPING_STONES];
        convert(run, &patterns, checks_kernels)?;
    }
    Ok(())
}

static HALVES: Patterns = Patterns::new(&[&[pattern!(&["tf.*"], in_single_precision)]]);

/// Applies those of the rewrites that end in valid `tfl` ops.
pub(crate) fn convert(run: &mut Run<'_>, patterns: &[&Patterns], checks_kernels: bool) -> Fallible {
    let registry = run.registry;
    let legality = |op: Op<'_>| match objection(op, registry, checks_kernels) {
        Ok(()) => Legality::Legal,
        Err(reason) => Legality::Unwanted(reason),
    };
    let left = |run: &Run<'_>| run.body.walk().filter(|op| op.name().dialect() == "tf").count();
    let mut before = left(run);
    for _ in 0..MAX_ROUNDS {
        run.outcome.misses.clear();
        if before == 0 {
            break;
        }
        Conversion { patterns, legality: &legality }.apply(run)?;
        if std::mem::replace(&mut before, left(run)) == before {
            break;
        }
    }
    Ok(())
}

fn objection(op: Op<'_>, registry: &Registry, checks_kernels: bool) -> Result<(), String> {
    match op.name().dialect() {
        "tfl" if op.regions().len() > 0 => Ok(()),
        "tfl" => {
            verify_op(op, registry).map_err(|error| error.message.clone())?;
            if checks_kernels { check_kernel(op, registry) } else { Ok(()) }
        }
        _ if op.is(arith::CONSTANT) || op.is(func::CONSTANT) => Ok(()),
        _ => Err(format!("it expands to a `{}` that does not convert", op.name())),
    }
}
