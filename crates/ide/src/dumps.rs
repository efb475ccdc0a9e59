//! The log of `-mlir-print-ir-after-all`, as a timeline of passes.

use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_db::{Chunk, Document, FileOp};
use mlir_analyzer_ir::Attr;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::{AliasValue, SyntaxKind, TextRange, TextSize};
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::renumber::renumbered_like;
use crate::text::{
    Edit, apply_edits, indentation, line_around, may_be_alias, reindented, whole_lines,
};

/// A longer one keeps its name in a diff.
const LONGEST_ALIAS: usize = 1000;

static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"IR Dump (Before|After|Final) (.*?)(?: \(([\w-]+)(?:\{.*\})?\))?(?: \('.*\))? (?://-----|\*\*\*)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The IR as it was before or after one pass.
#[derive(Clone, Debug)]
pub struct Dump {
    /// Such as `After canonicalize`.
    pub title: String,
    /// The `@name` of the function, if the dump is of one alone.
    pub subject: Option<String>,
    /// The line that announces it.
    pub header: TextRange,
    pub range: TextRange,
    chunk: Chunk,
    /// The pass that was about to run, if the dump was made before one.
    coming: Option<String>,
    is_after: bool,
}

/// Two texts that differ only where a pass has changed something.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub before: String,
    pub after: String,
}

pub(crate) fn name(op: FileOp<'_>) -> Option<String> {
    Some(Attr::symbol(op.symbol_name()?).to_string())
}

/// None, unless the file is a log.
pub fn dumps(document: &Document) -> Vec<Dump> {
    let dump = |chunk: Chunk| {
        let (start, line) = document.line(document.line_column(chunk.range.start()).line)?;
        let parts = HEADER.captures(line).filter(|_| !chunk.range.is_empty())?;
        let pass = parts.get(3).map_or(&parts[2], |flag| flag.as_str());
        let failure =
            if parts.get(3).is_some() && parts[2].ends_with("Failed") { " (failed)" } else { "" };
        let is_module = |op: &FileOp<'_>| op.has_trait(Trait::SymbolTable);
        Some(Dump {
            title: format!("{} {pass}{failure}", &parts[1]),
            subject: document
                .symbols_in(chunk.range)
                .next()
                .filter(|op| !is_module(op))
                .and_then(name),
            header: TextRange::at(start, TextSize::of(line.trim_end())),
            range: chunk.range,
            coming: (&parts[1] == "Before").then(|| pass.into()),
            is_after: &parts[1] == "After",
            chunk,
        })
    };
    if document.is_log() {
        document.chunks().into_iter().filter_map(dump).collect()
    } else {
        Vec::new()
    }
}

impl Dump {
    /// From its first alias or op to its last, or to the end of its resources, without the lines that the tool logged around them.
    fn code(&self, document: &Document) -> TextRange {
        let Some(range) = document.code_range(self.chunk) else {
            return TextRange::empty(self.range.end());
        };
        let rest = line_around(document, range.end()).1;
        let range = range.cover_offset(range.end() + TextSize::of(rest));
        whole_lines(document, range).unwrap_or(range)
    }

    /// The lines of each symbol directly in the dump's module, or of the one that it is of.
    fn members(&self, document: &Document) -> Vec<(String, TextRange)> {
        let depth = usize::from(self.subject.is_none());
        let members =
            document.symbols_in(self.range).filter(|op| op.ancestors().count() == depth + 1);
        members.filter_map(|op| Some((name(op)?, whole_lines(document, op.range())?))).collect()
    }
}

/// The title for what the last of `dumps` changes. One from before a pass shows the work of those
/// that earlier dumps have announced.
pub fn change_title(dumps: &[Dump]) -> String {
    dumps.last().map_or(String::new(), |dump| title_for(dumps, dump.subject.as_ref()))
}

/// The same for what it changes in one function.
pub(crate) fn title_for(dumps: &[Dump], subject: Option<&String>) -> String {
    let Some((dump, earlier)) = dumps.split_last() else { return String::new() };
    let module = earlier.iter().rposition(|it| it.subject.is_none());
    let since = earlier[module.map_or(0, |index| index + 1)..].iter().rev();
    let mut latest: Vec<_> = match subject {
        Some(_) => since.filter(|it| it.subject.as_ref() == subject).take(1).collect(),
        None => since.unique_by(|it| &it.subject).collect(),
    };
    latest.extend(module.filter(|_| latest.is_empty()).map(|index| &earlier[index]));
    let passes = latest.iter().rev().filter_map(|it| it.coming.as_ref()).unique().join(", ");
    if dump.is_after || passes.is_empty() { dump.title.clone() } else { format!("After {passes}") }
}

