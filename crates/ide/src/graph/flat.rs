//! The nodes and edges of a function, with a copy of each callee at its calls.

use std::collections::VecDeque;

use itertools::Itertools;
use mlir_analyzer_analysis::shapes::references;
use mlir_analyzer_db::{Document, FileBlock, FileOp, FileValue};
use mlir_analyzer_driver::{OpFlops, cost, op_flops};
use mlir_analyzer_ir::{Attr, Code, checkpoint};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::types::is_data;
use mlir_analyzer_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;

use super::describe::{Describer, branch, unwrapped};
use super::select::{Vertex, function_near, function_vertices, is_closed, neighbourhood};
use super::weights::{is_fixed, weight_arguments};
use super::{Graph, GraphEdge, GraphNode, GraphScope, NodeKind};
use crate::{Diagnostic, function_path};

/// A deeper call stays one node, from which its callee's own graph is reached.
const DEEPEST_CALL: usize = 24;
/// Calls may multiply the nodes, so they are followed up to this many beyond the function's own.
const MOST_COPIED: usize = 100_000;

/// A function, as the graph shows it once.
struct Copy<'a> {
    function: FileOp<'a>,
    /// The node of its call.
    call: Option<usize>,
    /// The functions whose calls lead to it.
    callers: Vec<FileOp<'a>>,
    /// For each argument the edge that brings it, if the call passes its operands just so.
    arguments: Vec<Option<usize>>,
    /// How often it runs.
    turns: u64,
}

struct Builder<'a> {
    document: &'a Document,
    graph: Graph,
    describer: Describer,
    unreachable: Vec<TextRange>,
    pending: VecDeque<Copy<'a>>,
    /// The edges to calls in whose place others lead to the callees' arguments.
    replaced: Vec<usize>,
}

/// What all copies of a function share.
struct Contents<'a> {
    vertices: Vec<Vertex<'a>>,
    costs: FxHashMap<FileOp<'a>, OpFlops>,
}

impl<'a> Contents<'a> {
    fn new(function: FileOp<'a>, vertices: Vec<Vertex<'a>>) -> Contents<'a> {
        let costs = function.function().map(|it| op_flops(function.document(), it));
        Contents { vertices, costs: costs.unwrap_or_default() }
    }
}

pub(super) fn flat(
    document: &Document,
    offset: TextSize,
    scope: GraphScope,
    most_nodes: usize,
    diagnostics: &[Diagnostic],
) -> Result<Graph, String> {
    let function = function_near(document, offset).ok_or("no function here has a body")?;
    let focus = Vertex::at(document, offset)
        .filter(|_| scope == GraphScope::Neighbourhood && function.range().contains(offset));
    let mut vertices = match focus {
        Some(focus) => neighbourhood(focus, most_nodes.saturating_add(1)),
        None => function_vertices(function),
    };
    let is_cut_short = vertices.len() > most_nodes;
    if is_cut_short && focus.is_none() {
        let here = vertices.partition_point(|it| it.range().start() < offset);
        vertices.drain(..here.saturating_sub(most_nodes / 2).min(vertices.len() - most_nodes));
    }
    vertices.truncate(most_nodes);
    if focus.is_some() {
        vertices.sort_by_cached_key(|vertex| vertex.range().start());
    }

    let unreachable =
        diagnostics.iter().filter(|it| it.code == Code::UnreachableCode).map(|it| it.at).collect();
    let (graph, describer, pending, replaced) = Default::default();
    let mut builder = Builder { document, graph, describer, unreachable, pending, replaced };
    let (own, mut known) = (Contents::new(function, vertices), FxHashMap::default());
    builder.add(
        &Copy { function, call: None, callers: Vec::new(), arguments: Vec::new(), turns: 1 },
        &own,
    );
    let most = most_nodes.min(own.vertices.len() + MOST_COPIED);
    while let Some(copy) = builder.pending.pop_front().filter(|_| scope == GraphScope::Program) {
        let contents = known
            .entry(copy.function)
            .or_insert_with_key(|&it| Contents::new(it, function_vertices(it)));
        if builder.graph.nodes.len() + contents.vertices.len() <= most {
            builder.add(&copy, contents);
        }
    }

    let Builder { mut graph, describer, mut replaced, .. } = builder;
    replaced.sort_unstable();
    let mut indices = 0..;
    graph.edges.retain(|_| indices.next().is_some_and(|it| replaced.binary_search(&it).is_err()));
    mark_unused(&mut graph, is_cut_short || focus.is_some());
    graph.title = Attr::symbol(function.symbol_name().unwrap_or_default()).to_string();
    graph.symbol = function_path(document, function.name_range().start());
    graph.notes.is_cut_short = is_cut_short;
    graph.notes.is_symbolic = describer.is_symbolic;
    graph.notes.is_partial = function.function().is_some_and(|it| cost(document, it).is_partial);
    if let Some(node) =
        own.vertices.iter().position(|&it| Some(it) == focus).map(|it| &mut graph.nodes[it])
    {
        node.is_focus = true;
        graph.title += &format!(
            ", around {}",
            if node.detail.is_empty() { &node.label } else { &node.detail }
        );
    }
    Ok(graph)
}

