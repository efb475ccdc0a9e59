//! The syntax of loops and conditionals.

use mlir_analyzer_ir::{Attr, NewOp, Op, Type};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::{after, group, parse_mixed, print_between, print_mixed};
use mlir_analyzer_syntax::{
    Argument, Directive, OpState, Parse, Parser, Printer, RegionStyle, Slot, View,
};

use crate::names::scf::*;
use crate::ops::regions::{
    self, Carried, parse_counters, print_assignments, print_body, print_results,
};

pub(crate) const FORALL_BOUNDS: [(&str, &str); 3] = [
    ("staticLowerBound", "dynamicLowerBound"),
    ("staticUpperBound", "dynamicUpperBound"),
    ("staticStep", "dynamicStep"),
];

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[FOR]).syntax(parse_for, print_for);
    rows.row(&[IF]).syntax(parse_if, print_if);
    rows.row(&[WHILE]).syntax(regions::parse_while, regions::print_while);
    rows.row(&[FORALL]).syntax(parse_forall, print_forall);
    rows.row(&[PARALLEL]).syntax(parse_parallel, print_parallel);
    rows.row(&[EXECUTE_REGION]).syntax(parse_execute, print_execute);
    rows.directive("SwitchCases", Directive { parse: parse_cases, print: print_cases });
}

fn parse_for(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    if p.eat("unsigned") {
        state.attrs.set("unsignedCmp", Attr::unit());
    }
    let counter = p.value_name()?;
    let bounds = [
        after(p, "=", Parser::operand)?,
        after(p, "to", Parser::operand)?,
        after(p, "step", Parser::operand)?,
    ];
    let carried = Carried::parse(p, "iter_args")?;
    let ty = if p.eat(":") { p.ty()? } else { Type::index() };
    state.add_operands(&bounds, ty);
    carried.finish(p, state, vec![Argument::new(counter, ty)])?;
    p.attr_dict(&mut state.attrs)
}

fn print_for(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let body = op.entry(0)?;
    let counter = body.argument(0)?;
    print_between(
        p,
        if op.attr("unsignedCmp").is_some() { " unsigned " } else { " " },
        [counter],
        "",
    );
    for (index, word) in [" = ", " to ", " step "].into_iter().enumerate() {
        print_between(p, word, [op.operand(index)?], "");
    }
    print_assignments(p, " iter_args", body.arguments().skip(1), op.operands().skip(3));
    print_results(p, op);
    if !counter.ty().is_index() {
        p.text("  : ");
        p.ty(counter.ty());
    }
    print_body(p, op, 0)?;
    p.attr_dict(op, &["unsignedCmp"]);
    Some(())
}

fn parse_if(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    state.add_operands(&[p.operand()?], Type::int(1));
    state.result_types = p.optional_arrow_types()?.into();
    regions::parse_branches(p, state)
}

fn print_if(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_between(p, " ", op.operands(), "");
    print_results(p, op);
    regions::print_branches(p, op)?;
    p.attr_dict(op, &[]);
    Some(())
}

/// `(%i) in (%n)` counts from 0 by 1; `(%i) = (0) to (%n) step (2)` says how.
fn parse_forall(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let mut arguments = parse_counters(p)?;
    let list = |p: &mut Parser<'_>| parse_mixed(p, "()");
    let all = |number: i64| (Vec::new(), Attr::i64_array(arguments.iter().map(|_| number)));
    let bounds = match p.eat("in") {
        true => [all(0), list(p)?, all(1)],
        false => [after(p, "=", list)?, after(p, "to", list)?, after(p, "step", list)?],
    };
    let shared = Carried::parse(p, "shared_outs")?;
    state.set_segment_sizes(
        bounds.iter().map(|(values, _)| values.len()).chain([shared.first_values.len()]),
    );
    for ((values, numbers), (name, _)) in bounds.into_iter().zip(FORALL_BOUNDS) {
        state.add_operands(&values, Type::index());
        state.attrs.set(name, numbers);
    }
    p.add_operands(state, &shared.first_values, &shared.types)?;
    state.result_types = shared.types.into();
    arguments.extend(shared.arguments);
    let region = p.region(&arguments)?;
    state.regions.push(region);
    let last = p.body().region(region).blocks().next_back();
    let is_ended = last.and_then(|block| block.last()).is_some_and(|op| op.is(FORALL_IN_PARALLEL));
    if !is_ended {
        let body = last.map(|block| block.id()).unwrap_or_else(|| p.implied_block(region, &[]));
        let writes = p.empty_region();
        p.implied_block(writes, &[]);
        p.implied_op(body, NewOp::new(FORALL_IN_PARALLEL).region(writes));
    }
    p.attr_dict(&mut state.attrs)
}

