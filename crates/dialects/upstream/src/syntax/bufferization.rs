//! The syntax of allocations, and the older syntax of conversions.

use mlir_analyzer_ir::{Attr, Op, Type};
use mlir_analyzer_schema::Derivation;
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::{after, group, print_between};
use mlir_analyzer_syntax::{OpState, Parse, Parser, Printer};

use super::retired::renamed;
use crate::names::bufferization::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ALLOC_TENSOR]).syntax(parse_allocation, print_allocation);
    rows.row(&[TO_TENSOR, TO_BUFFER, TO_MEMREF]).syntax(parse_conversion, |p, op| p.format(op));
    rows.row(&[TO_MEMREF]).upgrade(|p, _| renamed(p, TO_BUFFER));
    rows.row(&[DEALLOC]).infer_results(|state| {
        let retained =
            *state.attrs.get(mlir_analyzer_schema::OPERAND_SEGMENTS)?.as_ints()?.last()?;
        Some(state.operands.iter().take(retained as usize).map(|_| Type::int(1)).collect())
    });
}

/// `(%size) copy(%tensor) size_hint=%count : type`.
fn parse_allocation(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let sizes = p.delimited("()", Parser::operand)?;
    let copied = if p.eat("copy") { p.delimited("()", Parser::operand)? } else { Vec::new() };
    let hint = if p.eat("size_hint") { vec![after(p, "=", Parser::operand)?] } else { Vec::new() };
    p.attr_dict(&mut state.attrs)?;
    let ty = p.colon_type()?;
    state.set_segment_sizes([&sizes, &copied, &hint].map(Vec::len));
    for (operands, ty) in [(sizes, Type::index()), (copied, ty), (hint, Type::index())] {
        state.add_operands(&operands, ty);
    }
    state.result_types.push(ty);
    Ok(())
}

fn print_allocation(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_between(p, "(", group(p, op, "dynamic_sizes")?, ")");
    for (name, before, after) in [("copy", " copy(", ")"), ("size_hint", " size_hint=", "")] {
        group(p, op, name)?.into_iter().for_each(|value| print_between(p, before, [value], after));
    }
    p.attr_dict(op, &[]);
    p.text(" : ");
    p.types(op.result_types());
    Some(())
}

/// `%x flags : type to type`. Before LLVM 20 only the type of the memref was written.
fn parse_conversion(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let source = p.operand()?;
    for flag in state.def().attrs.iter().filter(|flag| p.eat(&flag.name)) {
        state.attrs.set(flag.name, Attr::unit());
    }
    p.attr_dict(&mut state.attrs)?;
    p.expect(":")?;
    let (at, first) = (p.range(), p.ty()?);
    let (from, to) = match Derivation::Tensor.apply(first).filter(|_| !p.at("to")) {
        Some(tensor) => {
            let (from, to) =
                if state.def().name == TO_TENSOR { (first, tensor) } else { (tensor, first) };
            p.old_spelling(
                p.range_since(at),
                "the op now has both of its types",
                format!("{from} to {to}"),
            );
            (from, to)
        }
        None => (first, after(p, "to", Parser::ty)?),
    };
    state.add_operands(&[source], from);
    state.result_types.push(to);
    Ok(())
}
