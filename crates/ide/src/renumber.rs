//! Giving one text the names of another, so that a diff of the two shows no mere renumbering.
//!
//! Lines are matched with their names left out. A name then takes that of its counterpart.

use std::hash::BuildHasher;

use mlir_analyzer_db::{Document, FileValue, ValueName};
use mlir_analyzer_syntax::{SyntaxKind, TextRange, TextSize};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use similar::DiffTag;

use crate::text::{Edit, apply_edits, diff, may_be_alias, size};

/// A mention of a value, a block or an alias.
#[derive(Clone, Copy)]
struct Mention {
    range: TextRange,
    /// Where its definition starts, which tells it from others of its name.
    identity: TextSize,
}

struct Side {
    text: String,
    /// The mentions on each line.
    lines: Vec<Vec<Mention>>,
    /// A hash of each line without its names, and one that also covers the lines that it uses.
    plain: Vec<u64>,
    with_operands: Vec<u64>,
}

fn mentions(document: &Document) -> Vec<Mention> {
    let mut values = FxHashMap::default();
    for ValueName { range, value, is_definition } in document.value_names_near(document.range()) {
        let definition =
            if is_definition { Some(range) } else { value.definition().and_then(FileValue::range) };
        values.extend(definition.map(|it| (range.start(), it.start())));
    }
    // A block or an alias is known by its first mention, in its region or its file.
    let mut firsts = FxHashMap::default();
    let all = document.tokens(document.range(), "").filter_map(|token| {
        let scope = match token.syntax.kind() {
            SyntaxKind::ValueName => {
                return Some(Mention {
                    range: token.range,
                    identity: *values.get(&token.range.start())?,
                });
            }
            SyntaxKind::BlockName => {
                let region =
                    token.syntax.parent_ancestors().find(|it| it.kind() == SyntaxKind::Region);
                region.map(|it| token.range_of(&it).start())
            }
            _ if may_be_alias(&token.syntax)
                && document.alias_range(token.chunk(), token.syntax.text()).is_some() =>
            {
                None
            }
            _ => return None,
        };
        let first = firsts.entry((scope, token.syntax.text().to_owned()));
        Some(Mention { range: token.range, identity: *first.or_insert(token.range.start()) })
    });
    all.collect()
}

impl Side {
    fn new(document: &Document) -> Side {
        let (text, mut mentions) = (document.text(), mentions(document).into_iter().peekable());
        let (mut lines, mut plain, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        let mut start = TextSize::default();
        for line in text.split_inclusive('\n') {
            let end = start + TextSize::of(line);
            let own: Vec<_> =
                std::iter::from_fn(|| mentions.next_if(|it| it.range.start() < end)).collect();
            let erase = |it: &Mention| Edit {
                range: TextRange::new(it.range.start() + size(1), it.range.end()) - start,
                text: String::new(),
            };
            let erased = apply_edits(line, &own.iter().map(erase).collect::<Vec<_>>());
            plain.push(FxBuildHasher.hash_one(erased.trim()));
            lines.push(own);
            starts.push(std::mem::replace(&mut start, end));
        }
        let defining_line =
            |it: &Mention| plain[starts.partition_point(|&start| start <= it.identity) - 1];
        let with_operands = lines.iter().zip(&plain).map(|(mentions, own)| {
            FxBuildHasher.hash_one((own, mentions.iter().map(defining_line).collect::<Vec<_>>()))
        });
        let with_operands = with_operands.collect();
        Side { text, lines, plain, with_operands }
    }
}

/// The pairs of lines that are alike: first those whose operands are too, then others between them.
fn matching_lines(old: &Side, new: &Side) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for change in diff(&old.with_operands, &new.with_operands) {
        let (olds, news) = (change.old_range(), change.new_range());
        if change.tag() == DiffTag::Equal {
            pairs.extend(olds.zip(news));
            continue;
        }
        let inner = diff(&old.plain[olds.clone()], &new.plain[news.clone()]).into_iter();
        let equal = inner
            .filter(|it| it.tag() == DiffTag::Equal)
            .flat_map(|it| it.old_range().zip(it.new_range()));
        pairs.extend(equal.map(|(a, b)| (olds.start + a, news.start + b)));
    }
    pairs
}

/// The text, with a digest of its bytes for the key of each constant whose bytes are elsewhere.
pub fn with_digests(document: &Document) -> String {
    const START: &str = "dense_resource<";
    let (text, weights) = (document.text(), document.registry().shared_weights());
    let digested = |rest: &str| {
        let (key, rest) = rest.split_once('>')?;
        let key = key.trim_matches('"');
        let blob = weights.constants.get(key).or_else(|| Some(&weights.resources.get(key)?.1))?;
        Some(format!("hash_{:016x}>{rest}", xxhash_rust::xxh3::xxh3_64(blob.bytes())))
    };
    let mut parts = text.split(START);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, rest| all + START + digested(rest).as_deref().unwrap_or(rest))
}

/// The text of `new`, with the names that `old` has for the same values, blocks and aliases.
pub fn renumbered_like(old: &Document, new: &Document) -> String {
    let (old, new) = (Side::new(old), Side::new(new));
    let lines = matching_lines(&old, &new);
    let pairs = || lines.iter().flat_map(|&(a, b)| old.lines[a].iter().zip(&new.lines[b]));
    let (mut names, mut claimed) = (FxHashMap::<TextSize, String>::default(), FxHashSet::default());
    // A value whose op has changed is known by the lines that use it.
    let defines = |(_, it): &(&Mention, &Mention)| it.identity == it.range.start();
    for (theirs, ours) in pairs().filter(defines).chain(pairs()) {
        if !names.contains_key(&ours.identity) && claimed.insert(theirs.identity) {
            names.insert(ours.identity, old.text[theirs.range].into());
        }
    }
    let spellings = |side: &Side| {
        side.lines.iter().flatten().map(|it| side.text[it.range].to_owned()).collect()
    };
    let (olds, news): (FxHashSet<String>, FxHashSet<String>) = (spellings(&old), spellings(&new));
    let fresh = |own: &str| {
        let (sigil, name) = own.split_at(1);
        let numbered = (1..).map(|count| format!("{sigil}{}{name}", "new_".repeat(count)));
        let mut free = numbered.filter(|it| !olds.contains(it) && !news.contains(it));
        olds.contains(own).then(|| free.next()).flatten().unwrap_or_else(|| own.into())
    };
    let edit = |it: &Mention| {
        let text = names.entry(it.identity).or_insert_with(|| fresh(&new.text[it.range])).clone();
        Edit { range: it.range, text }
    };
    apply_edits(&new.text, &new.lines.iter().flatten().map(edit).collect::<Vec<_>>())
}