/// What tells a block from the others of its op.
fn section(block: FileBlock<'_>, owner: FileOp<'_>) -> String {
    let region =
        owner.regions().position(|it| it.blocks().next() == block.scope().next()).unwrap_or(0);
    let named = owner.def().and_then(|def| def.regions.get(region).filter(|it| !it.variadic));
    let name = match named {
        _ if owner.is_function() => {
            Attr::symbol(owner.symbol_name().unwrap_or_default()).to_string()
        }
        Some(def) => def.name.to_string(),
        None => format!("region {region}"),
    };
    match block.label() {
        _ if block.is_entry() => name,
        label if owner.regions().len() == 1 => format!("^{label}"),
        label => format!("{name} ^{label}"),
    }
}

/// The arguments of an op's one region with the operands that they stand for, if those match one for one.
fn handed_in(op: FileOp<'_>) -> Vec<(FileValue<'_>, FileValue<'_>)> {
    let entry = (op.regions().len() == 1 && !is_closed(op)).then(|| op.entry(0)).flatten();
    let fits = |it: &FileBlock<'_>| {
        it.arguments().map(|it| it.ty().element()).eq(op.operand_types().map(|it| it.element()))
    };
    let pairs = entry.filter(fits).into_iter().flat_map(FileBlock::arguments).zip(op.operands());
    pairs.filter_map(|(argument, operand)| Some((argument, operand.definition()?))).collect()
}

