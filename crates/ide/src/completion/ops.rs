//! Ops, and what their definitions say may be written in them.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Name};
use mlir_analyzer_schema::{AttrDef, EnumDef, Presence, Spelling};

use super::context::Context;
use super::{Completion, CompletionKind, MOST_ITEMS, names, snippet};
use crate::text::is_trivia;

/// The dialect whose prefix may be left out at the cursor.
fn default_dialect(context: &Context<'_>) -> Option<&'static str> {
    let is_being_written = context.op?.range().end() <= context.range.end();
    let parent = context.op?.ancestors().nth(usize::from(is_being_written))?;
    Some(parent.def()?.default_dialect?.as_str())
}

/// Before the dot, the dialects and the ops of those that are in use nearby.
pub(super) fn ops(context: &Context<'_>) -> Vec<Completion> {
    let registry = context.document.registry();
    let (word, is_quoted) = (context.word.trim_start_matches('"'), context.word.starts_with('"'));
    let quote = if is_quoted { "\"" } else { "" };
    let default = default_dialect(context).filter(|_| !is_quoted);
    let mut items = Vec::new();
    let dialects: Vec<&str> = match word.split_once('.') {
        Some((dialect, _)) => vec![dialect],
        None => {
            let dialect = |name| {
                Completion::new(CompletionKind::Dialect, format!("{quote}{name}"), "dialect")
            };
            items.extend(registry.dialect_names().sorted().map(dialect));
            let nearby = context.document.ops_near(context.range);
            let nearby = nearby.map(|op| op.name().dialect());
            default.into_iter().chain(nearby).chain(["func"]).unique().collect()
        }
    };
    let all = dialects.into_iter().flat_map(|it| registry.op_names(it).map(move |op| (it, op)));
    let labelled = all.map(|(dialect, mnemonic)| {
        let name = format!("{dialect}.{mnemonic}");
        let is_short = Some(dialect) == default && !word.contains('.') && !mnemonic.contains('.');
        (if is_short { mnemonic.into() } else { format!("{quote}{name}{quote}") }, name)
    });
    let lowercase = word.to_ascii_lowercase();
    let is_scattered = |label: &str| !label.to_ascii_lowercase().contains(&lowercase);
    let matching = labelled.filter(|(label, _)| context.matches(label));
    let ranked = matching.sorted_by_cached_key(|(label, _)| (is_scattered(label), label.len()));
    // An op that has its operands already only changes its name.
    let is_new = is_trivia(context.after.trim_start().trim_start_matches('}'));
    let ops = ranked.take(MOST_ITEMS).filter_map(|(label, name)| {
        let def = registry.info(Name::new(&name))?.def();
        let snippet = is_new.then(|| snippet::of_op(registry, def, &label));
        Some(Completion { snippet, ..Completion::new(CompletionKind::Op, label, &def.summary) })
    });
    items.extend(ops);
    items
}

/// The required ones first.
pub(super) fn attribute_names(context: &Context<'_>) -> Vec<Completion> {
    let is_written = |attr: &AttrDef| {
        let entry = format!("{} =", attr.name);
        [context.before, context.after].iter().any(|text| {
            text.match_indices(&entry).any(|(at, _)| text[..at].ends_with(['{', ',', ' ']))
        }) || context
            .op
            .is_some_and(|op| op.attr(&attr.name).is_some() && attr.name != context.word)
    };
    let absent = context.def().into_iter().flat_map(|def| &def.attrs).filter(|it| !is_written(it));
    let item = |attr: &AttrDef| {
        let item =
            Completion::new(CompletionKind::Attribute, attr.name, attr.constraint.description());
        match context.after.trim_start().starts_with('=') {
            true => item,
            false => item.with_snippet(snippet::of_entry(attr)),
        }
    };
    absent.sorted_by_key(|attr| attr.presence != Presence::Required).map(item).collect()
}

/// Each case of an enumeration, as a dictionary spells it.
pub(super) fn spelled_cases(def: &EnumDef) -> impl Iterator<Item = (Name, String)> {
    def.cases.iter().filter_map(|&(case, number)| Some((case, def.attr(number)?.to_string())))
}

pub(super) fn attribute_values(context: &Context<'_>, name: Option<&str>) -> Vec<Completion> {
    let mut items = Vec::new();
    if let Some(attr) = name.and_then(|name| context.def()?.attr(name)) {
        let case = |text: String, detail: &str| Completion::new(CompletionKind::Case, text, detail);
        items.extend(attr.default.as_ref().map(|it| case(it.to_string(), "default")));
        if let Some(def) = attr.constraint.enumeration() {
            items.extend(spelled_cases(&def).map(|(name, text)| case(text, &name)));
        }
        let booleans = [true, false].into_iter().map(Attr::bool);
        let booleans = booleans.filter(|it| attr.constraint.check(it) == Some(true));
        items.extend(booleans.map(|it| case(it.to_string(), "")));
    }
    items.extend(names::aliases(context, '#'));
    items.into_iter().unique_by(|item| item.label.clone()).collect()
}

/// The cases that custom syntax spells as bare words, such as the `slt` of `arith.cmpi`.
pub(super) fn keywords(context: &Context<'_>) -> Vec<Completion> {
    let attrs = context.def().into_iter().flat_map(|def| &def.attrs);
    let cases = |attr: &AttrDef| match &attr.spelling {
        Spelling::Enum(def) => {
            let case =
                |&(case, _): &(Name, i64)| Completion::new(CompletionKind::Case, case, attr.name);
            def.cases.iter().map(case).collect()
        }
        _ => Vec::new(),
    };
    let is_generic = context
        .op
        .is_some_and(|op| context.document.text_around(op.name_range().start()).1.starts_with('"'));
    attrs.filter(|_| !is_generic).flat_map(cases).collect()
}
