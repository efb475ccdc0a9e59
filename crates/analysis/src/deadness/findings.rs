//! The mistakes that predicates prove.
//!
//! A predicate is an upper bound: where it is false, the value is dead. It is exact too if no loop
//! lies upstream. Each finding rests on one of the two.

use itertools::Itertools;
use mlir_analyzer_ir::{Anchor, Code, Diagnostic, Value, ValueId};
use mlir_analyzer_semantics::types::is_control;
use rustc_hash::FxHashMap;

use super::Budget;
use super::blame::{Blame, Label};
use super::display::Length;
use super::frames::Layout;
use super::graph::{Graph, Input, Kind, Node, decide};
use super::predicate::{Predicate, Terms, Test};
use super::search::{Answer, Search};
use super::transfer::Solution;

/// Past this many inputs of a Merge, only equal predicates are noticed.
const MAX_COMPARED_INPUTS: usize = 16;
const MAX_SHOWN_SYMBOLS: usize = 6;

/// What may be concluded from a node's predicates.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trust {
    /// They mix the symbols of different iterations.
    Nothing,
    UpperBound,
    Exact,
}

#[derive(Default)]
pub(super) struct Findings {
    pub(super) diagnostics: Vec<Diagnostic>,
    /// The results that are dead in every run, by their own predicates or by those of their inputs.
    pub(super) never_live: Vec<ValueId>,
}

pub(super) fn find(
    graph: &Graph<'_>,
    layout: &Layout,
    solution: &Solution,
    terms: &Terms,
) -> Findings {
    let Some(first) = graph.nodes.first() else { return Findings::default() };
    let mut finder = Finder {
        solution,
        terms,
        trust: trust(graph, layout, solution, terms),
        search: Search::new(terms, first.op.body()),
        blame: Blame { graph, solution, terms, budget: Budget(20 * graph.nodes.len() + 100_000) },
    };
    let doomed = doomed(graph, solution);
    let mut found = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        match node.kind {
            Kind::Fetch => found.extend(finder.dead_fetches(node)),
            Kind::Merge if graph.back_edge(node).is_none() => found.extend(finder.race(node)),
            Kind::Merge | Kind::Source(_) | Kind::Trigger => {}
            _ if doomed[index] || finder.trust[index] == Trust::Nothing => {}
            _ if solution.runs[index] == Predicate::FALSE => found.push(finder.clash(node)),
            _ => found.extend(finder.dead_sides(node, &solution.results[index])),
        }
    }
    Findings { diagnostics: found, never_live: never_live(graph, solution, &finder.trust, &doomed) }
}

fn never_live(
    graph: &Graph<'_>,
    solution: &Solution,
    trust: &[Trust],
    doomed: &[bool],
) -> Vec<ValueId> {
    let mut found = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        let cause = if let Kind::Source(sink) = node.kind { sink } else { index };
        for (&result, &predicate) in node.op.result_ids().iter().zip(&solution.results[index]) {
            if trust[cause] > Trust::Nothing && (doomed[cause] || predicate == Predicate::FALSE) {
                found.push(result);
            }
        }
    }
    found
}

fn trust(graph: &Graph<'_>, layout: &Layout, solution: &Solution, terms: &Terms) -> Vec<Trust> {
    let mut trust: Vec<Trust> = Vec::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        let outside = terms.frame_depth(layout.frames[index]);
        let own = match node.kind {
            Kind::Exit if terms.depth(solution.runs[index]) > outside => Trust::Nothing,
            Kind::Enter(_) => Trust::UpperBound,
            _ => Trust::Exact,
        };
        let inherited = node.inputs.iter().filter_map(|input| Some(trust[input.port?.node]));
        trust.push(inherited.fold(own, Trust::min));
    }
    trust
}

/// The nodes that never run since an input is never live, which is reported further up. In a loop
/// their predicates need not be `#false`.
fn doomed(graph: &Graph<'_>, solution: &Solution) -> Vec<bool> {
    let mut doomed: Vec<bool> = Vec::new();
    for node in &graph.nodes {
        let is_dead = |input: &Input<'_>| {
            solution.of(input) == Predicate::FALSE || input.port.is_some_and(|it| doomed[it.node])
        };
        doomed.push(match node.kind {
            Kind::Merge => node.data().all(|it| graph.sink_of(it).is_some() || is_dead(it)),
            Kind::Trigger => false,
            _ => node.inputs.iter().any(is_dead),
        });
    }
    doomed
}

struct Finder<'a> {
    solution: &'a Solution,
    terms: &'a Terms,
    trust: Vec<Trust>,
    search: Search<'a>,
    blame: Blame<'a>,
}

