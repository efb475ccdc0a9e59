//! Gives each node its predicates: by one rule for each kind, and by recurrences for loops.

use mlir_analyzer_ir::Value;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::frames::Layout;
use super::graph::{Graph, Input, Kind, decide};
use super::predicate::{Builder, FrameId, Predicate, Test};

type Results = SmallVec<[Predicate; 4]>;

/// Both lists have an entry for each node.
pub(super) struct Solution {
    /// When the node runs.
    pub(super) runs: Vec<Predicate>,
    pub(super) results: Vec<Results>,
}

impl Solution {
    pub(super) fn of(&self, input: &Input<'_>) -> Predicate {
        input.port.map_or(Predicate::TRUE, |port| self.results[port.node][port.result])
    }
}

pub(super) fn solve(graph: &Graph<'_>, layout: &Layout, builder: &mut Builder) -> Solution {
    let always = graph.nodes.iter().map(|it| smallvec![Predicate::TRUE; it.op.result_ids().len()]);
    let solution =
        Solution { runs: vec![Predicate::TRUE; graph.nodes.len()], results: always.collect() };
    let mut solver = Solver { graph, layout, builder, solution };
    for group in &layout.groups {
        if group.iter().all(|&node| solver.loop_of(node).is_none()) {
            group.iter().for_each(|&node| solver.transfer(node));
        } else if !solver.pass(group, Outlook::Optimistic) {
            solver.pass(group, Outlook::Pessimistic);
        }
    }
    for (index, node) in graph.nodes.iter().enumerate() {
        if let Kind::Source(sink) = node.kind {
            solver.set(index, solver.solution.runs[sink]);
        }
    }
    solver.solution
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outlook {
    /// The loop Merges of a frame are taken to be live together.
    Optimistic,
    Pessimistic,
}

struct Solver<'a> {
    graph: &'a Graph<'a>,
    layout: &'a Layout,
    builder: &'a mut Builder,
    solution: Solution,
}

impl Solver<'_> {
    /// The frame and the sink of a loop's Merge.
    fn loop_of(&self, node: usize) -> Option<(FrameId, usize)> {
        self.layout.frames[node].zip(self.graph.back_edge(&self.graph.nodes[node]))
    }

    /// Sweeps a nest twice: with a symbol for each loop Merge, to see what comes around to it, and
    /// then with the recurrences that this shows. Returns whether each frame had just one.
    fn pass(&mut self, nest: &[usize], outlook: Outlook) -> bool {
        let mut first_merges = FxHashMap::default();
        let mut merges = Vec::new();
        for &node in nest {
            let Some((frame, sink)) = self.loop_of(node) else {
                self.transfer(node);
                continue;
            };
            let first = *first_merges.entry(frame).or_insert(node);
            let symbol = self.opaque(if outlook == Outlook::Optimistic { first } else { node });
            self.set(node, symbol);
            merges.push((node, sink, symbol));
        }
        let mut steps = FxHashMap::default();
        for (node, sink, symbol) in merges {
            steps.insert(node, self.builder.cofactor(self.solution.runs[sink], symbol));
        }

        let mut recurrences = FxHashMap::default();
        let mut agree = true;
        for &node in nest {
            match (self.loop_of(node), steps.get(&node)) {
                (Some((frame, _)), Some(&Some(step))) => {
                    let start = self.any_forward_input(node);
                    let recurrence = self.builder.recurrence(start, step, frame);
                    agree &= *recurrences.entry(frame).or_insert(recurrence) == recurrence;
                    self.set(node, recurrence);
                }
                (Some(_), _) => agree = false,
                (None, _) => self.transfer(node),
            }
        }
        agree
    }

    fn transfer(&mut self, index: usize) {
        let node = &self.graph.nodes[index];
        let runs = match node.kind {
            Kind::Source(_) | Kind::Trigger | Kind::Fetch => Predicate::TRUE,
            Kind::Merge => self.any_forward_input(index),
            _ => self.builder.and(node.inputs.iter().map(|input| self.solution.of(input))),
        };
        self.set(index, runs);
        match node.kind {
            Kind::Receive => {
                let sent = self.opaque(index);
                self.solution.results[index].fill(self.builder.and([runs, sent]));
            }
            Kind::Switch(predicate) => {
                let taken = self.test(predicate, Test::IsTrue);
                let sides = [self.builder.not(taken), taken];
                for (result, side) in self.solution.results[index].iter_mut().zip(sides) {
                    *result = self.builder.and([runs, side]);
                }
            }
            Kind::SwitchN(selector) => {
                let default = node.op.result_ids().len() - 2;
                let mut rest = runs;
                for case in 0..default {
                    let taken = self.test(selector, Test::Equals(case));
                    let passed = self.builder.not(taken);
                    self.solution.results[index][case] = self.builder.and([rest, taken]);
                    rest = self.builder.and([rest, passed]);
                }
                self.solution.results[index][default] = rest;
            }
            _ => {}
        }
    }

    fn set(&mut self, node: usize, predicate: Predicate) {
        self.solution.runs[node] = predicate;
        self.solution.results[node].fill(predicate);
    }

    fn any_forward_input(&mut self, merge: usize) -> Predicate {
        let forward = self.graph.nodes[merge].data().filter(|it| self.graph.sink_of(it).is_none());
        self.builder.or(forward.map(|input| self.solution.of(input)))
    }

    /// The symbol for the liveness of a node's first result.
    fn opaque(&mut self, node: usize) -> Predicate {
        let first = self.graph.nodes[node].op.result(0);
        let frame = self.layout.frames[node];
        first.map_or(Predicate::TRUE, |value| self.builder.symbol(value, Test::IsLive, frame))
    }

    fn test(&mut self, selector: Value<'_>, test: Test) -> Predicate {
        match decide(selector, test) {
            Some(true) => Predicate::TRUE,
            Some(false) => Predicate::FALSE,
            None => {
                let frame = self.layout.frame_of(self.graph.port(selector));
                self.builder.symbol(selector, test, frame)
            }
        }
    }
}
