//! The `chlo` dialect: what clients write before it is decomposed into stablehlo.

use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::distinct_axes;

use crate::hlo::shapes::broadcast_operands;
use crate::hlo::verify::{
    all_elements, operand_element, precision_config, result_element, same_types, scan, top_k,
};
use crate::verify::{Check, OrUnchecked, Verdict, by_rule};
use crate::{Bundle, Hooks, hlo};

pub(crate) const DIALECT: Bundle = Bundle {
    name: "chlo",
    definitions: || [include_str!("chlo.dialect"), hlo::ELEMENTS].concat().into(),
    hooks: &[hlo::syntax::register_chlo, hlo::shapes::register_chlo, register],
};

const BROADCASTING: &str = "broadcast_add broadcast_and broadcast_atan2 broadcast_compare \
    broadcast_complex broadcast_divide broadcast_maximum broadcast_minimum broadcast_multiply \
    broadcast_next_after broadcast_or broadcast_polygamma broadcast_power broadcast_remainder \
    broadcast_select broadcast_shift_left broadcast_shift_right_arithmetic \
    broadcast_shift_right_logical broadcast_subtract broadcast_xor broadcast_zeta";

fn register(hooks: &mut Hooks) {
    hooks.shape(BROADCASTING, |cx| cx.set(0, broadcast_operands(cx)?));
    hooks.verify(BROADCASTING, broadcast_result);
    hooks.verify_trait(Trait::CompatibleOperandsAndResultType, same_types);
    hooks.verify(
        "broadcast_add broadcast_maximum broadcast_minimum broadcast_and broadcast_or broadcast_xor",
        all_elements,
    );
    hooks
        .verify("broadcast_compare broadcast_complex", |cx| operand_element(cx, 1, cx.operand(0)?));
    hooks.verify("broadcast_complex", |cx| {
        result_element(cx, 0, Type::complex(cx.operand(0)?.element()))
    });
    hooks.verify("broadcast_select", |cx| {
        (1..3).try_for_each(|choice| result_element(cx, 0, cx.operand(choice)?))
    });
    hooks.verify("constant_like", |cx| {
        result_element(cx, 0, cx.attr("value").and_then(Attr::value_type).or_unchecked()?)
    });
    hooks.verify("top_k ragged_dot", by_rule);
    hooks.verify("top_k", top_k);
    hooks.verify("ragged_dot", precision_config);
    hooks.verify("scan", scan);
}

/// Upstream loads operands and dimensions that do not broadcast, so those are left to inference.
fn broadcast_result(cx: &Check<'_>) -> Verdict {
    if let Ok(axes) = cx.ints("broadcast_dimensions") {
        let (lhs, rhs) = (cx.operand(0)?.rank(), cx.operand(1)?.rank());
        if Some(axes.len()) != lhs.min(rhs) || distinct_axes(&axes, lhs.max(rhs), "").is_err() {
            return Ok(());
        }
    }
    cx.shape_rule(|cx| broadcast_operands(cx).map_or(Ok(()), |shape| cx.set(0, shape)))
}
