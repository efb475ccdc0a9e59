//! Keeping names apart after ops have been copied or moved among others.

use itertools::Itertools;
use mlir_analyzer_dialects::Registry;
use mlir_analyzer_ir::{Block, Body, Form, Op, Origin, Value, ValueId, with_stack};
use mlir_analyzer_schema::Trait;
use rustc_hash::{FxHashMap, FxHashSet};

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

/// The function or other symbol that holds an op.
pub(super) fn home(op: Op<'_>) -> Option<Origin> {
    op.ancestors().skip(1).find(|it| it.symbol_name().is_some()).map(Op::origin)
}

/// Takes their names from the ops that have come from another function, where the function that
/// they are now in has those names. Its own values then keep theirs, and so their lines.
pub(super) fn unname_guests(changed: &mut Body, original: &Body) {
    let homes: FxHashMap<_, _> = original.walk().map(|op| (op.origin(), home(op))).collect();
    let named = original.walk().flat_map(|op| op.results().map(move |it| (home(op), group(it))));
    let taken: FxHashSet<_> = named.collect();
    let must_yield = |op: &Op<'_>| {
        let now = home(*op);
        *op.form() != Form::Binder
            && homes.get(&op.origin()).is_some_and(|&before| before != now)
            && op.results().any(|it| taken.contains(&(now, group(it))))
    };
    let guests = changed.walk().filter(must_yield).flat_map(Op::result_ids).copied().collect_vec();
    guests.into_iter().for_each(|value| changed.set_name(value, ""));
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
