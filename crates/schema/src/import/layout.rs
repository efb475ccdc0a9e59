//! Lays out an imported file, with a base for each family of ops that share a signature.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::constraints::Constraints;
use super::op::{OpText, SyntaxText};
use super::records::unprefixed;
use crate::Trait;
use crate::file::VERSION;

const WIDTH: usize = 100;

pub(super) fn file(dialect: &str, constraints: &Constraints<'_>, ops: &[OpText<'_>]) -> String {
    let mut out = format!("version {VERSION}\ndialect {dialect}\n");
    for keyword in ["type", "constraint", "attribute", "enum"] {
        let mut items =
            constraints.items.iter().filter(|((kind, _), _)| *kind == keyword).peekable();
        out.extend(items.peek().map(|_| '\n'));
        for ((_, name), text) in items {
            wrap(&mut out, "", "    ", &format!("{keyword} {name} {text}"));
        }
    }
    let mut families: IndexMap<_, Vec<&OpText<'_>>> = IndexMap::new();
    for op in ops {
        // Regions and successors go by position, so a family has them all in its base.
        let ordered = op
            .lines
            .iter()
            .filter(|line| line.starts_with("region") || line.starts_with("successor"));
        families.entry((&op.signature, &op.syntax, ordered.collect_vec())).or_default().push(op);
    }
    let mut base_names = FxHashSet::default();
    for family in families.values() {
        out.push('\n');
        let first = family[0];
        let traits = first
            .traits
            .iter()
            .copied()
            .filter(|each| family.iter().all(|op| op.traits.contains(each)))
            .collect_vec();
        let lines = &first
            .lines
            .iter()
            .filter(|line| family.iter().all(|op| op.lines.contains(line)))
            .collect_vec();
        if let [op] = family[..] {
            item(
                &mut out,
                &format!("op {}{}{}", op.name, op.signature, summary(op)),
                lines,
                &traits,
                &op.syntax,
            );
            continue;
        }
        let base = base_name(family, &mut base_names);
        item(&mut out, &format!("base {base}{}", first.signature), lines, &traits, &first.syntax);
        for op in family {
            let own = op.traits.iter().copied().filter(|each| !traits.contains(each)).collect_vec();
            item(
                &mut out,
                &format!("op {}: {base}{}", op.name, summary(op)),
                &op.lines.iter().filter(|line| !lines.contains(line)).collect_vec(),
                &own,
                &SyntaxText::Generic,
            );
        }
    }
    out
}

/// After the most derived TableGen class of the whole family, or else after its first op.
fn base_name(family: &[&OpText<'_>], taken: &mut FxHashSet<String>) -> String {
    let first = family[0].record;
    let class = first
        .classes()
        .rev()
        .find(|class| family.iter().all(|op| op.record.is(class)))
        .map(unprefixed);
    let class = class.filter(|class| class.len() > "Op".len() && class.contains("Op"));
    let like_first = format!("{}Like", unprefixed(first.name()).trim_end_matches("Op"));
    let numbered = (2..).map(|number| format!("{like_first}{number}"));
    let mut names =
        class.map(str::to_owned).into_iter().chain([like_first.clone()]).chain(numbered);
    names.find(|name| taken.insert(name.clone())).unwrap_or_default()
}

fn summary(op: &OpText<'_>) -> String {
    match op.record.text("summary").split_whitespace().join(" ") {
        text if text.is_empty() => text,
        text => format!(" {}", quoted(&text)),
    }
}

pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn item(out: &mut String, header: &str, lines: &[&String], traits: &[Trait], syntax: &SyntaxText) {
    wrap(out, "", "    ", header);
    out.extend(lines.iter().map(|line| format!("  {line}\n")));
    if !traits.is_empty() {
        wrap(out, "  traits ", "    ", &traits.iter().map(|each| each.name()).join(", "));
    }
    match syntax {
        SyntaxText::Generic => {}
        SyntaxText::Custom => out.push_str("  syntax custom\n"),
        SyntaxText::Format(format) => wrap(out, "  format ", "  format ", format),
        SyntaxText::Unusable(format) => {
            wrap(out, "  // format ", "  // format ", format);
            out.push_str("  syntax custom\n");
        }
    }
}

/// Writes `text` in lines of a readable width, which start with `first` and then with `other`.
fn wrap(out: &mut String, first: &str, other: &str, text: &str) {
    let (mut quote, mut escaped) = (None, false);
    let mut previous = ' ';
    let words = text.split(|char: char| {
        match quote {
            None if matches!(char, '"' | '`') => quote = Some(char),
            Some(open) if open == char && !escaped => quote = None,
            _ => {}
        }
        escaped = quote == Some('"') && char == '\\' && !escaped;
        // A name stays on the line of its constraint.
        std::mem::replace(&mut previous, char) != ':' && quote.is_none() && char.is_whitespace()
    });
    let mut line = first.to_owned();
    for (index, word) in words.filter(|word| !word.is_empty()).enumerate() {
        if index > 1 && line.len() + 1 + word.len() > WIDTH {
            out.push_str(&std::mem::replace(&mut line, other.into()));
            out.push('\n');
        } else if index > 0 {
            line.push(' ');
        }
        line.push_str(word);
    }
    out.push_str(&line);
    out.push('\n');
}
