//! One size, or any other integer that is known only in part.

use std::fmt;
use std::iter::{Product, Sum};
use std::ops::{Add, Mul, Sub};

use mlir_analyzer_ir::DYNAMIC;

use crate::polynomial::Polynomial;
use crate::{Axis, Result, ShapeError, Symbol, require};

/// A size. Arithmetic keeps what it can of bounds and symbols, and gives an unknown size on
/// overflow.
///
/// `==` compares sources too, as a memo key must. To compare sizes use [`Dim::meet`],
/// [`Dim::may_equal`] or [`Dim::must_equal`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Dim {
    extent: Extent,
    source: Option<Source>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Extent {
    Static(i64),
    Dynamic { bound: Option<i64>, symbol: Option<Symbol> },
}

/// Where a static size was first seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// In the type of an operand of the op at hand. It means nothing beyond that op.
    Operand { operand: u32, axis: u32 },
    /// Among the elements of such an operand.
    OperandElement { operand: u32, index: u32 },
    /// In the type of a value.
    Size(Axis),
    /// Among the elements of a value, such as a constant shape.
    Element(Axis),
}

impl Dim {
    pub const UNKNOWN: Dim = Dim::dynamic(None, None);
    pub const ONE: Dim = Dim::new(1);

    /// [`DYNAMIC`] gives an unknown size.
    pub const fn new(size: i64) -> Dim {
        match size {
            DYNAMIC => Dim::UNKNOWN,
            _ => Dim { extent: Extent::Static(size), source: None },
        }
    }

    const fn dynamic(bound: Option<i64>, symbol: Option<Symbol>) -> Dim {
        Dim { extent: Extent::Dynamic { bound, symbol }, source: None }
    }

    /// A dynamic size of at most `bound`. A negative bound, such as [`DYNAMIC`], is none.
    pub fn bounded(bound: i64) -> Dim {
        Dim::UNKNOWN.with_bound(Some(bound))
    }

    /// The size that a program spells with names of its own: `b`, or `2*n + 1`.
    pub fn named(text: &str) -> Dim {
        Polynomial::parse(text).filter(|_| !text.is_empty()).map_or(Dim::UNKNOWN, Dim::of_sum)
    }

    /// Whether it has an identity that means the same in every function.
    pub fn is_named(self) -> bool {
        self.symbol().is_some_and(|it| it.factors().iter().all(|factor| factor.name().is_some()))
    }

    fn of_sum(sum: Polynomial) -> Dim {
        sum.as_constant().map_or_else(|| Dim::dynamic(None, sum.to_symbol()), Dim::new)
    }

    fn as_sum(self) -> Option<Polynomial> {
        self.size().map(Polynomial::constant).or_else(|| Polynomial::of(self.symbol()?))
    }

    /// This plus `other` that many times, if either is named and the other is too, or is static.
    fn named_sum(self, other: Dim, times: i64) -> Option<Dim> {
        (self.is_named() || other.is_named()).then_some(())?;
        self.as_sum()?.plus(&other.as_sum()?, times).map(Dim::of_sum)
    }

    /// The number, if it is static.
    pub fn size(self) -> Option<i64> {
        match self.extent {
            Extent::Static(size) => Some(size),
            Extent::Dynamic { .. } => None,
        }
    }

    /// The size as a type has it: [`DYNAMIC`] if it is not static.
    pub fn written(self) -> i64 {
        self.size().unwrap_or(DYNAMIC)
    }

    pub fn is(self, size: i64) -> bool {
        self.size() == Some(size)
    }

    pub fn is_static(self) -> bool {
        self.size().is_some()
    }

    /// Whether nothing at all is known.
    pub fn is_unknown(self) -> bool {
        self.extent == Dim::UNKNOWN.extent
    }

    pub fn is_negative(self) -> bool {
        self.size().is_some_and(|size| size < 0)
    }

    /// The bound of a dynamic size.
    pub fn bound(self) -> Option<i64> {
        match self.extent {
            Extent::Static(_) => None,
            Extent::Dynamic { bound, .. } => bound,
        }
    }

    /// The most that it can be: its size or its bound.
    pub fn upper(self) -> Option<i64> {
        self.size().or(self.bound())
    }

    pub fn symbol(self) -> Option<Symbol> {
        match self.extent {
            Extent::Static(_) => None,
            Extent::Dynamic { symbol, .. } => symbol,
        }
    }

