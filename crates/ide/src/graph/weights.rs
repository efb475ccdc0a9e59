//! Which nodes are weights or constants, and the ops into which those fold.

use itertools::Itertools;
use mlir_analyzer_analysis::is_pure;
use mlir_analyzer_db::{FileBlock, FileOp, FileValue};
use mlir_analyzer_ir::Location;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::types::is_resource;
use rustc_hash::{FxHashMap, FxHashSet};

use super::describe::{argument_attrs, argument_location, unwrapped};
use super::select::is_closed;
use super::{Graph, NodeKind};

/// A function with more arguments that may be weights is taken to have its weights among them.
const MOST_INPUTS: usize = 8;
/// What JAX's names for arguments have, if those are weights or an optimizer's state.
const WEIGHT_WORDS: [&str; 7] =
    ["param", "weight", "kernel", "bias", "variables", "opt_state", "batch_stats"];

/// Whether `op` may fold into its user, if its inputs do.
pub(super) fn is_fixed(op: FileOp<'_>, has_no_inputs: bool) -> bool {
    let shown = unwrapped(op);
    let is_source = || {
        shown.has_trait(Trait::ConstantLike)
            || shown.result_types().any(is_resource)
            || is_pure(*shown, op.document().registry())
                && shown.result_types().all(|it| it.is_shaped())
    };
    op.results().len() > 0 && is_closed(op) && (!has_no_inputs || is_source())
}

fn is_named_weight(argument: FileValue<'_>) -> bool {
    let is_weight = |part: Location| matches!(part, Location::Name { name, .. } if WEIGHT_WORDS.iter().any(|it| String::from_utf8_lossy(&name).contains(it)));
    is_resource(argument.ty())
        || argument_attrs(argument).is_some_and(|it| it.contains("tf_saved_model.bound_input"))
        || argument.ty().is_tensor() && argument_location(argument).into_iter().any(is_weight)
}

/// Those that are variables or are named as weights. If many tensors of floats remain, all of them
/// but those at the start of the longest paths.
pub(super) fn weight_arguments(function: FileOp<'_>) -> FxHashSet<FileValue<'_>> {
    let all = function.entry(0).into_iter().flat_map(FileBlock::arguments);
    let (mut weights, rest): (FxHashSet<_>, FxHashSet<_>) =
        all.partition(|&it| is_named_weight(it));
    let floats = rest
        .into_iter()
        .filter(|it| it.ty().is_tensor() && it.ty().element().is_float())
        .collect_vec();
    if floats.len() <= MOST_INPUTS {
        return weights;
    }
    let mut depths = FxHashMap::<FileValue<'_>, usize>::default();
    for op in function.walk().skip(1).collect_vec().into_iter().rev() {
        let depth = op.results().filter_map(|it| depths.get(&it)).max().map_or(1, |it| it + 1);
        for value in op.operands().filter_map(FileValue::definition) {
            depths.entry(value).and_modify(|it| *it = depth.max(*it)).or_insert(depth);
        }
    }
    let depth = |value: &FileValue<'_>| depths.get(value).copied().unwrap_or(0);
    let longest = floats.iter().map(depth).max().unwrap_or(0);
    weights.extend(floats.iter().filter(|it| depth(it) + longest.min(2) < longest));
    weights
}

/// Gives each fixed node as its host the first op that needs it and is not fixed.
pub(super) fn fold(Graph { nodes, edges, .. }: &mut Graph) {
    let mut users = vec![Vec::new(); nodes.len()];
    for edge in edges.iter() {
        users[edge.from].push(edge.to);
        // A jump is no input, but its target must stay in sight.
        nodes[edge.to].standing.is_fixed &= nodes[edge.from].kind != NodeKind::Terminator
            || nodes[edge.from].standing.owner == Some(edge.to);
    }
    // Where all is constant, that computation is what there is to see.
    let has_input = nodes.iter().any(|it| it.kind == NodeKind::Op && !it.standing.is_fixed);
    for index in (0..nodes.len()).rev() {
        let node = &nodes[index];
        if !node.standing.is_fixed || node.is_focus || !has_input && node.kind == NodeKind::Op {
            continue;
        }
        let is_decided =
            |&&user: &&usize| user > index || user < index && !nodes[user].standing.is_fixed;
        let ops = users[index]
            .iter()
            .filter(is_decided)
            .filter(|&&it| nodes[it].kind != NodeKind::Terminator);
        let host =
            ops.map(|&it| nodes[it].host.unwrap_or(it)).min_by_key(|&it| (nodes[it].is_dead, it));
        nodes[index].host = host;
    }
}
