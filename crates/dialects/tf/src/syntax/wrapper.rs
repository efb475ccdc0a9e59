//! Ops that wrap a block so that control tokens can order it: islands, and TFLite's control nodes.

use mlir_analyzer_ir::{Attr, Block, Code, DialectValue, Location, NewOp, Op, RegionId, Type};
use mlir_analyzer_semantics::ensure;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_syntax::{OpState, Parse, Parser, Printer, RegionStyle};

use crate::ops::checks::{lists_agree, terminator};

pub(crate) fn control_type(dialect: &str) -> Type {
    Type::dialect(DialectValue::plain(&format!("{dialect}.control")))
}

/// `(%controls) keyword op` or `(%controls) { ... } {attrs}`.
pub fn parse(p: &mut Parser<'_>, state: &mut OpState<'_>, keyword: &str) -> Parse<()> {
    let control = control_type(state.def().name.dialect());
    if p.at("(") {
        state.add_operands(&p.delimited("()", Parser::operand)?, control);
    }
    let region = if p.eat(keyword) { parse_short_form(p, state)? } else { p.region(&[])? };
    p.ensure_terminator(region);
    state.result_types = yielded_types(p, region)?.into_iter().chain([control]).collect();
    state.regions.push(region);
    p.attr_dict(&mut state.attrs)
}

fn parse_short_form(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<RegionId> {
    let region = p.wrapped_op()?;
    let wrapped = p.body().region(region).entry().and_then(Block::last).filter(|op| op.is_exact());
    let parts = wrapped.and_then(|op| {
        let ending =
            NewOp::new(state.def().implicit_terminator?).operands(op.result_ids().to_vec());
        Some((op.block()?.id(), ending, op.location().cloned()))
    });
    let (block, mut ending, location) = parts.ok_or_else(|| p.give_up())?;
    // Upstream prints the short form where all three ops share a location. Where none is written,
    // an unknown one on the terminator stands for that.
    ending.location = Some(location.clone().unwrap_or_else(|| Attr::from(Location::Unknown)));
    state.location = location;
    p.implied_op(block, ending);
    Ok(region)
}

/// The types that the terminator of a region is given. It gives up if that has a syntax error.
pub(crate) fn yielded_types(p: &mut Parser<'_>, region: RegionId) -> Parse<Vec<Type>> {
    let last = p.body().region(region).blocks().next_back().and_then(Block::last);
    let types = last.filter(|op| op.is_exact()).map(|op| op.operand_types().collect());
    types.ok_or_else(|| p.give_up())
}

pub fn print(p: &mut Printer<'_>, op: Op<'_>, keyword: &str) -> Option<()> {
    if op.operands().len() > 0 {
        p.text("(");
        p.values(op.operands());
        p.text(")");
    }
    p.text(" ");
    if let Some(wrapped) = short_form_op(op) {
        p.show(format_args!("{keyword} "));
        p.generic_op(wrapped);
    } else {
        p.region(op.region(0)?, RegionStyle::FULL);
        p.attr_dict(op, &[]);
    }
    Some(())
}

fn short_form_op(op: Op<'_>) -> Option<Op<'_>> {
    let wrapped = op.entry(0)?.first()?;
    let ending = wrapped.next().filter(|ending| ending.next().is_none())?;
    let shares_location = wrapped.location() == op.location()
        && ending.location().is_some_and(|own| op.location().is_none_or(|outer| outer == own));
    let is_forwarded = wrapped.is_exact() && wrapped.result_ids() == ending.operand_ids();
    (op.attrs().is_empty() && is_forwarded && shares_location).then_some(wrapped)
}

/// The body takes nothing, and yields the results but for the control token.
pub fn verify(cx: &Check<'_>) -> Verdict {
    let block = cx.op.entry(0).or_unchecked()?;
    ensure!(cx, block.arguments().len() == 0, Code::InvalidRegion, "the body takes no arguments");
    let ending = terminator(cx, 0)?;
    let given: Vec<Type> = ending.operand_types().collect();
    let results: Vec<Type> = cx.op.result_types().rev().skip(1).rev().collect();
    lists_agree(
        ending,
        ("the values yielded", &given),
        ("the results", &results),
        Type::may_equal,
    )?;
    ensure!(cx at ending, !given.contains(&control_type(cx.op.name().dialect())), Code::OperandType,
        "a control token cannot be yielded");
    Ok(())
}
