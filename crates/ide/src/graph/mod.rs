//! The dataflow graph of a function, or of the neighbourhood of a value: first flat (`flat`), then
//! with its weights folded (`weights`) and its ops in layers (`layers`).

mod changes;
mod describe;
mod dot;
mod flat;
mod layers;
mod page;
mod select;
mod weights;

use mlir_analyzer_analysis::search::Pattern;
use mlir_analyzer_db::Document;
use mlir_analyzer_ir::Code;
use mlir_analyzer_syntax::{TextRange, TextSize};
use serde::Serialize;

use self::flat::flat;
use crate::{Diagnostic, Preview, Ranges};

/// A browser cannot hold many more.
pub const MOST_NODES: usize = 250_000;

/// `docs/protocol.md` describes its JSON.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Graph<Node = GraphNode> {
    pub title: String,
    /// The path of the function.
    pub symbol: Option<String>,
    /// The function's own in the order of the text, and then those of each call.
    pub nodes: Vec<Node>,
    pub edges: Vec<GraphEdge>,
    /// Each comes after those in it.
    pub layers: Vec<Layer>,
    #[serde(flatten)]
    pub notes: GraphNotes,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct GraphNotes {
    /// Whether a limit on the number of nodes has left some out.
    #[serde(rename = "cutShort")]
    pub is_cut_short: bool,
    /// Whether some FLOPs or bytes take a dynamic size as 1.
    #[serde(rename = "symbolic")]
    is_symbolic: bool,
    /// Whether some FLOPs are missing, since a size or the length of a loop is not known.
    #[serde(rename = "partial")]
    is_partial: bool,
    #[serde(rename = "tflite")]
    has_tflite: bool,
    /// Why the conversion could not be judged.
    #[serde(skip_serializing_if = "is_default")]
    unchecked: Option<String>,
    /// How the last run went.
    run: Option<String>,
    search: Option<Matches>,
}

#[derive(Clone, Debug, Serialize)]
struct Matches {
    pattern: String,
    nodes: Vec<usize>,
}

