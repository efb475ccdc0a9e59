//! Keeping names apart after ops have been copied or moved among others.

use itertools::Itertools;
use mlir_analyzer_dialects::Registry;
use mlir_analyzer_ir::{Block, Body, Form, Value, ValueId, with_stack};
use mlir_analyzer_schema::Trait;
use rustc_hash::FxHashSet;

struct Renamer<'a> {
    registry: &'a Registry,
    /// Every name that the body has, or is about to.
    taken: FxHashSet<String>,
    suffix: usize,
    renamed: Vec<(ValueId, String)>,
}

/// The names in scope, and the order in which they came into it.
#[derive(Default)]
struct Scope<'a> {
    visible: FxHashSet<&'a str>,
    order: Vec<&'a str>,
}

/// The `r` of `r#1`.
fn group(value: Value<'_>) -> &str {
    value.name().split('#').next().unwrap_or_default()
}

/// Renames each value whose name is in scope already where it is defined.
pub(crate) fn make_names_unique(body: &mut Body, registry: &Registry) {
    let taken = body.defined_values().chain(body.imports()).map(|it| group(it).into()).collect();
    let mut renamer = Renamer { registry, taken, suffix: 0, renamed: Vec::new() };
    renamer.region([body.top()].into_iter(), &mut Scope::default());
    renamer.renamed.into_iter().for_each(|(value, name)| body.set_name(value, name));
}

impl Renamer<'_> {
    fn region<'b>(&mut self, blocks: impl Iterator<Item = Block<'b>>, scope: &mut Scope<'b>) {
        let outer = scope.order.len();
        for block in blocks {
            block.arguments().for_each(|argument| self.define(&[argument], scope));
            for op in block.ops().filter(|op| *op.form() != Form::Binder) {
                let has_own_names =
                    !op.is_exact() || self.registry.has_trait(op, Trait::IsolatedFromAbove);
                for region in op.regions() {
                    let mut own = Scope::default();
                    let scope = if has_own_names { &mut own } else { &mut *scope };
                    with_stack(|| self.region(region.blocks(), scope));
                }
                for (_, members) in &op.results().chunk_by(|&result| group(result)) {
                    self.define(&members.collect_vec(), scope);
                }
            }
        }
        scope.order.drain(outer..).for_each(|name| _ = scope.visible.remove(name));
    }

    fn define<'b>(&mut self, members: &[Value<'b>], scope: &mut Scope<'b>) {
        let name = group(members[0]);
        if name.is_empty() {
            return;
        }
        if scope.visible.insert(name) {
            return scope.order.push(name);
        }
        let stem = if name.starts_with(|it: char| it.is_ascii_digit()) { "v" } else { name };
        let fresh = loop {
            self.suffix += 1;
            let fresh = format!("{stem}_{}", self.suffix);
            if self.taken.insert(fresh.clone()) {
                break fresh;
            }
        };
        let renamed = |it: &Value<'_>| (it.id(), it.name().replacen(name, &fresh, 1));
        self.renamed.extend(members.iter().map(renamed));
    }
}
