//! The ops on which the results of one op depend: through values, and through state.

mod state;

use mlir_analyzer_ir::{Block, BlockId, Form, Op, OpId, RegionId, Value};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use rustc_hash::{FxHashMap, FxHashSet};

use self::state::{Cell, State};
use crate::deadness::is_graph;
use crate::effects::{depends_on_place, is_pure, wraps_results};

/// Ops that, run once each in the order of the text, give what `root` does.
pub struct Slice<'a> {
    pub root: Op<'a>,
    pub ops: FxHashSet<OpId>,
    /// The values that they take from the ops around them.
    pub inputs: Vec<Value<'a>>,
}

/// When an op runs, beside the root.
enum Timing {
    Before,
    /// Perhaps in an earlier turn of a loop.
    EarlierTurn,
    /// On some paths to the root.
    Sometimes,
    Never,
}

impl<'a> Slice<'a> {
    /// `seed` is in the one function of its body. The error is an op that may change state which the
    /// slice reads, but that has no place in a straight line.
    pub fn of(seed: Op<'a>, registry: &Registry) -> Result<Slice<'a>, Op<'a>> {
        // What is in an island or under a mask is run with all of it.
        let is_whole = |op: &Op<'_>| {
            op.parent().is_some_and(is_graph) || registry.has_trait(*op, Trait::Masking)
        };
        let root = seed.ancestors().find(is_whole).unwrap_or(seed);
        let (path, state) = (Path::to(root, registry), State::of(root.body(), registry));
        let mut writers = FxHashMap::<Cell, Vec<Op<'a>>>::default();
        for op in root.body().walk().skip(1) {
            let written = state.written_by(op, registry).into_iter();
            written.for_each(|cell| writers.entry(cell).or_default().push(op));
        }
        let mut slice = Slice { root, ops: FxHashSet::default(), inputs: Vec::new() };
        let (mut pending, mut seen) = (vec![root], FxHashSet::default());
        while let Some(op) = pending.pop() {
            if !slice.ops.insert(op.id()) {
                continue;
            }
            let used = op.walk().flat_map(Op::operands).filter(|it| !it.is_inside(op));
            for value in used.chain(op.results()).filter(|it| seen.insert(it.id())) {
                match value.producer() {
                    Some(producer) if producer == op || can_move(producer, root, registry) => {
                        pending.push(producer);
                    }
                    // No definition has the name, so an op of unknown syntax binds it.
                    _ if value.block().is_none() => {}
                    _ => slice.inputs.push(value),
                }
                // A loop's back edge is found through its token.
                if value.ty().is("tf_executor.token") {
                    pending.extend(value.users().filter_map(|user| path.statement(user)));
                }
            }
            for cell in op.walk().flat_map(|op| state.read_by(op, registry)) {
                for writer in writers.remove(&cell).unwrap_or_default() {
                    match path.timing(writer) {
                        Timing::Before => pending.extend(path.statement(writer)),
                        // What is shared with the caller is, like a loop's counter, an input.
                        Timing::EarlierTurn if state.is_shared(cell) => {}
                        Timing::EarlierTurn | Timing::Sometimes => return Err(writer),
                        Timing::Never => {}
                    }
                }
            }
        }
        slice.inputs.sort_by_key(|value| value.id());
        Ok(slice)
    }
}

/// An op that takes its value from a region around it, such as `linalg.index`, stays behind and
/// gives an argument.
fn can_move(op: Op<'_>, root: Op<'_>, registry: &Registry) -> bool {
    let is_free = registry.info(op.name()).is_none_or(|info| info.def().parents.is_empty());
    let is_placed = is_pure(op, registry)
        && depends_on_place(op, registry)
        && op.result_types().all(|ty| !ty.is_shaped())
        && op.parent().is_some_and(|parent| parent.parent().is_some());
    let is_node = op.parent().is_some_and(is_graph) && op.parent() == root.parent();
    *op.form() != Form::Binder && (is_free && !is_placed || is_node)
}

/// The root and the ops around it, by the regions that hold them.
struct Path<'a> {
    levels: FxHashMap<RegionId, Level<'a>>,
    /// Each op's place in the order of the text.
    order: FxHashMap<OpId, usize>,
}

struct Level<'a> {
    op: Op<'a>,
    /// Whether one call of the function may enter the region more than once.
    repeats: bool,
    /// Whether that holds of the regions of `op`, or `op` is the root.
    repeats_inside: bool,
    /// The blocks that lead to that of `op`.
    sources: FxHashSet<BlockId>,
}

impl<'a> Path<'a> {
    fn to(root: Op<'a>, registry: &Registry) -> Path<'a> {
        let runs_once = |op: Op<'_>| {
            let is_branch =
                [Trait::IfElse, Trait::IndexedBranch].map(|it| registry.has_trait(op, it));
            op == root || is_branch.contains(&true) || wraps_results(op, registry)
        };
        let (mut levels, mut repeats) = (FxHashMap::default(), false);
        for op in root.ancestors().collect::<Vec<_>>().into_iter().rev() {
            let Some((block, region)) = op.block().and_then(|it| Some((it, it.region()?.id())))
            else {
                continue;
            };
            let sources = sources_of(block);
            let repeats_inside = repeats || sources.contains(&block.id()) || !runs_once(op);
            levels.insert(region, Level { op, repeats, repeats_inside, sources });
            repeats = repeats_inside;
        }
        Path { levels, order: root.body().walk().map(Op::id).zip(0..).collect() }
    }

    fn level(&self, op: Op<'_>) -> Option<&Level<'a>> {
        self.levels.get(&op.block()?.region()?.id())
    }

    /// `op`, or the nearest op around it that shares a region with the path.
    fn statement(&self, op: Op<'a>) -> Option<Op<'a>> {
        op.ancestors().find(|&op| self.level(op).is_some())
    }

    fn timing(&self, writer: Op<'a>) -> Timing {
        let Some((op, level)) = self.statement(writer).and_then(|op| Some((op, self.level(op)?)))
        else {
            return Timing::Never;
        };
        let (Some(block), is_earlier) =
            (op.block(), self.order[&op.id()] < self.order[&level.op.id()])
        else {
            return Timing::Never;
        };
        let is_beside = op.block() == level.op.block();
        let leads_here = level.sources.contains(&block.id());
        if is_beside && is_earlier || !is_beside && leads_here && block.is_entry() {
            Timing::Before
        } else if leads_here && !is_beside {
            Timing::Sometimes
        } else if level.repeats || leads_here || op == level.op && level.repeats_inside {
            Timing::EarlierTurn
        } else {
            Timing::Never
        }
    }
}

fn sources_of(block: Block<'_>) -> FxHashSet<BlockId> {
    let mut predecessors = FxHashMap::<_, Vec<_>>::default();
    for from in block.scope() {
        from.successors().for_each(|to| predecessors.entry(to.id()).or_default().push(from.id()));
    }
    let (mut sources, mut pending) = (FxHashSet::default(), vec![block.id()]);
    while let Some(block) = pending.pop() {
        let from = predecessors.remove(&block).unwrap_or_default().into_iter();
        pending.extend(from.filter(|&it| sources.insert(it)));
    }
    sources
}
