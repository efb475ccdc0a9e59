//! The graphs before and after some passes, as one. A preview keeps the names of values, so nodes
//! are paired by name.

use mlir_analyzer_db::Document;
use mlir_analyzer_syntax::{TextRange, TextSize};
use rustc_hash::{FxHashMap, FxHashSet};

use super::flat::flat;
use super::{Change, Graph, GraphEdge, GraphNode, GraphScope, MOST_NODES};
use crate::Preview;

/// For each node of `one`, the same in `other`: that of the same names, in the same op.
fn counterparts(one: &Graph, other: &Graph) -> Vec<Option<usize>> {
    let mut named = FxHashMap::<_, Vec<usize>>::default();
    for (index, node) in other.nodes.iter().enumerate().rev() {
        named.entry((node.standing.owner, &node.label, &node.detail)).or_default().push(index);
    }
    let mut found: Vec<Option<usize>> = Vec::new();
    for node in &one.nodes {
        let owner = node.standing.owner.map_or(Some(None), |it| found[it].map(Some));
        found.push(
            owner.and_then(|owner| named.get_mut(&(owner, &node.label, &node.detail))?.pop()),
        );
    }
    found
}

pub(super) fn between(
    document: &Document,
    offset: TextSize,
    preview: &Preview,
) -> Result<Graph, String> {
    let of = |document: &Document, offset| {
        flat(document, offset, GraphScope::Program, MOST_NODES / 2, &[])
    };
    let written = of(document, offset)?;
    let side = |text: &String| {
        let (edited, place) = preview.side(document, offset, text);
        let mut graph = of(&edited, place)?;
        let same = counterparts(&graph, &written);
        for (node, same) in graph.nodes.iter_mut().zip(same) {
            let nowhere = TextRange::empty(preview.range.start());
            (node.range, node.standing.extent) = same.map_or((nowhere, nowhere), |it| {
                (written.nodes[it].range, written.nodes[it].standing.extent)
            });
        }
        Ok::<_, String>(graph)
    };
    let graph = merged(&side(&preview.before)?, side(&preview.after)?);
    Ok(Graph { symbol: written.symbol, ..graph })
}

fn merged(before: &Graph, after: Graph) -> Graph {
    let (later, earlier) = (counterparts(before, &after), counterparts(&after, before));
    let mut nodes = Vec::new();
    let (mut old, mut new, mut done) = (vec![0; later.len()], Vec::new(), 0);
    // A node that is removed comes before the next that stays, so that an op still precedes its users.
    let mut add_removed = |nodes: &mut Vec<GraphNode>, end: usize| {
        for index in (done..end).filter(|&it| later[it].is_none()) {
            old[index] = nodes.len();
            nodes.push(GraphNode {
                change: Some(Change::Removed),
                flops: 0,
                bytes: 0,
                ..before.nodes[index].clone()
            });
        }
        done = done.max(end);
    };
    for (node, same) in after.nodes.into_iter().zip(earlier) {
        add_removed(&mut nodes, same.unwrap_or(0));
        let differs = |it: &GraphNode| {
            (&it.types, &it.attributes, &it.holds) != (&node.types, &node.attributes, &node.holds)
        };
        let change = same.map_or(Some(Change::Added), |it| {
            differs(&before.nodes[it]).then_some(Change::Changed)
        });
        new.push(nodes.len());
        nodes.push(GraphNode { change, ..node });
    }
    add_removed(&mut nodes, later.len());
    later.iter().zip(&mut old).for_each(|(same, index)| *index = same.map_or(*index, |it| new[it]));
    for node in &mut nodes {
        let indices = if node.change == Some(Change::Removed) { &old } else { &new };
        node.standing.owner = node.standing.owner.map(|it| indices[it]);
    }

    let moved = |edges: &[GraphEdge], indices: &[usize]| -> Vec<_> {
        edges
            .iter()
            .map(|it| GraphEdge { from: indices[it.from], to: indices[it.to], ..it.clone() })
            .collect()
    };
    let key = |edge: &GraphEdge| (edge.from, edge.to, edge.branch.clone());
    let (old, mut edges) = (moved(&before.edges, &old), moved(&after.edges, &new));
    let [had, has] = [&old, &edges].map(|all| all.iter().map(key).collect::<FxHashSet<_>>());
    edges.iter_mut().for_each(|it| it.change = (!had.contains(&key(it))).then_some(Change::Added));
    let removed = old.into_iter().filter(|it| !has.contains(&key(it)));
    edges.extend(removed.map(|it| GraphEdge { change: Some(Change::Removed), ..it }));
    Graph { nodes, edges, ..after }
}
