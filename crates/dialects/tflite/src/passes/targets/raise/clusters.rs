//! Groups the ops of a block so that each group can run as one step.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use mlir_analyzer_analysis::is_pure;
use mlir_analyzer_ir::{Block, Op, OpId};
use mlir_analyzer_semantics::Registry;
use rustc_hash::FxHashMap;

/// For each key, the latest of its clusters on which something depends. Each cluster counts as
/// depending on the one before it with its key, so that this tells of the earlier ones too.
type Reach = FxHashMap<usize, usize>;

/// A cluster, or an op that is in none.
#[derive(Default)]
struct Step {
    ops: Vec<OpId>,
    /// The position of its last op.
    last: usize,
    inputs: Vec<usize>,
    /// As of when its last op was added: the clusters in it may have come to depend on more.
    reach: Reach,
}

#[derive(Default)]
pub(super) struct Clustering {
    steps: Vec<Step>,
    /// Each key with its clusters, in the order of the text.
    by_key: Vec<(String, Vec<usize>)>,
}

impl Clustering {
    /// Puts each op that has a key into the latest cluster with that key, unless that would make the
    /// cluster depend on itself, or take the op past another with effects.
    pub(super) fn new(
        block: Block<'_>,
        registry: &Registry,
        key_of: impl Fn(Op<'_>) -> Option<String>,
    ) -> Clustering {
        let mut clustering = Clustering::default();
        let mut step_of = FxHashMap::<OpId, usize>::default();
        // The position and the step of the latest op with effects.
        let mut last_effect: Option<(usize, usize)> = None;
        for (position, op) in block.ops().enumerate() {
            let has_effects = !is_pure(op, registry);
            let effect = last_effect.filter(|_| has_effects);
            let producers = op.walk().flat_map(Op::operands).filter_map(|value| value.producer());
            let inputs = producers.filter_map(|producer| step_of.get(&producer.id()).copied());
            let inputs = inputs.chain(effect.map(|(_, step)| step)).unique().collect();
            let key = key_of(op).map(|key| clustering.number(key));
            let index = clustering.add(inputs, key, effect.map(|(position, _)| position));
            clustering.steps[index].ops.push(op.id());
            clustering.steps[index].last = position;
            step_of.insert(op.id(), index);
            last_effect = if has_effects { Some((position, index)) } else { last_effect };
        }
        clustering
    }

    fn number(&mut self, key: String) -> usize {
        self.by_key.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
            self.by_key.push((key, Vec::new()));
            self.by_key.len() - 1
        })
    }

    /// The step for an op with these inputs, which must stay after the position `effect`.
    fn add(&mut self, mut inputs: Vec<usize>, key: Option<usize>, effect: Option<usize>) -> usize {
        let open = key.and_then(|key| self.by_key[key].1.last().copied());
        inputs.retain(|&input| Some(input) != open);
        let joined = key.zip(open).filter(|&(key, open)| {
            self.reach(&inputs).get(&key) != Some(&open)
                && effect.is_none_or(|at| at <= self.steps[open].last)
        });
        let index = joined.map_or(self.steps.len(), |(_, open)| open);
        inputs.extend(open);
        let mut reach = self.reach(&inputs);
        if joined.is_none() {
            self.steps.push(Step::default());
            key.into_iter().for_each(|key| self.by_key[key].1.push(index));
        }
        reach.extend(key.map(|key| (key, index)));
        self.steps[index].reach = reach;
        self.steps[index].inputs.extend(inputs.into_iter().filter(|&input| input != index));
        index
    }

    fn reach(&self, steps: &[usize]) -> Reach {
        let (mut reach, mut pending) = (Reach::default(), steps.to_vec());
        while let Some(step) = pending.pop() {
            for (&key, &cluster) in &self.steps[step].reach {
                if reach.get(&key).is_none_or(|&known| known < cluster) {
                    reach.insert(key, cluster);
                    pending.push(cluster);
                }
            }
        }
        reach
    }

    /// All the ops, with those of each cluster in a row where its last one was. What needs a cluster
    /// and came before that follows right after it.
    pub(super) fn order(&self) -> Vec<OpId> {
        let mut awaited = self.steps.iter().map(|step| step.inputs.len()).collect_vec();
        let mut users = vec![Vec::new(); self.steps.len()];
        for (index, step) in self.steps.iter().enumerate() {
            step.inputs.iter().for_each(|&input| users[input].push(index));
        }
        let by_position = |index: usize| Reverse((self.steps[index].last, index));
        let mut ready: BinaryHeap<_> =
            awaited.iter().positions(|&count| count == 0).map(by_position).collect();
        let mut order = Vec::new();
        while let Some(Reverse((_, index))) = ready.pop() {
            order.extend(&self.steps[index].ops);
            for &user in &users[index] {
                awaited[user] -= 1;
                ready.extend((awaited[user] == 0).then(|| by_position(user)));
            }
        }
        order
    }

    /// The ops of each cluster, in the order of their first ops in the text.
    pub(super) fn clusters(&self) -> impl Iterator<Item = &[OpId]> {
        let clusters = self.by_key.iter().flat_map(|(_, clusters)| clusters).sorted();
        clusters.map(|&index| self.steps[index].ops.as_slice())
    }
}
