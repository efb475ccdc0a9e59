//! Which value of one run stands for which of another. It goes back from the results, so a
//! difference that has no bearing on them is never blamed.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::dataflow::{Dataflow, Node};
use super::summary::reals;
use crate::compare::first_difference;
use crate::kernels::coordinates;
use crate::tensor::{Kind, Tensor};

/// How many of the nodes before an op are looked at, as a fusion may have swallowed them.
const MOST_CANDIDATES: usize = 48;
/// How many elements tell which candidate is the closest.
const SAMPLES: usize = 512;
/// With a greater error, two tensors are not taken to be one unless their places say so.
const UNRELATED: f64 = 0.5;

/// An element of this size that both tensors have is taken for a mask, and widens no tolerance.
const LEAST_MASK: f64 = 1e4;

/// How far two tensors are apart.
#[derive(Clone, Debug, Default)]
pub struct Distance {
    /// The size of the differences as a share of the size of the first tensor, both as root mean squares.
    pub error: f64,
    /// How many elements are beyond the tolerance.
    pub count: usize,
    /// The index of the worst, and both its values. Tensors of unlike shapes have none.
    pub worst: Option<(Vec<usize>, [f64; 2])>,
}

impl Distance {
    pub fn differs(&self) -> bool {
        self.count > 0
    }

    pub(super) fn between(a: &Tensor, b: &Tensor, tolerance: f64) -> Distance {
        let unlike = Distance { error: f64::INFINITY, count: a.len().max(1), worst: None };
        let is_complex = |it: &Tensor| matches!(it.kind(), Kind::Complex(_));
        if a.shape() != b.shape() || is_complex(a) != is_complex(b) {
            return unlike;
        }
        let is_exact = |it: &Tensor| it.element().is_integer() || it.kind() == Kind::Text;
        let both_exact = is_exact(a) && is_exact(b);
        if both_exact && matches!(first_difference(a, b, &|_, _| true), Ok(None)) {
            return Distance::default();
        }
        let (ours, theirs) = (reals(a), reals(b));
        let length = ours.len().max(theirs.len());
        if ours.is_empty() || theirs.is_empty() {
            return if a.is_empty() { Distance::default() } else { unlike };
        }
        let finite = ours.iter().filter(|it| it.is_finite());
        let is_mask = |x: f64, y: f64| x == y && x.abs() >= LEAST_MASK;
        let telling = ours
            .iter()
            .zip(theirs.iter().cycle())
            .filter(|&(&x, &y)| x.is_finite() && !is_mask(x, y));
        let typical = telling.map(|(x, _)| x.abs() / ours.len() as f64).sum::<f64>();
        let scale = finite.fold(f64::MIN_POSITIVE, |most, it| most.max(it.abs()));
        let (mut found, mut noise, mut signal, mut widest) = (Distance::default(), 0.0, 0.0, 0.0);
        let mut worst = None;
        for (at, (&x, &y)) in
            ours.iter().cycle().zip(theirs.iter().cycle()).take(length).enumerate()
        {
            signal += if x.is_finite() { (x / scale).powi(2) } else { 0.0 };
            if x == y || x.is_nan() && y.is_nan() {
                continue;
            }
            let gap = if x.is_finite() && y.is_finite() { (x - y).abs() } else { f64::INFINITY };
            noise += (gap / scale).powi(2);
            if both_exact || gap.is_infinite() || gap > tolerance * (x.abs() + typical) {
                found.count += 1;
                if gap > widest {
                    (widest, worst) = (gap, Some((at, [x, y])));
                }
            }
        }
        let parts = if is_complex(a) { 2 } else { 1 };
        found.count =
            (found.count * (a.len() * parts / length)).div_ceil(parts).max(both_exact.into());
        found.worst = worst.map(|(at, values)| (coordinates(a.shape(), at / parts), values));
        found.error = if noise == 0.0 { 0.0 } else { (noise / signal).sqrt() };
        found
    }
}

pub(super) struct Pair {
    /// The node of the first run.
    pub(super) first: usize,
    pub(super) distance: Distance,
    /// A rewrite may change a constant and make up for that elsewhere.
    pub(super) may_be_blamed: bool,
}

