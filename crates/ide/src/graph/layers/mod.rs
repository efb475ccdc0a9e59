//! Puts nodes into layers: by regions and calls, then by scopes, and then by the shape of the
//! graph, until no layer has more in it than can be read and laid out at once.

mod labels;

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use indexmap::IndexMap;
use itertools::Itertools;
use mlir_analyzer_ir::{checkpoint, with_stack};
use rustc_hash::FxBuildHasher;

use super::describe::LONGEST_LABEL;
use super::{Graph, GraphEdge, GraphNode, Layer, LayerKind, NodeKind};
use crate::text::shortened;

/// A layer with no more in it is left as it is.
const FEW: usize = 12;
/// One with more is cut into runs. Up to here, named layers are not put into nameless ones.
const MANY: usize = 48;
const MOST_RUNS: usize = 12;
/// The time that a layout takes grows with the sum of the lengths of the edges.
const LONGEST_EDGES: usize = 500;
const LONGEST_PERIOD: usize = 64;
const MOST_ARGUMENTS: usize = 6;
const DEEPEST_SCOPE: usize = 32;

#[derive(Clone, Copy)]
enum Member {
    Node(usize),
    Layer(usize),
}

struct Item {
    member: Member,
    /// All in it that are not folded into another.
    nodes: Vec<usize>,
    /// Equal for items with the same ops and types, in any order.
    print: u64,
}

struct Arranger<'a> {
    nodes: &'a mut [GraphNode],
    layers: Vec<Layer>,
    users: Vec<Vec<usize>>,
    prints: Vec<u64>,
    /// For each node, those in its regions and callees, and those that fold into it.
    contents: Vec<Vec<usize>>,
    folded: Vec<Vec<usize>>,
}

pub(super) fn arrange(graph: &mut Graph) {
    let Graph { nodes, edges, .. } = graph;
    let lists = || vec![Vec::new(); nodes.len()];
    let (mut users, mut contents, mut folded, mut top) = (lists(), lists(), lists(), Vec::new());
    let mut prints = nodes
        .iter()
        .map(|it| hash((op_name(it), &it.types, it.change.map(|it| it as u8))))
        .collect_vec();
    for GraphEdge { from, to, label, .. } in edges.iter() {
        users[*from].push(*to);
        prints[*to] = prints[*to].wrapping_add(hash(label));
    }
    for (index, node) in nodes.iter().enumerate() {
        match (node.host, node.standing.owner) {
            (Some(host), _) => folded[host].push(index),
            (_, Some(owner)) => contents[owner].push(index),
            _ => top.push(index),
        }
    }
    let mut arranger = Arranger { nodes, layers: Vec::new(), users, prints, contents, folded };
    arranger.sections(top);
    graph.layers = arranger.layers;
}

fn hash(it: impl Hash) -> u64 {
    // Sums of these are compared, which the hasher's own, nearly linear results would defeat.
    xxhash_rust::xxh3::xxh3_64(&FxBuildHasher.hash_one(it).to_le_bytes())
}

fn op_name(node: &GraphNode) -> &str {
    if node.kind == NodeKind::Argument {
        ""
    } else {
        node.label.split(' ').next().unwrap_or_default()
    }
}

/// For each position, how many items up to there have a user after it.
fn live_counts(lives: impl Iterator<Item = (usize, usize)>, length: usize) -> Vec<usize> {
    let mut changes = vec![0isize; length + 1];
    for (first, last) in lives.filter(|(first, last)| first < last) {
        changes[first] += 1;
        changes[last] -= 1;
    }
    let sums = changes[..length].iter().scan(0, |sum, change| {
        *sum += change;
        Some(*sum as usize)
    });
    sums.collect()
}

