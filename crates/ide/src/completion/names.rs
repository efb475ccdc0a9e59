//! The values, blocks, symbols and aliases that are in scope.

use itertools::Itertools;
use mlir_analyzer_db::{Document, FileBlock, FileOp};
use mlir_analyzer_ir::{Attr, Type, Value};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::verify::signature;
use mlir_analyzer_syntax::{AliasValue, TextSize};
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Context;
use super::{Completion, CompletionKind, MOST_ITEMS};
use crate::hover::brief;
use crate::signature::{callee, named_operand, operand_index};
use crate::text::{matches_loosely, shortened};

/// Values are looked for in this many ops before the cursor, in each block around it.
const MOST_OPS: usize = 3000;
const LONGEST_DETAIL: usize = 120;

/// The values that are defined before `at` in its block and around that, the nearest first.
fn visible(document: &Document, at: TextSize) -> Vec<Value<'_>> {
    let (mut values, mut next) = (Vec::new(), Some(document.block_at(at)));
    while let Some((own, last)) = next {
        let mut earlier =
            own.scope().take_while(|&it| it != own).map(|it| (it, it.last())).collect_vec();
        earlier.push((own, last));
        for (block, last) in earlier.into_iter().rev() {
            let ops = std::iter::successors(last, |op| op.previous()).take(MOST_OPS);
            values.extend(ops.flat_map(FileOp::results).chain(block.arguments()).map(|it| *it));
        }
        let is_isolated =
            |op: &FileOp<'_>| op.def().is_some_and(|it| it.traits.has(Trait::IsolatedFromAbove));
        let parent = own.parent_op().filter(|op| !is_isolated(op));
        next = parent.and_then(|op| Some((op.block()?, op.previous())));
    }
    values
}

/// How well a type suits the operand at the cursor: 0 is best.
fn misfit<'a>(context: &Context<'a>, op: FileOp<'a>) -> impl Fn(Type) -> u8 + use<'a> {
    let index = operand_index(op, context.range.start());
    let returned = || {
        op.def().filter(|it| it.traits.has(Trait::Terminator))?;
        signature(*op.parent()?)?.1.get(index).copied()
    };
    let stated = op.operand(index).map(|it| it.ty()).filter(|ty| op.is_exact() && !ty.is_unknown());
    let passed = || signature(*callee(op)?)?.0.get(index).copied();
    let like_first = || {
        let def = context.def()?;
        let is_same = [Trait::SameOperandsAndResultType, Trait::SameTypeOperands];
        is_same.into_iter().find(|&it| def.traits.has(it) && index > 0)?;
        Some(op.operand(0)?.binding()?.ty())
    };
    let exact = stated.or_else(passed).or_else(returned).or_else(like_first);
    let operand = context.def().and_then(|def| def.operands.get(named_operand(def, *op, index)?));
    move |ty| match operand.and_then(|it| it.constraint.check(ty)) {
        _ if Some(ty) == exact => 0,
        Some(false) => 2,
        _ => 1,
    }
}

pub(super) fn values(context: &Context<'_>) -> Vec<Completion> {
    let all = visible(context.document, context.range.start()).into_iter();
    let (typed, mut seen) = (context.word.trim_start_matches('%'), FxHashSet::default());
    let mut all = all.map(|it| (it.name(), it.ty())).collect_vec();
    all.retain(|&(name, _)| !name.is_empty() && matches_loosely(name, typed) && seen.insert(name));
    if let Some(misfit) = context.op.map(|user| misfit(context, user)) {
        let mut known = FxHashMap::default();
        all.sort_by_cached_key(|&(_, ty)| *known.entry(ty).or_insert_with(|| misfit(ty)));
    }
    let item = |(name, ty): (&str, Type)| {
        let detail = if ty.is_unknown() { String::new() } else { ty.to_string() };
        Completion::new(
            CompletionKind::Value,
            format!("%{name}"),
            shortened(detail, LONGEST_DETAIL),
        )
    };
    all.into_iter().take(MOST_ITEMS).map(item).collect()
}

pub(super) fn blocks(context: &Context<'_>) -> Vec<Completion> {
    let targets = context
        .document
        .block_at(context.range.start())
        .0
        .scope()
        .filter(|block| !block.is_entry());
    let item = |block: FileBlock<'_>| {
        let label = format!("^{}", block.label());
        Completion::new(CompletionKind::Block, label, block.argument_types().join(", "))
    };
    targets.map(item).collect()
}

pub(super) fn symbols(context: &Context<'_>) -> Vec<Completion> {
    let all = context.op.into_iter().flat_map(FileOp::visible_symbols);
    let named = all.map(|(name, header)| (Attr::symbol(name).to_string(), header));
    let matching = named.filter(|it| context.matches(&it.0)).sorted_by(|a, b| a.0.cmp(&b.0));
    let items = matching.take(MOST_ITEMS).map(|(name, header)| {
        let ty = header.attrs.get("function_type");
        let detail = ty.map_or(header.name.to_string(), Attr::to_string);
        Completion::new(CompletionKind::Symbol, name, shortened(detail, LONGEST_DETAIL))
    });
    items.collect()
}

/// Locations are offered only in a `loc(...)`, and nothing else is.
pub(super) fn aliases(context: &Context<'_>, sigil: char) -> Vec<Completion> {
    let Context { document, chunk, .. } = *context;
    let names =
        document.alias_names(chunk).filter(|it| it.starts_with(sigil) && context.matches(it));
    let wants_location = context.before.contains("loc(");
    let item = |name: &str| {
        let (detail, is_location) = match document.alias_value(chunk, name)? {
            AliasValue::Type(ty) => (ty.to_string(), false),
            AliasValue::Attr(attr) => (brief(&attr), attr.as_location().is_some()),
            AliasValue::Broken => (String::new(), false),
        };
        (is_location == wants_location).then(|| {
            Completion::new(CompletionKind::Alias, name, shortened(detail, LONGEST_DETAIL))
        })
    };
    let is_likely = |name: &&str| name.starts_with("#loc") == wants_location;
    let likely_first = names.sorted_by_key(|name| (!is_likely(name), *name));
    likely_first.take(MOST_ITEMS).filter_map(item).collect()
}