impl<'a> Builder<'a> {
    fn add(&mut self, copy: &Copy<'a>, Contents { vertices, costs }: &Contents<'a>) {
        let first = self.graph.nodes.len();
        let indices: FxHashMap<Vertex<'a>, usize> = vertices.iter().copied().zip(first..).collect();
        let weights =
            if copy.call.is_none() { weight_arguments(copy.function) } else { Default::default() };
        let (mut sections, mut handed) = (FxHashMap::default(), FxHashMap::default());
        for (&vertex, index) in vertices.iter().zip(first..) {
            checkpoint();
            let mut node = self.describer.node(vertex);
            let block = vertex.block();
            let parent = block.and_then(FileBlock::parent_op);
            node.standing.owner =
                parent.and_then(|it| indices.get(&Vertex::Op(it)).copied()).or(copy.call);
            if let Some((block, parent)) = block.zip(parent) {
                node.standing.section = sections
                    .entry(block.to_key())
                    .or_insert_with(|| section(block, parent))
                    .clone();
            }
            if let Some(owner) = node.standing.owner.and_then(|it| self.graph.nodes.get(it)) {
                node.is_dead = owner.is_dead;
                if node.device.is_empty() {
                    node.device.clone_from(&owner.device);
                }
            }
            node.is_dead |= self.unreachable.iter().any(|it| it.contains_range(node.range));

            let first_edge = self.graph.edges.len();
            match vertex {
                Vertex::Op(op) => {
                    let inputs = vertex.inputs();
                    let edges: Vec<_> =
                        inputs.iter().map(|&value| self.connect(value, index, &indices)).collect();
                    let is_known = |edge: &GraphEdge| {
                        self.graph.nodes.get(edge.from).is_some_and(|it| it.standing.is_fixed)
                    };
                    node.standing.is_fixed = self.graph.edges[first_edge..].iter().all(is_known)
                        && edges.iter().all(Option::is_some)
                        && is_fixed(op, inputs.is_empty());
                    node.is_dead |=
                        op.results().len() > 0 && op.results().all(FileValue::is_never_live);
                    for (argument, operand) in handed_in(op) {
                        let position = inputs.iter().position(|&it| it == operand);
                        handed.extend(position.and_then(|it| Some((argument, edges[it]?))));
                    }
                    node.standing.is_product =
                        costs.get(&unwrapped(op)).is_some_and(|it| it.is_product);
                    let within = op.walk().take(if is_closed(op) { usize::MAX } else { 1 });
                    node.flops = within
                        .filter_map(|it| costs.get(&it))
                        .fold(0u64, |sum, it| sum.saturating_add(it.flops))
                        .saturating_mul(copy.turns);
                    let turns = costs
                        .get(&unwrapped(op))
                        .map_or(1, |it| it.turns)
                        .saturating_mul(copy.turns);
                    self.follow(op, (index, &mut node), copy, turns, inputs.into_iter().zip(edges));
                    self.leave(op, index, copy, &indices);
                }
                Vertex::Argument(value) => {
                    let position = value.position().filter(|_| block == copy.function.entry(0));
                    let passed = position.and_then(|it| *copy.arguments.get(it)?);
                    node.standing.is_fixed = weights.contains(&value);
                    if let Some(edge) = passed.or_else(|| handed.remove(&value)) {
                        let brought = GraphEdge { to: index, ..self.graph.edges[edge].clone() };
                        let from = self.graph.nodes.get(brought.from);
                        node.standing.is_fixed =
                            passed.is_some() && from.is_some_and(|it| it.standing.is_fixed);
                        self.graph.edges.push(brought);
                        self.replaced.push(edge);
                    }
                }
            }
            self.graph.nodes.push(node);
        }
    }

    /// The index of the new edge, if the value's node is in the graph.
    fn connect(
        &mut self,
        value: FileValue<'a>,
        to: usize,
        indices: &FxHashMap<Vertex<'a>, usize>,
    ) -> Option<usize> {
        let from = *indices.get(&Vertex::of_value(value)?)?;
        let ty = value.fact().refined_type();
        let is_control = !is_data(ty);
        let label = if is_control { String::new() } else { self.describer.label(ty) };
        let branch = branch(value).unwrap_or_default();
        // The token only pairs the two ends of a loop's back edge.
        let (from, to) = if ty.is("tf_executor.token") { (to, from) } else { (from, to) };
        self.graph.edges.push(GraphEdge {
            from,
            to,
            label,
            is_control,
            is_dead: value.is_never_live(),
            branch,
            change: None,
        });
        Some(self.graph.edges.len() - 1)
    }

