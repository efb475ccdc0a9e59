//! Expands TensorFlow's ops into simpler ones.

mod arrays;
mod blocks;
mod elementwise;
mod gamma;
mod quantization;
mod resize;
mod scatter;
mod softmax;

use mlir_analyzer_ir::Type;
use mlir_analyzer_rewrite::{
    Fallible, Match, Matched, OptionInfo, PassInfo, Pattern, Patterns, Run, Scope, Val,
};
use mlir_analyzer_tensor::require;

/// What TFLite's legalization takes as stepping stones: all but the softmaxes, which it has itself.
pub const LOWERINGS: &[&[Pattern]] = &[
    arrays::PATTERNS,
    blocks::PATTERNS,
    elementwise::PATTERNS,
    quantization::FAKE_QUANTIZE,
    resize::PATTERNS,
    scatter::PATTERNS,
    softmax::CROSS_ENTROPIES,
    // HLO has ops of its own for those from here on.
    arrays::FILLS,
    elementwise::SPECIAL_VALUES,
    gamma::PATTERNS,
    quantization::DEQUANTIZE,
    scatter::UPDATE,
];

/// How many of [`LOWERINGS`] also prepare for HLO.
const SHARED: usize = 7;

static DEFAULT: Patterns = Patterns::new(LOWERINGS);

static BEFORE_HLO: Patterns = Patterns::new(LOWERINGS.split_at(SHARED).0);

static SOFTMAXES: Patterns = Patterns::new(&[softmax::SOFTMAXES]);

const DEFAULT_PATTERNS: OptionInfo =
    OptionInfo::flag("default-patterns", true, "Lower the ops that TFLite's legalization lowers.");

const PRE_HLO_PATTERNS: OptionInfo =
    OptionInfo::flag("pre-hlo-patterns", true, "Lower the ops that HLO lacks, such as Softmax.");

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-lower",
    summary: "Expands TensorFlow's ops into simpler ones.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf"],
    options: &[DEFAULT_PATTERNS, PRE_HLO_PATTERNS],
    run: lower,
};

pub(crate) const UPSTREAM_NAME: PassInfo = PassInfo { name: "test-tf-lower-tf", ..PASS };

fn lower(run: &mut Run<'_>) -> Fallible {
    match (run.options.flag(&DEFAULT_PATTERNS), run.options.flag(&PRE_HLO_PATTERNS)) {
        (true, true) => run.greedily(&[&DEFAULT, &SOFTMAXES]),
        (true, false) => run.greedily(&[&DEFAULT]),
        (false, true) => run.greedily(&[&BEFORE_HLO, &SOFTMAXES]),
        (false, false) => run.greedily(&[]),
    }
}

/// Whether a constant of `element` can be made from a number.
pub(crate) fn is_numeric(element: Type) -> bool {
    element.is_integer() || element.is_float() || element.as_complex().is_some()
}

/// The operands of an op on numbers.
fn numbers<const COUNT: usize>(m: Match<'_>) -> Matched<[Val<'_>; COUNT]> {
    let operands = m.operands()?;
    require!(operands.iter().all(|operand| is_numeric(operand.element())));
    Ok(operands)
}
