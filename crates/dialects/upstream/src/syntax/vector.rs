//! The syntax of the ops on vectors that a format cannot describe.

use mlir_analyzer_ir::{Attr, NewOp, Op, Type};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::{
    after, group, parse_access, parse_mixed, print_access, print_between,
};
use mlir_analyzer_syntax::{OpState, Parse, Parser, Printer, TextRange};

use super::linalg::{parse_iterator_types, parse_trait_attrs, print_trait_attrs};
use super::retired::replaced;
use crate::names::vector::*;
use crate::ops::axes::{
    axes_of, minor_identity, outer_product, shuffled, transfer_mask, usual_transfer_map,
    vector_or_scalar,
};

const MAP: &str = "permutation_map";
const IN_BOUNDS: &str = "in_bounds";
/// What `contract` shows before its operands.
const TRAIT_ATTRS: [&str; 3] = ["indexing_maps", "iterator_types", "kind"];

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[TRANSFER_READ, TRANSFER_WRITE]).syntax(parse_transfer, print_transfer);
    rows.row(&[TRANSFER_READ, TRANSFER_WRITE]).upgrade(|_, state| {
        if let (Some(map), false) =
            (state.attrs.get(MAP).and_then(Attr::as_affine_map), state.attrs.contains(IN_BOUNDS))
        {
            state.attrs.set(IN_BOUNDS, Attr::array(map.results.iter().map(|_| Attr::bool(false))));
        }
        Ok(())
    });
    rows.row(&[CONTRACT]).syntax(parse_contract, print_contract);
    rows.row(&[OUTERPRODUCT]).syntax(parse_outer_product, print_outer_product);
    rows.row(&[MASK]).syntax(parse_mask, print_mask);
    rows.row(&[EXTRACT]).syntax(parse_extract, |p, op| p.format(op));
    rows.row(&[SHUFFLE]).infer_results(|state| {
        Some(vec![shuffled(state.operand_type(0)?, state.attrs.get("mask")?.as_ints()?.len())])
    });
    rows.row(&[TO_ELEMENTS]).infer_results(|state| {
        let source = state.operand_type(0)?;
        Some(vec![
            source.element();
            source.element_count().filter(|&count| count <= MOST_RESULTS)? as usize
        ])
    });
    rows.row(&[SPLAT]).upgrade(|p, _| replaced(p, BROADCAST));
    rows.row(&[EXTRACTELEMENT]).upgrade(|p, _| replaced(p, EXTRACT));
    rows.row(&[INSERTELEMENT]).upgrade(|p, _| replaced(p, INSERT));
}

/// A short type must not make an op with a great many results.
const MOST_RESULTS: i64 = 1 << 14;

/// `%base[%i], %padding, %mask : base, vector` or `%vector, %base[%i], %mask : vector, base`.
fn parse_transfer(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let is_write = state.def().name == TRANSFER_WRITE;
    let (value, (base, indices)) = match is_write {
        true => (p.operand()?, after(p, ",", parse_access)?),
        false => {
            parse_access(p).and_then(|access| Ok((after(p, ",", Parser::operand)?, access)))?
        }
    };
    let mask = if p.eat(",") { Some(p.operand()?) } else { None };
    p.attr_dict(&mut state.attrs)?;
    let (first, second) = (p.colon_type()?, after(p, ",", Parser::ty)?);
    let (base_type, moved) = if is_write { (second, first) } else { (first, second) };
    if base_type.as_dialect().is_some() || base_type.is_unknown() || moved.is_unknown() {
        return Err(p.give_up());
    }
    let written = state.attrs.get(MAP).and_then(Attr::as_affine_map).cloned();
    let Some(map) = written.or_else(|| usual_transfer_map(base_type, moved)) else {
        return Err(p.error(
            p.op_name_range(),
            format!("a transfer between `{base_type}` and `{moved}` needs a `{MAP}`"),
        ));
    };
    if is_write {
        state.add_operands(&[value], moved);
    }
    state.add_operands(&[base], base_type);
    state.add_operands(&indices, Type::index());
    let masks = usize::from(mask.is_some());
    if is_write {
        state.set_segment_sizes([1, 1, indices.len(), masks]);
        state.result_types.extend(base_type.is_tensor().then_some(base_type));
    } else {
        state.add_operands(&[value], base_type.element());
        state.set_segment_sizes([1, indices.len(), 1, masks]);
        state.result_types.push(moved);
    }
    state.operands.extend(mask.map(|mask| (mask, transfer_mask(&map, moved))));
    if !state.attrs.contains(MAP) {
        state.attrs.set(MAP, map);
    }
    Ok(())
}

