//! The ops whose syntax no format can describe.

use mlir_analyzer_ir::{Attr, Block, Code, Name, NewOp, Op, RegionId, Type, Value};
use mlir_analyzer_schema::{OpDef, RESULT_SEGMENTS, Trait};
use mlir_analyzer_syntax::{Argument, OpState, Operand, Parse, Parser, Printer, RegionStyle};

use super::convolution::dense_list;

/// `{attrs} value`, or the generic syntax where the result's type is not the value's.
pub(crate) fn parse_constant(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    if p.at("(") {
        return p.generic_syntax(state);
    }
    p.attr_dict(&mut state.attrs)?;
    let (at, value) = (p.range(), p.named_attr(Name::new("value"), Parser::attr)?);
    let ty = value.value_type().ok_or_else(|| p.error(at, "expected a constant with a type"))?;
    state.result_types.push(ty);
    state.attrs.set("value", value);
    Ok(())
}

pub(crate) fn print_constant(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let value = op.attr("value")?;
    if value.value_type() == Some(op.result(0)?.ty()) {
        p.attr_dict(op, &["value"]);
        p.text(" ");
        p.attr(value);
    } else {
        p.generic_syntax(op);
    }
    Some(())
}

pub(super) fn name_constant(op: Op<'_>) -> Vec<(usize, String)> {
    let is_integer = op.result_types().any(|ty| ty.element().is_integer());
    vec![(0, if is_integer { "c" } else { "cst" }.to_owned())]
}

/// `: (types) -> types`, for these operands.
fn parse_signature(p: &mut Parser<'_>, state: &mut OpState<'_>, operands: &[Operand]) -> Parse<()> {
    p.expect(":")?;
    let (inputs, results) = p.signature()?;
    state.result_types.extend(results);
    p.add_operands(state, operands, &inputs)
}

/// `(%x init: %zero), ... across dimensions = [0] : signature`, with either `applies OP` before
/// `across`, or `reducer(%a: T, %b: T) ... {body}` at the end.
pub(super) fn parse_reduce(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let (mut operands, mut inits) = (Vec::new(), Vec::new());
    while p.eat("(") {
        operands.push(p.operand()?);
        p.expect("init")?;
        p.expect(":")?;
        inits.push(p.operand()?);
        p.expect(")")?;
        p.eat(",");
    }
    operands.extend(inits);
    let dialect = state.def().name.dialect();
    let applied = if p.eat("applies") { Some(parse_applied(p, dialect)?) } else { None };
    ["across", "dimensions", "="].into_iter().try_for_each(|token| p.expect(token))?;
    let axes = p.named_attr(Name::new("dimensions"), |p| {
        let list = if dialect == "mhlo" { dense_list } else { Attr::dense_array };
        Ok(list(Type::int(64), p.integer_list()?))
    })?;
    state.attrs.set("dimensions", axes);
    p.attr_dict(&mut state.attrs)?;
    parse_signature(p, state, &operands)?;
    let body = match applied {
        Some(applied) => implied_reducer(p, state, applied)?,
        None => parse_reducer(p)?,
    };
    state.regions.push(body);
    Ok(())
}

fn parse_applied(p: &mut Parser<'_>, dialect: &str) -> Parse<Name> {
    let (at, name) = (p.range(), Name::new(p.keyword()?));
    if p.def(name).is_some_and(|def| can_be_applied(def, dialect)) {
        return Ok(name);
    }
    Err(p.fail(
        Code::InvalidOp,
        at,
        format!("expected a commutative op of {dialect}, such as `{dialect}.add`"),
    ))
}

fn can_be_applied(def: &OpDef, dialect: &str) -> bool {
    def.name.dialect() == dialect && def.traits.has(Trait::Commutative)
}

fn implied_reducer(p: &mut Parser<'_>, state: &OpState<'_>, applied: Name) -> Parse<RegionId> {
    let (Some(input), Some(terminator)) = (state.operand_type(0), state.def().implicit_terminator)
    else {
        return Err(p.fail(Code::Arity, p.op_name_range(), "there is nothing to reduce"));
    };
    let scalar = Type::tensor([], input.element());
    let region = p.empty_region();
    let block = p.implied_block(region, &[scalar; 2]);
    let operands = p.body().block(block).argument_ids().into();
    let result_types = [scalar].into_iter().collect();
    let step = p.implied_op(block, NewOp { operands, result_types, ..NewOp::new(applied) });
    let operands = p.body().op(step).result_ids().into();
    p.implied_op(block, NewOp { operands, ..NewOp::new(terminator) });
    Ok(region)
}

fn parse_reducer(p: &mut Parser<'_>) -> Parse<RegionId> {
    p.expect("reducer")?;
    let (mut arguments, mut seconds) = (Vec::new(), Vec::new());
    while p.eat("(") {
        arguments.push(p.argument(false)?);
        p.expect(",")?;
        seconds.push(p.argument(false)?);
        p.expect(")")?;
    }
    arguments.extend(seconds);
    p.region(&arguments)
}

