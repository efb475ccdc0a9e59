//! Seeded values for what a program leaves open. Each depends on its name, not on its turn.

use std::hash::BuildHasher;

use fastrand::Rng;
use itertools::Itertools;
use mlir_analyzer_ir::{DYNAMIC, FloatKind, Op, Type};
use mlir_analyzer_semantics::types::{Uniform, is_resource};
use mlir_analyzer_tensor::Shape;
use rustc_hash::FxBuildHasher;

use crate::budget::room;
use crate::fault::Result;
use crate::tensor::{Data, Kind, Tensor, count, sizes};

/// How many different draws are tried before giving up on a function that traps.
pub(crate) const ATTEMPTS: u64 = 40;
/// The first attempts treat all values alike. The later ones choose for each value.
const UNIFORM_ATTEMPTS: u64 = 8;
/// How many kinds of number [`Edge::Extreme`] has.
const EXTREMES: usize = 8;

/// One attempt at inputs on which a function runs.
#[derive(Clone)]
pub(crate) struct Draw {
    seed: u64,
    attempt: u64,
    /// The static shapes in the function, which an open shape is likely meant to match.
    shapes: Vec<&'static [i64]>,
    /// Whether the function takes so many matrices that most must be weights.
    takes_weights: bool,
    pub(crate) edge: Option<Edge>,
}

/// Inputs at which rewrites that are nearly right go wrong.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge {
    /// NaN, infinities, and the extremes of each type.
    Extreme,
    Zeros,
    Huge,
    Tiny,
    /// Whole multiples of this constant of the function, at which quotients are whole.
    MultiplesOf(u64),
    /// Every dynamic size is 0.
    Empty,
    /// Dynamic sizes differ, and are often 1.
    Unequal,
    /// The memref arguments of one type are one buffer.
    Aliased,
}

/// The size of the numbers in [`Edge::Tiny`].
pub(crate) const TINY: f64 = 1e-10;

impl Draw {
    pub(crate) fn attempts(function: Op<'_>, seed: u64) -> impl Iterator<Item = Draw> + use<> {
        const MOST_SHAPES: usize = 32;
        let arguments = function.entry(0).into_iter().flat_map(|block| block.argument_types());
        let types = arguments.chain(function.walk().flat_map(Op::result_types));
        let shapes: Vec<_> =
            types.filter_map(Type::static_shape).unique().take(MOST_SHAPES).collect();
        let arguments = function.entry(0).into_iter().flat_map(|block| block.argument_types());
        let takes_weights =
            arguments.filter(|&ty| ty.rank() >= Some(2) || is_resource(ty)).count() > 3;
        (0..ATTEMPTS).map(move |attempt| Draw {
            seed,
            attempt,
            shapes: shapes.clone(),
            takes_weights,
            edge: None,
        })
    }

