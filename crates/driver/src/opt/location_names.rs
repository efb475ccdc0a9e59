//! Naming values after their locations, as `--mlir-use-nameloc-as-prefix` asks.

use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_ir::{Attr, Body, Location, Op, Value};

fn identifier(name: &[u8]) -> String {
    let spell = |&byte: &u8| match byte {
        b' ' => "_".into(),
        _ if byte.is_ascii_alphanumeric() || b"$._-".contains(&byte) => char::from(byte).into(),
        _ => format!("{byte:X}"),
    };
    let lead = name.first().filter(|it| it.is_ascii_digit()).map(|_| "_".to_owned());
    lead.into_iter().chain(name.iter().map(spell)).collect()
}

/// The other values lose their names, unless loose text may mention them.
pub(super) fn name_after_locations(document: &Document, chunk: Chunk, body: &mut Body) {
    let is_exact = body.walk().all(Op::is_exact);
    let name_in = |location: &Attr| {
        document.location_parts(chunk, location).into_iter().find_map(|part| match part {
            Location::Name { name, .. } => Some(identifier(&name)),
            _ => None,
        })
    };
    let named = |value: Value<'_>| {
        let location = value.producer().map_or(value.location(), Op::location);
        let name = location.and_then(name_in).or(is_exact.then(String::new))?;
        Some((value.id(), name)).filter(|_| !value.is_pinned())
    };
    for (value, name) in body.defined_values().filter_map(named).collect::<Vec<_>>() {
        body.set_name(value, name);
    }
}
