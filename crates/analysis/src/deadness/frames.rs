//! The frame in which each node lies, and the order in which nodes get their predicates.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::graph::{Graph, Kind, Node, Port};
use super::predicate::{Builder, FrameId};

pub(super) struct Layout {
    /// The frame of each node's results; `None` at the top level.
    pub(super) frames: Vec<Option<FrameId>>,
    /// Each is a top-level node, or a top-level frame's nodes at any depth in the order of the
    /// text. A group comes after those that it reads.
    pub(super) groups: Vec<Vec<usize>>,
    /// False if a value crosses a frame's border with no Enter or Exit, by coming from outside
    /// the graph or by being fetched. Predicates still make sense then, but no run does.
    pub(super) is_regular: bool,
}

impl Layout {
    /// `None` if the frames contradict each other.
    pub(super) fn of(graph: &Graph<'_>, builder: &mut Builder) -> Option<Layout> {
        let mut layout = Layout { frames: Vec::new(), groups: Vec::new(), is_regular: true };
        let mut nests = FxHashMap::default();
        let mut group_of = Vec::new();
        for (index, node) in graph.nodes.iter().enumerate() {
            let around = layout.frame_of_inputs(graph, node)?;
            let frame = match node.kind {
                Kind::Enter(name) => Some(builder.frame(name, around)),
                Kind::Exit => builder.terms().frames[around?].parent,
                _ => around,
            };
            layout.frames.push(frame);

            // An Enter and an Exit belong with the inside of their frame.
            let known = around.or(frame).and_then(|frame| nests.get(&frame).copied());
            let group = known.unwrap_or_else(|| {
                layout.groups.push(Vec::new());
                layout.groups.len() - 1
            });
            nests.extend(frame.map(|frame| (frame, group)));
            layout.groups[group].push(index);
            group_of.push(group);
        }
        layout.check_back_edges(graph)?;
        layout.groups = in_dependency_order(graph, layout.groups, &group_of)?;
        Some(layout)
    }

    pub(super) fn frame_of(&self, port: Option<Port>) -> Option<FrameId> {
        self.frames[port?.node]
    }

    /// The one frame of the inputs, back edges aside.
    fn frame_of_inputs(&mut self, graph: &Graph<'_>, node: &Node<'_>) -> Option<Option<FrameId>> {
        let back_edges = node.inputs.iter().filter(|it| graph.sink_of(it).is_some()).count();
        if back_edges > usize::from(node.kind == Kind::Merge) {
            return None;
        }
        let forward = node.inputs.iter().filter(|it| graph.sink_of(it).is_none());
        let mut frames = forward.filter_map(|input| Some(self.frames[input.port?.node]));
        if node.kind == Kind::Fetch {
            self.is_regular &= frames.all(|frame| frame.is_none());
            return Some(None);
        }
        let frame = frames.all_equal_value().or_else(|clash| clash.map_or(Ok(None), Err)).ok()?;
        self.is_regular &= frame.is_none() || node.inputs.iter().all(|it| it.port.is_some());
        Some(frame)
    }

    fn check_back_edges(&self, graph: &Graph<'_>) -> Option<()> {
        let mut nodes = graph.nodes.iter().zip(&self.frames);
        let is_sound = nodes.all(|(node, &frame)| {
            graph.back_edge(node).is_none_or(|sink| frame.is_some() && self.frames[sink] == frame)
        });
        is_sound.then_some(())
    }
}

/// As near the order of the text as can be; `None` if a loop's exit feeds that same loop.
fn in_dependency_order(
    graph: &Graph<'_>,
    mut groups: Vec<Vec<usize>>,
    group_of: &[usize],
) -> Option<Vec<Vec<usize>>> {
    let mut readers = vec![Vec::new(); groups.len()];
    let mut waiting = vec![0usize; groups.len()];
    for (node, &reader) in graph.nodes.iter().zip(group_of) {
        for port in node.inputs.iter().filter_map(|input| input.port) {
            if group_of[port.node] != reader {
                readers[group_of[port.node]].push(reader);
                waiting[reader] += 1;
            }
        }
    }
    let mut ready: BinaryHeap<_> = waiting.iter().positions(|&it| it == 0).map(Reverse).collect();
    let mut ordered = Vec::new();
    while let Some(Reverse(group)) = ready.pop() {
        ordered.push(std::mem::take(&mut groups[group]));
        for &reader in &readers[group] {
            waiting[reader] -= 1;
            ready.extend((waiting[reader] == 0).then_some(Reverse(reader)));
        }
    }
    (ordered.len() == groups.len()).then_some(ordered)
}
