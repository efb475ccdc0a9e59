//! The dataflow graph of a function, or of the neighbourhood of a value. A huge function is never
//! put together for it.

mod dot;
mod select;

use mlir_analyzer_analysis::deadness::{Length, is_graph};
use mlir_analyzer_analysis::is_removable;
use mlir_analyzer_db::{Document, FileOp, FileValue};
use mlir_analyzer_ir::{Attr, Code, Op, Type};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::types::is_data;
use mlir_analyzer_syntax::{TextRange, TextSize};
use rustc_hash::FxHashMap;

use self::select::{Vertex, function_vertices, neighbourhood};
use crate::Diagnostic;
use crate::text::shortened;

const LONGEST_LABEL: usize = 48;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    pub title: String,
    /// In the order of the text.
    pub nodes: Vec<GraphNode>,
    pub edges: Vec<GraphEdge>,
    /// Whether a limit on the number of nodes has left some out.
    pub is_cut_short: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GraphNode {
    /// The op's name, or the argument's.
    pub label: String,
    /// The name of an op's first result.
    pub detail: String,
    /// The line and the layer of the user's program that made it, if its location says so.
    pub source: String,
    pub kind: NodeKind,
    pub range: TextRange,
    pub is_dead: bool,
    pub is_focus: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Argument,
    Constant,
    Op,
    Terminator,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GraphEdge {
    /// Indices of nodes.
    pub from: usize,
    pub to: usize,
    /// The inferred type, without its `tensor<>`.
    pub label: String,
    /// It orders two ops, or leads from a region's end to its op, and carries no data.
    pub is_control: bool,
    pub is_dead: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphScope {
    Function,
    /// The ops a few steps from the value or op at the place.
    Neighbourhood,
}

/// `diagnostics` are the file's, and tell what is dead. `None` outside a function.
pub fn graph(
    document: &Document,
    offset: TextSize,
    scope: GraphScope,
    most_nodes: usize,
    diagnostics: &[Diagnostic],
) -> Option<Graph> {
    let op = document.function_op(document.op_at(offset)?.function()?)?;
    let mut title = Attr::symbol(op.symbol_name().unwrap_or_default()).to_string();
    let focus = Vertex::at(document, offset).filter(|_| scope == GraphScope::Neighbourhood);
    let one_more = most_nodes.saturating_add(1);
    let mut vertices = match focus {
        Some(focus) => neighbourhood(focus, one_more),
        None => function_vertices(op, one_more),
    };
    let is_cut_short = vertices.len() > most_nodes;
    vertices.truncate(most_nodes);
    vertices.sort_by_cached_key(|vertex| vertex.range().start());

    let mut nodes: Vec<_> = vertices.iter().map(|&it| node(it, Some(it) == focus)).collect();
    if let Some(node) = nodes.iter().find(|node| node.is_focus) {
        title += &format!(
            ", around {}",
            if node.detail.is_empty() { &node.label } else { &node.detail }
        );
    }
    let indices: FxHashMap<Vertex<'_>, usize> = vertices.iter().copied().zip(0..).collect();
    mark_dead(&vertices, &indices, diagnostics, &mut nodes);
    let edges = edges(&vertices, &indices, &nodes);
    Some(Graph { title, nodes, edges, is_cut_short })
}

fn node(vertex: Vertex<'_>, is_focus: bool) -> GraphNode {
    let (label, detail, kind) = match vertex {
        Vertex::Argument(value) => {
            (format!("%{}", value.name()), String::new(), NodeKind::Argument)
        }
        Vertex::Op(op) => {
            let shown = wrapped(*op).unwrap_or(*op);
            let has = |wanted| op.document().registry().has_trait(shown, wanted);
            let kind = match (has(Trait::ConstantLike), has(Trait::Terminator)) {
                (true, _) => NodeKind::Constant,
                (_, true) => NodeKind::Terminator,
                _ => NodeKind::Op,
            };
            let callee = shown.attrs().iter().find_map(|(_, attr)| attr.as_symbol());
            let callee = callee.map_or(String::new(), |name| format!(" {}", Attr::symbol(name)));
            let result = op.result(0).map(|it| it.key()).filter(|name| !name.is_empty());
            (
                format!("{}{callee}", shown.name()),
                result.map_or(String::new(), |it| format!("%{it}")),
                kind,
            )
        }
    };
    let [label, detail] = [label, detail].map(|text| shortened(text, LONGEST_LABEL));
    let source = match vertex {
        Vertex::Op(op) => op
            .entry(0)
            .filter(|_| wrapped(*op).is_some())
            .and_then(|it| it.ops().next())
            .unwrap_or(op)
            .source()
            .to_string(),
        Vertex::Argument(_) => String::new(),
    };
    GraphNode { label, detail, source, kind, range: vertex.range(), is_dead: false, is_focus }
}

/// The one op of an island.
fn wrapped(op: Op<'_>) -> Option<Op<'_>> {
    let block = op
        .entry(0)
        .filter(|_| op.parent().is_none_or(is_graph) && op.name().dialect() == "tf_executor")?;
    block.first().filter(|first| first.next() == block.last() && !is_graph(op))
}

fn is_never_live(value: FileValue<'_>) -> bool {
    value.live_when(Length::Readable).is_some_and(|it| it == "#false")
}

/// An op is dead if it never runs, or has no effect and gives only what dead ops use.
fn mark_dead(
    vertices: &[Vertex<'_>],
    indices: &FxHashMap<Vertex<'_>, usize>,
    diagnostics: &[Diagnostic],
    nodes: &mut [GraphNode],
) {
    let unreachable: Vec<_> =
        diagnostics.iter().filter(|it| it.code == Code::UnreachableCode).collect();
    for (index, vertex) in vertices.iter().enumerate().rev() {
        let Vertex::Op(op) = *vertex else { continue };
        let is_dead_user =
            |user| indices.get(&Vertex::of_op(user)).is_some_and(|&it| nodes[it].is_dead);
        let is_useless = || {
            let binds_names = |user: FileOp<'_>| user.bound_names().next().is_some();
            let mut users = op.users().flat_map(|user| match binds_names(user) {
                true => op.results().flat_map(FileValue::uses).map(|(user, _)| user).collect(),
                false => vec![user],
            });
            is_removable(*op, op.document().registry()) && users.all(is_dead_user)
        };
        let never_runs = op.results().len() > 0 && op.results().all(is_never_live)
            || unreachable.iter().any(|it| it.at.contains_range(nodes[index].range));
        nodes[index].is_dead = never_runs || is_useless();
    }
}

fn type_label(ty: Type) -> String {
    let text = if ty.is_unknown() { String::new() } else { ty.to_string() };
    let inner = text.strip_prefix("tensor<").and_then(|it| it.strip_suffix('>')).unwrap_or(&text);
    let storage = inner
        .split_once("!quant.uniform<")
        .and_then(|(sizes, rest)| Some(format!("{sizes}q{}", rest.split([':', '<']).next()?)));
    shortened(storage.unwrap_or_else(|| inner.into()), LONGEST_LABEL)
}

fn edges(
    vertices: &[Vertex<'_>],
    indices: &FxHashMap<Vertex<'_>, usize>,
    nodes: &[GraphNode],
) -> Vec<GraphEdge> {
    let mut edges = Vec::new();
    for (to, vertex) in vertices.iter().enumerate() {
        for value in vertex.inputs() {
            let Some(&from) = Vertex::of_value(value).and_then(|it| indices.get(&it)) else {
                continue;
            };
            let ty = value.fact().refined_type();
            let is_control = !is_data(ty);
            let is_dead = nodes[from].is_dead || nodes[to].is_dead || is_never_live(value);
            let label = if is_control { String::new() } else { type_label(ty) };
            edges.push(GraphEdge { from, to, label, is_control, is_dead });
        }
        if let Some(&parent) = vertex.ended_op().and_then(|it| indices.get(&it)) {
            let is_dead = nodes[to].is_dead || nodes[parent].is_dead;
            edges.push(GraphEdge {
                from: to,
                to: parent,
                label: String::new(),
                is_control: true,
                is_dead,
            });
        }
    }
    edges
}
