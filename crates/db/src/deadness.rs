//! Deadness, memoized for each function. It needs a function whole, so only one that has an
//! executor graph is ever spliced for it.

use itertools::Itertools;
use mlir_analyzer_analysis::dead_code::idle_nodes;
use mlir_analyzer_analysis::deadness::{Deadness, Length, is_graph};
use mlir_analyzer_ir::{Anchor, Diagnostic, OpId, Origin, Value, ValueId, index_of};
use mlir_analyzer_syntax::TextRange;
use rustc_hash::FxHashMap;

use crate::checks::checked;
use crate::database::Db;
use crate::inputs::Segment;
use crate::parse::body;
use crate::point::Point;
use crate::{Document, Function};

#[derive(Debug, PartialEq, Eq)]
struct Analysed {
    deadness: Deadness,
    /// The copy of each op in the spliced body.
    copies: FxHashMap<Origin, OpId>,
    hints: Vec<Diagnostic>,
}

#[salsa::tracked]
fn deadness(db: &dyn Db, segment: Segment, index: usize) -> Analysed {
    let spliced = Function { segment, index }.body(db);
    let copies = spliced.walk().map(|op| (op.origin(), op.id())).collect();
    let deadness = Deadness::of(spliced);
    Analysed { hints: idle_nodes(spliced, &deadness, db.registry()), deadness, copies }
}

impl Function {
    fn analysed(self, db: &dyn Db) -> &Analysed {
        deadness(db, self.segment, self.index)
    }
}

/// When a value in an executor graph is live.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Liveness {
    /// Where the value is defined.
    pub range: TextRange,
    /// As a use spells it, with its `%`.
    pub name: String,
    pub live_when: String,
}

/// The predicate of a value that `segment` defines, if that is in an executor graph.
pub(crate) fn live_when(
    db: &dyn Db,
    segment: Segment,
    value: Value<'_>,
    length: Length,
) -> Option<String> {
    let (deadness, copy) = analysed_copy(db, segment, value)?;
    deadness.live_when(copy, length)
}

/// The analysis of the graph that a value is in, and the value's id there.
pub(crate) fn analysed_copy<'db>(
    db: &'db dyn Db,
    segment: Segment,
    value: Value<'_>,
) -> Option<(&'db Deadness, ValueId)> {
    let op = body(db, segment).op(value.producer()?.id());
    let graph = Point { segment, op }.ancestors(db).find(|point| is_graph(point.op))?;
    let function = Function::around(db, graph)?;
    let Analysed { deadness, copies, .. } = function.analysed(db);
    let origin = Origin { part: segment.number(db), op: index_of(op.id()) as u32 };
    let copy = function.body(db).op(*copies.get(&origin)?).result(value.position()?)?;
    Some((deadness, copy.id()))
}

impl Document {
    /// Every named value that has a predicate, in the order of the text.
    pub fn liveness(&self, length: Length) -> Vec<Liveness> {
        let mut all = Vec::new();
        for (function, deadness) in self.analysed_functions(self.segments()) {
            let spliced = function.body(self.db());
            let named =
                spliced.walk().flat_map(|op| op.results()).filter(|it| !it.name().is_empty());
            all.extend(named.filter_map(|value| {
                let live_when = deadness.live_when(value.id(), length)?;
                let range = self.range_of(self.source_site(spliced, Anchor::Value(value.id()))?)?;
                Some(Liveness { range, name: format!("%{}", value.name()), live_when })
            }));
        }
        all.sort_by_key(|liveness| liveness.range.start());
        all
    }

    /// The findings in the graphs that start in `segments`.
    pub(crate) fn deadness_findings(
        &self,
        segments: impl Iterator<Item = Segment>,
    ) -> Vec<Diagnostic<TextRange>> {
        let show = |(function, deadness): (Function, &Deadness)| {
            let findings = deadness.findings.iter();
            findings.filter_map(|it| self.show_spliced(function.body(self.db()), it)).collect_vec()
        };
        self.analysed_functions(segments).flat_map(show).collect()
    }

    /// The first hints about the nodes of those graphs, each on the whole of its node.
    pub(crate) fn idle_node_hints(
        &self,
        segments: impl Iterator<Item = Segment>,
    ) -> Vec<Diagnostic<TextRange>> {
        let db = self.db();
        let all = self.analysed_functions(segments).flat_map(|(function, _)| {
            let spliced = function.body(db);
            function.analysed(db).hints.iter().take(self.options.most_hints).filter_map(
                move |hint| {
                    Some(hint.locate(self.source_op(spliced.op(hint.at.op()?))?.range(), |_| None))
                },
            )
        });
        all.collect()
    }

