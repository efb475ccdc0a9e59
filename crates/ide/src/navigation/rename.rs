//! Renaming values, blocks, symbols and aliases.

use mlir_analyzer_db::Document;
use mlir_analyzer_ir::Attr;
use mlir_analyzer_ir::display::spell;
use mlir_analyzer_syntax::{TextRange, TextSize};

use super::references::{definition_of, references_to};
use crate::guard::checked;
use crate::target::{
    Kind, SegmentOp, SegmentValue, Target, op_range, resolve, target_at, values_defined_at,
};
use crate::text::{Edit, Token, chunk_at, size, tokens, whole_file};

/// The name that a rename at `offset` would replace, with its sigil.
pub fn rename_range(document: &Document, offset: TextSize) -> Option<TextRange> {
    let target = target_at(document, offset)?;
    definition_of(document, &target)?;
    let text = document.slice(target.range);
    let index = text.find('#').filter(|_| text.starts_with('%'));
    Some(TextRange::at(target.range.start(), size(index.unwrap_or(text.len()))))
}

/// `name` may have its sigil or not. The error says why it will not do.
pub fn rename(document: &Document, offset: TextSize, name: &str) -> Result<Vec<Edit>, String> {
    let nothing = || "there is no defined value, block, symbol or alias here".to_owned();
    let mut target = target_at(document, offset).ok_or_else(nothing)?;
    let definition = definition_of(document, &target).ok_or_else(nothing)?;
    let old = document.slice(definition);
    let sigil = if old.starts_with('"') { "@" } else { &old[..1] };
    let name = name.trim().strip_prefix(sigil).unwrap_or(name.trim());
    let name = name.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(name);
    let spelled =
        if sigil == "@" { Attr::symbol(name).to_string() } else { [sigil, name].concat() };
    if spelled == old {
        return Ok(Vec::new());
    }
    if !is_valid(sigil, name) {
        return Err(format!("`{spelled}` is not a valid name"));
    }
    if is_taken(document, &target, name, &spelled) {
        return Err(format!("`{spelled}` is defined already"));
    }
    // A group has one name, so all of it is renamed.
    if let Some((segment, value)) = first_value(document, &target) {
        let parsed = document.parsed(segment);
        let group = parsed.map.value(value.id()).map(|range| values_defined_at(parsed, range));
        (target.segment, target.kind) =
            (segment, Kind::Values(group.into_iter().flatten().collect()));
    }
    let string = spell(|writer| writer.string(name.as_bytes()));
    let edit = |range| {
        let is_string = document.slice(range).starts_with('"');
        Edit { range, text: if is_string { string.clone() } else { spelled.clone() } }
    };
    let all = references_to(document, &target, whole_file(document)).ok_or_else(nothing)?;
    let mut edits: Vec<_> = all.into_iter().map(|it| edit(it.range)).collect();
    if let Some((segment, value)) = first_value(document, &target) {
        edits.extend(derived_names(document, (segment, value), &spelled));
        edits.sort_by_key(|edit| edit.range.start());
    }
    checked(document, edits)
}

/// Unknown syntax may derive one name from another, as tfg does `%x.ctl` from `%x`.
fn derived_names(document: &Document, renamed: SegmentValue<'_>, spelled: &str) -> Vec<Edit> {
    let stem = format!("%{}.", renamed.1.key());
    let is_undefined = |at: TextSize| {
        target_at(document, at).is_some_and(|it| definition_of(document, &it).is_none())
    };
    let all =
        scope_range(document, renamed).into_iter().flat_map(|scope| tokens(document, scope, &stem));
    let derived = all.filter(|it| {
        it.syntax.text().starts_with(&stem) && is_undefined(it.range.start() + size(1))
    });
    let edit = |it: Token| Edit {
        range: TextRange::at(it.range.start(), size(stem.len() - 1)),
        text: spelled.into(),
    };
    derived.map(edit).collect()
}

fn first_value<'a>(document: &'a Document, target: &Target<'a>) -> Option<SegmentValue<'a>> {
    let Kind::Values(values) = &target.kind else { return None };
    resolve(document, target.segment, *values.first()?)
}

fn is_valid(sigil: &str, name: &str) -> bool {
    let is_number = name.bytes().all(|it| it.is_ascii_digit());
    let is_word = !name.starts_with(|it: char| it.is_ascii_digit())
        && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_$.-".contains(&it));
    match sigil {
        _ if name.is_empty() => false,
        "@" => true,
        "#" | "!" => is_word && !name.contains('.'),
        _ => is_word || is_number,
    }
}

fn is_taken(document: &Document, target: &Target<'_>, name: &str, spelled: &str) -> bool {
    match &target.kind {
        Kind::Values(_) => {
            first_value(document, target).is_some_and(|it| value_clashes(document, it, name))
        }
        Kind::Block(block) => block.scope().any(|other| other.label() == name),
        Kind::Symbol(symbol) => symbol.definition.is_some_and(|it| has_sibling(document, it, name)),
        Kind::Alias(_) => document.alias_definition(target.segment, spelled).is_some(),
        Kind::Op(_) => false,
    }
}

fn has_sibling(document: &Document, (segment, op): SegmentOp<'_>, name: &str) -> bool {
    // A module looks names up in itself, so its parent is asked.
    match document.ancestors(segment, op).nth(1) {
        Some((segment, parent)) => document.symbol_definition(segment, parent, name).is_some(),
        None => {
            let chunk = chunk_at(document, op_range(document, (segment, op)).start());
            let segments = chunk.into_iter().flat_map(|chunk| document.segments_of(chunk));
            let mut all = segments.flat_map(|it| document.symbol_ops(it).map(move |op| (it, op)));
            all.any(|(it, op)| {
                op.symbol_name() == Some(name) && document.ancestors(it, op).nth(1).is_none()
            })
        }
    }
}

/// The text of the region that has a value's name in scope.
fn scope_range(document: &Document, (segment, value): SegmentValue<'_>) -> Option<TextRange> {
    let (segment, block) = match (value.block()?, document.hole_around(segment)) {
        (block, Some((owner, hole))) if block.region().is_none() => (owner, hole.block()?),
        (block, _) => (segment, block),
    };
    let map = &document.parsed(segment).map;
    let Some(region) = block.region() else {
        let start = document.absolute(segment, TextRange::default()).start();
        return Some(chunk_at(document, start)?.range);
    };
    let range = map.region(region.id()).or_else(|| Some(map.op(region.parent()?.id())))?;
    Some(document.absolute(segment, range))
}

/// Whether a value of that name is defined in the scope of `renamed`, or in one around it.
fn value_clashes(document: &Document, renamed: SegmentValue<'_>, name: &str) -> bool {
    let Some(own) = scope_range(document, renamed) else { return false };
    let (segment, value) = renamed;
    let op = value.producer().or_else(|| value.block()?.parent_op());
    let function =
        op.and_then(|op| document.function_range(document.function_around(segment, op)?));
    let mut stretches =
        document.stretches(function.unwrap_or(own)).filter(|it| it.text.contains(name));
    stretches.any(|it| {
        let named = document.parsed(it.segment).body.defined_values().filter(|it| it.key() == name);
        let mut scopes = named.filter_map(|other| scope_range(document, (it.segment, other)));
        scopes.any(|other| other.contains_range(own) || own.contains_range(other))
    })
}