fn print_transfer(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let (base, stored) =
        (*group(p, op, "base")?.first()?, group(p, op, "valueToStore").unwrap_or_default());
    stored.iter().for_each(|&value| print_between(p, " ", [value], ","));
    print_access(p, base, group(p, op, "indices")?);
    for value in [group(p, op, "padding"), group(p, op, "mask")].into_iter().flatten().flatten() {
        print_between(p, ", ", [value], "");
    }
    let map = op.attr(MAP)?.as_affine_map()?;
    let is_usual = minor_identity(map.dims, map.results.len()).as_ref() == Some(map);
    let has_bounds =
        op.attr(IN_BOUNDS)?.as_array()?.iter().any(|flag| flag.as_bool() == Some(true));
    p.attr_dict(op, &[if is_usual { MAP } else { "" }, if has_bounds { "" } else { IN_BOUNDS }]);
    p.text(" : ");
    p.types(stored.into_iter().chain([base]).chain(op.results()).take(2).map(|value| value.ty()));
    Some(())
}

fn parse_contract(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    parse_trait_attrs(p, &mut state.attrs)?;
    let operands = p.separated(Parser::operand)?;
    p.attr_dict(&mut state.attrs)?;
    parse_iterator_types(&mut state.attrs, p, "vector.iterator_type")?;
    let (lhs, rhs) = (p.colon_type()?, after(p, ",", Parser::ty)?);
    // MLIR reads more types here, and ignores them.
    if p.eat(",") {
        p.types()?;
    }
    let types = [lhs, rhs, after(p, "into", Parser::ty)?];
    state.result_types.push(types[2]);
    p.add_operands(state, &operands, &types)
}

fn print_contract(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_trait_attrs(p, op, &TRAIT_ATTRS)?;
    print_between(p, " ", op.operands(), "");
    p.attr_dict(op, &TRAIT_ATTRS);
    p.text(" : ");
    p.types(op.operand_types().take(2));
    p.text(" into ");
    p.types(op.result_types());
    Some(())
}

fn parse_outer_product(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let operands = p.separated(Parser::operand)?;
    p.attr_dict(&mut state.attrs)?;
    let (lhs, rhs) = (p.colon_type()?, after(p, ",", Parser::ty)?);
    let types = [lhs, rhs, outer_product(lhs, rhs)];
    state.result_types.push(types[2]);
    p.add_operands(state, &operands, &types[..operands.len().clamp(2, 3)])
}

fn print_outer_product(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_between(p, " ", op.operands(), "");
    if op.operands().len() > 2 {
        p.attr_dict(op, &[]);
    }
    p.text(" : ");
    p.types(op.operand_types().take(2));
    Some(())
}

/// `%mask, %passthru { op } : type -> types`. The region yields the results of its op.
fn parse_mask(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let operands = p.separated(Parser::operand)?;
    let region = p.region(&[])?;
    state.regions.push(region);
    p.attr_dict(&mut state.attrs)?;
    let mask = p.colon_type()?;
    state.result_types = p.optional_arrow_types()?.into();
    let only = p
        .body()
        .region(region)
        .entry()
        .and_then(|block| block.last())
        .filter(|op| op.is_exact() && !op.is(YIELD));
    match only.and_then(|op| Some((op.block()?.id(), op.result_ids().to_vec()))) {
        Some((block, results)) => _ = p.implied_op(block, NewOp::new(YIELD).operands(results)),
        None => p.ensure_terminator(region),
    }
    let types: Vec<Type> = [mask]
        .into_iter()
        .chain(state.result_types.first().copied())
        .take(operands.len())
        .collect();
    p.add_operands(state, &operands, &types)
}

fn print_mask(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_between(p, " ", op.operands(), " { ");
    p.op(op.entry(0)?.first()?);
    p.text(" }");
    p.attr_dict(op, &[]);
    p.text(" : ");
    p.ty(op.operand(0)?.ty());
    p.text(if op.results().len() > 0 { " -> " } else { "" });
    p.types(op.result_types());
    Some(())
}

/// Before LLVM 18 only the type of the source was written.
fn parse_extract(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let (source, (values, numbers)) = (p.operand()?, parse_mixed(p, "[]")?);
    p.attr_dict(&mut state.attrs)?;
    p.expect(":")?;
    let (at, first) = (TextRange::empty(p.range().start()), p.ty()?);
    let depth = numbers.as_ints().map_or(0, |numbers| numbers.len());
    let (result, source_type) = match axes_of(first).get(depth..) {
        Some(rest) if first.is_vector() && !p.at("from") && values.is_empty() => {
            let result = vector_or_scalar(rest, first.element());
            p.old_spelling(
                at,
                "the op now has the type of its result too",
                format!("{result} from "),
            );
            (result, first)
        }
        _ => (first, after(p, "from", Parser::ty)?),
    };
    state.add_operands(&[source], source_type);
    state.add_operands(&values, Type::index());
    state.attrs.set("static_position", numbers);
    state.result_types.push(result);
    Ok(())
}
