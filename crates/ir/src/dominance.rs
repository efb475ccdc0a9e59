//! Which blocks of a region dominate which.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{Block, BlockId, Region};

/// The dominator tree of one region, by the iterative method of Cooper, Harvey and Kennedy.
/// petgraph has the same method, but takes nearly twice as long on thousands of blocks.
#[derive(Debug)]
pub struct Dominance {
    /// The post-order number of each block that the entry reaches.
    numbers: FxHashMap<BlockId, usize>,
    /// The immediate dominator of each number; the entry, which is last, is its own.
    parents: Vec<usize>,
    /// The places of each number and of all that it dominates, in a pre-order walk of the tree.
    subtrees: Vec<Range<usize>>,
}

impl Dominance {
    pub fn new(region: Region<'_>) -> Dominance {
        let order = post_order(region);
        let numbers: FxHashMap<_, _> = order.iter().map(|block| block.id()).zip(0..).collect();
        let mut predecessors = vec![Vec::new(); order.len()];
        for (number, &block) in order.iter().enumerate() {
            block.successors().for_each(|next| predecessors[numbers[&next.id()]].push(number));
        }
        let entry = order.len().saturating_sub(1);
        let mut parents = vec![usize::MAX; entry];
        parents.push(entry);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for number in (0..entry).rev() {
                let known =
                    predecessors[number].iter().copied().filter(|&p| parents[p] != usize::MAX);
                let parent = known.reduce(|a, b| common_ancestor(&parents, a, b)).unwrap_or(entry);
                changed |= std::mem::replace(&mut parents[number], parent) != parent;
            }
        }
        Dominance { numbers, subtrees: subtrees(&parents), parents }
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.numbers.contains_key(&block)
    }

    /// Each block that the entry reaches, but for the entry, after its immediate dominator.
    pub fn edges(&self) -> impl Iterator<Item = (BlockId, BlockId)> {
        let mut blocks: Vec<_> =
            self.numbers.iter().map(|(&block, &number)| (number, block)).collect();
        blocks.sort_unstable();
        (0..blocks.len().saturating_sub(1))
            .map(move |at| (blocks[self.parents[at]].1, blocks[at].1))
    }

    /// A block dominates itself, and every block dominates one that is unreachable.
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let Some(&below) = self.numbers.get(&below) else { return true };
        let place = self.subtrees[below].start;
        self.numbers.get(&above).is_some_and(|&above| self.subtrees[above].contains(&place))
    }
}

fn common_ancestor(parents: &[usize], mut a: usize, mut b: usize) -> usize {
    while a != b {
        if a < b { a = parents[a] } else { b = parents[b] }
    }
    a
}

/// A parent's number is above those of its children.
fn subtrees(parents: &[usize]) -> Vec<Range<usize>> {
    let entry = parents.len() - 1;
    let mut sizes = vec![1; parents.len()];
    (0..entry).for_each(|number| sizes[parents[number]] += sizes[number]);
    let mut subtrees = vec![0..1; parents.len()];
    for number in (0..entry).rev() {
        let start = subtrees[parents[number]].end;
        subtrees[parents[number]].end += sizes[number];
        subtrees[number] = start..start + 1;
    }
    subtrees
}

fn post_order(region: Region<'_>) -> Vec<Block<'_>> {
    let mut order = Vec::new();
    let mut stack: Vec<_> =
        region.entry().map(|entry| (entry, entry.successors())).into_iter().collect();
    let mut seen: rustc_hash::FxHashSet<_> = region.entry().map(Block::id).into_iter().collect();
    while let Some((block, rest)) = stack.last_mut() {
        match rest.find(|next| seen.insert(next.id())) {
            Some(next) => stack.push((next, next.successors())),
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Body, NewOp, Place};

    #[test]
    fn a_block_dominates_what_cannot_be_reached_without_it() {
        let mut rng = fastrand::Rng::with_seed(4);
        for _ in 0..300 {
            let edges: Vec<Vec<usize>> =
                (0..7).map(|_| (0..rng.usize(..3)).map(|_| rng.usize(1..7)).collect()).collect();
            let mut body = Body::default();
            let region = body.new_region();
            let blocks: Vec<_> = edges.iter().map(|_| body.new_block()).collect();
            for (&block, targets) in blocks.iter().zip(&edges) {
                body.append_block(region, block);
                let mut branch = NewOp::new("test.branch");
                branch.successors = targets.iter().map(|&target| blocks[target]).collect();
                body.insert(Place::End(block), branch);
            }
            let dominance = Dominance::new(body.region(region));
            for above in 0..7 {
                let (mut reached, mut pending) = ([false; 7], vec![0]);
                while let Some(next) = pending.pop() {
                    if next != above && !std::mem::replace(&mut reached[next], true) {
                        pending.extend(&edges[next]);
                    }
                }
                for below in 0..7 {
                    assert_eq!(dominance.dominates(blocks[above], blocks[below]), !reached[below]);
                }
            }
        }
    }
}
