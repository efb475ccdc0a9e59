//! The uses of one value, oldest first.

use std::collections::BTreeMap;

use itertools::Either;
use rustc_hash::FxHashMap;

use super::{List, Use};

/// Up to this length, a use is removed by finding it and shifting those after it.
const LONGEST_SHIFTED: usize = 256;

/// As large as a `Vec`. Only a removal makes it `Indexed`, so reading a file never does.
#[derive(Clone, Debug, Default)]
pub(super) enum Uses {
    #[default]
    Zero,
    One(Use),
    Two([Use; 2]),
    Listed(Vec<Use>),
    Indexed(Box<Indexed>),
}

/// A long list from which any use can be removed without touching the others.
#[derive(Clone, Debug, Default)]
pub(super) struct Indexed {
    by_age: BTreeMap<u64, Use>,
    ages: FxHashMap<Use, u64>,
}

impl Indexed {
    fn push(&mut self, usage: Use) {
        let age = self.by_age.last_key_value().map_or(0, |(last, _)| last + 1);
        self.by_age.insert(age, usage);
        self.ages.insert(usage, age);
    }
}

impl Uses {
    #[inline]
    pub(super) fn iter(&self) -> impl List<Use> {
        let slice = match self {
            Uses::Zero => &[],
            Uses::One(usage) => std::slice::from_ref(usage),
            Uses::Two(uses) => &uses[..],
            Uses::Listed(uses) => uses,
            Uses::Indexed(uses) => return Either::Right(uses.by_age.values().copied()),
        };
        Either::Left(slice.iter().copied())
    }

    #[inline]
    pub(super) fn push(&mut self, usage: Use) {
        match self {
            Uses::Zero => *self = Uses::One(usage),
            Uses::One(first) => *self = Uses::Two([*first, usage]),
            Uses::Two(earlier) => {
                let mut uses = Vec::with_capacity(4);
                uses.extend([earlier[0], earlier[1], usage]);
                *self = Uses::Listed(uses);
            }
            Uses::Listed(uses) => uses.push(usage),
            Uses::Indexed(uses) => uses.push(usage),
        }
    }

    pub(super) fn remove(&mut self, usage: Use) {
        match self {
            Uses::Listed(uses) if uses.len() > LONGEST_SHIFTED => {
                let mut indexed = Box::<Indexed>::default();
                uses.iter().filter(|&&other| other != usage).for_each(|&kept| indexed.push(kept));
                *self = Uses::Indexed(indexed);
            }
            Uses::Listed(uses) => uses.retain(|&other| other != usage),
            Uses::Indexed(uses) => {
                if let Some(age) = uses.ages.remove(&usage) {
                    uses.by_age.remove(&age);
                }
            }
            _ => *self = self.iter().filter(|&other| other != usage).collect(),
        }
    }
}

impl FromIterator<Use> for Uses {
    fn from_iter<I: IntoIterator<Item = Use>>(items: I) -> Uses {
        let mut uses = Uses::Zero;
        items.into_iter().for_each(|usage| uses.push(usage));
        uses
    }
}

impl PartialEq for Uses {
    fn eq(&self, other: &Uses) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Uses {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id_at;

    #[test]
    fn a_list_is_as_large_as_a_vector() {
        assert_eq!(size_of::<Uses>(), size_of::<Vec<Use>>());
    }

    #[test]
    fn removals_keep_the_order_at_any_length() {
        let mut rng = fastrand::Rng::with_seed(5);
        let mut fresh = (0..).map(|op| Use { op: id_at(op), operand: 0 });
        for length in [1, 2, 3, LONGEST_SHIFTED, 3 * LONGEST_SHIFTED] {
            let mut expected: Vec<_> = fresh.by_ref().take(length).collect();
            rng.shuffle(&mut expected);
            let mut uses: Uses = expected.iter().copied().collect();
            while !expected.is_empty() {
                uses.remove(expected.remove(rng.usize(..expected.len())));
                for usage in fresh.by_ref().take(rng.usize(..2)) {
                    uses.push(usage);
                    expected.push(usage);
                }
                assert_eq!(uses.iter().collect::<Vec<_>>(), expected);
            }
        }
    }
}
