//! Runs random graphs under every assignment, and compares that with what the analysis says.

use std::fmt::Write;

use itertools::Itertools;
use mlir_analyzer_ir::{Anchor, Code, Value};
use rustc_hash::FxHashMap;

use super::{counted_loop, parse};
use crate::deadness::Deadness;
use crate::deadness::predicate::{Connective, Predicate, Term, Terms, Test};

/// A set of runs. In a run's number, bits 0 to 2 are `p`, `q` and `r`, bits 3 and 4 are `k`, and
/// bits 5 and 6 say whether the two senders give a live value.
type Runs = u128;

const ALL: Runs = Runs::MAX;

fn runs_where(holds: impl Fn(usize) -> bool) -> Runs {
    (0..128).filter(|&run| holds(run)).map(|run| 1 << run).sum()
}

fn symbol_holds(name: &str, test: Test) -> Runs {
    let bit = ["p", "q", "r", "", "", "sent0", "sent1"].iter().position(|it| *it == name);
    match test {
        Test::Equals(case) => runs_where(|run| run >> 3 & 3 == case),
        _ => runs_where(|run| run >> bit.unwrap() & 1 == 1),
    }
}

fn evaluate(terms: &Terms, predicate: Predicate) -> Runs {
    let term = terms.get(predicate);
    let parts = term.parts().map(|part| evaluate(terms, part));
    match term {
        Term::Symbol { name, test, .. } => symbol_holds(name, *test),
        Term::Not(inner) => !evaluate(terms, *inner),
        Term::Join(Connective::And, _) => parts.fold(ALL, |a, b| a & b),
        Term::Join(Connective::Or, _) => parts.fold(0, |a, b| a | b),
        Term::Recurrence { .. } => panic!("a recurrence has left its loop"),
    }
}

/// Writes a graph, and runs it as it goes.
struct Generator {
    rng: fastrand::Rng,
    nodes: String,
    live: FxHashMap<String, Runs>,
    data: Vec<String>,
    controls: Vec<String>,
}

impl Generator {
    /// Favours recent values, so that graphs get deep.
    fn pick(&mut self, is_control: bool) -> (String, Runs) {
        let pool = if is_control { &self.controls } else { &self.data };
        let from = if self.rng.bool() { pool.len().saturating_sub(4) } else { 0 };
        let name = &pool[self.rng.usize(from..pool.len())];
        (name.clone(), self.live[name])
    }

    fn add(&mut self, node: &str, results: &[Runs], control: Runs) {
        for &runs in results {
            let name = format!("v{}", self.live.len());
            write!(self.nodes, "{name} ").unwrap();
            self.define(name, runs);
        }
        let name = format!("_v{}", self.live.len());
        writeln!(self.nodes, "{name} = {node}").unwrap();
        self.define(name, control);
    }

    fn define(&mut self, name: String, runs: Runs) {
        self.live.insert(name.clone(), runs);
        if name.starts_with('_') { &mut self.controls } else { &mut self.data }.push(name);
    }

    fn add_node(&mut self) {
        let [(a, a_live), (b, b_live), (c, c_live)] = [(); 3].map(|()| self.pick(false));
        let (gate, gate_live) =
            if self.rng.u8(..4) == 0 { self.pick(true) } else { (String::new(), ALL) };
        let runs = a_live & gate_live;
        match self.rng.u8(..13) {
            0..4 => {
                let selector = ["p", "q", "r", "p", "q", "on"][self.rng.usize(..6)];
                let taken =
                    if selector == "on" { ALL } else { symbol_holds(selector, Test::IsTrue) };
                self.add(
                    &format!("Switch {a} {selector} {gate}"),
                    &[runs & !taken, runs & taken],
                    runs,
                );
            }
            4 => {
                let last = self.rng.usize(..4);
                let side = |case| runs & runs_where(|run| (run >> 3 & 3).min(last) == case);
                self.add(
                    &format!("_SwitchN {a} k {gate}"),
                    &(0..=last).map(side).collect_vec(),
                    runs,
                );
            }
            5..8 => self.add(&format!("Merge {a} {b} {gate}"), &[a_live | b_live], a_live | b_live),
            8 => {
                let any = a_live | b_live | c_live;
                self.add(&format!("Merge {a} {b} {c}"), &[any], any);
            }
            9 => self.add(&format!("ControlTrigger {gate}"), &[], ALL),
            10 => self.add_loop(&a, a_live),
            _ => self.add(&format!("AddV2 {a} {b} {gate}"), &[runs & b_live], runs & b_live),
        }
    }

