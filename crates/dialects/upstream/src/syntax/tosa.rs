//! The syntax that formats cannot describe, the `shape` type, and older spellings.

use mlir_analyzer_ir::{Attr, DYNAMIC, Dense, DialectValue, Dict, Name, Op, Type};
use mlir_analyzer_schema::{EnumDef, OpDef, Spelling};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::lists::listed_ints;
use mlir_analyzer_semantics::syntax::{after, print_between};
use mlir_analyzer_syntax::{OpState, Parse, Parser, Printer, RegionStyle, SyntaxKind};

use crate::names::tosa::*;
use crate::ops::regions::{parse_while, print_assignments, print_while};

pub(crate) fn register(rows: &mut Hooks) {
    rows.ty("shape", |p, name| {
        let rank = after(p, "<", Parser::integer)?;
        p.expect(">")?;
        Ok(DialectValue::new(
            name,
            Dict::default().with("rank", Attr::i64(rank)),
            format!("{name}<{rank}>"),
        ))
    });
    rows.row(&[
        APPLY_SCALE, ARGMAX, CAST_FROM_BLOCK_SCALED, CAST_TO_BLOCK_SCALED, CLAMP,
        MATMUL_T_BLOCK_SCALED, MAX_POOL2D, MAXIMUM, MINIMUM, REDUCE_MAX, REDUCE_MIN, RESCALE,
        RESIZE,
    ])
    .syntax(parse_with_cases, print_with_cases)
    .upgrade(upgrade_cases);
    rows.row(&[WHILE_LOOP]).syntax(parse_while, print_while);
    rows.row(&[COND_IF]).syntax(parse_if, print_if);
    rows.row(&[VARIABLE]).syntax(parse_variable, print_variable);
    rows.row(&[CONST, CONST_SHAPE]).upgrade(|p, state| {
        if let Some(values) =
            state.attrs.remove("value").filter(|_| !state.attrs.contains("values"))
        {
            if let Some(at) = p.attr_range("value") {
                p.old_spelling(
                    at,
                    "`value` is now `values`",
                    p.text_of(at).replacen("value", "values", 1),
                );
            }
            state.attrs.set("values", values);
        }
        Ok(())
    });
    rows.every_op().upgrade(|p, state| match is_before_version_1(state) {
        true => Err(p.outdated("this is the op as it was before TOSA 1.0, and it is not checked")),
        false => Ok(()),
    });
}

/// TOSA 1.0 turned attributes into operands, and the other way round.
fn is_before_version_1(state: &OpState<'_>) -> bool {
    let (has, operands) = (|name| state.attrs.contains(name), state.operands.len());
    match state.def().name.mnemonic() {
        "avg_pool2d" | "negate" | "rescale" | "reshape" | "resize" | "slice" | "tile" => {
            operands == 1
        }
        "matmul" | "transpose" => operands == 2,
        "mul" => operands == 2 && has("shift"),
        "conv2d" | "conv3d" | "depthwise_conv2d" | "transpose_conv2d" => operands == 3,
        "pad" => state.operand_type(1).is_some_and(Type::is_tensor),
        "clamp" => has("min_fp"),
        "apply_scale" => has("double_round"),
        _ => false,
    }
}

fn enumeration<'a>(def: &'a OpDef, name: &str) -> Option<&'a EnumDef> {
    match &def.attr(name)?.spelling {
        Spelling::Enum(cases) => Some(cases),
        _ => None,
    }
}

/// Until LLVM 22 the cases were strings.
fn upgrade_cases(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    for name in state.def().attrs.iter().map(|attr| attr.name) {
        let case = |cases: &EnumDef| cases.attr(cases.number(state.attrs.get(&name)?.as_str()?)?);
        if let Some(case) = enumeration(state.def(), &name).and_then(case) {
            p.old_construct(
                p.attr_range(&name).unwrap_or(p.op_name_range()),
                format!("`{name}` is now `{case}`"),
            );
            state.attrs.set(name, case);
        }
    }
    Ok(())
}

/// `%a, %b {mode = CASE} : (types) -> types`: a case of an enumeration is a bare word.
fn parse_with_cases(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let (def, operands) = (state.def(), p.operands()?);
    if p.at("{") {
        let entries = p.delimited("{}", |p| {
            let name = Name::new(&p.keyword_or_string()?);
            p.expect("=")?;
            let cases = enumeration(def, &name).filter(|_| p.kind() == SyntaxKind::Ident);
            Ok((
                name,
                p.named_attr(name, |p| {
                    if let Some(cases) = cases { p.enum_attr(cases) } else { p.attr() }
                })?,
            ))
        })?;
        state.attrs.extend(entries);
    }
    let (inputs, results) = after(p, ":", Parser::signature)?;
    state.result_types = results.into();
    p.add_operands(state, &operands, &inputs)
}

