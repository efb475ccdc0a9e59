//! Lists that mix numbers and values, and other small pieces of syntax.

use mlir_analyzer_ir::{Attr, DYNAMIC, Name, Op, Value};
use mlir_analyzer_syntax::{Directive, Operand, Parse, Parser, Printer, TextRange, TextSize};

use crate::Hooks;

/// Where the name stands that was just taken.
pub fn name_range(p: &Parser<'_>, name: Name) -> TextRange {
    let before = p.range_since(TextRange::default());
    let length = if p.text_of(before).ends_with(name.as_str()) { name.len() } else { 0 };
    TextRange::new(before.end() - TextSize::new(length as u32), before.end())
}

pub fn register(hooks: &mut Hooks) {
    let directive = Directive {
        parse: |p, slots| {
            let pair = brackets(slots.last().and_then(|slot| slot.attr.as_ref()));
            let [values, numbers, ..] = slots else { return Err(p.give_up()) };
            let (operands, attr) = parse_mixed(p, pair)?;
            (values.operands, numbers.attr) = (operands, Some(attr));
            Ok(())
        },
        print: |p, _, views| {
            let [values, numbers, ..] = views else { return None };
            print_mixed(
                p,
                brackets(views.last()?.attr.as_ref()),
                numbers.attr.as_ref()?,
                &values.operands,
            )
        },
    };
    hooks.directive("DynamicIndexList", directive);
}

/// The directive's last argument may be code that asks for parentheses.
fn brackets(last_argument: Option<&Attr>) -> &'static str {
    if last_argument.and_then(Attr::as_str).is_some_and(|code| code.ends_with("Paren")) {
        "()"
    } else {
        "[]"
    }
}

/// `[1, %x]`: the values, and the numbers with [`DYNAMIC`] in the place of each value.
pub fn parse_mixed(p: &mut Parser<'_>, pair: &str) -> Parse<(Vec<Operand>, Attr)> {
    let mut operands = Vec::new();
    let numbers = p.delimited(pair, |p| {
        if !p.at_operand() {
            return p.integer();
        }
        operands.push(p.operand()?);
        Ok(DYNAMIC)
    })?;
    Ok((operands, Attr::i64_array(numbers)))
}

pub fn print_mixed(
    p: &mut Printer<'_>,
    pair: &str,
    numbers: &Attr,
    values: &[Value<'_>],
) -> Option<()> {
    let numbers = numbers.as_ints().filter(|numbers| dynamic_count(numbers) == values.len())?;
    let mut values = values.iter();
    p.text(&pair[..1]);
    p.list(numbers, |p, number| match values.as_slice() {
        [value, ..] if number == DYNAMIC => {
            p.value(*value);
            values.next();
        }
        _ => p.show(number),
    });
    p.text(&pair[1..]);
    Some(())
}

pub fn dynamic_count(sizes: &[i64]) -> usize {
    sizes.iter().filter(|&&size| size == DYNAMIC).count()
}

/// The values that a named operand stands for, if the op's operands can be dealt out.
pub fn group<'a>(p: &Printer<'_>, op: Op<'a>, name: &str) -> Option<Vec<Value<'a>>> {
    Some(p.def(op)?.operands_named(op, name)?.collect())
}

/// Values between `before` and `after`.
pub fn print_between<'a>(
    p: &mut Printer<'_>,
    before: &str,
    values: impl IntoIterator<Item = Value<'a>>,
    after: &str,
) {
    p.text(before);
    p.values(values);
    p.text(after);
}

/// ` %base[%i, %j]`.
pub fn print_access<'a>(
    p: &mut Printer<'_>,
    base: Value<'a>,
    indices: impl IntoIterator<Item = Value<'a>>,
) {
    p.text(" ");
    p.value(base);
    print_between(p, "[", indices, "]");
}

/// `%base[%i, %j]`.
pub fn parse_access(p: &mut Parser<'_>) -> Parse<(Operand, Vec<Operand>)> {
    Ok((p.operand()?, p.delimited("[]", Parser::operand)?))
}

/// `token` and then what `parse` reads.
pub fn after<'a, T>(
    p: &mut Parser<'a>,
    token: &str,
    parse: impl FnOnce(&mut Parser<'a>) -> Parse<T>,
) -> Parse<T> {
    p.expect(token)?;
    parse(p)
}
