//! The commonest hand-written syntax of the `llvm` dialect. A rarer spelling is read loosely.

use mlir_analyzer_ir::{Attr, Op, Type};
use mlir_analyzer_schema::{AttrDef, OPERAND_SEGMENTS};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::{after, print_between};
use mlir_analyzer_syntax::{OpState, Parse, Parser, Printer, SyntaxKind};

use crate::names::llvm::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[CALL]).syntax(parse_call, print_call);
    rows.row(&[ALLOCA]).syntax(parse_alloca, print_alloca);
    rows.row(&[ICMP, FCMP]).syntax(parse_comparison, print_comparison);
    rows.row(&[ADD, SUB, MUL, SHL, TRUNC]).syntax(parse_wrapping, print_wrapping);
}

fn expect_or_give_up(p: &mut Parser<'_>, token: &str) -> Parse<()> {
    if p.eat(token) { Ok(()) } else { Err(p.give_up()) }
}

/// `@callee(%a) : (i32) -> i32`, with no convention, variadic type, bundle or argument attribute.
fn parse_call(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    if p.kind() != SyntaxKind::SymbolName {
        return Err(p.give_up());
    }
    state.attrs.set("callee", p.named_attr("callee".into(), Parser::attr)?);
    let operands = p.delimited("()", Parser::operand)?;
    p.attr_dict(&mut state.attrs)?;
    expect_or_give_up(p, ":")?;
    let (inputs, results) = p.attempt(Parser::signature).ok_or_else(|| p.give_up())?;
    state.attrs.set("op_bundle_sizes", Attr::i32_array([]));
    state.set_segment_sizes([operands.len(), 0]);
    state.result_types = results.into();
    p.add_operands(state, &operands, &inputs)
}

fn print_call(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let spelled =
        ["var_callee_type", "CConv", "TailCallKind", "op_bundle_tags", "arg_attrs", "res_attrs"];
    if spelled.iter().any(|name| op.attrs().contains(name))
        || !op.attr("op_bundle_sizes")?.as_ints()?.is_empty()
    {
        return None;
    }
    p.show(format_args!(" {}", op.attr("callee")?));
    print_between(p, "(", op.operands(), ")");
    p.attr_dict(op, &["callee", "op_bundle_sizes", OPERAND_SEGMENTS]);
    p.text(" : ");
    p.signature(op);
    Some(())
}

/// `inalloca %count x f32 : (i64) -> !llvm.ptr`
fn parse_alloca(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    if p.eat("inalloca") {
        state.attrs.set("inalloca", Attr::unit());
    }
    let count = p.operand()?;
    state.attrs.set("elem_type", after(p, "x", Parser::ty)?);
    p.attr_dict(&mut state.attrs)?;
    let (inputs, results) = after(p, ":", Parser::signature)?;
    state.result_types = results.into();
    p.add_operands(state, &[count], &inputs)
}

fn print_alloca(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_between(
        p,
        if op.attrs().contains("inalloca") { " inalloca " } else { " " },
        op.operands(),
        " x ",
    );
    p.ty(op.attr("elem_type")?.as_type()?);
    p.attr_dict(op, &["elem_type", "inalloca"]);
    p.text(" : ");
    p.signature(op);
    Some(())
}

/// `"slt" %a, %b : i32`
fn parse_comparison(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let predicate: &AttrDef = state.def().attr("predicate").ok_or_else(|| p.give_up())?;
    state.attrs.set(predicate.name, p.named_attr(predicate.name, |p| p.spelled_attr(predicate))?);
    let operands = [p.operand()?, after(p, ",", Parser::operand)?];
    p.attr_dict(&mut state.attrs)?;
    let ty = p.colon_type()?;
    if ty.to_string().starts_with("!llvm.vec") {
        return Err(p.give_up());
    }
    state.add_operands(&operands, ty);
    state.result_types.push(ty.with_element(Type::int(1)));
    Ok(())
}

fn print_comparison(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let cases = p.def(op)?.attr("predicate")?.constraint.enumeration()?;
    p.show(format_args!(" \"{}\"", cases.case_of(op.attr("predicate")?)?));
    print_between(p, " ", op.operands(), "");
    p.attr_dict(op, &["predicate"]);
    p.text(" : ");
    p.types(op.operand_types().take(1));
    Some(())
}

/// By their bits in `overflowFlags`.
const OVERFLOW_FLAGS: [&str; 2] = ["nsw", "nuw"];

/// `%a, %b overflow<nsw> : i32`, or for `trunc`, `%a overflow<nsw> : i64 to i32`.
fn parse_wrapping(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let operands = p.separated(Parser::operand)?;
    if p.eat("overflow") {
        let bits = p.delimited("<>", |p| {
            let bit = OVERFLOW_FLAGS.iter().position(|flag| p.eat(flag));
            bit.ok_or_else(|| p.give_up())
        })?;
        let flags = bits.iter().fold(0, |flags, bit| flags | 1 << bit);
        state.attrs.set("overflowFlags", Attr::int(flags, Type::int(32)));
    }
    // Here `overflowFlags` would be another attribute than the op's own.
    if p.at("{") {
        return Err(p.give_up());
    }
    let ty = p.colon_type()?;
    state.add_operands(&operands, ty);
    state.result_types.push(if state.def().name == TRUNC {
        after(p, "to", Parser::ty)?
    } else {
        ty
    });
    Ok(())
}

fn print_wrapping(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let flags =
        op.attr("overflowFlags").map_or(Some(0), Attr::as_int).filter(|it| (0..4).contains(it))?;
    print_between(p, " ", op.operands(), "");
    if flags != 0 {
        let set: Vec<_> =
            (0..2).filter(|bit| flags >> bit & 1 == 1).map(|bit| OVERFLOW_FLAGS[bit]).collect();
        p.show(format_args!(" overflow<{}>", set.join(", ")));
    }
    p.attr_dict(op, &["overflowFlags"]);
    p.text(" : ");
    if op.is(TRUNC) {
        p.types(op.operand_types());
        p.text(" to ");
    }
    p.types(op.result_types());
    Some(())
}