pub(super) fn print_reduce(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let (body, count) = (op.entry(0)?, op.operand_ids().len() / 2);
    (body.argument_ids().len() == op.operand_ids().len()).then_some(())?;
    p.list(op.operands().zip(op.operands().skip(count)), |p, (input, init)| {
        p.text("(");
        p.value(input);
        p.text(" init: ");
        p.value(init);
        p.text(")");
    });
    let applied = applied_op(p, op, body);
    if let Some(applied) = applied {
        p.show(format_args!(" applies {applied}"));
    }
    p.text(" across dimensions = ");
    p.integer_list(op.attr("dimensions")?.as_ints()?);
    p.attr_dict(op, &["dimensions"]);
    p.text(" : ");
    p.signature(op);
    if applied.is_none() {
        p.newline();
        p.text(" reducer");
        for (first, second) in body.arguments().zip(body.arguments().skip(count)) {
            p.text("(");
            p.list([first, second], |p, argument| p.argument(argument, None));
            p.text(") ");
        }
        p.text(" ");
        p.region(op.region(0)?, RegionStyle::BODY);
    }
    Some(())
}

/// The one op of a reducer that `applies` could stand for.
fn applied_op(p: &Printer<'_>, reduce: Op<'_>, body: Block<'_>) -> Option<Name> {
    let (step, end) = (body.first()?, body.last()?);
    let scalar = Type::tensor([], reduce.operand(0)?.ty().element());
    let is_implied = step.next() == Some(end)
        && can_be_applied(p.def(step)?, reduce.name().dialect())
        && step.operand_ids() == body.argument_ids()
        && step.result_ids() == end.operand_ids()
        && step.operand_types().chain(step.result_types()).all(|ty| ty == scalar);
    is_implied.then_some(step.name())
}

/// `(%a = %x, ...) : types attributes {...} cond {...} do {...}`.
pub(super) fn parse_while(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let (names, operands) = p.assignments()?;
    if !operands.is_empty() {
        p.expect(":")?;
        state.result_types.extend(p.types()?);
    }
    let types = state.result_types.clone();
    p.add_operands(state, &operands, &types)?;
    p.keyword_attr_dict(&mut state.attrs)?;
    let arguments: Vec<_> =
        names.into_iter().zip(types).map(|(n, ty)| Argument::new(n, ty)).collect();
    for keyword in ["cond", "do"] {
        p.expect(keyword)?;
        state.regions.push(p.region(&arguments)?);
    }
    Ok(())
}

pub(super) fn print_while(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    p.text("(");
    p.list(op.entry(1)?.arguments().zip(op.operands()), |p, (argument, operand)| {
        p.value(argument);
        p.text(" = ");
        p.value(operand);
    });
    p.text(if op.operand_ids().is_empty() { ")" } else { ") : " });
    p.types(op.operand_types());
    p.keyword_attr_dict(op, &[]);
    p.newline();
    p.text("cond ");
    p.region(op.region(0)?, RegionStyle::BODY);
    p.text(" do ");
    p.region(op.region(1)?, RegionStyle::BODY);
    Some(())
}

/// `(%inputs) inits (%inits) dimension=0 attributes {...} {body} : signature`.
pub(super) fn parse_scan(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let inputs = p.delimited("()", Parser::operand)?;
    p.expect("inits")?;
    let inits = p.delimited("()", Parser::operand)?;
    p.expect("dimension")?;
    p.expect("=")?;
    state.attrs.set("dimension", Attr::i64(p.integer()?));
    p.keyword_attr_dict(&mut state.attrs)?;
    state.regions.push(p.region(&[])?);
    parse_signature(p, state, &[&inputs[..], &inits].concat())?;
    state.set_segment_sizes([inputs.len(), inits.len()]);
    let outputs = state.result_types.len().saturating_sub(inits.len());
    state.attrs.set(RESULT_SEGMENTS, Attr::i32_array([outputs as i64, inits.len() as i64]));
    Ok(())
}

fn scanned_inputs(op: Op<'_>) -> Option<usize> {
    let sizes = op.attr(mlir_analyzer_schema::OPERAND_SEGMENTS)?.as_ints()?;
    usize::try_from(*sizes.first()?).ok()
}

pub(super) fn print_scan(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let inputs = scanned_inputs(op)?;
    p.text("(");
    p.values(op.operands().take(inputs));
    p.text(") inits (");
    p.values(op.operands().skip(inputs));
    p.show(format_args!(") dimension={} ", op.attr("dimension")?.as_int()?));
    p.keyword_attr_dict(op, &["dimension"]);
    p.text(" ");
    p.region(op.region(0)?, RegionStyle::FULL);
    p.text(" : ");
    p.signature(op);
    Some(())
}

pub(super) fn name_scan_argument(op: Op<'_>, argument: Value<'_>) -> Option<&'static str> {
    Some(if argument.position()? < scanned_inputs(op)? { "input" } else { "carry" })
}