/// Lines of a dump as they were printed, without what is left of a log's prefixes and other lines.
fn tidied(document: &Document, range: TextRange) -> String {
    tidy(document, &spelled_out(document, range))
}

fn tidy(document: &Document, text: &str) -> String {
    let text: String = text
        .lines()
        .filter(|it| !it.trim().is_empty())
        .flat_map(|it| [it.trim_end(), "\n"])
        .collect();
    if !text.starts_with(' ') {
        return text;
    }
    let text = document.alike(&reindented(&text, ""));
    apply_edits(&text.text(), &crate::format(&text, text.range()))
}

/// The subject of a dump as the `earlier` ones last showed it. Passes over functions dump one at a
/// time, so a module is put together from its last dump and those of its functions since.
fn last_state(document: &Document, earlier: &[Dump], subject: Option<&String>) -> Option<String> {
    let module = earlier.iter().rposition(|dump| dump.subject.is_none());
    let since = &earlier[module.map_or(0, |index| index + 1)..];
    let latest = |name: &String| since.iter().rfind(|dump| dump.subject.as_ref() == Some(name));
    if let Some(dump) = subject.and_then(latest) {
        return Some(tidied(document, dump.code(document)));
    }
    let (members, code) = (earlier[module?].members(document), earlier[module?].code(document));
    if let Some(subject) = subject {
        let (_, range) = members.iter().find(|(name, _)| name == subject)?;
        return Some(tidied(document, *range));
    }
    let (mut text, mut done) = (String::new(), code.start());
    for (name, range) in members.iter().filter(|(_, range)| code.contains_range(*range)) {
        if let Some((_, newer)) = latest(name).and_then(|dump| dump.members(document).pop()) {
            text += &spelled_out(document, TextRange::new(done.min(range.start()), range.start()));
            text +=
                &reindented(&spelled_out(document, newer), indentation(&document.slice(*range)));
            done = range.end();
        }
    }
    Some(tidy(document, &(text + &spelled_out(document, TextRange::new(done, code.end())))))
}

/// Lines of a dump with its aliases spelled out, since MLIR uses them in the dump of a module but
/// not in that of a function. Those of locations stay.
fn spelled_out(document: &Document, range: TextRange) -> String {
    let (mut edits, mut spellings) = (Vec::<Edit>::new(), FxHashMap::default());
    for token in document.tokens(range, "").filter(|it| may_be_alias(&it.syntax)) {
        let (syntax, at) = (&token.syntax, token.range);
        let spelling = spellings.entry(syntax.text().to_owned()).or_insert_with(|| {
            let text = match document.alias_value(token.chunk(), syntax.text())? {
                AliasValue::Type(ty) => ty.to_string(),
                AliasValue::Attr(attr) if attr.as_location().is_none() => attr.to_string(),
                _ => return None,
            };
            (text.len() <= LONGEST_ALIAS).then_some(text)
        });
        let Some(text) = spelling.clone() else { continue };
        let definition = syntax.parent().filter(|it| it.kind() == SyntaxKind::AliasDefinition);
        let lines = definition.and_then(|it| whole_lines(document, token.range_of(&it)));
        let (at, text) = lines.map_or((at, text), |lines| (lines, String::new()));
        let Some(at) = at.intersect(range).map(|at| at - range.start()) else { continue };
        if edits.last().is_none_or(|last| last.range.end() <= at.start()) {
            edits.push(Edit { range: at, text });
        }
    }
    apply_edits(&document.slice(range), &edits)
}

/// What the last of `dumps` changes; `None` if no earlier one shows its subject.
pub fn compare_dump(document: &Document, dumps: &[Dump]) -> Option<Comparison> {
    let (dump, earlier) = dumps.split_last()?;
    let before = last_state(document, earlier, dump.subject.as_ref())?;
    let after = document.alike(&tidied(document, dump.code(document)));
    Some(Comparison { after: renumbered_like(&document.alike(&before), &after), before })
}
