//! Sums of the sizes that a program names, such as `2*b + 1`.
//!
//! A sum is one factor of a [`Symbol`], whose name is its spelling in brackets.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;

use crate::{Axis, Symbol};

/// Longer sums, and higher powers, are forgotten.
const MAX_TERMS: usize = 6;
const MAX_DEGREE: usize = 4;

/// The coefficient of each sorted product of names. None is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Polynomial(BTreeMap<Vec<String>, i64>);

impl Polynomial {
    pub(crate) fn constant(number: i64) -> Polynomial {
        Polynomial((number != 0).then_some((Vec::new(), number)).into_iter().collect())
    }

    /// Reads JAX's spelling, in which a call such as `floordiv(b, 2)` counts as a name.
    pub(crate) fn parse(text: &str) -> Option<Polynomial> {
        let mut sum = Polynomial::default();
        for term in split_outside_brackets(text, &['+', '-']).filter(|it| !it.trim().is_empty()) {
            let mut product = Polynomial::constant(if term.starts_with('-') { -1 } else { 1 });
            for factor in split_outside_brackets(term.trim_start_matches(['+', '-']), &['*']) {
                product =
                    product.times(&Polynomial::factor(factor.trim_start_matches('*').trim())?)?;
            }
            sum = sum.plus(&product, 1)?;
        }
        Some(sum)
    }

    fn factor(text: &str) -> Option<Polynomial> {
        if let Ok(number) = text.parse() {
            return Some(Polynomial::constant(number));
        }
        let power =
            text.rsplit_once('^').and_then(|(name, power)| Some((name, power.parse().ok()?)));
        let (name, power) = power.unwrap_or((text, 1));
        let is_name = name.starts_with(|it: char| it.is_alphabetic() || it == '_');
        (is_name && power <= MAX_DEGREE).then(|| Polynomial([(vec![name.into(); power], 1)].into()))
    }

    /// `None` unless all its factors are named.
    pub(crate) fn of(symbol: Symbol) -> Option<Polynomial> {
        let names = symbol.factors().iter().map(|factor| factor.name());
        names.into_iter().try_fold(Polynomial::constant(symbol.scale()), |all, name| {
            all.times(&Polynomial::parse(unbracketed(name?))?)
        })
    }

    pub(crate) fn as_constant(&self) -> Option<i64> {
        self.0.keys().all(Vec::is_empty).then(|| self.0.values().sum())
    }

    pub(crate) fn to_symbol(&self) -> Option<Symbol> {
        match self.0.iter().exactly_one() {
            Ok((names, &scale)) if scale > 0 => {
                Symbol::new(scale, names.iter().map(|name| Axis::named(name)).collect())
            }
            _ => Symbol::new(1, vec![Axis::named(&format!("({self})"))]),
        }
    }

    /// Adds `other` that many times.
    pub(crate) fn plus(mut self, other: &Polynomial, times: i64) -> Option<Polynomial> {
        for (names, coefficient) in &other.0 {
            let ours = self.0.entry(names.clone()).or_default();
            *ours = ours.checked_add(coefficient.checked_mul(times)?)?;
        }
        self.0.retain(|_, coefficient| *coefficient != 0);
        (self.0.len() <= MAX_TERMS).then_some(self)
    }

    pub(crate) fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        self.0.iter().try_fold(Polynomial::default(), |sum, (ours, &scale)| {
            let raised = |(theirs, &coefficient): (&Vec<String>, &i64)| {
                let names = ours.iter().chain(theirs).cloned().sorted().collect_vec();
                (names.len() <= MAX_DEGREE).then_some((names, coefficient))
            };
            sum.plus(&Polynomial(other.0.iter().map(raised).collect::<Option<_>>()?), scale)
        })
    }

    /// The quotient, if each coefficient is a multiple of `divisor`.
    pub(crate) fn divided(mut self, divisor: i64) -> Option<Polynomial> {
        for coefficient in self.0.values_mut() {
            *coefficient =
                coefficient.checked_div(divisor).filter(|_| *coefficient % divisor == 0)?;
        }
        Some(self)
    }
}

pub(crate) fn unbracketed(name: &str) -> &str {
    name.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(name)
}

/// Each part but the first starts with its separator.
fn split_outside_brackets<'a>(text: &'a str, separators: &[char]) -> impl Iterator<Item = &'a str> {
    let mut depth = 0;
    let cuts = text.char_indices().filter(move |(_, it)| {
        depth += i32::from(*it == '(') - i32::from(*it == ')');
        depth == 0 && separators.contains(it)
    });
    let ends = [0].into_iter().chain(cuts.map(|(at, _)| at)).chain([text.len()]);
    ends.tuple_windows().map(|(start, end)| &text[start..end])
}

impl fmt::Display for Polynomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self.0.iter().sorted_by_key(|(names, scale)| (**scale < 0, names.is_empty()));
        for (index, (names, scale)) in terms.enumerate() {
            f.write_str(match (index, *scale < 0) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            })?;
            let size = scale.unsigned_abs();
            let number = (size != 1 || names.is_empty()).then(|| size.to_string());
            write!(f, "{}", number.iter().chain(names).format(" * "))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::Dim;

    fn spelled(dim: Dim) -> String {
        dim.symbol().map_or(dim.to_string(), |it| it.to_string())
    }

    #[test]
    fn named_sizes_add_up() {
        let [b, n] = ["b", "n"].map(Dim::named);
        assert_eq!(spelled(b + b), "2 * b");
        assert_eq!(spelled(b * 2 + n - 1), "2 * b + n - 1");
        assert_eq!(spelled(Dim::named("n + 1") - 1), "n");
        assert_eq!(spelled((n + 1) * b - b * n), "b");
        assert_eq!(spelled(n + 3 - n), "3");
        assert_eq!(spelled(Dim::named("floordiv(b + 1, 2)") + 1), "floordiv(b + 1, 2) + 1");
        assert!(Dim::named("2*b^2").must_equal(b * b * 2));
        assert!(Dim::named("2*n + 2").checked_div(2.into()).unwrap().must_equal(n + 1));
        assert_eq!((n + 1).checked_div(2.into()), None);
    }
}
