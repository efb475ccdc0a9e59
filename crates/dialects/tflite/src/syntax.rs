//! The syntax of TFLite's attributes, binary ops and control nodes.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, DialectValue, Dict, Name, Op};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_syntax::{OpState, Parse, Parser, Printer};
use mlir_analyzer_tf::syntax::types::parse_bytes;
use mlir_analyzer_tf::syntax::wrapper;

use crate::names::tfl::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.attr("const_bytes", parse_bytes);
    rows.attr("sparsity_parameter dimension_metadata external_buffer", parse_struct);
    rows.row(&[
        ADD, SUB, MUL, DIV, FLOOR_DIV, POW, SQUARED_DIFFERENCE, NOT_EQUAL, LESS, LESS_EQUAL,
        GREATER, GREATER_EQUAL, LOGICAL_AND, LOGICAL_OR,
    ])
    .syntax(parse_binary, print_binary);
    rows.row(&[CONTROL_NODE]).syntax(
        |p, state| wrapper::parse(p, state, "controls"),
        |p, op| wrapper::print(p, op, "controls"),
    );
}

/// `%a, %b {attrs} : type`, or the generic form without its quotes.
fn parse_binary(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    if p.at("(") {
        return p.generic_syntax(state);
    }
    let operands = p.operands()?;
    p.attr_dict(&mut state.attrs)?;
    let ty = p.colon_type()?;
    state.add_operands(&operands, ty);
    state.result_types.push(ty);
    Ok(())
}

fn print_binary(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let ty = op.result(0)?.ty();
    if op.operand_types().all(|operand| operand == ty) {
        p.text(" ");
        p.values(op.operands());
        p.attr_dict(op, &[]);
        p.text(" : ");
        p.ty(ty);
    } else {
        p.generic_syntax(op);
    }
    Some(())
}

/// Parses a field's value, and gives its spelling too.
type Field = fn(&mut Parser<'_>) -> Parse<(Attr, String)>;

fn fields_of(mnemonic: &str) -> &'static [(&'static str, Field)] {
    match mnemonic {
        "sparsity_parameter" => {
            &[("traversal_order", list), ("block_map", list), ("dim_metadata", dimensions)]
        }
        "dimension_metadata" => {
            &[("format", format), ("dense_size", number), ("segments", list), ("indices", list)]
        }
        _ => &[("group_name", string), ("offset", number), ("length", number), ("packing", string)],
    }
}

/// `<name = value, ...>` with every field once, in any order.
fn parse_struct(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    let fields = fields_of(name.mnemonic());
    let (mut params, mut spelled) = (Dict::default(), vec![String::new(); fields.len()]);
    for index in 0..fields.len() {
        p.expect(if index == 0 { "<" } else { "," })?;
        let missing =
            || fields.iter().enumerate().filter(|(_, (field, _))| !params.contains(field));
        let Some((place, &(field, parse))) = missing().find(|(_, (field, _))| p.at(field)) else {
            return Err(
                p.expected(&missing().map(|(_, (field, _))| format!("`{field}`")).join(" or "))
            );
        };
        p.bump();
        p.expect("=")?;
        let (value, text) = parse(p)?;
        params.set(field, value);
        spelled[place] = format!("{field} = {text}");
    }
    p.expect(">")?;
    Ok(DialectValue::new(name, params, format!("{name}<{}>", spelled.join(", "))))
}

fn number(p: &mut Parser<'_>) -> Parse<(Attr, String)> {
    p.integer().map(|number| (Attr::i64(number), number.to_string()))
}

fn list(p: &mut Parser<'_>) -> Parse<(Attr, String)> {
    let numbers = p.integer_list()?;
    Ok((Attr::i64_array(numbers.iter().copied()), format!("{numbers:?}")))
}

fn string(p: &mut Parser<'_>) -> Parse<(Attr, String)> {
    p.string().map(Attr::string).map(|attr| (attr.clone(), attr.to_string()))
}

fn format(p: &mut Parser<'_>) -> Parse<(Attr, String)> {
    let attr = p.stripped_attr("tfl.dimension_type_attr".into())?;
    let case = attr.as_case().ok_or_else(|| p.give_up())?.into();
    Ok((attr, case))
}

fn dimensions(p: &mut Parser<'_>) -> Parse<(Attr, String)> {
    let mut dimensions = Vec::new();
    // A comma before a name starts the next field.
    while dimensions.is_empty()
        || p.at(",") && p.peek_second().starts_with(['<', '#']) && p.eat(",")
    {
        dimensions.push(p.stripped_attr("tfl.dimension_metadata".into())?);
    }
    let text =
        dimensions.iter().filter_map(Attr::as_dialect).map(DialectValue::stripped).join(", ");
    Ok((Attr::array(dimensions), text))
}
