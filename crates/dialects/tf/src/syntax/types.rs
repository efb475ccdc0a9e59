//! The syntax of TensorFlow's types and attributes.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Code, DYNAMIC, Diagnostic, DialectValue, Dict, Name, Type, closest};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::name_range;
use mlir_analyzer_syntax::{Parse, Parser, TextRange};

pub(crate) fn register(rows: &mut Hooks) {
    rows.ty("resource variant", parse_handle);
    // TensorFlow reads no further than `resource`, and its own tests rely on that.
    rows.ty("resource_handle", |p, _| parse_handle(p, "tf_type.resource".into()));
    rows.ty("*", parse_unknown);
    rows.attr("shape", parse_shape);
    rows.attr("func", parse_func);
    rows.attr("tensor_proto", parse_bytes);
}

/// The `tf` dialect had these types and attributes until 2021.
pub(crate) fn register_former_names(rows: &mut Hooks) {
    rows.ty("*", refuse_former_name);
    rows.attr("*", refuse_former_name);
}

fn refuse_former_name(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    let at = name_range(p, name);
    let error =
        Diagnostic::new(Code::Syntax, at, "TensorFlow's types and attributes are in `tf_type`");
    Err(p.stop_with(suggest(error, name.mnemonic())))
}

/// A near miss of a known type is an error. Any other is kept as it is spelled, since types are added.
fn parse_unknown(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    let plain = include_str!("../../definitions/tf_type.dialect")
        .lines()
        .filter_map(|line| line.strip_prefix("type "));
    if let Some(meant) = closest(name.mnemonic(), plain.chain(["resource", "variant"])) {
        let at = name_range(p, name);
        let error = Diagnostic::new(Code::InvalidType, at, format!("there is no type `!{name}`"));
        return Err(p.stop_with(suggest(error, meant)));
    }
    let body = if p.at("<") { p.balanced_text()? } else { String::new() };
    Ok(DialectValue::opaque(name, format!("{name}{body}")))
}

/// Offers a name in `tf_type` for the one at which the error points, if it points at one.
fn suggest(error: Diagnostic<TextRange>, mnemonic: &str) -> Diagnostic<TextRange> {
    let at = error.at;
    if at.is_empty() { error } else { error.suggest(at, format!("tf_type.{mnemonic}")) }
}

/// A resource or a variant, with the types of the tensors that it holds if they are known.
fn parse_handle(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    if !p.eat("<") {
        return Ok(DialectValue::plain(&name));
    }
    let subtypes = p.separated(|p| {
        let (first, ty) = (p.range(), p.ty()?);
        if ty.is_tensor() && is_element(ty.element()) {
            return Ok(ty);
        }
        let message =
            format!("a {} holds tensors of TensorFlow's types, not `{ty}`", name.mnemonic());
        Err(p.fail(Code::InvalidType, p.range_since(first), message))
    })?;
    p.expect(">")?;
    let text = format!("{name}<{}>", subtypes.iter().join(", "));
    let subtypes = Attr::array(subtypes.into_iter().map(Attr::from));
    Ok(DialectValue::new(name, Dict::default().with("subtypes", subtypes), text))
}

fn is_element(ty: Type) -> bool {
    ty.is_float()
        || ty.is_integer()
        || ty.as_complex().is_some()
        || ty
            .as_dialect()
            .is_some_and(|it| it.is_opaque() || matches!(it.name().dialect(), "tf_type" | "quant"))
}

/// `<2x?x3>`, or `<*>`.
fn parse_shape(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    p.expect("<")?;
    let sizes = if p.eat("*") { None } else { Some(p.sizes()?) };
    p.expect(">")?;
    let spell = |&size: &i64| if size == DYNAMIC { "?".into() } else { size.to_string() };
    let text = sizes.as_ref().map_or("*".into(), |sizes| sizes.iter().map(spell).join("x"));
    let params = sizes.map(|sizes| ("shape", Attr::i64_array(sizes))).into_iter().collect();
    Ok(DialectValue::new(name, params, format!("{name}<{text}>")))
}

/// `<@name, {attrs}>`, where `""` stands for no function.
fn parse_func(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    p.expect("<")?;
    let (first, function) = (p.range(), p.attr()?);
    if function.as_symbol_path().is_none() && function.as_str() != Some("") {
        return Err(p.error(first, "expected a function such as `@f`, or `\"\"`"));
    }
    p.expect(",")?;
    let attrs = Attr::from(p.dict()?);
    p.expect(">")?;
    let text = format!("{name}<{function}, {attrs}>");
    Ok(DialectValue::new(name, Dict::default().with("name", function).with("attrs", attrs), text))
}

/// `: "0xC0DE"`. The bytes may be a whole tensor, and are kept only as text.
pub fn parse_bytes(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    p.expect(":")?;
    let (at, written) = (p.range(), p.string()?);
    let digits = match written.strip_prefix(b"0x") {
        Some(digits) if digits.iter().all(u8::is_ascii_hexdigit) => {
            String::from_utf8_lossy(digits).to_ascii_uppercase()
        }
        None if name.dialect() == "tfl" => {
            written.iter().map(|byte| format!("{byte:02X}")).collect()
        }
        _ => return Err(p.fail(Code::InvalidLiteral, at, "expected `0x` and hex digits")),
    };
    let text = format!("{}<{} : \"0x{digits}\">", name.dialect(), name.mnemonic());
    Ok(DialectValue::new(name, Dict::default(), text))
}
