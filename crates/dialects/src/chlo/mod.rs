//! The `chlo` dialect: what clients write before it is decomposed into stablehlo.

use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_schema::Trait;

use crate::hlo::shapes::broadcast_operands;
use crate::hlo::verify::{
    all_elements, by_rule, operand_element, precision_config, result_element, same_types, scan,
    top_k,
};
use crate::verify::OrUnchecked;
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
    // Upstream loads operands that do not broadcast, so that is left to inference.
    hooks.verify(BROADCASTING, |cx| {
        let lowest = cx.op.operand_types().map(Type::rank).min().flatten();
        if cx.ints("broadcast_dimensions").is_ok_and(|axes| Some(axes.len()) != lowest) {
            return Ok(());
        }
        cx.shape_rule(|cx| broadcast_operands(cx).map_or(Ok(()), |shape| cx.set(0, shape)))
    });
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
