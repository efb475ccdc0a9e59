//! The syntax of `tf_device.replicate`.

use std::iter::repeat_n;

use mlir_analyzer_ir::{Attr, Code, Op, count};
use mlir_analyzer_schema::OPERAND_SEGMENTS;
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_syntax::{OpState, Parse, Parser, Printer, RegionStyle};

use super::executor::MOST_RESULTS;
use super::wrapper::yielded_types;
use crate::names::tf_device::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[REPLICATE]).syntax(parse_replicate, print_replicate);
}

/// `([%a, %b] as %replicated: type, %c as %packed: type) {n = 2 : i32} { ... }`.
fn parse_replicate(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let input = |p: &mut Parser<'_>| {
        let is_packed = p.at_operand();
        let operands =
            if is_packed { vec![p.operand()?] } else { p.delimited("[]", Parser::operand)? };
        p.expect("as")?;
        Ok((is_packed, operands, p.argument(false)?))
    };
    let mut inputs = if p.at("(") { p.delimited("()", input)? } else { Vec::new() };
    inputs.sort_by_key(|&(is_packed, ..)| is_packed);
    p.attr_dict(&mut state.attrs)?;
    let replicas =
        state.attrs.get("n").and_then(|n| usize::try_from(n.as_int()?).ok()).unwrap_or(0);
    if replicas < 2 {
        return Err(p.fail(
            Code::InvalidAttribute,
            p.op_name_range(),
            "`n` must be given, and be at least 2",
        ));
    }
    let mut sizes = [0, 0];
    for (is_packed, operands, argument) in &inputs {
        if !is_packed && operands.len() != replicas {
            let message =
                format!("{replicas} replicas cannot share {}", count(operands.len(), "value"));
            return Err(p.fail(Code::Arity, p.op_name_range(), message));
        }
        sizes[usize::from(*is_packed)] += operands.len();
        state.add_operands(operands, argument.ty);
    }
    if !state.attrs.contains(OPERAND_SEGMENTS) {
        state.set_segment_sizes(sizes);
    }
    let arguments: Vec<_> = inputs.into_iter().map(|(.., argument)| argument).collect();
    let region = p.region(&arguments)?;
    p.ensure_terminator(region);
    state.regions.push(region);
    let each = yielded_types(p, region)?;
    if each.len().saturating_mul(replicas) > MOST_RESULTS {
        let message = format!("the replicas have more than {MOST_RESULTS} results");
        return Err(p.fail(Code::LimitExceeded, p.op_name_range(), message));
    }
    state.result_types = each.into_iter().flat_map(|ty| repeat_n(ty, replicas)).collect();
    Ok(())
}

fn print_replicate(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let replicas = usize::try_from(op.attr("n").and_then(Attr::as_int)?).ok()?;
    let replicated = p.def(op)?.operand_groups(op)?.first()?.len().checked_div(replicas)?;
    if op.operands().len() > 0 {
        let mut operands = op.operands();
        p.text("(");
        p.list(op.entry(0)?.arguments().enumerate(), |p, (index, argument)| {
            let (open, count, close) =
                if index < replicated { ("[", replicas, "]") } else { ("", 1, "") };
            p.text(open);
            p.values(operands.by_ref().take(count));
            p.show(format_args!("{close} as "));
            p.value(argument);
            p.text(": ");
            p.ty(argument.ty());
        });
        p.text(")");
    }
    p.attr_dict(op, &[]);
    p.text(" ");
    p.region(op.region(0)?, RegionStyle::BODY);
    Some(())
}
