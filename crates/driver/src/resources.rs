//! The `{-# ... #-}` section of a chunk, which holds the data of `dense_resource` constants.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use mlir_analyzer_binary::{Resource, ResourceValue};
use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_ir::{Attr, AttrKind, Blob, Body, Dense, Type, decode_hex};
use mlir_analyzer_syntax::{Grammar, parse_fragment};
use rustc_hash::FxHashMap;

/// A string that starts with `0x` is a blob: its alignment, and then its bytes.
fn value_of(document: &Document, text: &str) -> ResourceValue {
    let digits = text.strip_prefix("\"0x").and_then(|it| it.strip_suffix('"'));
    let bytes = digits
        .filter(|it| it.len() % 2 == 0 && it.bytes().all(|digit| digit.is_ascii_hexdigit()))
        .map(decode_hex)
        .unwrap_or_default();
    match bytes.first_chunk().map(|it| u32::from_le_bytes(*it)).filter(|it| it.is_power_of_two()) {
        Some(alignment) => ResourceValue::Blob(
            alignment,
            Blob { range: 4..bytes.len(), file: Arc::new(bytes), is_packed: false },
        ),
        None => parse_fragment(text, document.registry(), |p| p.string())
            .map_or(ResourceValue::Bool(text == "true"), ResourceValue::String),
    }
}

/// Those that `is_wanted` picks by their keys among the builtin ones, and with `others` all the rest.
pub(crate) fn resources(
    document: &Document,
    chunk: Chunk,
    is_wanted: impl Fn(&str) -> bool,
    others: bool,
) -> Vec<Resource> {
    let written = document.resources(chunk).filter(|(it, _)| {
        if !it.is_external && it.group == "builtin" { is_wanted(&it.key) } else { others }
    });
    let written = written.map(|(it, value)| Resource {
        is_external: it.is_external,
        group: it.group.clone(),
        key: it.key.clone(),
        value: value_of(document, &document.slice(value)),
    });
    let outside = document.registry().weights().resources.iter().filter(|(key, _)| is_wanted(key));
    let outside = outside.map(|(key, (alignment, blob))| Resource {
        is_external: false,
        group: "builtin".into(),
        key: key.clone(),
        value: ResourceValue::Blob(*alignment, blob.clone()),
    });
    written.chain(outside).sorted_by_key(|it| (it.is_external, it.group.clone())).collect()
}

/// The builtin resources that are still used, in the order of their uses, and all others. Those
/// whose text would be longer than `limit` are left out.
pub(crate) fn resource_section(
    document: &Document,
    chunk: Chunk,
    first_use: &FxHashMap<String, usize>,
    limit: Option<usize>,
) -> String {
    let mut all = resources(document, chunk, |key| first_use.contains_key(key), true);
    all.retain(|it| limit.is_none_or(|limit| it.value.text_length() <= limit));
    all.sort_by_cached_key(|it| (it.is_external, it.group.clone(), first_use.get(it.key.as_str())));
    Resource::section(&all)
}

fn elements(resource: &Resource, ty: Type) -> Option<Dense> {
    let ResourceValue::Blob(_, blob) = &resource.value else { return None };
    let size = usize::try_from(ty.element_count()?)
        .ok()?
        .checked_mul(Dense::element_bytes(ty.element())?)?;
    Dense::from_blob(ty, resource.key.clone(), blob.clone()).filter(|_| size == blob.range.len())
}

/// Gives each `dense_resource` constant the elements that the chunk has for it.
pub(crate) fn with_blobs(document: &Document, chunk: Chunk, mut body: Body) -> Body {
    let all = resources(document, chunk, |_| true, false);
    let by_key: HashMap<_, _> = all.iter().map(|it| (&it.key, it)).collect();
    let elements = |attr: &Attr| match attr.kind() {
        AttrKind::Resource { key, ty } => elements(by_key.get(key)?, *ty),
        _ => None,
    };
    let attrs =
        body.walk().flat_map(|op| op.attrs().iter().map(move |(name, attr)| (op.id(), name, attr)));
    for (op, name, dense) in
        attrs.filter_map(|(op, name, attr)| Some((op, name, elements(attr)?))).collect_vec()
    {
        body.attrs_mut(op).set(name, dense);
    }
    body
}

/// Those of a `dense_resource`, if the chunk has them.
pub fn resource_elements(document: &Document, chunk: Chunk, attr: &Attr) -> Option<Dense> {
    let AttrKind::Resource { key, ty } = attr.kind() else { return None };
    elements(resources(document, chunk, |it| it == key, false).first()?, *ty)
}
