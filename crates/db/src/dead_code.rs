//! The hints about dead code.

use std::sync::{Arc, PoisonError};

use mlir_analyzer_analysis::dead_code;
use mlir_analyzer_analysis::deadness::is_graph;
use mlir_analyzer_ir::{Anchor, Diagnostic, OpId, Value};
use mlir_analyzer_syntax::TextRange;

use crate::Document;
use crate::checks::{checked, in_segment};
use crate::database::Db;
use crate::inputs::{Place, Segment};
use crate::interface::name_hash;
use crate::link::{links, resolve};
use crate::parse::body;
use crate::use_counts::{Handle, Usage};

/// What one segment tells of dead code.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct DeadCode {
    usage: Arc<Usage>,
    unreachable: Vec<Diagnostic>,
    /// The executor graphs, whose deadness takes their whole function to find.
    pub(crate) graphs: Vec<OpId>,
}

fn handle(db: &dyn Db, segment: Segment, value: Value<'_>) -> Handle {
    match segment.holes(db).is_empty() && value.block() == Some(value.body().top()) {
        true => Handle::Exported(segment, name_hash(value.key())),
        false => Handle::Value(segment, value.id()),
    }
}

impl DeadCode {
    pub(crate) fn of(db: &dyn Db, segment: Segment) -> DeadCode {
        let (body, registry, root) = (body(db, segment), db.registry(), segment.root(db));
        // A log shows one function at a time, without its callers.
        let is_whole = root.place(db) != Place::Root { is_log: true };
        let symbol = |name: &str| Handle::Symbol(root, name_hash(name));
        let (mut suspects, mut uses) = (Vec::new(), Vec::new());
        let (mut unreachable, mut graphs) = (Vec::new(), Vec::new());
        for op in body.walk() {
            if dead_code::seems_unused(op, registry) {
                suspects.push((op.id(), op.results().map(|it| handle(db, segment, it)).collect()));
            } else if is_whole && let Some(name) = dead_code::private_function(op, registry) {
                suspects.push((op.id(), vec![symbol(name)]));
            }
            op.mentioned_symbols(|name: &str| uses.push(symbol(name)));
            let producer = |value| resolve(db, segment, value)?.value.producer();
            unreachable.extend(dead_code::unreachable(op, registry, producer));
            graphs.extend(is_graph(op).then(|| op.id()));
        }
        for import in body.imports() {
            uses.extend(match links(db, segment).source(import.id()) {
                Some(source) if source != segment && source.holes(db).is_empty() => {
                    Some(Handle::Exported(source, name_hash(import.key())))
                }
                _ => resolve(db, segment, import).map(|it| handle(db, it.segment, it.value)),
            });
        }
        DeadCode { usage: Arc::new(Usage { suspects, uses }), unreachable, graphs }
    }
}

impl Document {
    /// Deadness findings, and the hints about dead code. An error may hide a use, so a file that
    /// has one gets no hints.
    pub(crate) fn dead_code(&self, has_errors: bool) -> Vec<Diagnostic<TextRange>> {
        let all: Vec<_> =
            self.segments().map(|it| (it, &checked(self.db(), it).dead_code)).collect();
        let with_graphs = all.iter().filter(|(_, found)| !found.graphs.is_empty());
        let mut found = self.deadness_findings(with_graphs.map(|&(segment, _)| segment));
        if !has_errors {
            found.extend(self.first_hints(&all));
        }
        found
    }

    fn first_hints(&self, all: &[(Segment, &DeadCode)]) -> Vec<Diagnostic<TextRange>> {
        let mut counts = self.use_counts.lock().unwrap_or_else(PoisonError::into_inner);
        counts.update(&all.iter().map(|&(segment, it)| (segment, &it.usage)).collect::<Vec<_>>());
        // The hints of a segment with no holes are `settled`: they precede those of all later ones.
        let (mut found, mut settled) = (Vec::new(), 0);
        for &(segment, DeadCode { unreachable, .. }) in all {
            let before = found.len();
            for (op, handles) in counts.unused(segment) {
                let op = body(self.db(), segment).op(*op);
                let hint = match **handles {
                    [Handle::Symbol(..)] => dead_code::unused_function(op),
                    _ => dead_code::unused_results(op),
                };
                found.extend(self.show_hint(segment, &hint));
            }
            found.extend(unreachable.iter().filter_map(|it| self.show_hint(segment, it)));
            if found.len() > before && segment.holes(self.db()).is_empty() {
                settled += found.len() - before;
            }
            if settled >= self.options.most_hints {
                break;
            }
        }
        found.sort_by_key(|hint| hint.at.start());
        found.truncate(self.options.most_hints);
        found
    }

