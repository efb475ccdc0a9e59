//! The `{-# ... #-}` section of a chunk, which holds the data of `dense_resource` constants.

use std::collections::HashMap;

use itertools::Itertools;
use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_ir::display::spell;
use mlir_analyzer_ir::{Attr, AttrKind, Body, Dense};
use mlir_analyzer_syntax::{Resource, TextRange};
use rustc_hash::FxHashMap;

/// The builtin resources that are still used, in the order of their uses, and all others.
pub(crate) fn resource_section(
    document: &Document,
    chunk: Chunk,
    first_use: &FxHashMap<String, usize>,
) -> String {
    let is_kept = |it: &Resource| {
        it.is_external || it.group != "builtin" || first_use.contains_key(it.key.as_str())
    };
    let mut all = document.resources(chunk).filter(|(it, _)| is_kept(it)).collect_vec();
    if all.is_empty() {
        return String::new();
    }
    all.sort_by_key(|(it, _)| (it.is_external, &it.group, first_use.get(it.key.as_str())));
    let entry = |(it, value): &(&Resource, TextRange)| {
        let key = spell(|writer| writer.keyword_or_string(&it.key));
        format!("      {key}: {}", document.slice(*value))
    };
    let mut sections = all.chunk_by(|a, b| a.0.is_external == b.0.is_external).map(|section| {
        let mut groups = section.chunk_by(|a, b| a.0.group == b.0.group).map(|group| {
            format!("    {}: {{\n{}\n    }}", group[0].0.group, group.iter().map(entry).join(",\n"))
        });
        let name = if section[0].0.is_external { "external" } else { "dialect" };
        format!("  {name}_resources: {{\n{}\n  }}", groups.join(",\n"))
    });
    format!("\n{{-#\n{}\n#-}}\n", sections.join(",\n"))
}

/// Gives each `dense_resource` constant the elements that the chunk's resource section has for it.
pub(crate) fn with_blobs(document: &Document, chunk: Chunk, mut body: Body) -> Body {
    let builtin = document.resources(chunk).filter(|(it, _)| it.group == "builtin");
    let blobs: HashMap<_, _> = builtin.map(|(it, value)| (&it.key, value)).collect();
    let elements = |attr: &Attr| {
        let AttrKind::Resource { key, ty } = attr.kind() else { return None };
        blob(&document.slice(*blobs.get(key)?), *ty)
    };
    let found: Vec<_> =
        body.walk().filter_map(|op| Some((op.id(), elements(op.attr("value")?)?))).collect();
    for (op, dense) in found {
        body.attrs_mut(op).set("value", dense);
    }
    body
}

fn blob(text: &str, ty: mlir_analyzer_ir::Type) -> Option<Dense> {
    // The first four bytes are the alignment.
    let digits = text.strip_prefix("\"0x")?.strip_suffix('"')?.get(8..)?;
    let bytes = usize::try_from(ty.element_count()?)
        .ok()?
        .checked_mul(Dense::element_bytes(ty.element())?)?;
    let is_whole = bytes.checked_mul(2) == Some(digits.len())
        && digits.bytes().all(|it| it.is_ascii_hexdigit());
    is_whole.then(|| Dense::from_hex(ty, digits.into(), 0..digits.len()))
}

/// Those of a `dense_resource`, if the chunk has them.
pub fn resource_elements(document: &Document, chunk: Chunk, attr: &Attr) -> Option<Dense> {
    let AttrKind::Resource { key, ty } = attr.kind() else { return None };
    let (_, value) =
        document.resources(chunk).find(|(it, _)| it.group == "builtin" && it.key == *key)?;
    blob(&document.slice(value), *ty)
}
