//! The syntax of structured ops.

use mlir_analyzer_ir::{Attr, Block, Code, Dict, Name, Op, Type, count};
use mlir_analyzer_schema::{Spelling, Syntax, Trait};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::after;
use mlir_analyzer_syntax::{OpState, Parse, Parser, Printer, RegionStyle};
use smallvec::SmallVec;

use super::linalg_body;
use super::retired::replaced;
use crate::names::linalg::*;
use crate::ops::linalg::named::{Step, fixed_maps, identity_maps};

/// Where upstream keeps the maps of a named op once it has worked them out.
pub(crate) const MEMOIZED_MAPS: &str = "linalg.memoized_indexing_maps";
const MAPS: &str = "indexing_maps";
/// What `generic` shows before its operands.
const TRAIT_ATTRS: [&str; 4] = ["doc", MAPS, "iterator_types", "library_call"];

pub(crate) fn register(rows: &mut Hooks) {
    rows.every_op().syntax(parse_named, print_named);
    rows.every_op().upgrade(|_, state| {
        if state.def().attr(MAPS).is_none() && !state.attrs.contains(MEMOIZED_MAPS) {
            let maps = fixed_maps(state.def().name.mnemonic(), &state.attrs);
            state.attrs.extend(maps.map(|maps| (MEMOIZED_MAPS, maps)));
        }
        Ok(())
    });
    rows.row(&[GENERIC]).syntax(parse_generic, print_generic);
    rows.row(&[MAP, REDUCE, TRANSPOSE, BROADCAST]).syntax(parse_simple, print_simple);
    rows.row(&[GENERIC]).name_argument(|op, argument| {
        let inputs = op.operands().len().checked_sub(output_count(op)?)?;
        Some(if argument.position()? < inputs { "in" } else { "out" })
    });
    rows.row(&[MAP, REDUCE]).name_argument(|op, argument| {
        Some(if argument.position()? + output_count(op)? < op.operands().len() {
            "in"
        } else {
            "init"
        })
    });
    rows.row(&[MATMUL_TRANSPOSE_A, MATMUL_TRANSPOSE_B]).upgrade(|p, _| replaced(p, MATMUL));
    rows.row(&[BATCH_MATMUL_TRANSPOSE_A, BATCH_MATMUL_TRANSPOSE_B])
        .upgrade(|p, _| replaced(p, BATCH_MATMUL));
}

/// How many of a structured op's operands, the last ones, it writes.
pub(crate) fn output_count(op: Op<'_>) -> Option<usize> {
    match op.name().as_str() {
        MAP | TRANSPOSE | BROADCAST => Some(1),
        REDUCE => Some(op.operands().len() / 2),
        _ => usize::try_from(*op.attr(mlir_analyzer_schema::OPERAND_SEGMENTS)?.as_ints()?.get(1)?)
            .ok(),
    }
}

