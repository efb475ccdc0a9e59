//! Loops, branches and custom calls.

use mlir_analyzer_hlo::names::hlo;
use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Pattern, pattern};
use mlir_analyzer_tensor::require;

use super::elementwise::against_zero;
use crate::names::tfl;
use crate::passes::composite_funcs::custom_op;

pub(super) const RULES: &[Pattern] = &[
    pattern!("legalize_while", &[hlo::WHILE], |m| {
        let op = m.build(tfl::WHILE, m.all_operands()).attr("is_stateless", Attr::bool(false));
        with_regions(m, op, [0, 1])
    }),
    pattern!("legalize_if", &[hlo::IF], |m| with_regions(
        m,
        m.build(tfl::IF, m.all_operands()),
        [0, 1]
    )),
    pattern!(&[hlo::CASE], two_way_case),
    pattern!("legalize_return", &[hlo::RETURN], |m| m
        .build(tfl::YIELD, m.all_operands())
        .replacing(m)),
    pattern!(&[hlo::CUSTOM_CALL], custom_call),
];

fn with_regions<'a>(m: Match<'a>, mut op: Building<'a>, order: [usize; 2]) -> Matched {
    require!(
        m.op.result_types().all(Type::is_tensor),
        "TFLite's control flow carries only tensors"
    );
    for index in order {
        op = op.region(m.moved(m.op.region(index).or_unrelated()?));
    }
    op.replacing(m)
}

/// Any index but 0 takes the last branch.
fn two_way_case(m: Match<'_>) -> Matched {
    require!(m.op.regions().len() == 2, "`tfl.if` has two branches");
    with_regions(m, m.build(tfl::IF, [against_zero(m, tfl::NOT_EQUAL, m.operand(0)?)]), [1, 0])
}

fn custom_call(m: Match<'_>) -> Matched {
    let (target, config) = (m.text("call_target_name")?, m.op.attr("backend_config"));
    if target == "shape_assertion" {
        return m.replace([]);
    }
    if target.starts_with("tfl.") {
        return carried_op(m, target, config);
    }
    require!(target.starts_with("custom_call."), "its name does not start with `custom_call.`");
    let options = config.map_or(Some(&[][..]), Attr::as_bytes);
    let options = options.because("a custom op's options are a string, not a dictionary")?;
    custom_op(m, target, options, m.all_operands()).replacing(m)
}

/// A TFLite op that has passed through HLO as a call, with its attributes as the configuration.
fn carried_op(m: Match<'_>, name: &str, config: Option<&Attr>) -> Matched {
    let config = config.because("the call has no `backend_config`")?;
    let parsed = config.as_str().and_then(|text| m.parse_attr(text).ok());
    let attrs = parsed.as_ref().unwrap_or(config).as_dict();
    let attrs = attrs.because("the `backend_config` is not a dictionary of attributes")?;
    m.build(name, m.all_operands()).attrs(attrs).replacing(m)
}
