//! Fake quantization and dequantization, as float arithmetic.

use mlir_analyzer_ir::Type;
use mlir_analyzer_rewrite::{Match, Matched, Pattern, pattern};
use mlir_analyzer_tensor::require;

use super::numbers;
use crate::names::tf;
use crate::passes::builders::TfBuilders;

pub(super) const FAKE_QUANTIZE: &[Pattern] = &[
    pattern!(&[tf::FAKE_QUANT_WITH_MIN_MAX_ARGS], bounds_as_operands),
    pattern!(&[tf::FAKE_QUANT_WITH_MIN_MAX_VARS], fake_quantize),
];

pub(super) const DEQUANTIZE: &[Pattern] = &[pattern!(&[tf::DEQUANTIZE], dequantize)];

fn bounds_as_operands(m: Match<'_>) -> Matched {
    let [x] = numbers(m)?;
    let [min, max] = [m.float("min")?, m.float("max")?].map(|bound| m.scalar_like(x, bound));
    m.build(tf::FAKE_QUANT_WITH_MIN_MAX_VARS, [x, min, max])
        .copy(m, "num_bits narrow_range")
        .replacing(m)
}

fn fake_quantize(m: Match<'_>) -> Matched {
    let [x, min, max] = numbers(m)?;
    let bits = m.int("num_bits")?;
    require!((2..=16).contains(&bits), "`num_bits` is not between 2 and 16");
    let (first, last) = (f64::from(u8::from(m.flag("narrow_range"))), f64::from((1 << bits) - 1));
    let [lowest, highest, steps, half] =
        [first, last, last - first, 0.5].map(|number| m.scalar_like(x, number));

    let range = m.sub(max, min);
    let (step, steps_per_unit) = (m.div(range, steps), m.div(steps, range));
    // The range moves so that zero falls on a step.
    let zero_point = m.sub(lowest, m.div(min, step));
    // The op rounds a tie up, and upstream's lowering to even.
    let zero_point = match m.has_fast_math() {
        true => m.apply(tf::ROUND, [zero_point]),
        false => m.apply(tf::FLOOR, [m.add(zero_point, half)]),
    };
    let zero_point = m.apply(tf::CLIP_BY_VALUE, [zero_point, lowest, highest]);
    let [min, max] = [lowest, highest].map(|end| m.sub(end, zero_point)).map(|it| m.mul(it, step));

    let offset = m.sub(m.apply(tf::CLIP_BY_VALUE, [x, min, max]), min);
    let level = m.apply(tf::FLOOR, [m.add(m.mul(offset, steps_per_unit), half)]);
    m.replace_with(tf::ADD_V2, [m.mul(level, step), min])
}

fn dequantize(m: Match<'_>) -> Matched {
    let [x, min, max] = m.operands()?;
    let is_signed = x.element().is("tf_type.qint8");
    require!(is_signed || x.element().is("tf_type.quint8"), "only 8-bit values are dequantized");
    require!(
        m.text("mode")? == "MIN_COMBINED" && !m.flag("narrow_range") && m.int("axis")? == -1,
        "only `MIN_COMBINED` over the whole tensor and the full range is lowered"
    );
    let number = |value| m.scalar(Type::f32(), value);
    let level = m.cast(x, Type::f32());
    let level = if is_signed { m.add(level, number(128.0)) } else { level };
    let real = m.add(m.mul(level, m.div(m.sub(max, min), number(255.0))), min);
    m.replace([m.cast_to(real, m.ty()?)])
}
