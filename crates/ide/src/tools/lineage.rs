//! Guessing which op of a program's output descends from which op of its input.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Body, Form, Op, OpId, Origin, Region, Value, ValueId, index_of};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_syntax::print_excerpt;
use regex::Regex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use similar::DiffTag;

use crate::text::diff;

/// Tells the ops that descend from none.
const NO_PART: u32 = u32::MAX;
const LEVELS: usize = 4;

static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[%^][\w$.#-]+").expect("the pattern is valid"));

/// The first line of each op, without the names of its values.
pub(super) fn headings(body: &Body, registry: &Registry) -> FxHashMap<OpId, String> {
    let printed = print_excerpt(body, registry, false, None, &|_| false);
    let heading = |op: Op<'_>| {
        let line =
            printed.lines.get(&op.id()).and_then(|it| printed.text[it.clone()].lines().next());
        (op.id(), NAME.replace_all(line.unwrap_or(op.name().as_str()).trim(), "%").into_owned())
    };
    body.walk().map(heading).collect()
}

/// The ops in order, each with four hashes: of it and its operands, of it alone, of its name, and of
/// that without its dialect.
fn likenesses(body: &Body, registry: &Registry) -> Vec<(OpId, [u64; LEVELS])> {
    let headings = headings(body, registry);
    let likeness = |op: Op<'_>| {
        let source =
            |it: Value<'_>| (it.producer().map(|op| headings.get(&op.id())), it.position());
        let (own, sources) = (&headings[&op.id()], op.operands().map(source).collect_vec());
        // One constant does not descend from another.
        let value = registry
            .has_trait(op, Trait::ConstantLike)
            .then(|| op.attr("value").map(Attr::to_string));
        let name = |name| FxBuildHasher.hash_one((name, op.symbol_name(), &value));
        let hasher = FxBuildHasher;
        (
            op.id(),
            [
                hasher.hash_one((own, sources)),
                hasher.hash_one(own),
                name(op.name().as_str()),
                name(op.name().mnemonic()),
            ],
        )
    };
    body.walk().map(likeness).collect()
}

/// Pairs the ops that are most alike, and then between those the ones that are less so.
fn pair(
    old: &[(OpId, [u64; LEVELS])],
    new: &[(OpId, [u64; LEVELS])],
    level: usize,
    pairs: &mut Vec<(OpId, OpId)>,
) {
    let [a, b] = [old, new].map(|all| all.iter().map(|it| it.1[level]).collect_vec());
    for change in diff(&a, &b) {
        let (old, new) = (&old[change.old_range()], &new[change.new_range()]);
        match change.tag() {
            DiffTag::Equal => pairs.extend(old.iter().zip(new).map(|(a, b)| (a.0, b.0))),
            DiffTag::Replace if level + 1 < LEVELS => pair(old, new, level + 1, pairs),
            _ => {}
        }
    }
}

fn pairs(old: &Body, new: &Body, registry: &Registry) -> Vec<(OpId, OpId)> {
    // A program that has run no pass has the same ops, however it spells them.
    if old.walk().map(Op::name).eq(new.walk().map(Op::name))
        && old.walk().map(Op::symbol_name).eq(new.walk().map(Op::symbol_name))
    {
        return old.walk().map(Op::id).zip(new.walk().map(Op::id)).collect();
    }
    let mut pairs = Vec::new();
    pair(&likenesses(old, registry), &likenesses(new, registry), 0, &mut pairs);
    pairs
}

fn group(name: &str) -> &str {
    name.split('#').next().unwrap_or_default()
}

/// Gives the ops of `new` the origins, and its values and blocks the names, that they have in `old`.
pub(super) fn inherit(old: &Body, new: &mut Body, registry: &Registry) {
    let pairs = pairs(old, new, registry);
    let mut origins: FxHashMap<_, _> =
        pairs.iter().map(|&(a, b)| (b, old.op(a).origin())).collect();
    let (mut heirs, mut labels) = (FxHashMap::<ValueId, ValueId>::default(), Vec::new());
    for (theirs, ours) in pairs.iter().map(|&(a, b)| (old.op(a), new.op(b))) {
        if theirs.results().len() == ours.results().len() {
            heirs.extend(ours.result_ids().iter().copied().zip(theirs.results().map(Value::id)));
        }
        let [olds, news] =
            [theirs, ours].map(|op| op.regions().flat_map(Region::blocks).collect_vec());
        for (theirs, ours) in
            olds.iter().zip(&news).filter(|(it, _)| it.is_entry() || olds.len() == news.len())
        {
            labels.extend((olds.len() == news.len()).then(|| (ours.id(), theirs.id())));
            if theirs.arguments().len() == ours.arguments().len() {
                heirs.extend(
                    ours.argument_ids().iter().copied().zip(theirs.arguments().map(Value::id)),
                );
            }
        }
    }
    // A value whose op has changed is known by the ops that use it.
    let mut claimed: FxHashSet<_> = heirs.values().copied().collect();
    for (theirs, ours) in
        pairs.iter().flat_map(|&(a, b)| old.op(a).operands().zip(new.op(b).operands()))
    {
        let sole = |it: Value<'_>| it.producer().filter(|op| op.results().len() == 1).map(Op::id);
        if let (Some(from), Some(to)) = (sole(theirs), sole(ours))
            && !heirs.contains_key(&ours.id())
            && claimed.insert(theirs.id())
        {
            heirs.insert(ours.id(), theirs.id());
            origins.entry(to).or_insert(old.op(from).origin());
        }
    }
    let taken: FxHashSet<_> = old.defined_values().map(|it| group(it.name())).collect();
    let name = |value: Value<'_>| match heirs.get(&value.id()) {
        // A name that unknown syntax binds is a part of that op's text.
        _ if value.is_pinned() || value.producer().is_some_and(|it| *it.form() == Form::Binder) => {
            None
        }
        Some(&theirs) => Some((value.id(), old.value(theirs).name())),
        None => taken.contains(group(value.name())).then_some((value.id(), "")),
    };
    for (value, name) in new.defined_values().filter_map(name).collect_vec() {
        new.set_name(value, name);
    }
    labels.into_iter().for_each(|(block, label)| new.set_label(block, old.block(label).label()));
    for op in new.walk().map(Op::id).collect_vec() {
        let none = Origin { part: NO_PART, op: index_of(op) as u32 };
        new.set_origin(
            op,
            origins.get(&op).copied().filter(|it| it.part != NO_PART).unwrap_or(none),
        );
    }
}
