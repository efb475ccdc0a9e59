//! The precision and the element types of products and convolutions.

use mlir_analyzer_ir::{Attr, Code, Type};

use super::elements::operand_element;
use crate::Hooks;
use crate::quant::Uniform;
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("dot dot_general convolution", precision_config);
    hooks.verify("convolution", |cx| {
        let (input, kernel) = (cx.operand(0)?, cx.operand(1)?);
        // Floats of 8 bits may be mixed, and quantized operands have their own rules.
        let is_small = |ty: Type| ty.element().as_float().is_some_and(|it| it.width() == 8);
        if Uniform::of(kernel).is_some() || is_small(input) && is_small(kernel) {
            return Ok(());
        }
        operand_element(cx, 1, input)
    });
}

pub(crate) fn precision_config(cx: &Check<'_>) -> Verdict {
    let config = cx.attr("precision_config").and_then(Attr::as_array).or_unchecked()?;
    ensure!(
        cx,
        config.len() <= 2,
        Code::InvalidAttribute,
        "`precision_config` has an entry for each of two operands, not {}",
        config.len()
    );
    let is_default = config.iter().all(|precision| precision.as_case() == Some("DEFAULT"));
    ensure!(
        cx,
        is_default || cx.attr("algorithm").is_none(),
        Code::InvalidAttribute,
        "with an algorithm, each precision must be `DEFAULT`"
    );
    Ok(())
}
