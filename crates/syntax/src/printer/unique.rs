//! Keeping the source's names apart after ops have been copied or moved among others.

use itertools::Itertools;
use mlir_analyzer_ir::{Block, Body, Op, Value, ValueId, checkpoint, with_stack};
use mlir_analyzer_schema::Trait;
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::group_name;
use crate::Grammar;

/// The first value of each group that cannot keep its name, in the order of the text.
pub(super) fn clashing(body: &Body, grammar: &dyn Grammar) -> Vec<ValueId> {
    // Unknown syntax may derive one name from another, as tfg does `%x.ctl` from `%x`.
    let stems = body.imports().filter_map(|import| Some(import.name().split_once('.')?.0));
    let mut finder = Finder { grammar, stems: stems.collect(), found: Vec::new() };
    finder.region([body.top()].into_iter(), &mut Scope::default());
    finder.found
}

struct Finder<'a> {
    grammar: &'a dyn Grammar,
    stems: FxHashSet<&'a str>,
    found: Vec<ValueId>,
}

/// The names in scope, and the order in which they came into it.
#[derive(Default)]
struct Scope<'a> {
    visible: FxHashMap<&'a str, Value<'a>>,
    order: Vec<&'a str>,
}

impl<'a> Finder<'a> {
    fn region(&mut self, blocks: impl Iterator<Item = Block<'a>>, scope: &mut Scope<'a>) {
        let outer = scope.order.len();
        for block in blocks {
            block.arguments().for_each(|argument| self.define(argument, scope));
            for op in block.ops() {
                let def = self.grammar.op(op.name()).map(|syntax| &syntax.def);
                let is_isolated = def.is_some_and(|def| def.traits.has(Trait::IsolatedFromAbove));
                for region in op.regions() {
                    let mut own = Scope::default();
                    let scope = if is_isolated { &mut own } else { &mut *scope };
                    with_stack(|| self.region(region.blocks(), scope));
                }
                let firsts = op.results().dedup_by(|&a, &b| group_name(a) == group_name(b));
                firsts.for_each(|first| self.define(first, scope));
            }
        }
        scope.order.drain(outer..).for_each(|name| _ = scope.visible.remove(name));
    }

    fn define(&mut self, value: Value<'a>, scope: &mut Scope<'a>) {
        checkpoint();
        let name = group_name(value);
        if name.is_empty() {
            return;
        }
        let Some(&earlier) = scope.visible.get(name) else {
            // A name that is only perhaps bound may be defined again.
            if !is_bound(value) {
                scope.visible.insert(name, value);
                scope.order.push(name);
            }
            return;
        };
        if self.can_rename(value) {
            self.found.push(value.id());
        } else if self.can_rename(earlier) {
            self.found.push(earlier.id());
            scope.visible.remove(name);
            self.define(value, scope);
        }
    }

    fn can_rename(&self, value: Value<'_>) -> bool {
        let is_pinned = value.producer().map_or(value.is_pinned(), Op::is_pinned);
        !is_bound(value) && !is_pinned && !self.stems.contains(group_name(value))
    }
}

fn is_bound(value: Value<'_>) -> bool {
    value.guessed_from().is_some_and(|op| Some(op) != value.producer())
}