    /// Notes the functions that `op` refers to.
    fn follow(
        &mut self,
        op: FileOp<'a>,
        (index, node): (usize, &mut GraphNode),
        copy: &Copy<'a>,
        turns: u64,
        inputs: impl Iterator<Item = (FileValue<'a>, Option<usize>)>,
    ) {
        let call = unwrapped(op);
        let find = |reference: &Attr| {
            let (outer, inner) = reference.as_symbol_path()?.split_first()?;
            inner.iter().try_fold(call.symbol(outer)?, |table, name| table.member(name))
        };
        let callees = references(*call).into_iter().filter_map(find);
        let callees =
            callees.filter(|it| it.is_function() && it.entry(0).is_some()).unique().collect_vec();
        let Some(&first) = callees.first() else { return };
        node.callee = function_path(self.document, first.name_range().start()).unwrap_or_default();
        let is_plain = callees.len() == 1
            && call.has_trait(Trait::Call)
            && !node.standing.is_fixed
            && first.entry(0).is_some_and(|it| it.arguments().count() == call.operands().count());
        let edges: FxHashMap<_, _> = inputs.collect();
        let arguments = call
            .operands()
            .filter(|_| is_plain)
            .map(|it| *edges.get(&it.definition()?)?)
            .collect_vec();
        let callers = copy.callers.iter().copied().chain([copy.function]).collect_vec();
        for function in
            callees.into_iter().filter(|it| callers.len() <= DEEPEST_CALL && !callers.contains(it))
        {
            let (callers, arguments) = (callers.clone(), arguments.clone());
            self.pending.push_back(Copy { function, call: Some(index), callers, arguments, turns });
        }
    }

    /// The edges from a terminator: to the blocks that it jumps to, or to the op whose region it ends.
    fn leave(
        &mut self,
        op: FileOp<'a>,
        from: usize,
        copy: &Copy<'a>,
        indices: &FxHashMap<Vertex<'a>, usize>,
    ) {
        let edge =
            |to, branch| GraphEdge { from, to, is_control: true, branch, ..GraphEdge::default() };
        let sides = op.successors().len();
        if sides == 0 {
            let parent = op.has_trait(Trait::Terminator).then(|| op.parent()).flatten();
            let owner = parent.and_then(|it| {
                indices.get(&Vertex::Op(it)).copied().or(copy.call.filter(|_| it == copy.function))
            });
            return self.graph.edges.extend(owner.map(|it| edge(it, String::new())));
        }
        for (side, block) in op.block().into_iter().flat_map(FileBlock::successors).enumerate() {
            let branch = match sides {
                1 => String::new(),
                2 if op.has_trait(Trait::IfElse) => (side == 0).to_string(),
                _ => side.to_string(),
            };
            let starts =
                block.arguments().map(Vertex::Argument).chain(block.first().map(Vertex::Op));
            let starts =
                starts.take(block.arguments().count().max(1)).filter_map(|it| indices.get(&it));
            self.graph.edges.extend(starts.map(|&to| edge(to, branch.clone())));
        }
    }
}

/// An op is dead too if it has no effect and gives only what dead ops use. Where users may be out
/// of sight, or nothing is fetched from an executor graph, that cannot be told.
fn mark_unused(graph: &mut Graph, is_partial: bool) {
    let Graph { nodes, edges, .. } = graph;
    let mut users = vec![0usize; nodes.len()];
    let mut inputs = vec![Vec::new(); nodes.len()];
    for edge in edges.iter() {
        users[edge.from] += usize::from(!nodes[edge.to].is_dead);
        inputs[edge.to].push(edge.from);
    }
    let fetches_nothing = |(node, inputs): (&GraphNode, &Vec<usize>)| {
        node.kind == NodeKind::Terminator && node.label == "tf_executor.fetch" && inputs.is_empty()
    };
    let is_told = !is_partial && !nodes.iter().zip(&inputs).any(fetches_nothing);
    let mut pending = (0..nodes.len()).filter(|_| is_told).collect_vec();
    while let Some(index) = pending.pop() {
        let node = &mut nodes[index];
        if users[index] == 0
            && node.standing.is_removable
            && !std::mem::replace(&mut node.is_dead, true)
        {
            inputs[index].iter().for_each(|&it| users[it] -= 1);
            pending.extend(&inputs[index]);
        }
    }
    edges
        .iter_mut()
        .for_each(|edge| edge.is_dead |= nodes[edge.from].is_dead || nodes[edge.to].is_dead);
}
