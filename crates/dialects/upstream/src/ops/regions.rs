//! The syntax and the rules of ops that pass values into regions and get values back.

use mlir_analyzer_ir::{Anchor, Block, Code, Diagnostic, Op, Type, Value, count};
use mlir_analyzer_semantics::ensure;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_syntax::{Argument, OpState, Operand, Parse, Parser, Printer, RegionStyle};

/// Values that a loop carries, as `(%a = %x) -> (type)` names them.
#[derive(Default)]
pub(crate) struct Carried {
    pub(crate) arguments: Vec<Argument>,
    pub(crate) first_values: Vec<Operand>,
    pub(crate) types: Vec<Type>,
}

impl Carried {
    /// `keyword(%a = %x) -> (type)`, or nothing.
    pub(crate) fn parse(p: &mut Parser<'_>, keyword: &str) -> Parse<Carried> {
        if !p.eat(keyword) {
            return Ok(Carried::default());
        }
        let (names, first_values) = p.assignments()?;
        p.expect("->")?;
        let types = p.result_types()?;
        Ok(Carried { arguments: arguments(&names, types.iter().copied()), first_values, types })
    }

    /// Adds the operands and the results, and parses the body, whose arguments start with `counters`.
    pub(crate) fn finish(
        self,
        p: &mut Parser<'_>,
        state: &mut OpState<'_>,
        mut counters: Vec<Argument>,
    ) -> Parse<()> {
        p.add_operands(state, &self.first_values, &self.types)?;
        state.result_types.extend(self.types);
        counters.extend(self.arguments);
        parse_body(p, state, &counters)
    }
}

pub(crate) fn arguments(names: &[Operand], types: impl IntoIterator<Item = Type>) -> Vec<Argument> {
    names.iter().zip(types).map(|(&name, ty)| Argument::new(name, ty)).collect()
}

/// `(%i, %j)`, as arguments of type `index`.
pub(crate) fn parse_counters(p: &mut Parser<'_>) -> Parse<Vec<Argument>> {
    p.delimited("()", |p| Ok(Argument::new(p.value_name()?, Type::index())))
}

/// A region whose terminator may be left out.
pub(crate) fn parse_body(
    p: &mut Parser<'_>,
    state: &mut OpState<'_>,
    arguments: &[Argument],
) -> Parse<()> {
    let region = p.region(arguments)?;
    p.ensure_terminator(region);
    state.regions.push(region);
    Ok(())
}

/// `{ ... } else { ... } {attrs}`, where the second region may be absent.
pub(crate) fn parse_branches(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    parse_body(p, state, &[])?;
    if p.eat("else") {
        parse_body(p, state, &[])?;
    } else {
        state.regions.push(p.empty_region());
    }
    p.attr_dict(&mut state.attrs)
}

/// ` { ... }` with no arguments; its terminator is shown if the op has results.
pub(crate) fn print_body(p: &mut Printer<'_>, op: Op<'_>, region: usize) -> Option<()> {
    p.text(" ");
    p.region(op.region(region)?, RegionStyle::BODY.with_terminator(op.results().len() > 0));
    Some(())
}

pub(crate) fn print_branches(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_body(p, op, 0)?;
    if op.entry(1).is_some() {
        p.text(" else");
        print_body(p, op, 1)?;
    }
    Some(())
}

/// `before(%a = %x)`, or nothing.
pub(crate) fn print_assignments<'a>(
    p: &mut Printer<'_>,
    before: &str,
    arguments: impl Iterator<Item = Value<'a>>,
    values: impl Iterator<Item = Value<'a>>,
) {
    let mut pairs = arguments.zip(values).peekable();
    if pairs.peek().is_some() {
        p.show(format_args!("{before}("));
        p.list(pairs, |p, (argument, value)| {
            p.value(argument);
            p.text(" = ");
            p.value(value);
        });
        p.text(")");
    }
}

/// ` -> (types)` in parentheses even for one result, or nothing.
pub(crate) fn print_results(p: &mut Printer<'_>, op: Op<'_>) {
    if op.results().len() > 0 {
        p.text(" -> (");
        p.types(op.result_types());
        p.text(")");
    }
}

