//! Which references of a function may stand for the same state, and what each op does to it.

use mlir_analyzer_ir::{Attr, Block, Body, Op, Region, Value, index_of};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::{ANONYMOUS, is_resource, may_be_reference};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::effects::{Effect, argument_attrs, own_effect, wraps_results};
use crate::shapes::references;

/// A class of references that may alias.
pub(super) type Cell = usize;

pub(super) struct State {
    classes: UnionFind<usize>,
    /// Stands for the buffers of the caller, the globals, and all state that has no reference.
    outside: Cell,
    /// The cells that an op can reach without being given a reference.
    shared: FxHashSet<Cell>,
}

fn references_among<'a>(values: impl Iterator<Item = Value<'a>>) -> impl Iterator<Item = Cell> {
    values.filter(|value| may_be_reference(value.ty())).map(|value| index_of(value.id()))
}

/// Whether `op` may touch state to which it is given no reference.
fn reaches_outside(op: Op<'_>, registry: &Registry) -> bool {
    let is_given_none = references_among(op.operands()).next().is_none();
    let allocates = || references_among(op.results()).next().is_some();
    match own_effect(op, registry) {
        Effect::None => false,
        _ if registry.info_of(op).is_none() || !references(op).is_empty() => true,
        Effect::Reads => is_given_none && !allocates(),
        // Such an op does what the ops in it do.
        Effect::Any if op.name().dialect() == "tf_executor" => false,
        Effect::Any if wraps_results(op, registry) => false,
        Effect::Any if registry.has_trait(op, Trait::Terminator) => false,
        Effect::Any => is_given_none || op.operand_types().any(|ty| ty.as_function().is_some()),
    }
}

impl State {
    /// `body` holds one function.
    pub(super) fn of(body: &Body, registry: &Registry) -> State {
        let outside = body.value_capacity();
        let (mut classes, mut shared) = (UnionFind::new(outside + 1), vec![outside]);
        let (mut named, mut has_stray_handle) = (FxHashMap::<Attr, Cell>::default(), false);
        let function = body.top().first();
        // As in TensorFlow, two handles that a function is given differ unless it says otherwise.
        for argument in function.and_then(|it| it.entry(0)).into_iter().flat_map(Block::arguments) {
            let Some(cell) = references_among([argument].into_iter()).next() else { continue };
            let attrs = function.zip(argument.position()).and_then(|(f, at)| argument_attrs(f, at));
            let twin = match attrs.and_then(|it| it.get("tf._resource_arg_unique_id")) {
                _ if !is_resource(argument.ty()) => outside,
                id => id.map_or(cell, |id| *named.entry(id.clone()).or_insert(cell)),
            };
            classes.union(cell, twin);
            shared.push(cell);
        }
        for op in body.walk().skip(1) {
            let blocks = || op.regions().flat_map(Region::blocks).chain(op.successors());
            let ends = op.regions().flat_map(Region::blocks).filter_map(Block::last);
            let given = op.results().chain(blocks().flat_map(Block::arguments));
            let mut linked: Vec<Cell> = references_among(given).collect();
            let stores_one =
                op.operand_types().any(|ty| ty.is_memref() && may_be_reference(ty.element()));
            if !linked.is_empty() || stores_one {
                linked.extend(references_among(op.operands().chain(ends.flat_map(Op::operands))));
            }
            let names = references(op).into_iter().chain(op.attr("shared_name"));
            let name = names.into_iter().find(|it| !matches!(it.as_str(), Some("" | ANONYMOUS)));
            if let Some((name, &cell)) = name.zip(linked.first()) {
                let is_global = name.as_str().is_none();
                linked.push(if is_global {
                    outside
                } else {
                    *named.entry(name.clone()).or_insert(cell)
                });
                shared.push(cell);
            }
            if reaches_outside(op, registry) {
                has_stray_handle |= op.result_types().any(is_resource);
                shared.extend(references_among(op.operands()));
                linked.extend((!linked.is_empty()).then_some(outside));
            }
            linked.windows(2).for_each(|pair| _ = classes.union(pair[0], pair[1]));
        }
        if has_stray_handle {
            shared.iter().for_each(|&cell| _ = classes.union(cell, outside));
        }
        let shared = shared.into_iter().map(|cell| classes.find_mut(cell)).collect();
        State { outside: classes.find(outside), classes, shared }
    }

    pub(super) fn is_shared(&self, cell: Cell) -> bool {
        self.shared.contains(&cell)
    }

    fn given_to(&self, op: Op<'_>) -> Vec<Cell> {
        references_among(op.operands()).map(|cell| self.classes.find(cell)).collect()
    }

    /// The cells on whose writers `op` itself may depend.
    pub(super) fn read_by(&self, op: Op<'_>, registry: &Registry) -> Vec<Cell> {
        if reaches_outside(op, registry) {
            return self.shared.iter().copied().collect();
        }
        let has_effect = own_effect(op, registry) > Effect::None;
        let mut cells = if has_effect { self.given_to(op) } else { Vec::new() };
        cells.extend(cells.iter().any(|&cell| self.is_shared(cell)).then_some(self.outside));
        cells
    }

    /// A write to any shared cell that is not told apart counts as one to `outside`.
    pub(super) fn written_by(&self, op: Op<'_>, registry: &Registry) -> Vec<Cell> {
        if own_effect(op, registry) < Effect::Any || registry.has_trait(op, Trait::Terminator) {
            return Vec::new();
        }
        let mut cells = self.given_to(op);
        cells.extend(reaches_outside(op, registry).then_some(self.outside));
        cells
    }
}