fn print_with_cases(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let def = p.def(op)?;
    print_between(p, " ", op.operands(), "");
    let is_default = |name: Name, value| {
        def.attr(&name).is_some_and(|attr| attr.default.as_ref() == Some(value))
    };
    let mut shown = op.attrs().iter().filter(|&(name, value)| !is_default(name, value)).peekable();
    if shown.peek().is_some() {
        p.text(" {");
        p.list(shown, |p, (name, value)| {
            p.writer().keyword_or_string(&name);
            p.text(" = ");
            match enumeration(def, &name).and_then(|cases| cases.case_of(value)) {
                Some(case) => p.text(&case),
                None => p.attr(value),
            }
        });
        p.text("}");
    }
    p.text(" : ");
    p.signature(op);
    Some(())
}

/// `%c (%a = %x) : type (types) -> types { ... } else { ... }`; the regions name their arguments again.
fn parse_if(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let condition = p.operand()?;
    let (_, inputs) = if p.at("(") { p.assignments()? } else { Default::default() };
    if p.at("->") || p.at("{") {
        return Err(p.outdated("the op now has the type of its condition"));
    }
    state.add_operands(&[condition], p.colon_type()?);
    let (types, results) =
        if p.at("(") { p.signature()? } else { (Vec::new(), p.optional_arrow_types()?) };
    p.add_operands(state, &inputs, &types)?;
    state.result_types = results.into();
    state.regions.push(p.region(&[])?);
    state.regions.push(if p.eat("else") { p.region(&[])? } else { p.empty_region() });
    p.attr_dict(&mut state.attrs)
}

fn print_if(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_between(p, " ", op.operands().take(1), "");
    print_assignments(p, " ", op.entry(0)?.arguments(), op.operands().skip(1));
    p.text(" : ");
    p.ty(op.operand(0)?.ty());
    if op.operands().len() > 1 {
        p.text(" (");
        p.types(op.operand_types().skip(1));
        p.text(")");
    }
    p.text(" -> ");
    p.writer().result_types(&op.result_types().collect::<Vec<_>>());
    for (region, before) in op.regions().zip([" ", " else "]) {
        p.text(before);
        p.region(region, RegionStyle::FULL);
    }
    p.attr_dict(op, &[]);
    Some(())
}

/// `@name = value` or `@name : type`. The type is kept as a shape, with -1 for `?`, and an element.
fn parse_variable(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    state.attrs.set(
        "sym_name",
        p.named_attr("sym_name".into(), |p| Ok(Attr::string(p.symbol_name()?.as_bytes())))?,
    );
    p.attr_dict(&mut state.attrs)?;
    let (at, value) = (p.range(), if p.eat("=") { Some(p.attr()?) } else { None });
    let ty = if let Some(value) = &value { value.value_type() } else { Some(p.colon_type()?) };
    let Some((shape, element)) = ty.and_then(|ty| Some((ty.shape()?, ty.element()))) else {
        return Err(p.error(p.range_since(at), "a variable is a tensor of known rank"));
    };
    let sizes = shape.iter().map(|&size| size.max(-1));
    state.attrs.set(
        "var_shape",
        Dense::from_ints(Type::tensor([shape.len() as i64], Type::index()), sizes),
    );
    state.attrs.set("type", element);
    state.attrs.extend(value.map(|value| ("initial_value", value)));
    Ok(())
}

fn print_variable(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    p.text(" ");
    p.writer().symbol(op.symbol_name()?);
    p.attr_dict(op, &["sym_name", "var_shape", "type", "initial_value"]);
    if let Some(value) = op.attr("initial_value") {
        p.text(" = ");
        p.attr(value);
    } else {
        p.text(" : ");
        p.ty(variable_type(op.attrs())?);
    }
    Some(())
}

pub(crate) fn variable_type(attrs: &Dict) -> Option<Type> {
    let sizes = listed_ints(attrs.get("var_shape")?)?
        .into_iter()
        .map(|size| if size < 0 { DYNAMIC } else { size });
    Some(Type::tensor(sizes.collect::<Vec<_>>(), attrs.get("type")?.as_type()?))
}