    /// A hint at an entry block covers its whole region.
    fn show_hint(&self, segment: Segment, hint: &Diagnostic) -> Option<Diagnostic<TextRange>> {
        let parsed = self.parsed(segment);
        match hint.at {
            Anchor::Block(block) if parsed.body.block(block).is_entry() => {
                let range = parsed.map.region(parsed.body.block(block).region()?.id())?;
                Some(hint.locate(self.absolute(segment, range), |_| None))
            }
            _ => self.show(&in_segment(segment, hint)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use expect_test::{Expect, expect};
    use itertools::Itertools;
    use mlir_analyzer_syntax::Grain;

    use crate::{Document, Options};

    /// The diagnostics must be the same however the text is cut, and a limit must keep the first.
    fn check(text: &str, expected: Expect) {
        let shown = |grain, most_hints| {
            let options = Options { grain, most_hints, ..Options::default() };
            let document = Document::new(text, Arc::default(), options);
            let line = |it: &mlir_analyzer_ir::Diagnostic<_>| {
                format!("{}: {}\n", document.slice(it.at).split_whitespace().join(" "), it.message)
            };
            document.diagnostics().iter().map(line).collect_vec()
        };
        let uncut = shown(Grain::Uncut, usize::MAX);
        expected.assert_eq(&uncut.concat());
        for grain in (1..120).step_by(7).map(Grain::Bytes) {
            assert_eq!(shown(grain, usize::MAX), uncut);
            assert_eq!(shown(grain, 2), uncut[..uncut.len().min(2)]);
        }
    }

    #[test]
    fn only_ops_without_effects_are_unused() {
        check(
            r#"func.func @f(%x: i32, %p: i1) -> i32 {
              %nested = arith.addi %x, %x : i32
              %loose = arith.addi %x, %x : i32
              %unknown = "my.op"() : () -> i32
              %low, %high = arith.mului_extended %x, %x : i32
              %sum, %carry = arith.addui_extended %x, %x : i32, i1
              my.custom %loose, %high
              scf.if %p {
                %again = arith.addi %nested, %x : i32
                %last = arith.muli %x, %x : i32
              }
              %again = arith.subi %x, %x : i32
              %last = arith.muli %again, %x : i32
              return %last : i32
            }"#,
            expect![[r#"
                arith.addui_extended: nothing uses what this `arith.addui_extended` gives
                %again: `%again` is never used
                %last: `%last` is never used
            "#]],
        );
    }

    #[test]
    fn constant_conditions_and_blocks_without_a_way_in() {
        check(
            r#"func.func @f(%x: tensor<f32>) {
              %no = arith.constant false
              %index = stablehlo.constant dense<7> : tensor<i32>
              scf.if %no {
                "my.then"() : () -> ()
                "my.then"() : () -> ()
              } else {
                "my.else"() : () -> ()
              }
              %y = "stablehlo.case"(%index) ({
                stablehlo.return %x : tensor<f32>
              }, {
                stablehlo.return %x : tensor<f32>
              }) : (tensor<i32>) -> tensor<f32>
              cf.cond_br %no, ^yes, ^end
            ^yes:
              "my.op"() : () -> ()
              cf.br ^end
            ^orphan:
              "my.op"() : () -> ()
              cf.br ^end
            ^end:
              return
            }"#,
            expect![[r#"
                { "my.then"() : () -> () "my.then"() : () -> () }: this branch never runs: the condition is always false
                { stablehlo.return %x : tensor<f32> }: this branch never runs: the index is always 7
                %no: this never jumps to `^yes`: the condition is always false
                ^orphan: no branch leads to this block
            "#]],
        );
    }

    #[test]
    fn a_private_function_is_used_by_any_mention_in_its_chunk() {
        check(
            r#"func.func private @called()
            func.func private @in_loose_text()
            func.func private @in_opaque_attribute()
            func.func private @elsewhere() {
              return
            }
            func.func @public() {
              call @called() : () -> ()
              my.launch grid(@in_loose_text)
              "my.op"() {target = #my.ref<@in_opaque_attribute>} : () -> ()
              return
            }
// -----
            "my.op"() {target = @elsewhere} : () -> ()"#,
            expect![[r#"
                @elsewhere: nothing refers to `@elsewhere`
            "#]],
        );
    }

    #[test]
    fn an_error_may_hide_a_use() {
        check(
            "func.func @f(%x: i32) -> i32 {\n%sum = arith.addi %x, %x : i32\nreturn %sun : i32\n}",
            expect![[r#"
                %sun: `%sun` is not defined
            "#]],
        );
    }
}
