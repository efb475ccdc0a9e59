//! The hints about dead code, for a whole file.

use mlir_analyzer_analysis::dead_code;
use mlir_analyzer_ir::{Anchor, Diagnostic};
use mlir_analyzer_syntax::TextRange;
use rustc_hash::FxHashSet;

use crate::Document;
use crate::checks::{checked, in_segment};
use crate::database::Db;
use crate::inputs::Segment;
use crate::log::Kept;
use crate::parse::body;
use crate::use_counts::{Handle, UseCounts};

#[salsa::tracked(no_eq)]
fn use_counts(_db: &dyn Db) -> Kept<UseCounts> {
    Kept::default()
}

impl Document {
    /// The first of them. `watched` has at least the segments with code that cannot be reached.
    pub(crate) fn dead_code_hints(&self, watched: &[Segment]) -> Vec<Diagnostic<TextRange>> {
        let db = self.db();
        let cursor = use_counts(db).lock().cursor;
        let (affected, end) = self.affected_since(cursor);
        let changes =
            affected.iter().map(|&it| (it, checked(db, it).dead_code.usage.clone())).collect();
        let mut counts = use_counts(db).lock();
        counts.update(changes);
        counts.cursor = end;
        let unused = counts.unused.clone();
        drop(counts);

        let watched: FxHashSet<Segment> = watched.iter().copied().collect();
        let mut all = watched.iter().chain(unused.keys()).copied().collect();
        self.sort(&mut all);
        // The hints of a segment with no holes are `settled`: they precede those of all later ones.
        let (mut found, mut settled) = (Vec::new(), 0);
        for segment in all {
            let before = found.len();
            for &(op, handle) in unused.get(&segment).map_or(&[][..], |all| all) {
                let op = body(db, segment).op(op);
                let hint = match handle {
                    Some(Handle::Symbol(..)) => dead_code::unused_function(op),
                    _ => dead_code::unused_results(op),
                };
                found.extend(self.show_hint(segment, &hint));
            }
            let unreachable = watched
                .get(&segment)
                .into_iter()
                .flat_map(|&it| &checked(db, it).dead_code.unreachable);
            found.extend(unreachable.filter_map(|it| self.show_hint(segment, it)));
            settled += if segment.holes(db).is_empty() { found.len() - before } else { 0 };
            if settled >= self.options.most_hints {
                break;
            }
        }
        found.extend(self.idle_node_hints(watched.into_iter()));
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

    use expect_test::{Expect, expect};
    use itertools::Itertools;
    use mlir_analyzer_syntax::Grain;

    use crate::{Document, Options};

    /// The diagnostics must be the same however the text is cut, and a limit must keep the first.
    fn check(text: &str, expected: Expect) {
        let shown = |grain, most_hints| {
            let options = Options { grain, most_hints, ..Options::default() };
            let document =
                Document::new(text, mlir_analyzer::bundled().registry().clone(), options);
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
