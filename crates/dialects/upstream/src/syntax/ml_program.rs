//! The syntax of globals, and of the tokens that order their uses.

use mlir_analyzer_ir::{Attr, DialectValue, Op};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::after;
use mlir_analyzer_syntax::{Directive, Parse, Parser, Printer, Slot, View};

use super::func::{parse_function, print_function};
use crate::names::ml_program::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[FUNC, SUBGRAPH]).syntax(parse_function, print_function);
    rows.attr("extern", |p, name| {
        // Upstream reads a body, and keeps nothing of it.
        if p.at("<") {
            p.balanced_text()?;
        }
        Ok(DialectValue::plain(&name).with_alias("#extern"))
    });
    rows.row(&[GLOBAL_LOAD, GLOBAL_LOAD_CONST]).name_results(|op| {
        let global = op.attr("global").and_then(|global| global.as_symbol_path()?.last());
        global.map(|name| (0, name.to_string())).into_iter().collect()
    });
    rows.directive(
        "SymbolVisibility",
        Directive { parse: parse_visibility, print: print_visibility },
    );
    rows.directive(
        "TypedInitialValue",
        Directive { parse: parse_initial_value, print: print_initial_value },
    );
    rows.directive("TokenOrdering", Directive { parse: parse_ordering, print: print_ordering });
}

fn parse_visibility(p: &mut Parser<'_>, slots: &mut [Slot]) -> Parse<()> {
    let ([visibility], "public" | "private" | "nested") = (slots, p.peek()) else {
        return Err(p.expected("`public`, `private` or `nested`"));
    };
    visibility.attr = Some(Attr::string(p.bump()));
    Ok(())
}

fn print_visibility(p: &mut Printer<'_>, _: Op<'_>, views: &[View<'_>]) -> Option<()> {
    p.text(views.first()?.attr.as_ref().map_or(Some("public"), Attr::as_str)?);
    Some(())
}

/// `(value) : type`, where the value may be absent.
fn parse_initial_value(p: &mut Parser<'_>, slots: &mut [Slot]) -> Parse<()> {
    let [ty, value] = slots else { return Err(p.give_up()) };
    if p.eat("(") {
        value.attr = Some(p.attr()?);
        p.expect(")")?;
    }
    ty.attr = Some(p.colon_type()?.into());
    Ok(())
}

fn print_initial_value(p: &mut Printer<'_>, _: Op<'_>, views: &[View<'_>]) -> Option<()> {
    let [ty, value] = views else { return None };
    if let Some(value) = &value.attr {
        p.text("(");
        p.attr(value);
        p.text(")");
    }
    p.text(" : ");
    p.ty(ty.attr.as_ref()?.as_type()?);
    Some(())
}

/// `ordering(%a, %b -> type)`, with `()` for no tokens.
fn parse_ordering(p: &mut Parser<'_>, slots: &mut [Slot]) -> Parse<()> {
    let [consumed, produced] = slots else { return Err(p.give_up()) };
    p.expect("ordering")?;
    consumed.operands =
        after(
            p,
            "(",
            |p| if p.eat("(") { p.expect(")").map(|()| Vec::new()) } else { p.operands() },
        )?;
    produced.types.push(after(p, "->", Parser::ty)?);
    p.expect(")")
}

fn print_ordering(p: &mut Printer<'_>, _: Op<'_>, views: &[View<'_>]) -> Option<()> {
    let [consumed, produced] = views else { return None };
    p.text(if consumed.operands.is_empty() { " ordering(()" } else { " ordering(" });
    p.values(consumed.operands.iter().copied());
    p.text(" -> ");
    p.types(produced.types.iter().copied());
    p.text(")");
    Some(())
}