fn print_forall(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let [lower, upper, step] = FORALL_BOUNDS.map(|(name, _)| op.attr(name).and_then(Attr::as_ints));
    let is_plain = lower?.iter().all(|&bound| bound == 0) && step?.iter().all(|&step| step == 1);
    let (rank, body) = (upper?.len(), op.entry(0)?);
    print_between(p, " (", body.arguments().take(rank), ")");
    let words = if is_plain { ["", " in ", ""] } else { [" = ", " to ", " step "] };
    for (word, (numbers, values)) in
        words.into_iter().zip(FORALL_BOUNDS).filter(|(word, _)| !word.is_empty())
    {
        p.text(word);
        print_mixed(p, "()", op.attr(numbers)?, &group(p, op, values)?)?;
    }
    print_assignments(
        p,
        " shared_outs",
        body.arguments().skip(rank),
        group(p, op, "outputs")?.into_iter(),
    );
    print_results(p, op);
    print_body(p, op, 0)?;
    p.attr_dict(op, &FORALL_BOUNDS.map(|(name, _)| name));
    Some(())
}

fn parse_parallel(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let counters = parse_counters(p)?;
    let list = |p: &mut Parser<'_>| p.delimited("()", Parser::operand);
    let bounds = [after(p, "=", list)?, after(p, "to", list)?, after(p, "step", list)?];
    let first_values = if p.eat("init") { list(p)? } else { Vec::new() };
    let types = p.optional_arrow_types()?;
    state.set_segment_sizes(bounds.iter().chain([&first_values]).map(Vec::len));
    state.add_operands(&bounds.concat(), Type::index());
    Carried { arguments: Vec::new(), first_values, types }.finish(p, state, counters)?;
    p.attr_dict(&mut state.attrs)
}

fn print_parallel(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_between(p, " (", op.entry(0)?.arguments(), ")");
    for (word, name) in [
        (" = (", "lowerBound"),
        (" to (", "upperBound"),
        (" step (", "step"),
        (" init (", "initVals"),
    ] {
        let values = group(p, op, name)?;
        if !values.is_empty() {
            print_between(p, word, values, ")");
        }
    }
    p.optional_arrow_types(op.result_types());
    p.text(" ");
    p.region(op.region(0)?, RegionStyle::BODY);
    p.attr_dict(op, &[]);
    Some(())
}

fn parse_execute(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    state.result_types = p.optional_arrow_types()?.into();
    if p.eat("no_inline") {
        state.attrs.set("no_inline", Attr::unit());
    }
    state.regions.push(p.region(&[])?);
    p.attr_dict(&mut state.attrs)
}

fn print_execute(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    p.optional_arrow_types(op.result_types());
    p.text(if op.attr("no_inline").is_some() { " no_inline " } else { " " });
    p.region(op.region(0)?, RegionStyle::BODY);
    p.attr_dict(op, &["no_inline"]);
    Some(())
}

/// `case 1 { ... } case 2 { ... }`.
fn parse_cases(p: &mut Parser<'_>, slots: &mut [Slot]) -> Parse<()> {
    let [values, regions] = slots else { return Err(p.give_up()) };
    let mut numbers = Vec::new();
    while p.eat("case") {
        numbers.push(p.integer()?);
        regions.regions.push(p.region(&[])?);
    }
    values.attr = Some(Attr::i64_array(numbers));
    Ok(())
}

fn print_cases(p: &mut Printer<'_>, _: Op<'_>, views: &[View<'_>]) -> Option<()> {
    let [values, regions] = views else { return None };
    for (number, &region) in values.attr.as_ref()?.as_ints()?.into_iter().zip(&regions.regions) {
        p.newline();
        p.show(format_args!("case {number} "));
        p.region(region, RegionStyle::BODY);
    }
    Some(())
}
