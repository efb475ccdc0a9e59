//! The syntax of the ops on memrefs that a format cannot describe.

use mlir_analyzer_ir::{Attr, Op, Type};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::{after, parse_access, print_access, print_between};
use mlir_analyzer_syntax::{Directive, OpState, Parse, Parser, Printer, RegionStyle, Slot, View};

use crate::names::memref::*;
use crate::ops::regions::{parse_body, print_body, print_results};

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ALLOCA_SCOPE]).syntax(parse_scope, print_scope);
    rows.row(&[DMA_START]).syntax(parse_dma_start, print_dma_start);
    rows.row(&[GENERIC_ATOMIC_RMW]).syntax(parse_atomic, print_atomic);
    rows.row(&[PREFETCH]).syntax(parse_prefetch, print_prefetch);
    rows.row(&[TRANSPOSE]).syntax(parse_transpose, print_transpose);
    rows.row(&[DISTINCT_OBJECTS])
        .infer_results(|state| Some(state.operands.iter().map(|&(_, ty)| ty).collect()));
    rows.directive(
        "GlobalMemrefOpTypeAndInitialValue",
        Directive { parse: parse_global, print: print_global },
    );
}

fn parse_scope(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    state.result_types = p.optional_arrow_types()?.into();
    parse_body(p, state, &[])?;
    p.attr_dict(&mut state.attrs)
}

fn print_scope(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    p.text(" ");
    print_results(p, op);
    print_body(p, op, 0)?;
    p.attr_dict(op, &[]);
    Some(())
}

/// `%from[%i], %to[%j], %count, %tag[%k], %stride, %per_stride : type, type, type`.
fn parse_dma_start(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let (source, (target, mut after_target)) = (parse_access(p)?, after(p, ",", parse_access)?);
    after_target.push(after(p, ",", Parser::operand)?);
    let (tag, mut after_tag) = after(p, ",", parse_access)?;
    if p.eat(",") {
        after_tag.extend([p.operand()?, after(p, ",", Parser::operand)?]);
    }
    for (separator, (buffer, indices)) in
        [(":", source), (",", (target, after_target)), (",", (tag, after_tag))]
    {
        state.add_operands(&[buffer], after(p, separator, Parser::ty)?);
        state.add_operands(&indices, Type::index());
    }
    Ok(())
}

fn print_dma_start(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let (mut operands, mut types) = (op.operands(), Vec::new());
    for (separator, scalars) in [("", 0), (",", 1), (",", usize::MAX)] {
        let buffer = operands.next()?;
        types.push(buffer.ty());
        p.text(separator);
        print_access(p, buffer, operands.by_ref().take(buffer.ty().rank()?));
        operands.by_ref().take(scalars).for_each(|scalar| print_between(p, ", ", [scalar], ""));
    }
    p.text(" : ");
    p.types(types);
    op.attrs().is_empty().then_some(())
}

fn parse_atomic(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let ((buffer, indices), ty) = (parse_access(p)?, p.colon_type()?);
    state.add_operands(&[buffer], ty);
    state.add_operands(&indices, Type::index());
    state.result_types.push(ty.element());
    state.regions.push(p.region(&[])?);
    p.attr_dict(&mut state.attrs)
}

fn print_atomic(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_access(p, op.operand(0)?, op.operands().skip(1));
    p.text(" : ");
    p.ty(op.operand(0)?.ty());
    p.text(" ");
    p.region(op.region(0)?, RegionStyle::FULL);
    p.attr_dict(op, &[]);
    Some(())
}

fn parse_prefetch(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let ((buffer, indices), ty) = (parse_access(p)?, parse_cache_hints(p, state)?);
    state.add_operands(&[buffer], ty);
    state.add_operands(&indices, Type::index());
    Ok(())
}

fn print_prefetch(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_access(p, op.operand(0)?, op.operands().skip(1));
    print_cache_hints(p, op)
}

/// `, read, locality<3>, data {attrs} : type`, which ends a prefetch. Gives the type.
pub(crate) fn parse_cache_hints(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<Type> {
    let choice = |p: &mut Parser<'_>, yes: &str, no: &str| {
        p.expect(",")?;
        if p.at(yes) || p.at(no) {
            Ok(Attr::bool(p.bump() == yes))
        } else {
            Err(p.expected(&format!("`{yes}` or `{no}`")))
        }
    };
    state.attrs.set("isWrite", choice(p, "write", "read")?);
    [",", "locality", "<"].into_iter().try_for_each(|token| p.expect(token))?;
    state.attrs.set("localityHint", p.attr_of_type(Some(Type::int(32)))?);
    p.expect(">")?;
    state.attrs.set("isDataCache", choice(p, "data", "instr")?);
    p.attr_dict(&mut state.attrs)?;
    p.colon_type()
}

pub(crate) fn print_cache_hints(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let access = if op.attr("isWrite")?.as_bool()? { "write" } else { "read" };
    let cache = if op.attr("isDataCache")?.as_bool()? { "data" } else { "instr" };
    p.show(format_args!(", {access}, locality<{}>, {cache}", op.attr("localityHint")?.as_int()?));
    p.attr_dict(op, &["isWrite", "localityHint", "isDataCache", "map"]);
    p.text(" : ");
    p.ty(op.operand(0)?.ty());
    Some(())
}

fn parse_transpose(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let source = p.operand()?;
    state.attrs.set("permutation", p.affine_map()?);
    p.attr_dict(&mut state.attrs)?;
    state.add_operands(&[source], p.colon_type()?);
    state.result_types.push(after(p, "to", Parser::ty)?);
    Ok(())
}

fn print_transpose(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_between(p, " ", op.operands(), " ");
    p.text(op.attr("permutation")?.to_string().strip_prefix("affine_map<")?.strip_suffix('>')?);
    p.attr_dict(op, &["permutation"]);
    p.text(" : ");
    p.types(op.operand_types());
    p.text(" to ");
    p.types(op.result_types());
    Some(())
}

/// `type`, `type = uninitialized` or `type = dense<...>`.
fn parse_global(p: &mut Parser<'_>, slots: &mut [Slot]) -> Parse<()> {
    let [ty, value] = slots else { return Err(p.give_up()) };
    let (at, buffer) = (p.range(), p.ty()?);
    let shape = buffer.static_shape().filter(|_| buffer.is_memref());
    let shape =
        shape.ok_or_else(|| p.error(p.range_since(at), "a global is a memref of static shape"))?;
    ty.attr = Some(buffer.into());
    if p.eat("=") {
        let contents = Type::tensor(shape, buffer.element());
        value.attr = Some(if p.eat("uninitialized") {
            Attr::unit()
        } else {
            p.attr_of_type(Some(contents))?
        });
    }
    Ok(())
}

fn print_global(p: &mut Printer<'_>, _: Op<'_>, views: &[View<'_>]) -> Option<()> {
    let [ty, value] = views else { return None };
    p.ty(ty.attr.as_ref()?.as_type()?);
    match &value.attr {
        Some(value) if value.is_unit() => p.text(" = uninitialized"),
        Some(value) => {
            p.text(" = ");
            p.writer().attr_without_type(value);
        }
        None => {}
    }
    Some(())
}
