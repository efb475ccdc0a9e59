//! Whether what two runs gave is close enough.

use std::collections::BTreeMap;

use mlir_analyzer_ir::{FloatKind, Type};

use crate::compare::{Disagreement, first_difference, numbers};
use crate::draw::{Edge, TINY};
use crate::fault::Result;
use crate::kernels::Unary;
use crate::tensor::{Kind, Tensor};

/// Results and variables, by what a message calls them.
pub(super) type Observations = BTreeMap<String, Tensor>;

pub(super) enum Agreement {
    /// There was no element to compare.
    Nothing,
    Holds,
    Differs {
        place: String,
        ours: String,
        theirs: String,
    },
}

pub(super) struct Tolerance {
    /// As a share of an element's size plus that of a typical one in its tensor.
    relative: f64,
    /// Sums that cancel leave errors in proportion to their terms, which are taken to be this large.
    least_scale: f64,
    /// Whether NaN, infinities and the signs of zeros must stay.
    is_exact: bool,
    /// For each observation, how far rounding may move it.
    steps: BTreeMap<String, f64>,
}

/// The largest finite magnitude. Other than floats and complex numbers count as zero.
fn largest(tensor: &Tensor) -> f64 {
    let parts = numbers(tensor).flat_map(|it| it.parts());
    parts.filter(|it| it.is_finite()).fold(0.0, |most, it| it.abs().max(most))
}

/// An infinity tells something only of a rewrite that must keep it.
fn is_informative(tensor: &Tensor, is_exact: bool) -> bool {
    let tells = |part: &f64| part.is_finite() || is_exact && !part.is_nan();
    numbers(tensor).any(|it| it.parts().iter().all(tells))
}

impl Tolerance {
    /// For runs in which no float had fewer digits than `coarsest`.
    pub(super) fn new(
        coarsest: Option<FloatKind>,
        edge: Option<Edge>,
        is_exact: bool,
    ) -> Tolerance {
        let relative = match coarsest.map_or(53, FloatKind::precision) {
            53.. => 1e-9,
            24.. => 1e-4,
            digits => (4.0 - f64::from(digits)).exp2().min(0.25),
        };
        let least_scale = if edge == Some(Edge::Tiny) { 0.01 * TINY } else { 0.01 };
        Tolerance { relative, least_scale, is_exact, steps: BTreeMap::new() }
    }

    /// Allows for twice the distance between a run and the same run with jitter.
    pub(super) fn widen(&mut self, plain: &Observations, jittered: &Observations) -> Result<()> {
        for (name, ours) in plain.iter().filter(|it| it.1.kind() != Kind::Text) {
            if let Some(theirs) = jittered.get(name).filter(|it| it.shape() == ours.shape()) {
                let distance = ours.convert(Type::f64())?.sub(theirs)?.unary(Unary::Abs)?;
                let allowed = self.steps.entry(name.clone()).or_default();
                *allowed = allowed.max(2.0 * largest(&distance));
            }
        }
        Ok(())
    }

    pub(super) fn compare(&self, before: &Observations, after: &Observations) -> Result<Agreement> {
        let mut agreement = Agreement::Nothing;
        for name in before.keys().chain(after.keys().filter(|name| !before.contains_key(*name))) {
            let differs =
                |ours, theirs| Ok(Agreement::Differs { place: name.clone(), ours, theirs });
            let (ours, theirs) = match [before, after].map(|all| all.get(name)) {
                [Some(ours), Some(theirs)] if ours.shape() == theirs.shape() => {
                    (ours.dequantize()?, theirs.dequantize()?)
                }
                both => {
                    let [ours, theirs] =
                        both.map(|it| it.map_or("not set".into(), Tensor::to_string));
                    return differs(ours, theirs);
                }
            };
            if let Some(at) = self.first_difference(name, &ours, &theirs)? {
                return Ok(Agreement::Differs {
                    place: format!("{name}{}", at.place()),
                    ours: at.ours.to_string(),
                    theirs: at.theirs.to_string(),
                });
            }
            if is_informative(&ours, self.is_exact) {
                agreement = Agreement::Holds;
            }
        }
        Ok(agreement)
    }

    /// Unless the rewrite is exact, anything goes where the original is not finite.
    fn first_difference(
        &self,
        name: &str,
        ours: &Tensor,
        theirs: &Tensor,
    ) -> Result<Option<Disagreement>> {
        let steps = self.steps.get(name).copied().unwrap_or(0.0);
        if steps > 0.0 && matches!(ours.kind(), Kind::Int(_)) {
            return first_difference(
                &ours.convert(Type::f64())?,
                &theirs.convert(Type::f64())?,
                &|a, b| (a - b).abs() <= steps,
            );
        }
        // The upper quartile, unlike the largest, lets no single huge element hide the errors of the rest.
        let mut sizes: Vec<_> = numbers(ours)
            .map(|it| it.parts()[0].hypot(it.parts()[1]))
            .filter(|it| it.is_finite())
            .collect();
        let quartile = sizes.len() * 3 / 4;
        let typical = if sizes.is_empty() {
            0.0
        } else {
            *sizes.select_nth_unstable_by(quartile, f64::total_cmp).1
        };
        let floor = steps + self.relative * typical.max(self.least_scale);
        first_difference(ours, theirs, &|a, b| match a {
            _ if !a.is_finite() => !self.is_exact || a == b || a.is_nan() && b.is_nan(),
            0.0 if self.is_exact && b == 0.0 => a.is_sign_negative() == b.is_sign_negative(),
            _ => (a - b).abs() <= floor + self.relative * a.abs(),
        })
    }
}
