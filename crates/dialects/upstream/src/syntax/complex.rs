//! The `number` attribute.

use mlir_analyzer_ir::display::spell;
use mlir_analyzer_ir::{Code, DialectValue, Dict, Name, Type};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::after;
use mlir_analyzer_syntax::{Parse, Parser};

pub(crate) fn register(rows: &mut Hooks) {
    rows.attr("number", parse_number);
}

/// `<:f32 1.0, 2.0> : complex<f32>`, whose last type says nothing new and may be left out.
fn parse_number(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    let (at, part) = (p.range(), after(p, "<", Parser::colon_type)?);
    if !part.is_float() {
        return Err(p.fail(
            Code::InvalidLiteral,
            p.range_since(at),
            "the parts of a complex number are floats",
        ));
    }
    let (real, imaginary) =
        (p.attr_of_type(Some(part))?, after(p, ",", |p| p.attr_of_type(Some(part)))?);
    p.expect(">")?;
    if p.at(":") {
        p.colon_type()?;
    }
    let [first, second] =
        [&real, &imaginary].map(|number| spell(|writer| writer.attr_without_type(number)));
    let text = format!("{name}<:{part} {first}, {second}> : {}", Type::complex(part));
    Ok(DialectValue::new(name, Dict::default().with("real", real).with("imag", imaginary), text))
}