pub(super) struct Pairing<'a> {
    pub(super) runs: [&'a Dataflow; 2],
    /// For each node, its location; empty if it has none.
    pub(super) locations: [Vec<&'a str>; 2],
    pub(super) tolerance: f64,
    /// Whether to go on before the pairs that agree.
    pub(super) is_thorough: bool,
}

impl Pairing<'_> {
    /// By the nodes of the second run, starting from those pairs of results.
    pub(super) fn pairs(&self, results: &[[usize; 2]]) -> BTreeMap<usize, Pair> {
        let mut located = FxHashMap::<&str, Vec<usize>>::default();
        for (node, &location) in self.locations[0].iter().enumerate().filter(|it| !it.1.is_empty())
        {
            located.entry(location).or_default().push(node);
        }
        let mut pairs: BTreeMap<_, _> =
            results.iter().map(|&[a, b]| (b, self.pair(a, b))).collect();
        // Each node of the second run that is yet to be visited, with where in the first to look.
        let mut pending: BTreeMap<_, _> = results.iter().map(|&[a, b]| (b, a)).collect();
        while let Some((user, near)) = pending.pop_last() {
            mlir_analyzer_ir::checkpoint();
            let own = pairs.get(&user);
            if own.is_some_and(|it| !it.distance.differs()) && !self.is_thorough {
                continue;
            }
            let near = own.map_or(near, |it| it.first);
            let [ours, theirs] = [self.node(0, near), self.node(1, user)];
            let is_alike = own.is_some() && ours.op == theirs.op;
            let earlier = self.earlier(near);
            let aligned = own.map_or(Vec::new(), |_| self.aligned(ours, theirs));
            let may_blame = is_alike && own.is_some_and(|it| it.may_be_blamed);
            for (index, &operand) in theirs.operands.iter().enumerate() {
                pending.entry(operand).or_insert(near);
                if pairs.contains_key(&operand) {
                    continue;
                }
                let beside = aligned.get(index).copied();
                let same_place = located
                    .get(self.locations[1][operand])
                    .map_or(&[][..], |all| &all[..all.partition_point(|&it| it <= near)]);
                let candidates = beside
                    .into_iter()
                    .chain(earlier.iter().copied())
                    .chain(same_place.iter().rev().take(MOST_CANDIDATES).copied());
                if let Some(first) =
                    self.choose(operand, beside, is_alike, candidates.unique().collect())
                {
                    pairs.insert(operand, self.pair(first, operand));
                }
            }
            let is_explained = theirs.operands.iter().any(|it| {
                !self.node(1, *it).is_constant
                    && pairs.get(it).is_none_or(|pair| pair.distance.differs())
            });
            // The earliest user of a constant has the last word.
            for &operand in theirs.operands.iter().filter(|&&it| self.node(1, it).is_constant) {
                pairs.entry(operand).and_modify(|it| {
                    it.may_be_blamed = may_blame && !is_explained && aligned.contains(&it.first)
                });
            }
        }
        pairs
    }

    fn node(&self, run: usize, index: usize) -> &Node {
        &self.runs[run].nodes[index]
    }

    fn pair(&self, first: usize, second: usize) -> Pair {
        let [a, b] = [self.node(0, first), self.node(1, second)].map(|it| &it.moment.tensor);
        Pair { first, distance: Distance::between(a, b, self.tolerance), may_be_blamed: true }
    }

    /// The operands of `ours` in the order of those of `theirs`, which may have swapped two.
    fn aligned(&self, ours: &Node, theirs: &Node) -> Vec<usize> {
        let likeness = |a: usize, b: usize| {
            let [x, y] = [self.node(0, a), self.node(1, b)];
            let [ours, theirs] = [x, y].map(|it| &it.moment.tensor);
            let is_close =
                || !Distance::between(&sampled(ours), &sampled(theirs), self.tolerance).differs();
            let signs = [x.op == y.op, self.locations[0][a] == self.locations[1][b]];
            match ours.shape() == theirs.shape() {
                true => {
                    1 + signs.into_iter().filter(|&it| it).count() + 2 * usize::from(is_close())
                }
                false => 0,
            }
        };
        match (&ours.operands[..], &theirs.operands[..]) {
            (&[a, b], &[x, y])
                if likeness(b, x) + likeness(a, y) > likeness(a, x) + likeness(b, y) =>
            {
                vec![b, a]
            }
            (all, _) if have_same_arity(ours, theirs) => all.to_vec(),
            _ => Vec::new(),
        }
    }

    /// A node of the first run and those that it is made from, the nearest first.
    fn earlier(&self, node: usize) -> IndexSet<usize> {
        let (mut found, mut next) = (IndexSet::from([node]), 0);
        while let Some(&node) = found.get_index(next).filter(|_| found.len() < MOST_CANDIDATES) {
            found.extend(self.node(0, node).operands.iter().take(MOST_CANDIDATES));
            next += 1;
        }
        found
    }

    /// `beside` is the operand in the same position, of an op that `is_alike` or not.
    fn choose(
        &self,
        second: usize,
        beside: Option<usize>,
        is_alike: bool,
        mut candidates: Vec<usize>,
    ) -> Option<usize> {
        let wanted = self.node(1, second);
        let tensor = |node: usize| &self.node(0, node).moment.tensor;
        candidates.retain(|&it| {
            tensor(it).shape() == wanted.moment.tensor.shape()
                && (!wanted.is_constant || self.node(0, it).is_constant)
        });
        let beside = beside.filter(|it| candidates.contains(it));
        let sample = sampled(&wanted.moment.tensor);
        let rough = |&node: &usize| {
            (node, Distance::between(&sampled(tensor(node)), &sample, self.tolerance))
        };
        let rough: Vec<_> = candidates.iter().map(rough).collect();
        let is_same_op = |node: &usize| self.node(0, *node).op == wanted.op;
        let location = self.locations[1][second];
        let is_same_place =
            |node: &usize| !location.is_empty() && self.locations[0][*node] == location;
        let closest = |test: &dyn Fn(&usize) -> bool| {
            rough.iter().filter(|it| test(&it.0)).min_by(|a, b| a.1.error.total_cmp(&b.1.error))
        };
        // Constants, flags and tensors of one round number are too often equal by chance.
        let numbers = reals(&sample);
        let is_telling = !wanted.is_constant
            && !sample.element().is_int(1)
            && (!numbers.iter().all_equal()
                || numbers.first().is_some_and(|it| (it * 16.0).fract().abs() > 0.0));
        let value = |node: usize| self.node(0, node).moment.value;
        let is_likely =
            |node: usize| is_telling || beside.is_none_or(|it| value(it) == value(node));
        let agrees = |it: &&(usize, Distance)| {
            !it.1.differs() && !self.pair(it.0, second).distance.differs()
        };
        let equal = rough.iter().filter(|it| is_likely(it.0)).find(agrees);
        equal
            .map(|it| it.0)
            .or(beside.filter(|it| is_alike && is_same_op(it)))
            .or_else(|| candidates.iter().copied().find(|it| is_same_place(it) && is_same_op(it)))
            .or(beside.filter(|it| {
                is_alike && !self.is_thorough && have_same_arity(self.node(0, *it), wanted)
            }))
            .or_else(|| closest(&|_| true).filter(|it| it.1.error < UNRELATED).map(|it| it.0))
            .or_else(|| closest(&is_same_place).map(|it| it.0))
            .or(beside)
    }
}

fn have_same_arity(a: &Node, b: &Node) -> bool {
    a.operands.len() == b.operands.len()
}

fn sampled(tensor: &Tensor) -> Tensor {
    if tensor.len() <= SAMPLES {
        return tensor.clone();
    }
    // An odd step, so that not all samples are of one channel.
    let positions: Vec<_> =
        (0..SAMPLES).map(|at| at * ((tensor.len() / SAMPLES) | 1) % tensor.len()).collect();
    let floats = if tensor.element().is_float() { Ok(tensor.clone()) } else { tensor.dequantize() };
    floats.and_then(|it| it.pick(&[SAMPLES], &positions)).unwrap_or_else(|_| tensor.clone())
}