    pub fn source(self) -> Option<Source> {
        self.source
    }

    /// Only a static size has a source.
    #[must_use]
    pub fn with_source(self, source: Option<Source>) -> Dim {
        Dim { source: source.filter(|_| self.is_static()), ..self }
    }

    /// Replaces the bound of a dynamic size.
    #[must_use]
    pub fn with_bound(self, bound: Option<i64>) -> Dim {
        if self.is_static() { self } else { Dim::dynamic(bound.filter(|&b| b >= 0), self.symbol()) }
    }

    /// Replaces the identity of a dynamic size.
    #[must_use]
    pub fn with_identity(self, axis: Option<Axis>) -> Dim {
        if self.is_static() {
            return self;
        }
        Dim::dynamic(self.bound(), axis.and_then(|axis| Symbol::new(1, vec![axis])))
    }

    pub fn may_equal(self, other: impl Into<Dim>) -> bool {
        let other = other.into();
        let fits = |a: Dim, b: Dim| a.size().zip(b.upper()).is_none_or(|(size, most)| size <= most);
        fits(self, other) && fits(other, self)
    }

    pub fn must_equal(self, other: Dim) -> bool {
        self.is_static() && self.size() == other.size()
            || self.symbol().is_some() && self.symbol() == other.symbol()
    }

    /// All that is known of a size which is both. `what` is as for [`ShapeError::clash`].
    pub fn meet(self, other: impl Into<Dim>, what: &str) -> Result<Dim> {
        let other = other.into();
        if !self.may_equal(other) {
            return Err(ShapeError::clash(what, self, other));
        }
        Ok(match (self.is_static(), other.is_static()) {
            (true, _) => self.with_source(self.source.or(other.source)),
            (_, true) => other,
            _ => {
                let bound = self.bound().into_iter().chain(other.bound()).min();
                Dim::dynamic(bound, self.symbol().or(other.symbol()))
            }
        })
    }

    /// What is known of a size which is either. Unequal static sizes give no bound, so that a
    /// loop's sizes settle at once.
    #[must_use]
    pub fn join(self, other: Dim) -> Dim {
        if self.is_static() && other.is_static() {
            return if self.must_equal(other) { self } else { Dim::UNKNOWN };
        }
        let bound = self.upper().zip(other.upper()).map(|(a, b)| a.max(b));
        Dim::dynamic(bound, self.symbol().filter(|_| self.must_equal(other)))
    }

    /// Applies a function that never decreases to the size, or to the bound.
    #[must_use]
    pub fn map(self, apply: impl FnOnce(i64) -> Option<i64>) -> Dim {
        match self.size() {
            Some(size) => match apply(size) {
                Some(new) if new == size => self,
                new => new.into(),
            },
            None => Dim::UNKNOWN.with_bound(self.bound().and_then(apply)),
        }
    }

    /// The quotient, where it is known to be whole.
    pub fn checked_div(self, divisor: Dim) -> Option<Dim> {
        if divisor.is(1) {
            return Some(self);
        }
        if let Some(by) = divisor.size().filter(|_| self.is_named()) {
            return self.as_sum()?.divided(by).map(Dim::of_sum);
        }
        let ((scale, factors), (by, removed)) = (self.monomial()?, divisor.monomial()?);
        let mut factors = factors.to_vec();
        for factor in removed {
            factors.remove(factors.iter().position(|each| each == factor)?);
        }
        let scale = scale.checked_div(by).filter(|_| scale % by == 0)?;
        Some(match factors.is_empty() {
            true => Dim::new(scale),
            false => Dim::dynamic(None, Symbol::new(scale, factors)),
        })
    }

    /// The quotient of a division that must leave nothing. `what` names the dividend.
    pub fn divide(self, divisor: impl Into<Dim>, what: &str) -> Result<Dim> {
        let divisor = divisor.into();
        let quotient = self.checked_div(divisor);
        require!(
            quotient.is_some() || !self.is_static() || !divisor.is_static(),
            [self, divisor],
            "{what}, {self}, is not a multiple of {divisor}"
        );
        let bound = self.bound().zip(divisor.size()).and_then(|(bound, by)| bound.checked_div(by));
        Ok(quotient.unwrap_or(Dim::UNKNOWN).with_bound(bound))
    }

