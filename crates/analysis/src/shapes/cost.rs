//! What a run of one function does, with its calls not yet followed.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Block, Name, Op, Region, Value, checkpoint, with_stack};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::shape::{Context, Fact};
use mlir_analyzer_tensor::{Axis, Dim, Shape};

use super::loops::{Counting, role, turns};
use super::references;
use super::summary::Known;

/// The functions around the one whose cost is asked for.
pub trait Program<'a> {
    fn registry(&self) -> &Registry;
    fn fact(&self, value: Value<'_>) -> Fact;
    /// With no holes.
    fn function(&self, from: Op<'a>, reference: &Attr) -> Option<Op<'a>>;
}

/// A sum of multiples of products of dynamic sizes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    terms: BTreeMap<Vec<Axis>, u64>,
    /// Whether there are further terms, which are not known.
    pub is_partial: bool,
}

impl From<Dim> for Amount {
    fn from(size: Dim) -> Amount {
        let term = size
            .size()
            .map(|it| (Vec::new(), it))
            .or_else(|| size.symbol().map(|it| (it.factors().to_vec(), it.scale())));
        let term = term.and_then(|(factors, scale)| Some((factors, u64::try_from(scale).ok()?)));
        Amount {
            is_partial: term.is_none(),
            terms: term.into_iter().filter(|it| it.1 > 0).collect(),
        }
    }
}

impl Amount {
    /// A sum of more terms would tell nobody anything.
    const MOST_TERMS: usize = 16;

    /// The term that has no dynamic size.
    pub fn constant(&self) -> u64 {
        self.terms.get(&[][..]).copied().unwrap_or(0)
    }

    pub fn is_symbolic(&self) -> bool {
        self.terms.keys().any(|factors| !factors.is_empty())
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty() && !self.is_partial
    }

    /// With each dynamic size taken as 1, for putting amounts in order.
    pub fn rough(&self) -> u64 {
        self.terms.values().fold(0, |sum, &scale| sum.saturating_add(scale))
    }

    fn add_term(&mut self, factors: Vec<Axis>, scale: u64) {
        let has_room = (self.terms.len() < Amount::MOST_TERMS || self.terms.contains_key(&factors))
            && factors.len() <= Amount::MOST_TERMS;
        let sum = has_room.then(|| self.terms.entry(factors).or_default()).map(|term| {
            *term = term.saturating_add(scale);
            *term
        });
        self.is_partial |= sum.is_none_or(|sum| sum == u64::MAX);
    }

    pub fn add(&mut self, other: &Amount) {
        self.is_partial |= other.is_partial;
        other.terms.iter().for_each(|(factors, &scale)| self.add_term(factors.clone(), scale));
    }

    #[must_use]
    pub fn times(&self, other: &Amount) -> Amount {
        let is_partial =
            (self.is_partial || other.is_partial) && !self.is_zero() && !other.is_zero();
        let mut product = Amount { is_partial, ..Amount::default() };
        for ((a, x), (b, y)) in self.terms.iter().cartesian_product(&other.terms) {
            product.add_term(a.iter().chain(b).copied().sorted().collect(), x.saturating_mul(*y));
        }
        product
    }

    /// With the sizes that `size` knows in the place of their names.
    #[must_use]
    pub fn substituted(&self, size: impl Fn(Axis) -> Option<Dim>) -> Amount {
        let mut sum = Amount { is_partial: self.is_partial, ..Amount::default() };
        for (factors, &scale) in &self.terms {
            let single = |factors, scale| Amount {
                terms: BTreeMap::from([(factors, scale)]),
                is_partial: false,
            };
            let factor =
                |&axis: &Axis| size(axis).map_or_else(|| single(vec![axis], 1), Amount::from);
            sum.add(
                &factors
                    .iter()
                    .map(factor)
                    .fold(single(Vec::new(), scale), |product, it| product.times(&it)),
            );
        }
        sum
    }
}

/// `at least 512 * dim(%x, 0) + 64`.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let term = |(factors, &scale): (&Vec<Axis>, &u64)| {
            let names = factors.iter().map(Axis::to_string);
            (scale != 1 || factors.is_empty())
                .then(|| scale.to_string())
                .into_iter()
                .chain(names)
                .join(" * ")
        };
        let sum = if self.terms.is_empty() {
            "0".into()
        } else {
            self.terms.iter().rev().map(term).join(" + ")
        };
        write!(f, "{}{sum}", if self.is_partial { "at least " } else { "" })
    }
}

/// An op is named by its position in its function's walk, which edits elsewhere do not change.
#[derive(Clone, Debug)]
pub enum Work {
    /// With its FLOPs: two for each multiply-add.
    Op(usize, Dim),
    /// With the shapes that it gives its callee, if they are its operands'.
    Call(usize, Attr, Vec<Shape>),
    Loop(usize, Dim, Vec<Work>),
    Either(Vec<Vec<Work>>),
}

#[derive(Clone, Debug)]
pub struct Plan {
    /// Their names.
    pub arguments: Vec<Name>,
    pub work: Vec<Work>,
}

/// `function` must have no holes.
pub fn plan<'a>(program: &dyn Program<'a>, function: Op<'a>) -> Plan {
    let arguments = function
        .entry(0)
        .into_iter()
        .flat_map(Block::arguments)
        .map(|it| it.name().into())
        .collect();
    let mut position = 0;
    Plan {
        arguments,
        work: function.regions().flat_map(|it| region_work(program, it, &mut position)).collect(),
    }
}

fn region_work<'a>(
    program: &dyn Program<'a>,
    region: Region<'a>,
    position: &mut usize,
) -> Vec<Work> {
    let (registry, mut work) = (program.registry(), Vec::new());
    for op in region.blocks().flat_map(Block::ops) {
        checkpoint();
        *position += 1;
        let (own, fact) = (*position, |value: Value<'_>| program.fact(value));
        let products = registry.info_of(op).and_then(|it| {
            Some(Context::measure(it.semantics.products?, op, it.def(), &mut Known(&fact)))
        });
        work.push(Work::Op(own, products.map_or(Dim::new(0), |it| it * 2)));
        let is_choice =
            [Trait::IfElse, Trait::IndexedBranch].into_iter().any(|it| registry.has_trait(op, it));
        let call = |callee: &Attr| {
            vec![Work::Call(
                own,
                callee.clone(),
                op.operands().skip(is_choice.into()).map(|it| fact(it).shape()).collect(),
            )]
        };
        let mut parts = references(op).into_iter().map(call).collect_vec();
        parts.extend(op.regions().map(|it| with_stack(|| region_work(program, it, position))));
        match role(program, op) {
            Some(Counting::While | Counting::For | Counting::Bounded(_)) => {
                work.push(Work::Loop(own, turns(program, op), parts.concat()))
            }
            _ if is_choice => work.push(Work::Either(parts)),
            _ => work.extend(parts.into_iter().flatten()),
        }
    }
    work
}