/// `(%a = %x) : (types) -> types { ... } do { ... } attributes {...}`.
pub(crate) fn parse_while(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let (names, first_values) = if p.at("(") { p.assignments()? } else { Default::default() };
    p.expect(":")?;
    let (inputs, results) = p.signature()?;
    p.add_operands(state, &first_values, &inputs)?;
    state.result_types = results.into();
    state.regions.push(p.region(&arguments(&names, inputs))?);
    p.expect("do")?;
    state.regions.push(p.region(&[])?);
    p.keyword_attr_dict(&mut state.attrs)
}

pub(crate) fn print_while(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_assignments(p, " ", op.entry(0)?.arguments(), op.operands());
    p.text(" : ");
    p.signature(op);
    p.text(" ");
    p.region(op.region(0)?, RegionStyle::BODY);
    p.text(" do ");
    p.region(op.region(1)?, RegionStyle::FULL);
    p.keyword_attr_dict(op, &[]);
    Some(())
}

/// The first way in which `given` is not `wanted`, in words that follow a verb.
pub(crate) fn difference(
    given: impl Iterator<Item = Type>,
    wanted: impl Iterator<Item = Type>,
) -> Option<(Code, String)> {
    let [given, wanted]: [smallvec::SmallVec<[Type; 8]>; 2] = [given.collect(), wanted.collect()];
    if given.len() != wanted.len() {
        return Some((
            Code::Arity,
            format!("{}, not {}", count(wanted.len(), "value"), given.len()),
        ));
    }
    let index = given.iter().zip(&wanted).position(|(given, wanted)| !given.may_equal(*wanted))?;
    Some((
        Code::TypeMismatch,
        format!("`{}` as value {index}, not `{}`", wanted[index], given[index]),
    ))
}

/// Fails unless the first block of a region has arguments of these types.
pub(crate) fn takes(cx: &Check<'_>, region: usize, wanted: impl Iterator<Item = Type>) -> Verdict {
    let Some(entry) = cx.op.entry(region) else { return Ok(()) };
    let Some((code, words)) = difference(entry.argument_types(), wanted) else { return Ok(()) };
    let error = Diagnostic::new(code, cx.op, format!("the region must take {words}"));
    Err(error.label(Anchor::Block(entry.id()), "its arguments").into())
}

/// The terminator of a block, if it is known.
pub(crate) fn terminator<'a>(cx: &Check<'a>, block: Option<Block<'a>>) -> Verdict<Op<'a>> {
    let is_terminator =
        |&last: &Op<'_>| cx.registry.has_trait(last, mlir_analyzer_schema::Trait::Terminator);
    block.and_then(Block::last).filter(is_terminator).or_unchecked()
}

/// Fails unless the operands of `last`, from `first` on, have these types.
pub(crate) fn gives(
    cx: &Check<'_>,
    last: Op<'_>,
    first: usize,
    wanted: impl Iterator<Item = Type>,
) -> Verdict {
    let Some((code, words)) = difference(last.operand_types().skip(first), wanted) else {
        return Ok(());
    };
    let error = Diagnostic::new(code, cx.op, format!("the region must give {words}"));
    Err(error.label(last, "it ends here").into())
}

/// The rule of ops whose regions all end by giving the op's results.
pub(crate) fn regions_give_results(cx: &Check<'_>) -> Verdict {
    let blocks = cx.op.regions().flat_map(|region| region.blocks());
    let exits = blocks.filter_map(|block| terminator(cx, Some(block)).ok());
    // Only a terminator of the op's own dialect is known to go back to it.
    exits
        .filter(|last| last.name().dialect() == cx.op.name().dialect())
        .try_for_each(|last| gives(cx, last, 0, cx.op.result_types()))
}

/// The rule of a conditional: its results need both branches.
pub(crate) fn branches(cx: &Check<'_>) -> Verdict {
    let is_complete = cx.op.results().len() == 0 || cx.op.entry(1).is_some();
    ensure!(cx, is_complete, Code::InvalidRegion, "an `if` with results needs an `else` region");
    regions_give_results(cx)
}

/// The rule of a loop whose results are the values that it carries, which start as `first_values`.
pub(crate) fn carries<'a>(
    cx: &Check<'a>,
    counters: impl Iterator<Item = Type>,
    first_values: impl Iterator<Item = Value<'a>>,
) -> Verdict {
    if let Some((code, words)) = difference(first_values.map(Value::ty), cx.op.result_types()) {
        return Err(Diagnostic::new(
            code,
            cx.op,
            format!("to match its results, the loop must start with {words}"),
        )
        .into());
    }
    takes(cx, 0, counters.chain(cx.op.result_types()))
}