fn is_default<T: Default + PartialEq>(it: &T) -> bool {
    *it == T::default()
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct GraphNode {
    /// The op's name, or the argument's.
    pub label: String,
    /// The name of an op's first result.
    pub detail: String,
    /// What the user's program calls it, if no layer has that name.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    pub kind: NodeKind,
    /// Of its name.
    #[serde(skip)]
    pub range: TextRange,
    #[serde(rename = "dead")]
    pub is_dead: bool,
    #[serde(rename = "focus")]
    pub is_focus: bool,
    /// The layer that it is in, or that it is.
    #[serde(skip_serializing_if = "is_default")]
    pub layer: Option<usize>,
    /// For weights and what is computed from them alone, the node into which they fold.
    #[serde(skip_serializing_if = "is_default")]
    pub host: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub types: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub attributes: Vec<String>,
    /// The names of the ops in its regions, if those are too small to be a layer.
    #[serde(skip_serializing_if = "is_default")]
    pub holds: String,
    /// The line and the layer of the user's program that made it, if its location says so.
    #[serde(skip_serializing_if = "is_default")]
    pub source: String,
    /// In all turns of the loops around it.
    #[serde(skip_serializing_if = "is_default")]
    pub flops: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub bytes: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub device: String,
    #[serde(skip_serializing_if = "is_default")]
    pub sharding: String,
    #[serde(skip_serializing_if = "is_default")]
    pub callee: String,
    #[serde(skip_serializing_if = "is_default")]
    pub change: Option<Change>,
    /// Why it would not convert.
    #[serde(skip_serializing_if = "is_default")]
    pub tflite: String,
    /// What went wrong here in the last run.
    #[serde(skip_serializing_if = "is_default")]
    pub fault: String,
    /// The ranges of its results in the last run.
    #[serde(skip_serializing_if = "is_default")]
    pub values: String,
    #[serde(skip)]
    standing: Standing,
}

/// What decides where a node goes.
#[derive(Clone, Debug, Default)]
struct Standing {
    /// Its text, with the names of its results and the ops that it holds.
    extent: TextRange,
    /// The op in whose region or callee it is.
    owner: Option<usize>,
    /// Which of the owner's regions, blocks or callees that is.
    section: String,
    /// As its location has it: `encoder/layer_3`.
    scope: String,
    /// Whether it is a weight or a constant, or is computed from such alone.
    is_fixed: bool,
    /// Whether it is a product or a convolution, even of unknown size.
    is_product: bool,
    /// Whether it is there only for what uses it.
    is_removable: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NodeKind {
    Argument,
    Constant,
    #[default]
    Op,
    Terminator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Added,
    Removed,
    Changed,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct GraphEdge {
    /// Indices of nodes.
    pub from: usize,
    pub to: usize,
    /// The inferred type, without its `tensor<>`.
    pub label: String,
    /// It orders two ops, is a jump, or leads from a region's end to its op, and carries no data.
    #[serde(rename = "control")]
    pub is_control: bool,
    #[serde(rename = "dead")]
    pub is_dead: bool,
    /// The side of a Switch or of a jump: `true`, `false` or a number.
    #[serde(skip_serializing_if = "is_default")]
    pub branch: String,
    #[serde(skip_serializing_if = "is_default")]
    pub change: Option<Change>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Layer {
    pub label: String,
    pub kind: LayerKind,
    #[serde(skip_serializing_if = "is_default")]
    pub parent: Option<usize>,
    /// The op whose regions or callees it shows.
    #[serde(skip_serializing_if = "is_default")]
    pub node: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LayerKind {
    Scope,
    Call,
    Region,
    /// With one way in and one way out.
    Part,
    Repeat,
    /// A stretch of what has no other structure.
    Run,
    Weights,
}

/// A node with its range as its reader counts.
#[derive(Serialize)]
pub struct PlacedNode<Range> {
    #[serde(flatten)]
    node: GraphNode,
    range: Range,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphScope {
    /// With the ops of its callees at each call.
    Program,
    Function,
    /// The ops a few steps from the value or op at the place.
    Neighbourhood,
}

/// Of the function at `offset`; outside any, of the main one nearby. `diagnostics` are the file's,
/// and tell what is dead.
pub fn graph(
    document: &Document,
    offset: TextSize,
    scope: GraphScope,
    most_nodes: usize,
    diagnostics: &[Diagnostic],
) -> Result<Graph, String> {
    Ok(flat(document, offset, scope, most_nodes, diagnostics)?.layered())
}

/// Both sides of a preview as one graph, in which nodes and edges say how they have changed.
pub fn preview_graph(
    document: &Document,
    offset: TextSize,
    preview: &Preview,
) -> Result<Graph, String> {
    Ok(changes::between(document, offset, preview)?.layered())
}

impl Graph {
    fn layered(mut self) -> Graph {
        weights::fold(&mut self);
        layers::arrange(&mut self);
        self
    }

    /// Calls `note` with the innermost node at each offset, in each copy of its function.
    fn at_offsets<T>(
        &mut self,
        all: impl IntoIterator<Item = (TextSize, T)>,
        mut note: impl FnMut(usize, &mut GraphNode, &T),
    ) {
        let extent = |index: usize| self.nodes[index].standing.extent;
        let mut order: Vec<_> = (0..self.nodes.len()).map(|it| (extent(it), it)).collect();
        order.sort_by_key(|(range, _)| range.start());
        for (offset, it) in all {
            let before = &order[..order.partition_point(|(range, _)| range.start() <= offset)];
            let copies = before.chunk_by(|a, b| a.0 == b.0).next_back().unwrap_or_default();
            for &(_, index) in copies.iter().filter(|(range, _)| range.contains_inclusive(offset)) {
                note(index, &mut self.nodes[index], &it);
            }
        }
    }

    pub fn mark_tflite(&mut self, report: &[Diagnostic]) {
        self.notes.has_tflite = true;
        let blocking = report.iter().filter(|it| it.is_error()).map(|it| (it.at.start(), it));
        self.at_offsets(blocking, |_, node, it| node.tflite = it.message_with_notes());
        self.notes.unchecked =
            report.iter().find(|it| it.code == Code::TfliteUnchecked).map(|it| it.message.clone());
    }

    pub fn mark_run(&mut self, run: &Ranges) {
        self.notes.run = Some(run.verdict.clone());
        let faults = run.diagnostics.iter().map(|it| (it.at.start(), it));
        self.at_offsets(faults, |_, node, it| node.fault = it.message_with_notes());
        let hints = run.hints.iter().map(|it| (it.offset, it));
        self.at_offsets(hints, |_, node, it| {
            node.values += &it.label[usize::from(node.values.is_empty())..]
        });
    }

    /// `text` is how the user wrote `pattern`.
    pub fn mark_matches(&mut self, document: &Document, pattern: &Pattern, text: &str) {
        let (found, mut nodes) =
            (document.search(pattern, |it| (it.op.name_range().start(), ())), Vec::new());
        self.at_offsets(found, |index, _, ()| nodes.push(index));
        nodes.dedup();
        self.notes.search = Some(Matches { pattern: text.trim().into(), nodes });
    }

    pub fn placed<Range>(
        self,
        mut place: impl FnMut(TextRange) -> Range,
    ) -> Graph<PlacedNode<Range>> {
        let Graph { title, symbol, nodes, edges, layers, notes } = self;
        let nodes =
            nodes.into_iter().map(|node| PlacedNode { range: place(node.range), node }).collect();
        Graph { title, symbol, nodes, edges, layers, notes }
    }
}