    /// The quotient by a positive number, rounded up.
    #[must_use]
    pub fn div_ceil(self, divisor: i64) -> Dim {
        let rounded =
            self.map(|size| size.checked_add(divisor.checked_sub(1)?)?.checked_div_euclid(divisor));
        self.checked_div(divisor.into()).map_or(rounded, |exact| exact.with_bound(rounded.bound()))
    }

    fn monomial(self) -> Option<(i64, &'static [Axis])> {
        match self.extent {
            Extent::Static(size) => Some((size, &[])),
            Extent::Dynamic { symbol, .. } => symbol.map(|s| (s.scale(), s.factors())),
        }
    }

    /// The symbol of a sum or a difference of multiples of one product.
    fn like_terms(self, other: Dim, apply: fn(i64, i64) -> Option<i64>) -> Option<Symbol> {
        let (ours, theirs) = self.symbol().zip(other.symbol())?;
        let scale = apply(ours.scale(), theirs.scale())?;
        ours.with_scale(scale).filter(|_| ours.factors() == theirs.factors())
    }
}

impl<T: Into<Dim>> Add<T> for Dim {
    type Output = Dim;

    fn add(self, other: T) -> Dim {
        let other = other.into();
        let most = self.upper().zip(other.upper()).and_then(|(a, b)| a.checked_add(b));
        match (self.size(), other.size()) {
            (_, Some(0)) => self,
            (Some(0), _) => other,
            (Some(_), Some(_)) => most.into(),
            _ => {
                let like_terms = || Dim::dynamic(None, self.like_terms(other, i64::checked_add));
                self.named_sum(other, 1).unwrap_or_else(like_terms).with_bound(most)
            }
        }
    }
}

impl<T: Into<Dim>> Sub<T> for Dim {
    type Output = Dim;

    fn sub(self, other: T) -> Dim {
        let other = other.into();
        match other.size() {
            Some(size) => self.add(size.checked_neg()),
            None if self.must_equal(other) => Dim::new(0),
            None => self
                .named_sum(other, -1)
                .unwrap_or_else(|| Dim::dynamic(None, self.like_terms(other, i64::checked_sub))),
        }
    }
}

impl<T: Into<Dim>> Mul<T> for Dim {
    type Output = Dim;

    fn mul(self, other: T) -> Dim {
        let other = other.into();
        let most = self.upper().zip(other.upper()).and_then(|(a, b)| a.checked_mul(b));
        match (self.size(), other.size()) {
            (_, Some(1)) | (Some(0), _) => self,
            (Some(1), _) | (_, Some(0)) => other,
            (Some(_), Some(_)) => most.into(),
            _ if self.is_named() && other.is_static()
                || other.is_named() && (self.is_static() || self.is_named()) =>
            {
                let product = self.as_sum().zip(other.as_sum()).and_then(|(a, b)| a.times(&b));
                product.map_or(Dim::UNKNOWN, Dim::of_sum).with_bound(most)
            }
            _ => {
                let symbol = self.monomial().zip(other.monomial()).and_then(|(a, b)| {
                    Symbol::new(a.0.checked_mul(b.0)?, a.1.iter().chain(b.1).copied().collect())
                });
                Dim::dynamic(None, symbol).with_bound(most)
            }
        }
    }
}

impl Sum for Dim {
    fn sum<I: Iterator<Item = Dim>>(dims: I) -> Dim {
        dims.fold(Dim::new(0), Dim::add)
    }
}

impl Product for Dim {
    fn product<I: Iterator<Item = Dim>>(dims: I) -> Dim {
        dims.fold(Dim::ONE, Dim::mul)
    }
}

impl From<i64> for Dim {
    fn from(size: i64) -> Dim {
        Dim::new(size)
    }
}

impl From<Option<i64>> for Dim {
    fn from(size: Option<i64>) -> Dim {
        size.map_or(Dim::UNKNOWN, Dim::new)
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.size(), self.bound()) {
            (Some(size), _) => write!(f, "{size}"),
            (_, Some(bound)) => write!(f, "?<={bound}"),
            _ => f.write_str("?"),
        }
    }
}

impl fmt::Debug for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.symbol() {
            Some(symbol) => write!(f, "({symbol})"),
            None => write!(f, "{self}"),
        }
    }
}
