//! Code that has no bearing on what a program does, for editors to grey out.
//!
//! A body may be a segment of a file, so what is unused in it is only a suspect: the caller knows
//! what the other segments use.

use mlir_analyzer_ir::{Anchor, Attr, Block, Body, Code, Diagnostic, Dominance, Op, Value};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;

use crate::deadness::{Deadness, is_graph};
use crate::is_removable;

/// Whether `op` is there only for its results, and nothing in its body uses them. The effects of
/// regions are not looked into, since their ops may be in other segments.
pub fn seems_unused(op: Op<'_>, registry: &Registry) -> bool {
    !op.result_ids().is_empty()
        && op.is_unused()
        && op.regions().len() == 0
        && is_removable(op, registry)
}

pub fn unused_results(op: Op<'_>) -> Diagnostic {
    let (at, message) = match *op.result_ids() {
        [only] if !op.body().value(only).name().is_empty() => {
            (Anchor::Value(only), format!("`%{}` is never used", op.body().value(only).name()))
        }
        _ => (op.into(), format!("nothing uses what this `{}` gives", op.name())),
    };
    Diagnostic::new(Code::UnusedValue, at, message)
}

/// The nodes of the executor graphs in a whole function that never run, or that nothing needs.
pub fn idle_nodes(function: &Body, deadness: &Deadness, registry: &Registry) -> Vec<Diagnostic> {
    let nodes =
        function.walk().filter(|&op| is_graph(op)).flat_map(|op| op.entry(0)).flat_map(Block::ops);
    let hint = |node: Op<'_>| {
        let is_needless =
            |op: Op<'_>| registry.has_trait(op, Trait::Terminator) || is_removable(op, registry);
        if node.results().all(|it| deadness.is_never_live(it.id())) {
            return Some(Diagnostic::new(Code::UnreachableCode, node, "this node never runs"));
        }
        let is_unused = node.is_unused() && node.entry(0)?.ops().all(is_needless);
        is_unused.then(|| {
            Diagnostic::new(Code::UnusedValue, node, "nothing uses what this island gives")
        })
    };
    nodes.filter(|node| !node.result_ids().is_empty()).filter_map(hint).collect()
}

/// The name of `op`, if it is a function that only its own module can refer to.
pub fn private_function<'a>(op: Op<'a>, registry: &Registry) -> Option<&'a str> {
    let is_private = op.attr("sym_visibility")?.as_str() == Some("private");
    op.symbol_name().filter(|_| is_private && registry.has_trait(op, Trait::Function))
}

pub fn unused_function(op: Op<'_>) -> Diagnostic {
    let message = format!("nothing refers to `@{}`", op.symbol_name().unwrap_or_default());
    Diagnostic::new(Code::UnusedFunction, Anchor::Attr(op.id(), "sym_name".into()), message)
}

/// The blocks and branches of `op` that never run; a branch is anchored at its region's entry.
/// `producer` finds the op that gives a value, in whichever body it is.
pub fn unreachable<'a>(
    op: Op<'a>,
    registry: &Registry,
    producer: impl Fn(Value<'a>) -> Option<Op<'a>>,
) -> Vec<Diagnostic> {
    if op.regions().len() == 0 && op.successors().len() == 0 {
        return Vec::new();
    }
    let Some(info) = registry.info_of(op) else { return Vec::new() };
    let mut hints = Vec::new();
    for region in op.regions().filter(|region| region.blocks().len() > 1) {
        // An op that is not parsed in full may branch anywhere.
        if region.blocks().all(|block| block.last().is_some_and(Op::is_exact)) {
            let dominance = Dominance::new(region);
            let blocks = region.blocks().filter(|block| !dominance.is_reachable(block.id()));
            hints.extend(blocks.map(|block| hint(block, "no branch leads to this block".into())));
        }
    }
    if info.has(Trait::IfElse) || info.has(Trait::IndexedBranch) {
        let constant =
            |value| producer(value).filter(|&op| registry.has_trait(op, Trait::ConstantLike));
        let number =
            op.operand(0).and_then(constant).and_then(|op| only_integer(op.attr("value")?));
        hints.extend(number.into_iter().flat_map(|it| untaken(op, it, info.has(Trait::IfElse))));
    }
    hints
}

fn only_integer(value: &Attr) -> Option<i128> {
    match value.as_dense() {
        Some(dense) => dense.int(0).filter(|_| dense.len() == 1),
        None => value.as_int().map(i128::from),
    }
}

/// The branches that `op` never takes, since its selector is always `number`.
fn untaken(op: Op<'_>, number: i128, is_boolean: bool) -> Vec<Diagnostic> {
    let last = op.regions().len().saturating_sub(1);
    let (taken, reason) = match is_boolean {
        true => (usize::from(number == 0), format!("the condition is always {}", number != 0)),
        false => (
            usize::try_from(number).map_or(last, |it| it.min(last)),
            format!("the index is always {number}"),
        ),
    };
    let is_other = |&(index, _): &(usize, Block<'_>)| index != taken;
    let entries =
        op.regions().enumerate().filter_map(|(index, region)| Some((index, region.entry()?)));
    let regions = entries
        .filter(is_other)
        .map(|(_, entry)| hint(entry, format!("this branch never runs: {reason}")));
    // Other branches may still lead to a successor, so only the jump is dead.
    let jumps = op
        .successors()
        .enumerate()
        .filter(is_other)
        .filter(|(_, block)| Some(*block) != op.successors().nth(taken));
    let jumps = jumps.map(|(_, block)| {
        let message = format!("this never jumps to `^{}`: {reason}", block.label());
        Diagnostic::new(Code::UnreachableCode, Anchor::Operand(op.id(), 0), message)
    });
    regions.chain(jumps).collect()
}

fn hint(block: Block<'_>, message: String) -> Diagnostic {
    Diagnostic::new(Code::UnreachableCode, Anchor::Block(block.id()), message)
}
