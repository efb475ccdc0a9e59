//! Renaming values, blocks, symbols and aliases.

use mlir_analyzer_db::{Document, FileBlock, FileOp, FileValue, Kind, Target, Token};
use mlir_analyzer_ir::Attr;
use mlir_analyzer_ir::display::spell;
use mlir_analyzer_syntax::{TextRange, TextSize};

use super::references::{definition_of, references_to};
use crate::guard::checked;
use crate::text::{Edit, size};

/// The name that a rename at `offset` would replace, with its sigil.
pub fn rename_range(document: &Document, offset: TextSize) -> Option<TextRange> {
    if let Some(variable) = crate::lit::variable_at(document, offset) {
        return Some(variable.range);
    }
    let target = document.target_at(offset)?;
    definition_of(document, &target)?;
    let text = document.slice(target.range);
    let index = text.find('#').filter(|_| text.starts_with('%'));
    Some(TextRange::at(target.range.start(), size(index.unwrap_or(text.len()))))
}

/// `name` may have its sigil or not. The error says why it will not do.
pub fn rename(document: &Document, offset: TextSize, name: &str) -> Result<Vec<Edit>, String> {
    if let Some(variable) = crate::lit::variable_at(document, offset) {
        return crate::lit::rename_variable(document, &variable, name);
    }
    let nothing = || "there is no defined value, block, symbol or alias here".to_owned();
    let mut target = document.target_at(offset).ok_or_else(nothing)?;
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
    if let Some(value) = target.value() {
        target.kind = Kind::Values(value.group().collect());
    }
    let string = spell(|writer| writer.string(name.as_bytes()));
    let edit = |range| {
        let is_string = document.slice(range).starts_with('"');
        Edit { range, text: if is_string { string.clone() } else { spelled.clone() } }
    };
    let all = references_to(document, &target, document.range()).ok_or_else(nothing)?;
    let mut edits: Vec<_> = all.into_iter().map(|it| edit(it.range)).collect();
    if let Some(value) = target.value() {
        edits.extend(derived_names(document, value, &spelled));
        edits.sort_by_key(|edit| edit.range.start());
    }
    checked(document, edits)
}

/// Unknown syntax may derive one name from another, as tfg does `%x.ctl` from `%x`.
fn derived_names(document: &Document, renamed: FileValue<'_>, spelled: &str) -> Vec<Edit> {
    let stem = format!("%{}.", renamed.key());
    let is_undefined = |at: TextSize| {
        document.target_at(at).is_some_and(|it| definition_of(document, &it).is_none())
    };
    let all = renamed
        .block()
        .and_then(FileBlock::scope_range)
        .into_iter()
        .flat_map(|scope| document.tokens(scope, &stem));
    let derived = all.filter(|it| {
        it.syntax.text().starts_with(&stem) && is_undefined(it.range.start() + size(1))
    });
    let edit = |it: Token<'_>| Edit {
        range: TextRange::at(it.range.start(), size(stem.len() - 1)),
        text: spelled.into(),
    };
    derived.map(edit).collect()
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
        Kind::Values(_) => target.value().is_some_and(|it| value_clashes(document, it, name)),
        Kind::Block(block) => block.scope().any(|other| other.label() == name),
        Kind::Symbol(symbol) => symbol.definition.is_some_and(|it| has_sibling(it, name)),
        Kind::Alias(chunk, _) => document.alias_range(*chunk, spelled).is_some(),
        Kind::Op(_) => false,
    }
}

fn has_sibling(op: FileOp<'_>, name: &str) -> bool {
    // A module looks names up in itself, so its parent is asked.
    match op.parent() {
        Some(parent) => parent.symbol(name).is_some(),
        None => {
            op.block().into_iter().flat_map(FileBlock::ops).any(|it| it.symbol_name() == Some(name))
        }
    }
}

/// Whether a value of that name is defined in the scope of `renamed`, or in one around it.
fn value_clashes(document: &Document, renamed: FileValue<'_>, name: &str) -> bool {
    let scope = |value: FileValue<'_>| value.block()?.scope_range();
    let Some(own) = scope(renamed) else { return false };
    let function = renamed.owner().and_then(|op| document.function_range(op.function()?));
    let stretches = document.stretches(function.unwrap_or(own)).filter(|it| it.text.contains(name));
    let named =
        stretches.flat_map(|it| document.values_near(it.range())).filter(|it| it.key() == name);
    named.filter_map(scope).any(|other| other.contains_range(own) || own.contains_range(other))
}
