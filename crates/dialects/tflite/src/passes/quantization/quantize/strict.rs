//! Quantizes just as the casts and fake-quant composites of the model say.

use mlir_analyzer_hlo::names::stablehlo;
use mlir_analyzer_ir::{Attr, Dense, Place};
use mlir_analyzer_rewrite::{Match, Matched, Patterns, Val, pattern};
use mlir_analyzer_tensor::require;

use super::absorb::{Quantized, is_candidate};
use super::{DEQUANTIZE, QUANTIZE, Settings, dequantized};
use crate::names::tfl;
use crate::passes::quantization::params::is_quantized;

pub(super) static PATTERNS: Patterns = Patterns::new(&[&[
    pattern!(&[QUANTIZE], requantize),
    pattern!("dynamic_fake_quant", &[stablehlo::COMPOSITE], |m| {
        require!(m.op.is_unused() && is_dynamic_fake_quant(m));
        m.erase()
    }),
    pattern!(&["*"], absorb),
]]);

/// One cast does the work of two in a row.
fn requantize(m: Match<'_>) -> Matched {
    let earlier = m.operand(0)?.producer()?;
    let input = earlier.operand(0)?;
    require!(
        earlier.has_one_use()
            && (earlier.is(QUANTIZE) || earlier.is(DEQUANTIZE) && is_quantized(input.ty()))
    );
    m.build(QUANTIZE, [input]).attr("qtype", m.ty()?).replacing(m)
}

fn absorb(m: Match<'_>) -> Matched {
    let operands = m.all_operands();
    require!(is_candidate(m) && operands.iter().any(|&operand| dequantized(operand).is_ok()));
    require!(m.state::<Settings>()?.can_quantize(m.op), "`{}` has no quantized kernel", m.name());
    let unmarked: Vec<_> =
        operands.iter().map(|&operand| without_fake_quant(m, operand).ok()).collect();
    if unmarked.iter().all(Option::is_none) && !m.is(tfl::EMBEDDING_LOOKUP) {
        return Quantized::wholly(m)?.apply(m);
    }
    let operands = operands
        .into_iter()
        .zip(unmarked)
        .map(|(old, new)| new.or(dequantized(old).ok()).unwrap_or(old));
    Quantized::with_float_results(m, operands.collect()).apply(m)
}

/// A fake quant with no scale asks the kernel that takes it to find one as it runs.
fn is_dynamic_fake_quant(composite: Match<'_>) -> bool {
    let scale =
        composite.attr("composite_attributes").ok().and_then(|it| it.as_dict()?.get("scale"));
    composite.text("name").is_ok_and(|name| name == "quant.fake_quant")
        && scale.is_none_or(|scale| Attr::as_dense(scale).is_some_and(Dense::is_empty))
}

fn fake_quant_input(value: Val<'_>) -> Matched<Val<'_>> {
    let composite = value.made_by(stablehlo::COMPOSITE)?;
    require!(is_dynamic_fake_quant(composite));
    composite.operand(composite.op.operands().len().saturating_sub(1))
}

/// What `operand` is without the fake quant that gives it, perhaps through a reshape or padding.
fn without_fake_quant<'a>(user: Match<'a>, operand: Val<'a>) -> Matched<Val<'a>> {
    let Ok(view) = operand.made_by([tfl::RESHAPE, tfl::PAD]) else {
        return fake_quant_input(operand);
    };
    let [marked, layout] = view.operands()?;
    let input = fake_quant_input(marked)?;
    let depth = |value: Val<'_>| value.shape().ok().and_then(<[i64]>::last);
    // That op flattens its input itself.
    if user.is(tfl::FULLY_CONNECTED)
        && view.is(tfl::RESHAPE)
        && operand.rank()? == 2
        && depth(input) == depth(operand)
    {
        return Ok(input);
    }
    user.insert_at(Place::After(view.id()));
    Ok(view.rebuild([input, layout]).value(operand.ty()))
}