/// `{attrs} ins(%a : type) outs(%b : type)`, any of which may be absent. Gives how many inputs there are.
fn parse_operands(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<usize> {
    p.prop_dict(&mut state.attrs)?;
    p.attr_dict(&mut state.attrs)?;
    let mut counts = [0; 2];
    for (count, keyword) in counts.iter_mut().zip(["ins", "outs"]) {
        if p.eat(keyword) {
            *count = after(p, "(", |p| p.typed_operands(state))?;
            p.expect(")")?;
        }
    }
    if state.def().traits.has(Trait::AttrSizedOperandSegments) {
        state.set_segment_sizes(counts);
    }
    Ok(counts[0])
}

fn print_operands(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let inputs = op.operands().len().checked_sub(output_count(op)?)?;
    for (keyword, start, length) in
        [(" ins(", 0, inputs), (" outs(", inputs, op.operands().len() - inputs)]
    {
        if length > 0 {
            p.text(keyword);
            p.typed_values(op.operands().skip(start).take(length));
            p.text(")");
        }
    }
    Some(())
}

fn elements(state: &OpState<'_>) -> SmallVec<[Type; 5]> {
    state.operands.iter().map(|&(_, ty)| if ty.is_vector() { ty } else { ty.element() }).collect()
}

fn parse_named(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let def = state.def();
    if !matches!(def.syntax, Syntax::Custom) {
        return p.format(state);
    }
    let mut step = Step::of(def.name.mnemonic());
    if let Some(attr) = def.attr("kind")
        && let Spelling::Enum(kinds) = &attr.spelling
    {
        p.expect("kind")?;
        let kind = after(p, "=", |p| p.spelled_attr(attr))?;
        let case = kinds.cases.iter().find(|(case, _)| Some(case.as_str()) == kind.as_case());
        step = Step::Apply(
            case.ok_or_else(|| p.error(p.op_name_range(), "`kind` must be an `elementwise_kind`"))?
                .0
                .as_str(),
        );
        state.attrs.set("kind", kind);
    }
    if def.attr(MAPS).is_some() && p.eat(MAPS) {
        state.attrs.set(MAPS, after(p, "=", |p| p.named_attr(MAPS.into(), Parser::attr))?);
    }
    parse_operands(p, state)?;
    p.attr_dict(&mut state.attrs)?;
    state.result_types = p.optional_arrow_types()?.into();
    if state.operands.len() != step.operand_count() {
        let message = format!(
            "`{}` takes {} and one output",
            def.name,
            count(step.operand_count() - 1, "input")
        );
        return Err(p.fail(Code::Arity, p.op_name_range(), message));
    }
    if state.attrs.contains("kind") && !state.attrs.contains(MAPS) {
        let rank = state.operands.last().and_then(|(_, ty)| ty.rank()).unwrap_or(0);
        state.attrs.set(MAPS, identity_maps(rank, state.operands.len()));
    }
    if def.name == FILL && !elements(state).windows(2).all(|pair| pair[0].may_equal(pair[1])) {
        p.old_construct(
            p.op_name_range(),
            "since LLVM 22 the value must have the type of the output's elements",
        );
    }
    let is_unsigned = state.attrs.get("cast").and_then(Attr::as_case) == Some("cast_unsigned");
    state.regions.push(linalg_body::of_step(p, step, &elements(state), is_unsigned));
    Ok(())
}

fn print_named(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let def = p.def(op)?;
    if !matches!(def.syntax, Syntax::Custom) {
        return p.format(op);
    }
    let mut usual_maps = def.attr(MAPS).and_then(|attr| attr.default.clone());
    let kind = def.attr("kind").and(op.attr("kind"));
    if let Some(kind) = kind {
        p.text(" kind=");
        p.attr(kind);
        usual_maps =
            Some(identity_maps(op.operand_types().next_back()?.rank()?, op.operands().len()));
    }
    if let Some(maps) =
        def.attr(MAPS).and(op.attr(MAPS)).filter(|&maps| Some(maps) != usual_maps.as_ref())
    {
        p.text(" indexing_maps = ");
        p.attr(maps);
    }
    p.attr_dict(
        op,
        &[MEMOIZED_MAPS, def.attr(MAPS).map_or("", |_| MAPS), kind.map_or("", |_| "kind")],
    );
    print_operands(p, op)?;
    p.optional_arrow_types(op.result_types());
    Some(())
}

/// The custom syntax has the cases of `iterator_types` as strings.
pub(crate) fn parse_iterator_types(
    attrs: &mut Dict,
    p: &mut Parser<'_>,
    enumeration: &str,
) -> Parse<()> {
    let Some(items) = attrs.get("iterator_types").and_then(Attr::as_array) else { return Ok(()) };
    let case = |item: &Attr| match item.as_str() {
        Some(case) => p.enum_case_attr(enumeration.into(), case).ok_or_else(|| {
            let message = format!("an iterator is \"parallel\" or \"reduction\", not {item}");
            p.fail(Code::InvalidAttribute, p.op_name_range(), message)
        }),
        None => Ok(item.clone()),
    };
    let cases = items.iter().map(case).collect::<Parse<Vec<_>>>()?;
    attrs.set("iterator_types", Attr::array(cases));
    Ok(())
}

/// ` {...}` with the attributes among `names`, and `iterator_types` as strings.
pub(crate) fn print_trait_attrs(p: &mut Printer<'_>, op: Op<'_>, names: &[&str]) -> Option<()> {
    let def = p.def(op)?;
    let mut shown: Dict =
        names.iter().filter_map(|&name| Some((name, def.attr_of(op, name)?.clone()))).collect();
    let cases: Option<Vec<_>> = op
        .attr("iterator_types")?
        .as_array()?
        .iter()
        .map(|case| case.as_case().map(Attr::string))
        .collect();
    shown.set("iterator_types", Attr::array(cases?));
    p.dict(" ", shown.iter(), "");
    Some(())
}

/// The dictionary that starts `generic` and `vector.contract`, which may be an alias.
pub(crate) fn parse_trait_attrs(p: &mut Parser<'_>, attrs: &mut Dict) -> Parse<()> {
    if p.at("{") {
        return p.attr_dict(attrs);
    }
    let at = p.range();
    let dict = p.attr()?.as_dict().cloned();
    attrs.extend(dict.ok_or_else(|| {
        p.error(at, "expected a dictionary with `indexing_maps` and `iterator_types`")
    })?);
    Ok(())
}

fn parse_generic(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    parse_trait_attrs(p, &mut state.attrs)?;
    parse_iterator_types(&mut state.attrs, p, "linalg.iterator_type")?;
    parse_operands(p, state)?;
    if p.eat("attrs") {
        after(p, "=", |p| p.attr_dict(&mut state.attrs))?;
    }
    state.regions.push(p.region(&[])?);
    state.result_types = p.optional_arrow_types()?.into();
    Ok(())
}

fn print_generic(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_trait_attrs(p, op, &TRAIT_ATTRS)?;
    print_operands(p, op)?;
    let def = p.def(op)?;
    p.dict(" attrs =  ", op.attrs().iter().filter(|(name, _)| !def.is_inherent(name)), "");
    p.text(" ");
    p.region(op.region(0)?, RegionStyle::FULL);
    p.optional_arrow_types(op.result_types());
    Some(())
}

/// Which arguments the op of a short form takes, in order, among `count`.
fn short_form_order(mnemonic: &str, count: usize) -> impl Iterator<Item = usize> + use<> {
    let last = count.saturating_sub(1);
    (mnemonic == "reduce").then_some(last).into_iter().chain(0..last)
}

/// The ops whose results are their tensor outputs: `map`, `reduce`, `transpose` and `broadcast`.
fn parse_simple(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let def = state.def();
    let has_body = matches!(def.name.mnemonic(), "map" | "reduce");
    let mut short_form = None;
    if has_body && p.eat("{") {
        let (name, mut attrs) = (Name::new(&p.keyword_or_string()?), Dict::default());
        p.attr_dict(&mut attrs)?;
        p.expect("}")?;
        short_form = Some((name, attrs));
    }
    let inputs = parse_operands(p, state)?;
    state.result_types =
        state.operands[inputs..].iter().map(|&(_, ty)| ty).filter(|ty| ty.is_tensor()).collect();
    for attr in &def.attrs {
        p.expect(&attr.name)?;
        state
            .attrs
            .set(attr.name, after(p, "=", |p| p.named_attr(attr.name, |p| p.spelled_attr(attr)))?);
    }
    p.attr_dict(&mut state.attrs)?;
    let elements = elements(state);
    let region = match short_form {
        Some(op) => linalg_body::of_one_op(
            p,
            op,
            &elements,
            short_form_order(def.name.mnemonic(), elements.len()),
        ),
        None if !has_body => linalg_body::of_step(p, Step::Convert, &elements, false),
        None => {
            let arguments =
                if p.at("(") { p.delimited("()", |p| p.argument(true))? } else { Vec::new() };
            if def.name == MAP && arguments.len() == inputs {
                p.old_construct(
                    p.op_name_range(),
                    "the region now takes the output's element too, as its last argument",
                );
            }
            p.region(&arguments)?
        }
    };
    state.regions.push(region);
    Ok(())
}

/// The one op of a body that has a short form.
fn short_form<'a>(op: Op<'a>, body: Block<'a>) -> Option<Op<'a>> {
    let (only, last) = (body.first()?, body.last()?);
    let operands = short_form_order(op.name().mnemonic(), body.arguments().len())
        .map(|index| body.argument(index));
    let is_plain =
        only.is_exact() && only.operands().len() > 0 && only.operands().map(Some).eq(operands);
    (is_plain && only.next() == Some(last) && last.operand_ids() == only.result_ids())
        .then_some(only)
}

fn print_simple(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let body = op.entry(0).filter(|_| matches!(op.name().mnemonic(), "map" | "reduce"));
    let short_form = body.and_then(|body| short_form(op, body));
    if let Some(only) = short_form {
        p.show(format_args!(" {{ {}", only.name()));
        let has_flags = only.attr("fastmath").is_some_and(|flags| flags.as_case() != Some("none"));
        p.attr_dict(only, &[if has_flags { "" } else { "fastmath" }]);
        p.text(" }");
    }
    print_operands(p, op)?;
    let list = p.def(op)?.attrs.first().map(|attr| attr.name.as_str());
    if let Some(name) = list {
        p.show(format_args!(" {name} = "));
        p.integer_list(op.attr(name)?.as_ints()?);
        p.text(" ");
    }
    p.attr_dict(op, list.as_slice());
    if let Some(body) = body.filter(|_| short_form.is_none()) {
        let region = body.region()?;
        p.indented(|p| {
            p.newline();
            p.text("(");
            p.list(body.arguments(), |p, argument| p.argument(argument, None));
            p.text(") ");
            p.region(region, RegionStyle::BODY);
        });
    }
    Some(())
}
