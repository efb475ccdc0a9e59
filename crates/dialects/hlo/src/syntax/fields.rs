//! Attributes that are written as named fields: `<a = 1, b = [2, 3]>`.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Code, Diagnostic, DialectValue, Dict, Name, Type, closest};
use mlir_analyzer_syntax::{Parse, Parser, Stop};
use mlir_analyzer_tensor::Dim;

#[derive(Clone, Copy)]
pub(super) struct Field {
    name: &'static str,
    kind: Kind,
    is_optional: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Int,
    /// A number whose absence differs from 0.
    Count,
    /// `[1, ?]`.
    List,
    Float,
    Bool,
    /// The field's name alone.
    Flag,
    Type,
    Attr,
    /// `(1)2`: the sizes before and of a part of a mesh axis.
    SubAxis,
}

impl Field {
    pub(super) fn required(name: &'static str, kind: Kind) -> Field {
        Field { name, kind, is_optional: false }
    }

    /// One that is not shown when it is 0 or empty.
    pub(super) fn optional(name: &'static str, kind: Kind) -> Field {
        Field { name, kind, is_optional: true }
    }

    fn default(self) -> Option<Attr> {
        match self.kind {
            _ if !self.is_optional => None,
            Kind::Int => Some(Attr::i64(0)),
            Kind::List => Some(Attr::i64_array([])),
            Kind::Float => Some(Attr::float(0.0, Type::f64())),
            _ => None,
        }
    }

    fn parse(self, p: &mut Parser<'_>) -> Parse<Attr> {
        if !matches!(self.kind, Kind::Flag) {
            p.expect("=")?;
        }
        Ok(match self.kind {
            Kind::Int | Kind::Count => Attr::i64(p.integer()?),
            Kind::List => Attr::i64_array(p.delimited("[]", Parser::integer_or_dynamic)?),
            Kind::Float => Attr::float(p.float()?, Type::f64()),
            Kind::Bool => Attr::bool(p.integer()? != 0),
            Kind::Flag => Attr::unit(),
            Kind::Type => p.ty()?.into(),
            Kind::Attr => p.attr()?,
            Kind::SubAxis => {
                p.expect("(")?;
                let before = p.integer()?;
                p.expect(")")?;
                Attr::i64_array([before, p.integer()?])
            }
        })
    }

    fn text(self, value: &Attr) -> String {
        let (name, ints) = (self.name, value.as_ints().unwrap_or_default());
        match (self.kind, &ints[..]) {
            (Kind::Flag, _) => name.to_owned(),
            (Kind::List, _) => format!("{name} = [{}]", sizes_text(&ints)),
            (Kind::SubAxis, [before, size]) => format!("{name} = ({before}){size}"),
            (Kind::Int | Kind::Count | Kind::Float, _) => {
                let typed = value.to_string();
                format!("{name} = {}", typed.split(" :").next().unwrap_or_default())
            }
            _ => format!("{name} = {value}"),
        }
    }
}

/// `1, ?`.
pub(super) fn sizes_text(sizes: &[i64]) -> String {
    sizes.iter().copied().map(Dim::new).join(", ")
}

pub(super) fn parse(p: &mut Parser<'_>, name: Name, fields: &[Field]) -> Parse<DialectValue> {
    p.expect("<")?;
    Ok(value(name, fields, parse_rest(p, fields)?))
}

/// The fields in any order, and the closing `>`. Those left out get their defaults.
pub(super) fn parse_rest(p: &mut Parser<'_>, fields: &[Field]) -> Parse<Dict> {
    let mut params = Dict::default();
    while !p.at(">") {
        let unseen = fields.iter().filter(|field| !params.contains(field.name));
        let Some(&field) = unseen.clone().find(|field| p.at(field.name)) else {
            return Err(match params.contains(p.peek()) {
                true => p.error(p.range(), format!("`{}` is given twice", p.peek())),
                false => expected_one_of(p, unseen.map(|field| field.name).collect()),
            });
        };
        p.bump();
        params.set(field.name, field.parse(p)?);
        if !p.eat(",") {
            break;
        }
    }
    for field in fields {
        match field.default() {
            _ if params.contains(field.name) => {}
            Some(default) => _ = params.set(field.name, default),
            None if field.is_optional => {}
            None => return Err(p.expected(&format!("the field `{}`", field.name))),
        }
    }
    p.expect(">")?;
    Ok(params)
}

pub(super) fn expected_one_of(p: &mut Parser<'_>, names: Vec<&str>) -> Stop {
    let choices = match names.is_empty() {
        true => "the end of the list".to_owned(),
        false => format!("one of `{}`", names.join("`, `")),
    };
    let at = p.range();
    let error = Diagnostic::new(Code::Syntax, at, format!("expected {choices}"));
    match closest(p.peek(), names) {
        Some(meant) => p.stop_with(error.suggest(at, meant)),
        None => p.stop_with(error),
    }
}

pub(super) fn value(name: Name, fields: &[Field], params: Dict) -> DialectValue {
    let text = format!("{name}<{}>", text(fields, &params));
    DialectValue::new(name, params, text)
}

pub(super) fn text(fields: &[Field], params: &Dict) -> String {
    let shown = |field: &Field| {
        let value = params.get(field.name).filter(|&value| field.default().as_ref() != Some(value));
        value.map(|value| field.text(value))
    };
    fields.iter().filter_map(shown).join(", ")
}
