//! The syntax of functions, which other dialects' functions share.

use mlir_analyzer_ir::{Attr, Dict, Op, Type};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::verify::signature;
use mlir_analyzer_syntax::{OpState, Parse, Parser, Printer, RegionStyle};

use crate::names::func::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[FUNC]).syntax(parse_function, print_function);
    rows.row(&[CALL_INDIRECT]).syntax(parse_indirect_call, |printer, op| printer.format(op));
}

pub(crate) fn register_sequences(rows: &mut Hooks) {
    rows.row(&[crate::names::transform::NAMED_SEQUENCE]).syntax(parse_function, print_function);
}

/// `private @name(%a: type {attrs}) -> (type {attrs}) attributes {...} { body }`.
pub(crate) fn parse_function(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let arguments = parse_header(p, state)?;
    if p.at("{") && p.peek_second() == "}" && arguments.is_empty() {
        return Err(
            p.error(p.range(), "a function's body cannot be empty; a declaration has no braces")
        );
    }
    state.regions.push(if p.at("{") { p.region(&arguments)? } else { p.empty_region() });
    Ok(())
}

/// All of that but the body, whose arguments it gives.
pub fn parse_header(
    p: &mut Parser<'_>,
    state: &mut OpState<'_>,
) -> Parse<Vec<mlir_analyzer_syntax::Argument>> {
    if matches!(p.peek(), "public" | "private" | "nested") {
        state.attrs.set("sym_visibility", Attr::string(p.bump()));
    }
    let name =
        p.named_attr("sym_name".into(), |p| Ok(Attr::string(p.symbol_name()?.as_bytes())))?;
    state.attrs.set("sym_name", name);
    let (inputs, arguments) = if p.peek_second().starts_with('%') {
        let mut arguments = p.arguments()?;
        (arguments.iter_mut().map(|it| (it.ty, std::mem::take(&mut it.attrs))).collect(), arguments)
    } else {
        let input = |p: &mut Parser<'_>| {
            type_with_attrs(p).and_then(|it| p.optional_location().map(|_| it))
        };
        (p.delimited("()", input)?, Vec::new())
    };
    let results = match p.eat("->") {
        true if p.at("(") => p.delimited("()", type_with_attrs)?,
        true => vec![(p.ty()?, Dict::default())],
        false => Vec::new(),
    };
    let [inputs, results] =
        [("arg_attrs", inputs), ("res_attrs", results)].map(|(name, entries)| {
            let (types, attrs): (Vec<Type>, Vec<Dict>) = entries.into_iter().unzip();
            if attrs.iter().any(|attrs| !attrs.is_empty()) {
                state.attrs.set(name, Attr::array(attrs.into_iter().map(Attr::from)));
            }
            types
        });
    state.attrs.set("function_type", Type::function(inputs, results));
    p.keyword_attr_dict(&mut state.attrs).map(|()| arguments)
}

fn type_with_attrs(p: &mut Parser<'_>) -> Parse<(Type, Dict)> {
    Ok((p.ty()?, if p.at("{") { p.dict()? } else { Dict::default() }))
}

/// The attributes of one argument or result; `list` is `arg_attrs` or `res_attrs`.
pub fn attrs_of<'a>(function: Op<'a>, list: &str, index: usize) -> Option<&'a Dict> {
    function.attr(list)?.as_array()?.get(index)?.as_dict()
}

pub(crate) fn print_function(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let (inputs, results) = signature(op)?;
    let typed = |p: &mut Printer<'_>, list: &str, (index, &ty): (usize, &Type)| {
        p.ty(ty);
        p.dict(" ", attrs_of(op, list, index).into_iter().flat_map(Dict::iter), "");
    };
    if let Some(visibility) = op.attr("sym_visibility") {
        p.show(format_args!(" {}", visibility.as_str()?));
    }
    p.text(" ");
    p.writer().symbol(op.symbol_name()?);
    p.text("(");
    match op.entry(0) {
        Some(entry) => p.list(entry.arguments().enumerate(), |p, (index, it)| {
            p.argument(it, attrs_of(op, "arg_attrs", index))
        }),
        None => p.list(inputs.iter().enumerate(), |p, input| typed(p, "arg_attrs", input)),
    }
    p.text(")");
    if attrs_of(op, "res_attrs", 0).is_some_and(|attrs| !attrs.is_empty()) || results.len() > 1 {
        p.text(" -> (");
        p.list(results.iter().enumerate(), |p, result| typed(p, "res_attrs", result));
        p.text(")");
    } else {
        p.optional_arrow_types(results.iter().copied());
    }
    p.keyword_attr_dict(
        op,
        &["sym_name", "sym_visibility", "function_type", "arg_attrs", "res_attrs"],
    );
    if op.entry(0).is_some() {
        p.text(" ");
        p.region(op.region(0)?, RegionStyle::BODY);
    }
    Some(())
}

/// The callee's type gives those of the other operands and of the results.
fn parse_indirect_call(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let callee = p.operand()?;
    let operands = p.delimited("()", Parser::operand)?;
    p.attr_dict(&mut state.attrs)?;
    p.expect(":")?;
    let (inputs, results) = p.signature()?;
    state.add_operands(&[callee], Type::function(&*inputs, &*results));
    state.result_types = results.into();
    p.add_operands(state, &operands, &inputs)
}
