//! When each value of a `tf_executor.graph` is live, and the mistakes that this reveals.
//!
//! A graph is read into nodes (`graph`), placed in the frames of its loops (`frames`), and given
//! predicates (`transfer`), from which `findings` draws diagnostics. docs/deadness.md has the rules.

mod blame;
mod display;
mod findings;
mod frames;
mod graph;
mod predicate;
mod search;
#[cfg(test)]
mod tests;
mod transfer;

use la_arena::ArenaMap;
use mlir_analyzer_ir::{Body, Diagnostic, Op, ValueId};
use rustc_hash::FxHashSet;

use self::frames::Layout;
use self::graph::Graph;
use self::predicate::{Builder, Predicate, Terms};

pub use self::display::Length;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Deadness {
    terms: Terms,
    predicates: ArenaMap<ValueId, Predicate>,
    never_live: FxHashSet<ValueId>,
    pub findings: Vec<Diagnostic>,
}

/// Equal for values that are live in the same runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Liveness(Predicate);

impl Deadness {
    /// Analyses each graph in `body`, which must hold it whole. A graph whose frames make no
    /// sense, or that has an error in one of its nodes, is left out.
    pub fn of(body: &Body) -> Deadness {
        let mut deadness = Deadness::default();
        let mut builder = Builder::new(body.op_capacity());
        for op in body.walk().filter(|&op| is_graph(op)) {
            deadness.add_graph(op, &mut builder);
        }
        Deadness { terms: builder.finish(), ..deadness }
    }

    /// The predicate of a value of the analysed body. One in an island has the island's.
    pub fn live_when(&self, value: ValueId, length: Length) -> Option<String> {
        Some(self.terms.show(*self.predicates.get(value)?, length))
    }

    /// `None` for a value that is in no graph that was analysed.
    pub fn liveness(&self, value: ValueId) -> Option<Liveness> {
        self.predicates.get(value).copied().map(Liveness)
    }

    /// Whether a result of a node is proven to be dead in every run.
    pub fn is_never_live(&self, value: ValueId) -> bool {
        self.never_live.contains(&value)
    }

    fn add_graph(&mut self, op: Op<'_>, builder: &mut Builder) -> Option<()> {
        let graph = Graph::read(op)?;
        let layout = Layout::of(&graph, builder)?;
        let solution = transfer::solve(&graph, &layout, builder);
        for &result in op.result_ids() {
            self.predicates.insert(result, Predicate::TRUE);
        }
        for (node, predicates) in graph.nodes.iter().zip(&solution.results) {
            for (&result, &predicate) in node.op.result_ids().iter().zip(predicates) {
                self.predicates.insert(result, predicate);
            }
            let inner = node.op.walk().skip(1).flat_map(Op::result_ids);
            for (&result, &predicate) in inner.zip(predicates.iter().take(1).cycle()) {
                self.predicates.insert(result, predicate);
            }
        }
        if layout.is_regular {
            let found = findings::find(&graph, &layout, &solution, builder.terms());
            self.findings.extend(found.diagnostics);
            self.never_live.extend(found.never_live);
        }
        Some(())
    }
}

/// Whether the analysis has anything to say about what is in `op`.
pub fn is_graph(op: Op<'_>) -> bool {
    op.is("tf_executor.graph") && op.is_exact()
}

/// A bound on work, so that no graph takes long. What runs out of it gives a weaker answer.
struct Budget(usize);

impl Budget {
    /// Returns whether that much was left.
    fn spend(&mut self, amount: usize) -> bool {
        let left = self.0.checked_sub(amount);
        self.0 = left.unwrap_or(0);
        left.is_some()
    }
}
