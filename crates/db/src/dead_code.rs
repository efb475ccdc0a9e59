//! The hints about dead code.
//!
//! One memo for each segment says what seems unused in it, and what it uses of the others. The two
//! are matched through a count of the uses, which is kept outside salsa and updated by difference.

use std::collections::hash_map::Entry;
use std::sync::{Arc, PoisonError};

use mlir_analyzer_analysis::dead_code;
use mlir_analyzer_analysis::deadness::is_graph;
use mlir_analyzer_ir::{Anchor, Diagnostic, OpId, Value, ValueId};
use mlir_analyzer_syntax::TextRange;
use rustc_hash::FxHashMap;

use crate::Document;
use crate::database::Db;
use crate::diagnostics::in_segment;
use crate::inputs::{Place, Segment};
use crate::interface::name_hash;
use crate::link::{links, resolve};
use crate::parse::body;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    /// The ops that seem unused, each with the handles by which others would use it.
    suspects: Vec<(OpId, Vec<Handle>)>,
    uses: Arc<[Handle]>,
    unreachable: Vec<Diagnostic>,
    pub(crate) graphs: Vec<OpId>,
}

/// What one segment can use of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Handle {
    /// An outermost value of a segment with no holes. Unlike its id, the hash of its name survives
    /// edits before it.
    Exported(Segment, u64),
    Value(Segment, ValueId),
    /// Any symbol of that name, in the chunk with this root.
    Symbol(Segment, u64),
}

fn handle(db: &dyn Db, segment: Segment, value: Value<'_>) -> Handle {
    match segment.holes(db).is_empty() && value.block() == Some(value.body().top()) {
        true => Handle::Exported(segment, name_hash(value.key())),
        false => Handle::Value(segment, value.id()),
    }
}

#[salsa::tracked]
pub(crate) fn usage(db: &dyn Db, segment: Segment) -> Usage {
    let (body, registry, root) = (body(db, segment), db.registry(), segment.root(db));
    // A log shows one function at a time, without its callers.
    let is_whole = root.place(db) != Place::Root { is_log: true };
    let symbol = |name| Handle::Symbol(root, name_hash(name));
    let (mut usage, mut uses) = (Usage::default(), Vec::new());
    for op in body.walk() {
        if dead_code::seems_unused(op, registry) {
            usage
                .suspects
                .push((op.id(), op.results().map(|it| handle(db, segment, it)).collect()));
        } else if let Some(name) = dead_code::private_function(op, registry).filter(|_| is_whole) {
            usage.suspects.push((op.id(), vec![symbol(name)]));
        }
        dead_code::mentioned_symbols(op, |name| uses.push(symbol(name)));
        let producer = |value| resolve(db, segment, value)?.value.producer();
        usage.unreachable.extend(dead_code::unreachable(op, registry, producer));
        usage.graphs.extend(is_graph(op).then(|| op.id()));
    }
    for import in body.imports() {
        uses.extend(match links(db, segment).source(import.id()) {
            Some(source) if source != segment && source.holes(db).is_empty() => {
                Some(Handle::Exported(source, name_hash(import.key())))
            }
            _ => resolve(db, segment, import).map(|it| handle(db, it.segment, it.value)),
        });
    }
    Usage { uses: uses.into(), ..usage }
}

/// How often the segments use each handle, as of the last time that hints were asked for.
#[derive(Default)]
pub(crate) struct UseCounts {
    counted: FxHashMap<Segment, Arc<[Handle]>>,
    counts: FxHashMap<Handle, u32>,
}

impl UseCounts {
    fn update(&mut self, all: &[(Segment, &Usage)]) {
        let current = all.iter().map(|(segment, usage)| (*segment, usage.uses.clone())).collect();
        let mut old = std::mem::replace(&mut self.counted, current);
        for (segment, usage) in all {
            match old.entry(*segment) {
                Entry::Occupied(same) if Arc::ptr_eq(same.get(), &usage.uses) => _ = same.remove(),
                _ => usage.uses.iter().for_each(|&it| *self.counts.entry(it).or_default() += 1),
            }
        }
        for &handle in old.values().flat_map(|uses| uses.iter()) {
            if let Entry::Occupied(mut count) = self.counts.entry(handle) {
                *count.get_mut() -= 1;
                if *count.get() == 0 {
                    count.remove();
                }
            }
        }
    }
}

impl Document {
    /// Deadness findings, and the hints about dead code. An error may hide a use, so a file that
    /// has one gets no hints.
    pub(crate) fn dead_code(&self, has_errors: bool) -> Vec<Diagnostic<TextRange>> {
        let all: Vec<_> = self.segments().map(|it| (it, usage(self.db(), it))).collect();
        let with_graphs = all.iter().filter(|(_, usage)| !usage.graphs.is_empty());
        let mut found = self.deadness_findings(with_graphs.map(|&(segment, _)| segment));
        if !has_errors {
            found.extend(self.first_hints(&all));
        }
        found
    }

    fn first_hints(&self, all: &[(Segment, &Usage)]) -> Vec<Diagnostic<TextRange>> {
        let mut uses = self.use_counts.lock().unwrap_or_else(PoisonError::into_inner);
        uses.update(all);
        // The hints of a segment with no holes are `settled`: they precede those of all later ones.
        let (mut found, mut settled) = (Vec::new(), 0);
        for &(segment, usage) in all {
            let before = found.len();
            let is_unused =
                |handles: &[Handle]| handles.iter().all(|it| !uses.counts.contains_key(it));
            for (op, handles) in usage.suspects.iter().filter(|(_, handles)| is_unused(handles)) {
                let op = body(self.db(), segment).op(*op);
                let hint = match **handles {
                    [Handle::Symbol(..)] => dead_code::unused_function(op),
                    _ => dead_code::unused_results(op),
                };
                found.extend(self.show_hint(segment, &hint));
            }
            found.extend(usage.unreachable.iter().filter_map(|it| self.show_hint(segment, it)));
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
