//! FileCheck's variables: `[[NAME:pattern]]` defines one, and `[[NAME]]` uses the latest.

use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_driver::lit::{Command, Script, directives};
use mlir_analyzer_syntax::{TextRange, TextSize, comment_start};
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::navigation::Reference;
use crate::text::{Edit, apply_edits, line_around, size, with_line_ends};

/// A regular expression, which has no variables; a numeric block; or a string variable.
static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{.*?\}\}|\[\[#(?:\s*%[^,\]]*,)?([^\]]*)\]\]|\[\[(\$?[A-Za-z_]\w*(?::|\]\]))")
        .expect("the pattern is valid")
});
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"@\w+|(\$?\b[A-Za-z_]\w*)(\s*[:(])?").expect("the pattern is valid")
});

struct Mention<'a> {
    name: &'a str,
    prefix: &'a str,
    is_numeric: bool,
    at: Reference,
}

/// The mentions in a text, and the index of each use with that of its definition. Under several
/// `RUN:` lines a use may have several.
fn resolve<'a>(text: &'a str, script: &Script) -> (Vec<Mention<'a>>, Vec<(usize, usize)>) {
    let mut calls =
        script.commands().map(Command::prefixes).filter(|it| !it.is_empty()).unique().collect_vec();
    if calls.is_empty() {
        calls.push(vec!["CHECK"]);
    }
    let mut mentions = Vec::new();
    for directive in directives(text, &calls.concat()).into_iter().filter(|it| !it.is_literal) {
        let start = directive.range.end() - TextSize::of(directive.pattern);
        let blocks =
            BLOCK.captures_iter(directive.pattern).filter_map(|it| it.get(1).or(it.get(2)));
        for (block, parts) in
            blocks.flat_map(|it| NAME.captures_iter(it.as_str()).map(move |parts| (it, parts)))
        {
            let after = parts.get(2).map_or("", |it| it.as_str().trim());
            let Some(name) = parts.get(1).filter(|_| after != "(") else { continue };
            let range = TextRange::at(start + size(block.start() + name.start()), size(name.len()));
            let at = Reference { range, is_definition: after == ":" };
            mentions.push(Mention {
                name: name.as_str(),
                prefix: directive.prefix,
                is_numeric: !directive.pattern[..block.start()].ends_with("[["),
                at,
            });
        }
    }
    let mut links = Vec::new();
    for prefixes in calls {
        let mut latest = FxHashMap::default();
        for (index, it) in
            mentions.iter().enumerate().filter(|(_, it)| prefixes.contains(&it.prefix))
        {
            match it.at.is_definition {
                true => _ = latest.insert(it.name, index),
                false => links.extend(latest.get(it.name).map(|&definition| (index, definition))),
            }
        }
    }
    (mentions, links)
}

pub(crate) struct Variable {
    /// The mention that was asked about.
    pub(crate) range: TextRange,
    pub(crate) definition: TextRange,
    pub(crate) references: Vec<Reference>,
}

pub(crate) fn variable_at(document: &Document, offset: TextSize) -> Option<Variable> {
    let (before, _) = line_around(document, offset);
    comment_start(before).filter(|_| before.contains("[["))?;
    let script = Script::of(document);
    let (mentions, links) = resolve(&script.text, &script);
    let own = mentions.iter().position(|it| it.at.range.contains_inclusive(offset))?;
    let linked = links.iter().filter(|it| it.0 == own).map(|it| it.1).max();
    let definition = linked.or(mentions[own].at.is_definition.then_some(own))?;
    let neighbours = links.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).into_group_map();
    let (mut found, mut pending) = (std::collections::BTreeSet::new(), vec![own]);
    while let Some(next) = pending.pop() {
        if found.insert(next) {
            pending.extend(neighbours.get(&next).into_iter().flatten());
        }
    }
    Some(Variable {
        range: mentions[own].at.range,
        definition: mentions[definition].at.range,
        references: found.into_iter().map(|it| mentions[it].at).collect(),
    })
}

/// It is refused if any use would then stand for another definition.
pub(crate) fn rename_variable(
    document: &Document,
    variable: &Variable,
    name: &str,
) -> Result<Vec<Edit>, String> {
    // A `$` lets a variable outlive its label, so it stays.
    let sigil = if document.slice(variable.range).starts_with('$') { "$" } else { "" };
    let name = format!("{sigil}{}", name.trim().trim_start_matches(sigil));
    if !name.is_ascii()
        || NAME.captures(&name).and_then(|it| it.get(1)).is_none_or(|it| it.as_str() != name)
    {
        return Err(format!("`{name}` is not a valid name"));
    }
    let edits = variable.references.iter().map(|it| Edit { range: it.range, text: name.clone() });
    let (edits, script) = (edits.collect_vec(), Script::of(document));
    if script.text.len() < document.len().into() {
        return Err("the file is too long for all of its directives to be read".into());
    }
    let renamed = apply_edits(&script.text, &edits);
    let (mentions, links) = resolve(&renamed, &script);
    // No name may be both a number's and a string's.
    let is_of_one_kind =
        mentions.iter().filter(|it| it.name == name).map(|it| it.is_numeric).all_equal();
    if !is_of_one_kind || links != resolve(&script.text, &script).1 {
        return Err(format!("`{name}` is in use already"));
    }
    Ok(with_line_ends(document, edits))
}