impl Arranger<'_> {
    fn wrap(&mut self, items: Vec<Item>, kind: LayerKind, label: String) -> Item {
        let layer = self.layers.len();
        self.layers.push(Layer { label, kind, parent: None, node: None });
        let mut whole = Item { member: Member::Layer(layer), nodes: Vec::new(), print: 0 };
        for item in items {
            match item.member {
                Member::Node(node) => self.nodes[node].layer = Some(layer),
                Member::Layer(inner) => self.layers[inner].parent = Some(layer),
            }
            whole.nodes.extend(item.nodes);
            whole.print = whole.print.wrapping_add(item.print);
        }
        whole
    }

    /// The layer that an item shows as. An op with its weights shows as none.
    fn layer(&self, item: &Item) -> Option<&Layer> {
        let Member::Layer(layer) = item.member else { return None };
        Some(&self.layers[layer]).filter(|it| it.kind != LayerKind::Weights)
    }

    /// A node with its contents and its weights. Those of an op that is a layer stand beside it.
    fn items_of(&mut self, index: usize) -> Vec<Item> {
        checkpoint();
        let mut item =
            Item { member: Member::Node(index), nodes: vec![index], print: self.prints[index] };
        let (contents, folded) =
            (std::mem::take(&mut self.contents[index]), std::mem::take(&mut self.folded[index]));
        if !contents.is_empty() {
            let kind = if self.nodes[index].callee.is_empty() {
                LayerKind::Region
            } else {
                LayerKind::Call
            };
            let inner = with_stack(|| self.sections(contents));
            item = self.wrap(
                [item].into_iter().chain(inner).collect(),
                kind,
                self.nodes[index].label.clone(),
            );
            self.layers.last_mut().into_iter().for_each(|it| it.node = Some(index));
        }
        if folded.is_empty() {
            return vec![item];
        }
        let weights = folded.into_iter().flat_map(|it| self.items_of(it)).collect();
        let mut weights = self.plain_runs(weights);
        let (nodes, print) = (item.nodes.clone(), item.print);
        if self.layer(&item).is_some() {
            let beside = self.wrap(weights, LayerKind::Weights, "weights".into());
            return vec![Item { nodes: vec![index], print: 0, ..beside }, item];
        }
        weights.push(item);
        vec![Item { nodes, print, ..self.wrap(weights, LayerKind::Weights, "weights".into()) }]
    }

    /// The contents of one op: its regions, blocks or callees.
    fn sections(&mut self, nodes: Vec<usize>) -> Vec<Item> {
        let mut sections = IndexMap::<String, Vec<usize>>::new();
        for index in nodes {
            sections
                .entry(std::mem::take(&mut self.nodes[index].standing.section))
                .or_default()
                .push(index);
        }
        let (is_alone, mut all) = (sections.len() == 1, Vec::new());
        for (label, nodes) in sections {
            let items = self.block(nodes);
            if is_alone {
                return items;
            }
            all.push(self.wrap(items, LayerKind::Region, label));
        }
        self.plain_runs(all)
    }

    /// Its arguments and its terminator stay in sight.
    fn block(&mut self, nodes: Vec<usize>) -> Vec<Item> {
        let (mut arguments, mut body, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        for index in nodes {
            let scope = std::mem::take(&mut self.nodes[index].standing.scope);
            let path = scope
                .splitn(DEEPEST_SCOPE, '/')
                // JAX writes `jvp()` for the gradient of what is in no scope.
                .filter(|it| !it.is_empty() && !it.contains("()"))
                .map(String::from)
                .collect_vec();
            match (self.nodes[index].kind, self.items_of(index)) {
                (NodeKind::Argument, items) => arguments.extend(items),
                (NodeKind::Terminator, items) => ends.extend(items),
                (_, items) => body
                    .extend(items.into_iter().map(|it| (it, path.iter().rev().cloned().collect()))),
            }
        }
        let mut body = self.scopes(body, &arguments).1;
        if arguments.len() > MOST_ARGUMENTS {
            let (label, runs) =
                (format!("{} arguments", arguments.len()), self.plain_runs(arguments));
            arguments = vec![self.wrap(runs, LayerKind::Run, label)];
        }
        body.splice(..0, arguments);
        body.extend(self.plain_runs(ends));
        body
    }

    /// Each item comes with the scopes that are left of it, the outermost last. It also gives the
    /// scopes that all share, which get no layer.
    fn scopes(
        &mut self,
        mut all: Vec<(Item, Vec<String>)>,
        inputs: &[Item],
    ) -> (Vec<String>, Vec<Item>) {
        let mut shared = Vec::new();
        while let Ok(Some(common)) = all.iter().map(|it| it.1.last()).all_equal_value() {
            shared.push(common.clone());
            all.iter_mut().for_each(|it| _ = it.1.pop());
        }
        let (mut items, mut groups) = (Vec::new(), IndexMap::<String, (usize, Vec<_>)>::new());
        for (position, (item, mut path)) in all.into_iter().enumerate() {
            let Some(scope) = path.pop() else {
                items.push((position, item));
                continue;
            };
            let group = groups.entry(scope).or_default();
            group.0 = position;
            group.1.push((item, path));
        }
        for (scope, (last, mut group)) in groups {
            let item = match group.len() == 1 {
                true => {
                    let (item, path) = group.remove(0);
                    let name = [scope].into_iter().chain(path.into_iter().rev()).join("/");
                    self.nodes[item.nodes[0]].name = shortened(name, LONGEST_LABEL);
                    item
                }
                false => {
                    let (shared, inner) = self.scopes(group, &[]);
                    self.wrap(inner, LayerKind::Scope, [scope].into_iter().chain(shared).join("/"))
                }
            };
            items.push((last, item));
        }
        items.sort_by_key(|it| it.0);
        (shared, self.structure(items.into_iter().map(|it| it.1).collect(), inputs))
    }

    fn structure(&mut self, items: Vec<Item>, inputs: &[Item]) -> Vec<Item> {
        let named = items
            .iter()
            .filter(|it| self.layer(it).is_some_and(|it| it.kind == LayerKind::Scope))
            .count();
        let is_long = items.len() > if named * 4 >= items.len() { MANY } else { FEW };
        let items = if is_long { self.parts(items, inputs) } else { items };
        let items = self.repeats(items);
        self.runs(items, |arranger, run| arranger.structure(run, &[]))
    }

    /// For each of `sources`, the positions of the items that use it, in order.
    fn uses(&self, sources: &[Item], items: &[Item]) -> Vec<Vec<usize>> {
        let all = items
            .iter()
            .enumerate()
            .flat_map(|(position, it)| it.nodes.iter().map(move |&node| (node, position)));
        let positions: rustc_hash::FxHashMap<usize, usize> = all.collect();
        let of = |item: &Item| {
            let users = item.nodes.iter().flat_map(|&it| &self.users[it]);
            users.filter_map(|it| positions.get(it).copied()).sorted_unstable().dedup().collect()
        };
        sources.iter().map(of).collect()
    }

    /// Cuts wherever just one value is live. A value that lives very long, as a mask does, is not counted.
    fn parts(&mut self, items: Vec<Item>, inputs: &[Item]) -> Vec<Item> {
        let (length, inner, outer) =
            (items.len(), self.uses(&items, &items), self.uses(inputs, &items));
        let own = inner.iter().enumerate().filter_map(|(first, users)| {
            Some((first, *users.iter().rfind(|&&it| it <= first + length / 2)?))
        });
        let given = outer
            .iter()
            .filter_map(|users| Some((*users.first()?, *users.last()?)))
            .filter(|(first, last)| last - first <= length / 2);
        let live = live_counts(own.chain(given), length);
        let (mut all, mut piece, mut rest) =
            (Vec::new(), Vec::new(), items.into_iter().zip(live).peekable());
        while let Some((item, live)) = rest.next() {
            piece.push(item);
            if live > 1 && rest.peek().is_some() {
                continue;
            }
            let least = if piece.iter().any(|it| self.layer(it).is_some()) { 3 } else { 4 };
            if piece.len() < least || piece.len() > length * 3 / 4 {
                all.append(&mut piece);
                continue;
            }
            // An activation after a residual sum belongs to its block.
            let last = piece.last().and_then(|it| it.nodes.last()).map(|&it| &self.nodes[it].types);
            let is_tail = |(next, live): &(Item, usize)| {
                *live <= 1
                    && matches!(next.nodes[..], [it] if self.nodes[it].flops == 0 && Some(&self.nodes[it].types) == last)
            };
            piece.extend(rest.next_if(is_tail).map(|it| it.0));
            all.push(self.part(std::mem::take(&mut piece)));
        }
        all
    }

    fn part(&mut self, items: Vec<Item>) -> Item {
        let (label, inner) = (self.part_label(&items), with_stack(|| self.structure(items, &[])));
        self.wrap(inner, LayerKind::Part, label)
    }

    fn repeats(&mut self, items: Vec<Item>) -> Vec<Item> {
        let prints = items.iter().map(|it| it.print).collect_vec();
        let is_layer =
            items.iter().map(|it| self.layer(it).is_some() && it.nodes.len() > 3).collect_vec();
        let (mut all, mut rest, mut start) = (Vec::new(), items.into_iter(), 0);
        while start < prints.len() {
            let ahead = &prints[start..];
            let count = |period: usize| {
                1 + ahead.iter().zip(&ahead[period..]).take_while(|(a, b)| a == b).count() / period
            };
            let is_worthwhile = |&(period, count): &(usize, usize)| {
                count > 1
                    && (is_layer[start..start + period].contains(&true)
                        || prints.len() > 2 * FEW && period * count >= FEW)
            };
            let found = (1..=LONGEST_PERIOD.min(ahead.len() / 2))
                .map(|it| (it, count(it)))
                .filter(is_worthwhile);
            let Some((period, count)) = found.min_by_key(|(period, count)| Reverse(period * count))
            else {
                all.extend(rest.next());
                start += 1;
                continue;
            };
            let mut copy = || match rest.by_ref().take(period).collect_vec() {
                mut only if period == 1 => only.remove(0),
                several => self.part(several),
            };
            let copies = (0..count).map(|_| copy()).collect();
            all.push(self.repeat(copies));
            start += period * count;
        }
        all
    }

    fn repeat(&mut self, copies: Vec<Item>) -> Item {
        let label = self.repeat_label(&copies);
        let inner = self.runs(copies, |arranger, run| vec![arranger.repeat(run)]);
        self.wrap(inner, LayerKind::Repeat, label)
    }

    fn plain_runs(&mut self, items: Vec<Item>) -> Vec<Item> {
        self.runs(items, Self::plain_runs)
    }

    /// Cuts too long a list where few values are live. `inside` arranges each run.
    fn runs(
        &mut self,
        items: Vec<Item>,
        inside: fn(&mut Self, Vec<Item>) -> Vec<Item>,
    ) -> Vec<Item> {
        let length = items.len();
        if length <= FEW {
            return items;
        }
        let uses = self.uses(&items, &items);
        let lengths = uses
            .iter()
            .enumerate()
            .flat_map(|(from, users)| users.iter().map(move |to| to.abs_diff(from)));
        if length <= MANY && lengths.sum::<usize>() <= LONGEST_EDGES {
            return items;
        }
        let live = live_counts(
            uses.iter().enumerate().filter_map(|(first, users)| Some((first, *users.last()?))),
            length,
        );
        let count = length.div_ceil(2 * FEW).clamp(2, MOST_RUNS);
        let (mut all, mut rest, mut start) = (Vec::new(), items.into_iter(), 0);
        for index in 1..=count {
            let (even, reach) = (length * index / count, length / count / 3);
            let near = (even - reach..=even + reach).filter(|&end| index < count && end < length);
            let end = near.min_by_key(|&end| (live[end - 1], end.abs_diff(even))).unwrap_or(length);
            let run = rest.by_ref().take(end - start).collect_vec();
            let label = self.run_label(&run);
            all.push(match with_stack(|| inside(self, run)) {
                mut only if only.len() == 1 => only.remove(0),
                several => self.wrap(several, LayerKind::Run, label),
            });
            start = end;
        }
        all
    }
}
