//! An op that repeats one which dominates it gives way to that one.

use std::hash::{BuildHasher, Hash, Hasher};

use mlir_analyzer_analysis::{depends_on_place, is_pure, is_removable, only_reads};
use mlir_analyzer_ir::{BlockId, Body, Dominance, Op, OpId, RegionId, checkpoint, with_stack};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::{is_reference, may_be_reference};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{PassInfo, Scope, replace_value};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "cse",
    summary: "Computes once what is computed twice, and drops dead ops.",
    scope: Scope::Function,
    is_exact: true,
    dialects: &[],
    options: &[],
    run: |run| {
        let outermost = run.outermost();
        let mut pass = Cse {
            body: run.body,
            registry: run.registry,
            known: Known::default(),
            dead: Vec::new(),
        };
        outermost.into_iter().for_each(|op| pass.regions_of(op));
        pass.dead.into_iter().for_each(|op| pass.body.erase(op));
        Ok(())
    },
};

/// For an op that is merged only within its block: that, and how many ops before it there may write.
type Epoch = Option<(BlockId, usize)>;

/// The ops that dominate the one at hand, by their hashes.
#[derive(Default)]
struct Known {
    by_hash: FxHashMap<(u64, Epoch), Vec<OpId>>,
    order: Vec<(u64, Epoch)>,
}

impl Known {
    fn forget_since(&mut self, count: usize) {
        for hash in self.order.drain(count..) {
            self.by_hash.get_mut(&hash).and_then(Vec::pop);
        }
    }
}

struct Cse<'a> {
    body: &'a mut Body,
    registry: &'a Registry,
    known: Known,
    /// They go at the end, so that which ops are dead does not depend on the order of the walk.
    dead: Vec<OpId>,
}

impl Cse<'_> {
    fn regions_of(&mut self, id: OpId) {
        let op = self.body.op(id);
        let regions: Vec<_> = op.regions().map(|region| region.id()).collect();
        if regions.is_empty() || !op.is_exact() || self.registry.has_trait(op, Trait::Masking) {
            return;
        }
        let may_be_isolated =
            self.registry.info_of(op).is_none_or(|it| it.has(Trait::IsolatedFromAbove));
        let outer = may_be_isolated.then(|| std::mem::take(&mut self.known));
        regions.into_iter().for_each(|region| with_stack(|| self.region(region)));
        if let Some(outer) = outer {
            self.known = outer;
        }
    }

    fn region(&mut self, region: RegionId) {
        let Some(entry) = self.body.region(region).entry().map(|block| block.id()) else { return };
        let mut dominated = FxHashMap::<_, Vec<_>>::default();
        if self.body.region(region).blocks().len() > 1 {
            let tree = Dominance::new(self.body.region(region));
            tree.edges()
                .for_each(|(parent, child)| dominated.entry(parent).or_default().push(child));
        }
        let outside = self.known.order.len();
        let mut pending = vec![(entry, outside)];
        while let Some((block, known)) = pending.pop() {
            self.known.forget_since(known);
            self.block(block);
            let children = dominated.remove(&block).unwrap_or_default().into_iter();
            pending.extend(children.map(|child| (child, self.known.order.len())));
        }
        self.known.forget_since(outside);
    }

    fn block(&mut self, block: BlockId) {
        // Two reads agree if nothing between them in their block may write.
        let (mut next, mut writes) = (self.body.block(block).first().map(Op::id), 0usize);
        while let Some(id) = next {
            next = self.body.op(id).next().map(Op::id);
            self.regions_of(id);
            let op = self.body.op(id);
            if op.is_unused() && is_removable(op, self.registry) {
                self.dead.push(id);
            } else if op.result_ids().is_empty() || op.successors().len() > 0 {
                writes += usize::from(!only_reads(op, self.registry));
            } else if is_pure(op, self.registry) {
                self.merge(id, depends_on_place(op, self.registry).then_some((block, 0)));
            } else if !only_reads(op, self.registry) {
                writes += 1;
            } else if op.operand_types().any(is_reference)
                && !op.result_types().any(may_be_reference)
            {
                self.merge(id, Some((block, writes)));
            }
        }
    }

    fn merge(&mut self, id: OpId, epoch: Epoch) {
        checkpoint();
        let op = self.body.op(id);
        let commutes =
            self.registry.has_trait(op, Trait::Commutative) && op.operand_ids().len() == 2;
        let mut hasher = FxBuildHasher.build_hasher();
        (op.name(), op.attrs()).hash(&mut hasher);
        op.result_types().for_each(|ty| ty.hash(&mut hasher));
        match *op.operand_ids() {
            [left, right] if commutes => (left.min(right), left.max(right)).hash(&mut hasher),
            ref operands => operands.hash(&mut hasher),
        }
        op.walk()
            .skip(1)
            .take(HASHED_INNER_OPS)
            .for_each(|it| (it.name(), it.attrs()).hash(&mut hasher));
        let hash = (hasher.finish(), epoch);
        let is_swapped = |other: Op<'_>| {
            commutes
                && other.operand_ids().iter().rev().eq(op.operand_ids())
                && (other.name(), other.attrs()) == (op.name(), op.attrs())
                && other.result_types().eq(op.result_types())
        };
        let candidates = self.known.by_hash.entry(hash).or_default();
        let same = candidates
            .iter()
            .map(|&it| self.body.op(it))
            .find(|&it| it.is_equivalent(op) || is_swapped(it));
        let Some(same) = same.filter(|_| !op.is_pinned()) else {
            candidates.push(id);
            return self.known.order.push(hash);
        };
        for (old, new) in op.result_ids().to_vec().into_iter().zip(same.result_ids().to_vec()) {
            replace_value(self.body, old, new);
        }
        self.dead.push(id);
    }
}

/// Enough to tell most regions apart, and few enough that deep nesting stays cheap.
const HASHED_INNER_OPS: usize = 8;
