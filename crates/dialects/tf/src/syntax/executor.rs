//! The syntax of graphs and their nodes.

use std::iter::{once, repeat_n};

use mlir_analyzer_ir::{Attr, Code, Op, Type};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::name_range;
use mlir_analyzer_semantics::types::is_control;
use mlir_analyzer_syntax::{OpState, Operand, Parse, Parser, Printer, RegionStyle};

use super::wrapper::{self, control_type, yielded_types};
use crate::names::tf_executor::*;

/// The most results that a number in the text may ask for.
pub(crate) const MOST_RESULTS: usize = 1 << 16;
const PARALLEL_ITERATIONS: i64 = 10;

pub(crate) fn register(rows: &mut Hooks) {
    rows.ty("*", |p, name| {
        let message = "the types of `tf_executor` are `control` and `token`";
        Err(p.fail(Code::InvalidType, name_range(p, name), message))
    });
    rows.row(&[GRAPH]).syntax(parse_graph, print_graph);
    rows.row(&[ISLAND]).syntax(
        |p, state| wrapper::parse(p, state, "wraps"),
        |p, op| wrapper::print(p, op, "wraps"),
    );
    rows.row(&[SWITCH, MERGE, EXIT, LOOP_COND]).syntax(parse_node, print_node);
    rows.row(&[_SWITCH_N]).syntax(parse_switch_n, print_switch_n);
    rows.row(&[ENTER]).syntax(parse_enter, print_enter);
}

fn parse_graph(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let region = p.region(&[])?;
    p.ensure_terminator(region);
    state.result_types =
        yielded_types(p, region)?.into_iter().take_while(|&ty| !is_control(ty)).collect();
    state.regions.push(region);
    p.attr_dict(&mut state.attrs)
}

fn print_graph(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    p.text(" ");
    p.region(op.region(0)?, RegionStyle::FULL);
    p.attr_dict(op, &[]);
    Some(())
}

/// The types of a node's data operands and data results when it states just the type `data`.
fn short_signature(node: &str, data: Type) -> (Vec<Type>, Vec<Type>) {
    let scalar = |width| Type::tensor([], Type::int(width));
    match node {
        "Switch" => (vec![data, scalar(1)], vec![data, data]),
        "_SwitchN" => (vec![data, scalar(32)], Vec::new()),
        "Merge" => (vec![data, data], vec![data, scalar(32)]),
        _ => (vec![data], vec![data]),
    }
}

/// `: type {attrs}`, with the type of the data or the whole signature.
fn parse_types(p: &mut Parser<'_>, state: &mut OpState<'_>, operands: &[Operand]) -> Parse<()> {
    let written = p.colon_type()?;
    if let Some((inputs, results)) = written.as_function() {
        p.add_operands(state, operands, inputs)?;
        state.result_types.extend(results.iter().copied());
    } else {
        let (mut inputs, results) = short_signature(state.def().name.mnemonic(), written);
        let control = control_type("tf_executor");
        inputs.resize(operands.len().max(inputs.len()), control);
        p.add_operands(state, operands, &inputs)?;
        state.result_types.extend(results.into_iter().chain([control]));
    }
    p.attr_dict(&mut state.attrs)
}

fn print_types(p: &mut Printer<'_>, op: Op<'_>, elided: &[&str]) -> Option<()> {
    let data = op.result(0)?.ty();
    let (inputs, results) = short_signature(op.name().mnemonic(), data);
    let is_short = match op.name().mnemonic() {
        // Upstream has no other form for it, even if that loses the operand's type.
        "Exit" => true,
        "Merge" => op.operand_types().take_while(|&ty| !is_control(ty)).eq(inputs),
        "Switch" => {
            op.operand(1)?.ty().rank().is_some()
                && op.operand(0)?.ty() == data
                && op.result_types().take(2).eq(results)
        }
        _ => op.operand(0)?.ty() == data,
    };
    p.text(" : ");
    if is_short {
        p.ty(data)
    } else {
        p.signature(op)
    }
    p.attr_dict(op, elided);
    Some(())
}

fn parse_node(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let operands = p.operands()?;
    parse_types(p, state, &operands)
}

fn print_node(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    p.text(" ");
    p.values(op.operands());
    print_types(p, op, &[])
}

/// `%data, %index of 3 (%controls) : type`.
fn parse_switch_n(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let mut operands = vec![p.operand()?];
    p.expect(",")?;
    operands.push(p.operand()?);
    p.expect("of")?;
    let (at, outputs) = (p.range(), p.integer()?);
    let Some(count) =
        usize::try_from(outputs).ok().filter(|count| (1..=MOST_RESULTS).contains(count))
    else {
        return Err(p.error(at, format!("a switch has 1 to {MOST_RESULTS} outputs")));
    };
    state.attrs.set("num_outs", Attr::i64(outputs));
    if p.at("(") {
        operands.extend(p.delimited("()", Parser::operand)?);
    }
    parse_types(p, state, &operands)?;
    let data = state.operand_type(0).ok_or_else(|| p.give_up())?;
    state.result_types = repeat_n(data, count).chain(once(control_type("tf_executor"))).collect();
    Ok(())
}

fn print_switch_n(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    p.text(" ");
    p.values(op.operands().take(2));
    p.show(format_args!(" of {}", op.results().len().checked_sub(1)?));
    if op.operands().len() > 2 {
        p.text(" (");
        p.values(op.operands().skip(2));
        p.text(")");
    }
    p.text(" : ");
    p.ty(op.result(0)?.ty());
    p.attr_dict(op, &["num_outs"]);
    Some(())
}

/// `%data, %controls frame "name" parallel_iterations 4 constant : type`.
fn parse_enter(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let operands = p.operands()?;
    p.expect("frame")?;
    state.attrs.set("frame_name", Attr::string(p.string()?));
    let iterations = if p.eat("parallel_iterations") { p.integer()? } else { PARALLEL_ITERATIONS };
    state.attrs.set("parallel_iterations", Attr::i64(iterations));
    state.attrs.set("is_constant", Attr::bool(p.eat("constant")));
    parse_types(p, state, &operands)
}

fn print_enter(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    p.text(" ");
    p.values(op.operands());
    p.text(" frame ");
    p.writer().string(op.attr("frame_name")?.as_bytes()?);
    let iterations = op.attr("parallel_iterations").and_then(Attr::as_int);
    if let Some(iterations) = iterations.filter(|&iterations| iterations != PARALLEL_ITERATIONS) {
        p.show(format_args!(" parallel_iterations {iterations}"));
    }
    if op.attr("is_constant").and_then(Attr::as_bool) == Some(true) {
        p.text(" constant ");
    }
    print_types(p, op, &["frame_name", "parallel_iterations", "is_constant"])
}
