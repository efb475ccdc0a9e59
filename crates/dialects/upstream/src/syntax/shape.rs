//! The syntax of constants and regions.

use mlir_analyzer_ir::{Dense, Op, Type};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::print_between;
use mlir_analyzer_syntax::{OpState, Parse, Parser, Printer, RegionStyle};

use super::func::{parse_function, print_function};
use crate::names::shape::*;
use crate::ops::regions::{parse_body, print_body, print_results};

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[FUNC]).syntax(parse_function, print_function);
    rows.row(&[ASSUMING]).syntax(parse_assuming, print_assuming);
    rows.row(&[CONST_SHAPE]).syntax(parse_constant, print_constant);
    rows.row(&[REDUCE]).syntax(parse_reduce, print_reduce);
    rows.row(&[CONST_SIZE]).name_results(|op| {
        op.attr("value")
            .and_then(|value| Some((0, format!("c{}", value.as_int()?))))
            .into_iter()
            .collect()
    });
}

fn parse_assuming(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let witness = state.def().operands.first().and_then(|witness| witness.constraint.only_type());
    state.add_operands(&[p.operand()?], witness.ok_or_else(|| p.give_up())?);
    state.result_types = p.optional_arrow_types()?.into();
    parse_body(p, state, &[])?;
    p.attr_dict(&mut state.attrs)
}

fn print_assuming(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_between(p, " ", op.operands(), "");
    print_results(p, op);
    print_body(p, op, 0)?;
    p.attr_dict(op, &[]);
    Some(())
}

fn parse_constant(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    p.attr_dict(&mut state.attrs)?;
    let sizes = p.integer_list()?;
    state
        .attrs
        .set("shape", Dense::from_ints(Type::tensor([sizes.len() as i64], Type::index()), sizes));
    state.result_types.push(p.colon_type()?);
    Ok(())
}

fn print_constant(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    p.text(" ");
    p.attr_dict(op, &["shape"]);
    p.integer_list(op.attr("shape")?.as_ints()?);
    p.text(" : ");
    p.types(op.result_types());
    Some(())
}

/// `(%shape, %first) : type -> types { ... }`.
fn parse_reduce(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let (operands, shape) = (p.delimited("()", Parser::operand)?, p.colon_type()?);
    state.result_types = p.optional_arrow_types()?.into();
    let types = [&[shape], &state.result_types[..]].concat();
    p.add_operands(state, &operands, &types)?;
    state.regions.push(p.region(&[])?);
    p.attr_dict(&mut state.attrs)
}

fn print_reduce(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_between(p, "(", op.operands(), ") : ");
    p.ty(op.operand(0)?.ty());
    p.optional_arrow_types(op.result_types());
    p.text(" ");
    p.region(op.region(0)?, RegionStyle::FULL);
    p.attr_dict(op, &[]);
    Some(())
}