    fn analysed_functions(
        &self,
        segments: impl Iterator<Item = Segment>,
    ) -> impl Iterator<Item = (Function, &Deadness)> {
        let db = self.db();
        let graphs = segments
            .flat_map(|it| checked(db, it).dead_code.graphs.iter().map(move |&graph| (it, graph)));
        let functions = graphs.filter_map(|(segment, graph)| {
            Function::around(db, Point { segment, op: body(db, segment).op(graph) })
        });
        let functions = functions.unique().collect_vec();
        functions.into_iter().map(move |function| (function, &function.analysed(db).deadness))
    }
}

#[cfg(test)]
mod tests {

    use mlir_analyzer_syntax::{Grain, TextSize};

    use super::*;
    use crate::Options;

    fn graph(name: &str) -> String {
        format!(
            r#"func.func @{name}(%x: tensor<f32>, %p: tensor<i1>, %q: tensor<i1>) -> tensor<f32> {{
  %result = tf_executor.graph {{
    %a:3 = tf_executor.Switch %x, %p : tensor<f32>
    %b:3 = tf_executor.Switch %a#1, %q : tensor<f32>
    %c:2 = tf_executor.island wraps "tf.Neg"(%b#0) : (tensor<f32>) -> tensor<f32>
    %d:2 = tf_executor.island {{
      %sum = "tf.AddV2"(%c#0, %a#1) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      tf_executor.yield %sum : tensor<f32>
    }}
    %e:3 = tf_executor.Merge %d#0, %b#1 : tensor<f32>
    %f:3 = tf_executor.Merge %e#0, %a#0 : tensor<f32>
    tf_executor.fetch %f#0 : tensor<f32>
  }}
  return %result : tensor<f32>
}}
"#
        )
    }

    fn open(text: &str, grain: Grain) -> Document {
        Document::new(
            text,
            mlir_analyzer::bundled().registry().clone(),
            Options { grain, ..Options::default() },
        )
    }

    fn replace(document: &mut Document, at: usize, old: &str, new: &str) {
        document.edit(TextRange::at(TextSize::new(at as u32), TextSize::of(old)), new);
    }

    #[test]
    fn only_an_edited_function_with_a_graph_is_spliced_and_analysed() {
        let plain = "func.func @plain(%i: i32, %j: i32) -> i32 {\n  return %i : i32\n}\n";
        let mut document = open(&[&graph("f"), plain, &graph("g")].concat(), Grain::default());
        let mut runs_after = |old: &str, new: &str| {
            let at = document.text().find(old).unwrap();
            replace(&mut document, at, old, new);
            document.diagnostics();
            let executed = document.take_executed();
            ["function_body", "deadness"]
                .map(|query| executed.iter().filter(|it| *it == query).count())
        };
        assert_eq!(runs_after("", ""), [2, 2]);
        assert_eq!(runs_after("    %b:3", "    // A remark.\n    %b:3"), [0, 0]);
        assert_eq!(runs_after("return %i", "return %j"), [0, 0]);
        assert_eq!(runs_after("%a#1, %q", "%a#1, %p"), [1, 1]);
    }

    #[test]
    fn answers_after_random_edits_are_those_of_the_uncut_text() {
        let words = ["%a#0", "%a#1", "%b#0", "%b#1", "%c#0", "%e#0"];
        let (mut rng, mut findings) = (fastrand::Rng::with_seed(5), 0);
        for _ in 0..20 {
            let mut document = open(&(graph("f") + &graph("g")), Grain::Bytes(rng.u32(1..200)));
            for _ in 0..5 {
                let ([old, new], text) =
                    ([(); 2].map(|()| rng.choice(words).unwrap()), document.text());
                if let Some(at) =
                    rng.choice(text.match_indices(old).map(|(at, _)| at).collect_vec())
                {
                    replace(&mut document, at, old, new);
                }
                let fresh = open(&document.text(), Grain::Uncut);
                let values = fresh.liveness(Length::Full);
                assert_eq!(document.liveness(Length::Full), values);
                assert_eq!(document.diagnostics(), fresh.diagnostics());
                findings += document.deadness_findings(document.segments()).len();

                for listed in
                    values.iter().filter(|it| !it.name.contains('#') || it.name.ends_with("#0"))
                {
                    let value = document.target_at(listed.range.start()).unwrap().value().unwrap();
                    assert_eq!(value.live_when(Length::Full).unwrap(), listed.live_when);
                }
            }
        }
        assert!(findings > 20);
    }
}