impl Finder<'_> {
    fn trust_in(&self, input: &Input<'_>) -> Trust {
        input.port.map_or(Trust::Exact, |port| self.trust[port.node])
    }

    fn live_when(&self, input: &Input<'_>) -> String {
        let predicate = self.terms.show(self.solution.of(input), Length::Readable);
        format!("`%{}` is live when `{predicate}`", input.value.name())
    }

    /// The outputs that a Switch never takes. One that nothing uses does no harm.
    fn dead_sides(&mut self, node: &Node<'_>, predicates: &[Predicate]) -> Vec<Diagnostic> {
        let Some(selector) = node.selector() else { return Vec::new() };
        let sides = node.op.results().zip(predicates);
        let dead = sides.filter(|&(side, &it)| it == Predicate::FALSE && !side.is_unused());
        dead.map(|(side, _)| self.dead_side(node, selector, side)).collect()
    }

    fn dead_side(&mut self, node: &Node<'_>, selector: Value<'_>, side: Value<'_>) -> Diagnostic {
        let (name, tested) = (side.name(), selector.name());
        let (reason, labels) = match decide(selector, Test::IsTrue) {
            Some(_) => ("is a constant", vec![(selector.into(), "the constant".to_owned())]),
            None => {
                let labels = self.blame.switches(&node.inputs, |it| it == selector.id());
                ("an earlier Switch has decided", labels)
            }
        };
        let message =
            format!("`%{name}` is never live: its Switch tests `%{tested}`, which {reason}");
        Diagnostic { labels, ..Diagnostic::new(Code::NeverLive, side, message) }
    }

    /// A node that never runs, although each of its inputs may be live.
    fn clash(&mut self, node: &Node<'_>) -> Diagnostic {
        let solution = self.solution;
        let conditional = node.inputs.iter().filter(|it| solution.of(it) != Predicate::TRUE);
        let inputs: Vec<_> = conditional.unique_by(|input| solution.of(input)).collect();
        let tested = self.blame.selectors(inputs.iter().map(|input| solution.of(input)));
        let is_contested = |it| tested.contains(&(it, true)) && tested.contains(&(it, false));
        let labels = self.blame.switches(inputs.iter().copied(), is_contested);
        let notes = inputs.iter().take(MAX_SHOWN_SYMBOLS).map(|it| self.live_when(it)).collect();
        let message = "this never runs: its inputs are never all live";
        Diagnostic { labels, notes, ..Diagnostic::new(Code::NeverLiveTogether, node.op, message) }
    }

    fn race(&mut self, merge: &Node<'_>) -> Option<Diagnostic> {
        let solution = self.solution;
        let is_candidate = |input: &&Input<'_>| {
            self.trust_in(input) == Trust::Exact && solution.of(input) != Predicate::FALSE
        };
        let inputs: Vec<_> = merge.data().filter(is_candidate).collect();
        let mut by_predicate = FxHashMap::default();
        let equal =
            inputs.iter().find_map(|&it| Some([by_predicate.insert(solution.of(it), it)?, it]));
        let compared = inputs.iter().copied().take(MAX_COMPARED_INPUTS).tuple_combinations();
        let mut pairs = equal.into_iter().chain(compared.flat_map(|(a, b)| [[a, b], [b, a]]));
        let [first, second] = pairs.find(|pair| self.implies(pair.map(|it| solution.of(it))))?;

        let (name, other) = (first.value.name(), second.value.name());
        let message = format!("this Merge races: whenever `%{name}` is live, so is `%{other}`");
        let labels = self.switches_on([first, second], [solution.of(first), solution.of(second)]);
        let notes = vec![self.live_when(first), self.live_when(second)];
        Some(Diagnostic { labels, notes, ..Diagnostic::new(Code::MergeRace, merge.op, message) })
    }

    /// Whether the first can hold, and never does without the second.
    fn implies(&mut self, [first, second]: [Predicate; 2]) -> bool {
        !self.terms.are_opposed(&[first, second])
            && matches!(self.search.solve(&[(first, true), (second, false)]), Answer::Impossible)
            && matches!(self.search.solve(&[(first, true)]), Answer::Found(_))
    }

    fn dead_fetches(&mut self, fetch: &Node<'_>) -> Vec<Diagnostic> {
        let data =
            fetch.inputs.iter().enumerate().filter(|(_, input)| !is_control(input.value.ty()));
        data.filter_map(|(index, it)| self.dead_fetch(Anchor::Operand(fetch.op.id(), index), it))
            .collect()
    }

    fn dead_fetch(&mut self, at: Anchor, input: &Input<'_>) -> Option<Diagnostic> {
        let (predicate, name) = (self.solution.of(input), input.value.name());
        if self.trust_in(input) == Trust::Nothing {
            return None;
        }
        if predicate == Predicate::FALSE {
            let labels = self.blame.first_dead(input).into_iter().collect();
            let message = format!("`%{name}` is fetched, but is never live");
            return Some(Diagnostic { labels, ..Diagnostic::new(Code::DeadFetch, at, message) });
        }
        let Answer::Found(symbols) = self.search.solve(&[(predicate, false)]) else { return None };
        let labels = self.switches_on([input], symbols.iter().map(|&(symbol, _)| symbol));
        let shown = symbols.iter().take(MAX_SHOWN_SYMBOLS).map(|&(symbol, truth)| {
            format!("{}{}", if truth { "" } else { "~" }, self.terms.show(symbol, Length::Readable))
        });
        let rest = (symbols.len() > MAX_SHOWN_SYMBOLS).then(|| "…".to_owned());
        let example = format!("it is dead when `{}`", shown.chain(rest).join(" & "));
        let message = format!("`%{name}` is fetched, but may be dead");
        let notes = vec![self.live_when(input), example];
        Some(Diagnostic { labels, notes, ..Diagnostic::new(Code::DeadFetch, at, message) })
    }

    /// The Switches upstream of `inputs` that test what `predicates` mention.
    fn switches_on<'i>(
        &mut self,
        inputs: impl IntoIterator<Item = &'i Input<'i>>,
        predicates: impl IntoIterator<Item = Predicate>,
    ) -> Vec<Label> {
        let tested = self.blame.selectors(predicates);
        self.blame
            .switches(inputs, |it| tested.contains(&(it, true)) || tested.contains(&(it, false)))
    }
}
