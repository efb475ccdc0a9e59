//! The syntax of `select`, and the names of constants.

use mlir_analyzer_ir::{AttrKind, Op, Type};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::{after, print_between};
use mlir_analyzer_syntax::{OpState, Parse, Parser, Printer};

use super::retired::renamed;
use crate::names::arith::*;
use crate::names::vector;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[SELECT]).syntax(parse_select, print_select);
    rows.row(&[CONSTANT]).name_results(|op| vec![(0, constant_name(op))]);
    rows.row(&[MULI]).name_results(|op| {
        multiple_of_vscale(op).map(|factor| (0, format!("c{factor}_vscale"))).into_iter().collect()
    });
    rows.row(&[MAXF]).upgrade(|p, _| renamed(p, MAXIMUMF));
    rows.row(&[MINF]).upgrade(|p, _| renamed(p, MINIMUMF));
}

fn constant_name(op: Op<'_>) -> String {
    match op.attr("value").map(|value| value.kind()) {
        Some(AttrKind::Integer { value, ty }) if ty.is_int(1) => (*value != 0).to_string(),
        Some(AttrKind::Integer { value, ty }) if ty.is_index() => format!("c{value}"),
        Some(AttrKind::Integer { value, ty }) => format!("c{value}_{ty}"),
        _ => "cst".into(),
    }
}

/// The constant by which `op` multiplies `vector.vscale`, if that is what it does.
fn multiple_of_vscale(op: Op<'_>) -> Option<i64> {
    let producer =
        |name| op.operands().filter_map(|operand| operand.producer()).find(|it| it.is(name));
    producer(vector::VSCALE).and(producer(CONSTANT))?.attr("value")?.as_int()
}

/// `%c, %a, %b : type`; the type of a shaped condition comes before the other.
fn parse_select(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let condition = p.operand()?;
    let choices = [after(p, ",", Parser::operand)?, after(p, ",", Parser::operand)?];
    p.attr_dict(&mut state.attrs)?;
    let first = p.colon_type()?;
    let (condition_type, ty) = if p.eat(",") { (first, p.ty()?) } else { (Type::int(1), first) };
    state.add_operands(&[condition], condition_type);
    state.add_operands(&choices, ty);
    state.result_types.push(ty);
    Ok(())
}

fn print_select(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_between(p, " ", op.operands(), "");
    p.attr_dict(op, &[]);
    p.text(" : ");
    p.types(
        Some(op.operand(0)?.ty()).filter(|ty| ty.is_shaped()).into_iter().chain(op.result_types()),
    );
    Some(())
}