    /// A loop that ends gives a value exactly when it was given one.
    fn add_loop(&mut self, input: &str, runs: Runs) {
        let name = format!("l{}", self.live.len());
        let body = match self.rng.u8(..3) {
            0 => "@.next = Neg @.body".to_owned(),
            1 => "@.c = Neg @.body\n@.f @.t = Switch @.body @.c\n@.next = Merge @.f @.t".to_owned(),
            _ => counted_loop("@j", "@.body", "@j.next = Neg @j.body") + "@.next = Neg @.body",
        };
        self.nodes += &counted_loop(&name, input, &body.replace('@', &name));
        self.define(format!("{name}.out"), runs);
    }
}

fn generate(seed: u64) -> Generator {
    let (live, data, controls) = Default::default();
    let nodes = "on _on = true\nsent0 = _Recv\nsent1 = _HostRecv\n".to_owned();
    let mut graph = Generator { rng: fastrand::Rng::with_seed(seed), nodes, live, data, controls };
    for name in ["sent0", "sent1"] {
        graph.define(name.to_owned(), symbol_holds(name, Test::IsLive));
    }
    graph.define("_on".to_owned(), ALL);
    graph.define("x".to_owned(), ALL);
    (0..20).for_each(|_| graph.add_node());
    let (fetched, _) = graph.pick(false);
    write!(graph.nodes, "fetch {fetched}").unwrap();
    graph
}

#[test]
fn predicates_are_exact_and_findings_are_true_in_every_run() {
    let mut codes = Vec::new();
    for seed in 0..300 {
        let Generator { nodes, live, .. } = generate(seed);
        let body = parse(&nodes);
        let deadness = Deadness::of(&body);
        for value in body.walk().flat_map(|op| op.results()) {
            if let Some(&runs) = live.get(value.name()) {
                let said = evaluate(&deadness.terms, deadness.predicates[value.id()]);
                assert_eq!(said, runs, "%{} in\n{nodes}", value.name());
            }
        }

        let runs = |value: Value<'_>| live.get(value.name()).copied();
        for finding in &deadness.findings {
            let is_true = match (finding.code, finding.at) {
                (Code::NeverLive, Anchor::Value(value)) => runs(body.value(value)) == Some(0),
                (Code::NeverLiveTogether, Anchor::Op(op)) => {
                    body.op(op).results().all(|it| runs(it) == Some(0))
                }
                (Code::MergeRace, Anchor::Op(op)) => {
                    let data = body.op(op).operands().filter(|it| !it.name().starts_with('_'));
                    let mut pairs = data.filter_map(runs).permutations(2);
                    pairs.any(|pair| pair[0] != 0 && pair[0] & !pair[1] == 0)
                }
                (code, _) => code == Code::DeadFetch,
            };
            assert!(is_true, "{} in\n{nodes}", finding.message);
            codes.push(finding.code);
        }
        let fetched =
            body.walk().find(|op| op.is("tf_executor.fetch")).and_then(|op| op.operand(0));
        let is_reported = deadness.findings.iter().any(|finding| finding.code == Code::DeadFetch);
        assert_eq!(is_reported, fetched.and_then(runs) != Some(ALL), "the fetch in\n{nodes}");
    }
    assert_eq!(codes.iter().unique().count(), 4);
}
