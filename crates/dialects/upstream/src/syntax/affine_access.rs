//! The syntax of the ops that index a memref by affine expressions.

use mlir_analyzer_ir::{Op, Type, Value};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::{after, print_between};
use mlir_analyzer_syntax::{OpState, Operand, Parse, Parser, Printer};

use super::memref::{parse_cache_hints, print_cache_hints};
use crate::names::affine::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[LOAD, VECTOR_LOAD, STORE, VECTOR_STORE]).syntax(parse_transfer, print_transfer);
    rows.row(&[PREFETCH]).syntax(parse_prefetch, print_prefetch);
    rows.row(&[DMA_START, DMA_WAIT]).syntax(parse_dma, print_dma);
}

/// `%buffer[%i + 1]`, whose map becomes the attribute `map`.
struct Access {
    buffer: Operand,
    inputs: Vec<Operand>,
}

impl Access {
    fn parse(p: &mut Parser<'_>, state: &mut OpState<'_>, map: &'static str) -> Parse<Access> {
        let (buffer, (indices, inputs)) = (p.operand()?, p.affine_map_of_values("[]")?);
        state.attrs.set(map, indices);
        Ok(Access { buffer, inputs })
    }

    fn add(&self, state: &mut OpState<'_>, ty: Type) {
        state.add_operands(&[self.buffer], ty);
        state.add_operands(&self.inputs, Type::index());
    }

    /// Takes the buffer and the map's inputs from `operands`, and gives the buffer's type.
    fn print<'a>(
        p: &mut Printer<'_>,
        op: Op<'a>,
        map: &str,
        operands: &mut impl Iterator<Item = Value<'a>>,
    ) -> Option<Type> {
        let (buffer, map) = (operands.next()?, op.attr(map)?.as_affine_map()?);
        let [dims, symbols] =
            [map.dims, map.symbols].map(|count| operands.take(count as usize).collect::<Vec<_>>());
        print_between(p, " ", [buffer], "[");
        p.list(&map.results, |p, expr| p.affine_expr_of_values(expr, &dims, &symbols));
        p.text("]");
        Some(buffer.ty())
    }
}

fn parse_transfer(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let mnemonic = state.def().name.mnemonic();
    let stored = if mnemonic.ends_with("store") {
        Some(p.operand().and_then(|value| p.expect(",").map(|()| value))?)
    } else {
        None
    };
    let access = Access::parse(p, state, "map")?;
    p.attr_dict(&mut state.attrs)?;
    let buffer = p.colon_type()?;
    let moved =
        if mnemonic.starts_with("vector") { after(p, ",", Parser::ty)? } else { buffer.element() };
    match stored {
        Some(value) => state.add_operands(&[value], moved),
        None => state.result_types.push(moved),
    }
    access.add(state, buffer);
    Ok(())
}

fn print_transfer(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let mut operands = op.operands();
    let moved = op
        .result(0)
        .or_else(|| operands.next().inspect(|&stored| print_between(p, " ", [stored], ",")))?;
    let buffer = Access::print(p, op, "map", &mut operands)?;
    p.attr_dict(op, &["map"]);
    p.text(" : ");
    p.types(
        [buffer].into_iter().chain(op.name().mnemonic().starts_with("vector").then(|| moved.ty())),
    );
    Some(())
}

fn parse_prefetch(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let (access, ty) = (Access::parse(p, state, "map")?, parse_cache_hints(p, state)?);
    access.add(state, ty);
    Ok(())
}

fn print_prefetch(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    Access::print(p, op, "map", &mut op.operands())?;
    print_cache_hints(p, op)
}

/// An access for each of the op's maps, then counts, then the type of each buffer.
fn parse_dma(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let mut accesses = Vec::new();
    for map in &state.def().attrs {
        accesses.push(Access::parse(p, state, map.name.as_str())?);
        p.expect(",")?;
    }
    let mut counts = vec![p.operand()?];
    if p.eat(",") {
        counts.extend(p.operands()?);
    }
    for (index, access) in accesses.iter().enumerate() {
        access.add(state, after(p, if index == 0 { ":" } else { "," }, Parser::ty)?);
    }
    state.add_operands(&counts, Type::index());
    Ok(())
}

fn print_dma(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let (mut operands, mut types) = (op.operands(), Vec::new());
    for map in &p.def(op)?.attrs {
        types.push(Access::print(p, op, &map.name, &mut operands)?);
        p.text(",");
    }
    print_between(p, " ", operands, " : ");
    p.types(types);
    Some(())
}
