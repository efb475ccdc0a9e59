//! The cases of a `switch`.

use mlir_analyzer_ir::{Attr, Block, Dense, Op, Type, Value};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::after;
use mlir_analyzer_syntax::{Directive, Parse, Parser, Printer, Slot, View};

pub(crate) fn register(rows: &mut Hooks) {
    rows.directive("SwitchOpCases", Directive { parse: parse_cases, print: print_cases });
}

/// `default: ^a(%x : type), 1: ^b`.
fn parse_cases(p: &mut Parser<'_>, slots: &mut [Slot]) -> Parse<()> {
    let [flag, default, default_operands, default_types, values, blocks, operands, types] = slots
    else {
        return Err(p.give_up());
    };
    p.expect("default")?;
    parse_target(p, default, default_operands, default_types)?;
    let mut numbers = Vec::new();
    while p.eat(",") {
        numbers.push(p.integer()?);
        parse_target(p, blocks, operands, types)?;
    }
    if let Some(&flag) = flag.types.first().filter(|flag| flag.is_integer() && !numbers.is_empty())
    {
        values.attr =
            Some(Dense::from_ints(Type::vector([numbers.len() as i64], flag), numbers).into());
    }
    Ok(())
}

fn parse_target(
    p: &mut Parser<'_>,
    blocks: &mut Slot,
    operands: &mut Slot,
    types: &mut Slot,
) -> Parse<()> {
    blocks.successors.push(after(p, ":", Parser::successor)?);
    let mut passed = Vec::new();
    if p.eat("(") {
        passed = p.operands()?;
        if p.eat(":") {
            types.types.extend(p.types()?);
        }
        p.expect(")")?;
    }
    operands.lengths.push(passed.len() as i64);
    operands.operands.extend(passed);
    Ok(())
}

fn print_cases(p: &mut Printer<'_>, _: Op<'_>, views: &[View<'_>]) -> Option<()> {
    let [_, default, default_operands, _, values, blocks, operands, _] = views else { return None };
    p.text("  default");
    print_target(p, *default.successors.first()?, &default_operands.operands);
    let Some(values) = values.attr.as_ref().and_then(Attr::as_dense) else { return Some(()) };
    let mut rest = &operands.operands[..];
    for (index, (&block, &length)) in blocks.successors.iter().zip(&operands.lengths).enumerate() {
        p.text(",");
        p.newline();
        p.show(format_args!("  {}", values.bits(index)));
        print_target(p, block, rest.split_off(..usize::try_from(length).ok()?)?);
    }
    p.newline();
    Some(())
}

fn print_target(p: &mut Printer<'_>, block: Block<'_>, operands: &[Value<'_>]) {
    p.text(": ");
    p.successor(block);
    if !operands.is_empty() {
        p.text("(");
        p.typed_values(operands.iter().copied());
        p.text(")");
    }
}
