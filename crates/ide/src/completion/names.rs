//! The values, blocks, symbols and aliases that are in scope.

use itertools::Itertools;
use mlir_analyzer_db::{Document, Segment};
use mlir_analyzer_ir::{Attr, Block, Op, Region, Type, Value};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::verify::signature;
use mlir_analyzer_syntax::{AliasValue, TextRange, TextSize};
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::Context;
use super::{Completion, CompletionKind, MOST_ITEMS};
use crate::hover::brief;
use crate::signature::{callee, named_operand, operand_index};
use crate::target::{SegmentOp, op_range};
use crate::text::{matches_loosely, shortened};

/// Values are looked for in this many segments before the cursor's, and in those around it.
const MOST_SEGMENTS: usize = 16;
const LONGEST_DETAIL: usize = 120;

/// The innermost block whose text has the cursor.
fn block_at<'a>(context: &Context<'a>) -> (Segment, Block<'a>) {
    let (segment, at) = context.document.segment_at(context.range.start());
    let parsed = context.document.parsed(segment);
    let has_cursor = |region: &Region<'_>| {
        parsed.map.region(region.id()).is_some_and(|it| it.start() < at && at < it.end())
    };
    let region = parsed.body.walk().flat_map(Op::regions).filter(has_cursor).last();
    let has_started =
        |block: &Block<'_>| parsed.map.label(block.id()).is_none_or(|it| it.end() <= at);
    let block = region.and_then(|region| region.blocks().rfind(has_started));
    (segment, block.unwrap_or(parsed.body.top()))
}

/// The values that are defined before `at` in `block` and around it, the nearest first.
fn visible<'a>(
    document: &'a Document,
    start: (Segment, Block<'a>),
    at: TextSize,
) -> Vec<Value<'a>> {
    let (mut values, mut next) = (Vec::new(), Some(start));
    let mut came_from = None;
    while let Some((segment, block)) = next {
        for block in block.scope().collect_vec().into_iter().rev() {
            for op in std::iter::successors(block.last(), |op| op.previous()) {
                let filling = document.hole_segments(segment, op);
                let own = filling.iter().position(|&it| Some(it) == came_from);
                if own.is_none() && op_range(document, (segment, op)).end() > at {
                    continue;
                }
                for &earlier in
                    filling[..own.unwrap_or(filling.len())].iter().rev().take(MOST_SEGMENTS)
                {
                    values.extend(
                        document.parsed(earlier).body.top().values().collect_vec().iter().rev(),
                    );
                }
                values.extend(op.results());
            }
            let label = document.parsed(segment).map.label(block.id());
            if label.is_none_or(|it: TextRange| document.absolute(segment, it).end() <= at) {
                values.extend(block.arguments());
            }
        }
        let is_isolated = |op: Op<'_>| {
            document.registry().info(op.name()).is_some_and(|it| it.has(Trait::IsolatedFromAbove))
        };
        next = match block.parent_op() {
            Some(parent) if is_isolated(parent) => None,
            Some(parent) => parent.block().map(|outer| (segment, outer)),
            None => {
                came_from = Some(segment);
                document.hole_around(segment).and_then(|(owner, hole)| Some((owner, hole.block()?)))
            }
        };
    }
    values
}

/// How well a type suits the operand at the cursor: 0 is best.
fn misfit<'a>(context: &Context<'a>, user: SegmentOp<'a>) -> impl Fn(Type) -> u8 + use<'a> {
    let (document, (segment, op)) = (context.document, user);
    let index = operand_index(document, user, context.range.start());
    let returned = || {
        let (_, function) = document.ancestors(segment, op).nth(1)?;
        document.registry().info(op.name()).filter(|it| it.has(Trait::Terminator))?;
        signature(function)?.1.get(index).copied()
    };
    let stated = op.operand(index).map(Value::ty).filter(|ty| op.is_exact() && !ty.is_unknown());
    let passed = || signature(callee(document, user)?)?.0.get(index).copied();
    let like_first = || {
        let def = context.def()?;
        let is_same = [Trait::SameOperandsAndResultType, Trait::SameTypeOperands];
        is_same.into_iter().find(|&it| def.traits.has(it) && index > 0)?;
        Some(document.definition(segment, op.operand(0)?)?.1.ty())
    };
    let exact = stated.or_else(passed).or_else(returned).or_else(like_first);
    let operand = context.def().and_then(|def| def.operands.get(named_operand(def, op, index)?));
    move |ty| match operand.and_then(|it| it.constraint.check(ty)) {
        _ if Some(ty) == exact => 0,
        Some(false) => 2,
        _ => 1,
    }
}

pub(super) fn values(context: &Context<'_>) -> Vec<Completion> {
    let all = visible(context.document, block_at(context), context.range.start()).into_iter();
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
    let targets = block_at(context).1.scope().filter(|block| !block.is_entry());
    let item = |block: Block<'_>| {
        let label = format!("^{}", block.label());
        Completion::new(CompletionKind::Block, label, block.argument_types().join(", "))
    };
    targets.map(item).collect()
}

pub(super) fn symbols(context: &Context<'_>) -> Vec<Completion> {
    let all = context.op.into_iter().flat_map(|(it, op)| context.document.visible_symbols(it, op));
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
    let Context { document, segment, .. } = *context;
    let names =
        document.alias_names(segment).filter(|it| it.starts_with(sigil) && context.matches(it));
    let wants_location = context.before.contains("loc(");
    let item = |name: &str| {
        let (detail, is_location) = match document.alias_value(segment, name)? {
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
