//! The ops that only simulate quantization become a real one, and its undoing.

use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, pattern};
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;

use crate::names::tfl;
use crate::passes::builders::i32_attr;
use crate::passes::quantization::{NARROWEST, fake_quantized_element};
use crate::passes::reasons::Known;

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!("legalize_fake_quant_with_min_max_args", &[tf::FAKE_QUANT_WITH_MIN_MAX_ARGS], |m| {
        convert(m, &[m.float("min")?], &[m.float("max")?], m.flag("narrow_range"))
    }),
    pattern!(
        "legalize_fake_quant_with_min_max_vars",
        &[tf::FAKE_QUANT_WITH_MIN_MAX_VARS, tf::FAKE_QUANT_WITH_MIN_MAX_VARS_PER_CHANNEL],
        |m| { convert(m, &bounds(m, 1)?, &bounds(m, 2)?, m.flag("narrow_range")) }
    ),
    pattern!(&[tf::QUANTIZE_AND_DEQUANTIZE_V4], around_zero),
];

/// The kernels use all the bits of what they store, so only these round as the op does.
const STORED_BITS: [i64; 3] = [4, 8, 16];

fn bounds(m: Match<'_>, operand: usize) -> Matched<Vec<f64>> {
    m.operand(operand)?.known("a bound")?.floats()
}

fn convert(m: Match<'_>, mins: &[f64], maxes: &[f64], is_narrow: bool) -> Matched {
    let (input, bits) = (m.operand(0)?, m.int("num_bits")?);
    if STORED_BITS.contains(&bits) {
        if is_narrow && input.constant().is_err() {
            m.inexact("if x is below the range, since the kernel uses the lowest integer too");
        }
        if mins.iter().zip(maxes).any(|(min, max)| max - min <= NARROWEST) {
            m.inexact("since it widens the range");
        }
        let ty = input.ty().with_element(fake_quantized_element(m, mins, maxes, false, is_narrow)?);
        let quantized = m.build(tfl::QUANTIZE, [input]).attr("qtype", ty).value(ty);
        return m.build(tfl::DEQUANTIZE, [quantized]).replacing(m);
    }
    require!(mins.len() == 1 && maxes.len() == 1, "TFLite stores no channels in {bits} bits");
    m.build(tfl::FAKE_QUANT, [input])
        .attr("min", Attr::float(mins[0], Type::f32()))
        .attr("max", Attr::float(maxes[0], Type::f32()))
        .attr("num_bits", i32_attr(bits)?)
        .attr("narrow_range", Attr::bool(is_narrow))
        .replacing(m)
}

/// The op has no zero point: it widens one end of its range until both take the same step.
fn around_zero(m: Match<'_>) -> Matched {
    require!(m.flag("range_given"), "it takes its range from its input");
    require!(m.int("axis")? == -1, "it has a range for each channel");
    let bits = m.int("num_bits")?;
    require!((2..=16).contains(&bits), "TFLite does not round to {bits} bits");
    let (levels, is_signed) = (f64::from(1u32 << bits), m.flag("signed_input"));
    let is_narrow = is_signed && m.flag("narrow_range");
    let (lowest, highest) = match is_signed {
        true => (f64::from(u8::from(is_narrow)) - levels / 2.0, levels / 2.0 - 1.0),
        false => (0.0, levels - 1.0),
    };
    let bound = |operand| bounds(m, operand)?.first().copied().or_unrelated();
    let step_down = if is_signed { bound(1)? / lowest } else { 0.0 };
    let step = step_down.max(bound(2)? / highest);
    require!(step > 0.0, "its range is empty");
    convert(m, &[lowest * step], &[highest * step], is_narrow)
}