    /// Variations on this draw, on which `function` runs. `is_exact` adds those that only an exact
    /// rewrite must bear.
    pub(crate) fn edges(&self, function: Op<'_>, is_exact: bool) -> Vec<Draw> {
        const MOST_CONSTANTS: usize = 3;
        let types = || function.entry(0).into_iter().flat_map(|block| block.argument_types());
        let number = |op: Op<'_>| {
            let value = op.attr("value")?;
            value.as_dense().map_or(value.as_float(), |dense| dense.splat_value())
        };
        let constants = function.walk().filter_map(number).filter(|it| it.is_normal());
        let constants = constants.chain([1.0]).map(f64::to_bits).unique().take(MOST_CONSTANTS);
        let mut edges = vec![Edge::Extreme; if is_exact { 2 * EXTREMES } else { 0 }];
        edges.extend([Edge::Zeros, Edge::Zeros, Edge::Huge, Edge::Huge, Edge::Tiny]);
        edges.extend(constants.flat_map(|it| [Edge::MultiplesOf(it); 2]));
        if types().any(|ty| ty.is_shaped() && ty.static_shape().is_none()) {
            edges.extend([Edge::Empty].into_iter().chain([Edge::Unequal; 6]));
        }
        edges.extend(types().any(Type::is_memref).then_some(Edge::Aliased));
        let vary = |(turn, edge)| Draw {
            seed: self.seed.wrapping_add(turn),
            edge: Some(edge),
            ..self.clone()
        };
        (1..).zip(edges).map(vary).collect()
    }

    pub(crate) fn shares_buffers(&self) -> bool {
        self.edge == Some(Edge::Aliased)
    }

    pub(crate) fn rng(&self, name: &str) -> Rng {
        Rng::with_seed(FxBuildHasher.hash_one((self.seed, self.attempt, name)))
    }

    /// One of `options`: in turn at first, and then by chance.
    fn choose<T: Copy>(&self, rng: &mut Rng, options: &[T]) -> T {
        let turn = if self.attempt < UNIFORM_ATTEMPTS { self.attempt } else { rng.u64(..) };
        options[(turn % options.len() as u64) as usize]
    }

    pub(crate) fn shape(&self, name: &str, ty: Type) -> Result<Vec<usize>> {
        let mut rng = self.rng(name);
        let open = [2, 3, 4, 1, 2, 8, 6, 1][self.attempt as usize % 8];
        let is_like = |known: &&&[i64]| {
            ty.shape().is_none_or(|ours| {
                ours.len() == known.len()
                    && ours.iter().zip(**known).all(|(a, b)| *a == DYNAMIC || a == b)
            })
        };
        let like = rng.choice(self.shapes.iter().filter(is_like).collect_vec());
        let known: Vec<_> = self.shapes.iter().flat_map(|it| it.iter().copied()).collect();
        let is_late = self.attempt >= UNIFORM_ATTEMPTS;
        let shape = match (ty.shape(), like) {
            _ if !ty.is_shaped() => Vec::new(),
            (Some(written), _) if matches!(self.edge, Some(Edge::Empty | Edge::Unequal)) => {
                let mut open = || match self.edge {
                    Some(Edge::Empty) => 0,
                    _ => [1, open, open, open + 1][rng.usize(..4)],
                };
                written.iter().map(|&size| if size == DYNAMIC { open() } else { size }).collect()
            }
            (_, Some(like)) if is_late && rng.u8(..4) > 0 => like.to_vec(),
            (None, _) => vec![open; self.choose(&mut rng, &[2, 0, 1, 4, 3, 0, 2, 1])],
            (Some(_), _) => {
                // A size that the function names, but the same one for every open axis.
                let named = self.rng("").choice(known).filter(|_| is_late && self.attempt % 2 == 1);
                let dims = Shape::of(ty).dims().unwrap_or_default().to_vec();
                dims.iter()
                    .map(|dim| {
                        dim.size()
                            .unwrap_or(named.unwrap_or(open).min(dim.bound().unwrap_or(i64::MAX)))
                    })
                    .collect()
            }
        };
        sizes(&shape)
    }

    pub(crate) fn tensor(&self, name: &str, ty: Type) -> Result<Tensor> {
        let (shape, element) = (self.shape(name, ty)?, ty.element());
        let (count, rng) = (room(count(&shape)?)?, &mut self.rng(name).fork());
        if let Some(Uniform { min, max, .. }) = Uniform::of(element) {
            return Tensor::from_ints(
                element,
                &shape,
                (0..count).map(|_| rng.i64(min..=max)).collect(),
            );
        }
        match Kind::of(element)? {
            Kind::Int(int) if int.is_bool && count == 1 => {
                Tensor::from_bools(&shape, vec![self.flag(name)])
            }
            Kind::Int(int) if int.is_bool => {
                Tensor::from_bools(&shape, (0..count).map(|_| rng.bool()).collect())
            }
            Kind::Int(int) if self.edge == Some(Edge::Extreme) && self.seed.is_multiple_of(2) => {
                let ends = [int.min(), int.max(), -1, 0, 1].map(|it| it as i64);
                let values = (0..count).map(|_| ends[rng.usize(..ends.len())]);
                Tensor::from_ints(element, &shape, values.collect())
            }
            Kind::Int(int) => Tensor::from_ints(element, &shape, self.ints(rng, count, int.signed)),
            Kind::Float(kind) => {
                Tensor::from_floats(element, &shape, self.floats(rng, &shape, kind))
            }
            Kind::Complex(kind) => {
                let [real, imag] = [(); 2].map(|()| {
                    Tensor::from_floats(Type::float(kind), &shape, self.floats(rng, &shape, kind))
                });
                real?.with_imag(&imag?)
            }
            Kind::Text => {
                let word = |_| [rng.lowercase() as u8, rng.lowercase() as u8][..].into();
                Tensor::new(element, &shape, Data::Text((0..count).map(word).collect()))
            }
        }
    }

    /// Whether calibrated inputs keep so far within their ranges that nothing should be clamped.
    pub(crate) fn is_mild(&self) -> bool {
        self.attempt % 3 == 2
    }

    /// Numbers like those that gave a quantized input its range: a bell within it.
    pub(crate) fn calibrated(&self, name: &str, ty: Type, [low, high]: [f64; 2]) -> Result<Tensor> {
        let (shape, mut rng) = (self.shape(name, ty)?, self.rng(name));
        let reach = if self.is_mild() { 0.6 } else { 1.0 };
        let number = |_| reach * (low + (high - low) * (rng.f64() + rng.f64() + rng.f64()) / 3.0);
        Tensor::from_floats(ty.element(), &shape, (0..room(count(&shape)?)?).map(number).collect())
    }

    /// Each two attempts in a row take both branches of a condition.
    fn flag(&self, name: &str) -> bool {
        let pair = Draw { attempt: self.attempt / 2, shapes: Vec::new(), ..*self };
        pair.rng(name).bool() != (self.attempt % 2 == 1)
    }

    fn ints(&self, rng: &mut Rng, count: usize, signed: bool) -> Vec<i64> {
        // A short list may be meant as a shape or a permutation.
        if self.attempt >= UNIFORM_ATTEMPTS && count <= 8 {
            match (
                rng.u8(..4),
                rng.choice(self.shapes.iter().filter(|it| it.len() == count).collect_vec()),
            ) {
                (0 | 1, Some(shape)) => return shape.to_vec(),
                (2, _) => return (0..count as i64).collect(),
                _ => {}
            }
        }
        let least = if signed { -7 } else { 0 };
        let (low, high) =
            self.choose(rng, &[(0, 3), (least, 7), (1, 7), (0, 1), (1, 1), (0, 0), (1, 2), (2, 2)]);
        (0..count).map(|_| rng.i64(low..=high)).collect()
    }

    fn floats(&self, rng: &mut Rng, shape: &[usize], kind: FloatKind) -> Vec<f64> {
        let mut values = self.ordinary_floats(rng, shape);
        let is_wide =
            kind.decode(kind.encode(1e30)) > 1e29 && kind.decode(kind.encode(1e30)).is_finite();
        let (huge, tiny) = if is_wide { (1e30, TINY) } else { (100.0, 1e-3) };
        let extremes: [f64; EXTREMES] =
            [f64::NAN, f64::INFINITY, -0.0, f64::NEG_INFINITY, huge, 0.0, -huge, tiny * tiny];
        // Even a lone scalar meets each extreme, in one turn or another.
        let (turn, is_mixed) =
            (self.seed as usize, self.seed as usize % (2 * EXTREMES) >= EXTREMES);
        for (at, value) in values.iter_mut().enumerate() {
            let sign = if turn.wrapping_add(at) % 2 == 0 { 1.0 } else { -1.0 };
            *value = match self.edge {
                Some(Edge::Extreme) if is_mixed => {
                    *extremes.get(rng.usize(..EXTREMES + 2)).unwrap_or(value)
                }
                Some(Edge::Extreme) => extremes[turn.wrapping_add(at) % EXTREMES],
                Some(Edge::Zeros) => sign * 0.0,
                Some(Edge::Huge) => sign * (100.0 + 20.0 * rng.f64()),
                Some(Edge::Tiny) => *value * tiny,
                Some(Edge::MultiplesOf(bits)) => f64::from_bits(bits) * f64::from(rng.i8(-12..=12)),
                _ => *value,
            };
        }
        values
    }

    fn ordinary_floats(&self, rng: &mut Rng, shape: &[usize]) -> Vec<f64> {
        let count = shape.iter().product::<usize>();
        // As in a trained network: vectors are scales and variances, and weights keep sums small.
        let fan_in = count / shape.last().map_or(1, |&it| it.max(1));
        let weight = (3.0 / fan_in.max(3) as f64).sqrt();
        let tame = if shape.len() < 2 { (0.25, 1.25) } else { (-weight, weight) };
        let (low, high) = self.choose(
            rng,
            &[
                tame,
                (-8.0, 8.0),
                (-1.0, 1.0),
                (0.1, 2.0),
                tame,
                (-0.1, 0.1),
                (0.0, 0.01),
                (0.1, 0.9),
            ],
        );
        let is_weight = self.takes_weights && shape.len() >= 2 && fan_in >= 8;
        let shrink = if is_weight { (2.0 * weight / high).min(1.0) } else { 1.0 };
        let (low, high) = (low * shrink, high * shrink);
        let mut values: Vec<_> = (0..count).map(|_| low + (high - low) * rng.f64()).collect();
        // Even a short list gets beyond the bounds at which activations clip.
        if high > 6.0 && count >= 2 {
            let at = rng.usize(..count);
            values[at] = high - rng.f64();
            values[(at + 1) % count] = low + rng.f64();
        }
        values
    }
}
