//! Custom ops, and their options.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, DialectValue, Dict};
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Val};
use mlir_analyzer_tensor::require;

use super::Function;
use crate::names::tfl;

const FUSABLE: &str = "tfl_fusable_op";

/// Starts a `tfl.custom`.
pub fn custom_op<'a>(
    m: Match<'a>,
    code: &str,
    options: &[u8],
    operands: impl IntoIterator<Item = Val<'a>>,
) -> Building<'a> {
    let text = format!("tfl<const_bytes : \"0x{:02X}\">", options.iter().format(""));
    m.build(tfl::CUSTOM, operands)
        .attr("custom_code", Attr::string(code))
        .attr("custom_option", DialectValue::new("tfl.const_bytes", Dict::default(), text))
}

/// A FlexBuffers map of floats, integers and strings. The error is the name of any other entry.
fn options<'a>(entries: impl IntoIterator<Item = (&'a str, &'a Attr)>) -> Result<Vec<u8>, &'a str> {
    let mut builder = flexbuffers::Builder::default();
    let mut map = builder.start_map();
    for (name, value) in entries {
        match (value.as_float(), value.as_int(), value.as_str()) {
            _ if name.contains('\0') => return Err(name),
            (Some(float), ..) => map.push(name, float as f32),
            (_, Some(integer), _) => map.push(name, integer),
            (.., Some(text)) => map.push(name, text),
            _ => return Err(name),
        }
    }
    map.end_map();
    Ok(builder.take_buffer())
}

/// A function that asks to become the custom op of its name.
pub(super) fn fusable(function: Function<'_>, name: &str, attrs: &Dict) -> Matched {
    require!(attrs.get(FUSABLE).and_then(Attr::as_bool) == Some(true));
    let entries = attrs.iter().map(|(name, value)| (name.as_str(), value));
    let options = options(entries.filter(|entry| entry.0 != FUSABLE)).map_err(|entry| {
        let message = format!("the option `{entry}` of `{name}` is no float, integer or string");
        function.m.failure(message)
    })?;
    function.become_custom(name, &options)
}

/// What an option must be.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Bool,
    Float,
    Integer,
    Text,
}

/// The options of an op that needs all of `wanted`, in that order.
pub(super) fn required_options(
    function: Function<'_>,
    attrs: &Dict,
    wanted: &[(&'static str, Kind)],
) -> Matched<Vec<u8>> {
    let entry = |&(name, kind): &(&'static str, Kind)| {
        let (what, is_right): (_, fn(&Attr) -> bool) = match kind {
            Kind::Bool => ("a bool", |it| it.as_bool().is_some()),
            Kind::Float => ("a float", |it| it.as_float().is_some()),
            Kind::Integer => ("an integer", |it| it.as_int().is_some()),
            Kind::Text => ("a string", |it| it.as_str().is_some()),
        };
        let complaint = format!("{name} attribute is not set or not {what}");
        Ok((name, function.setting(attrs, name, |it| is_right(it).then_some(it), &complaint)?))
    };
    options(wanted.iter().map(entry).collect::<Matched<Vec<_>>>()?).ok().or_unrelated()
}
