//! The range of a value, over all its elements and all the times that it is computed.

use std::fmt;

use crate::tensor::{Kind, Tensor};
use crate::value::Value;

/// The parts of a complex number count as two elements, and a quantized one as what it stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Summary {
    pub elements: u64,
    pub nans: u64,
    pub infinities: u64,
    pub zeros: u64,
    /// The least and the greatest finite element.
    pub range: Option<(f64, f64)>,
    sum: f64,
}

/// The stored numbers: one for a splat. Strings have none.
pub(super) fn reals(tensor: &Tensor) -> Vec<f64> {
    let stored = tensor.dequantize().and_then(|it| if it.is_splat() { it.at(0) } else { Ok(it) });
    let numbers = stored.and_then(|it| match it.kind() {
        Kind::Text => Ok(Vec::new()),
        Kind::Complex(_) => Ok(it.to_complex()?.into_iter().flat_map(|z| [z.re, z.im]).collect()),
        _ => it.to_floats(),
    });
    numbers.unwrap_or_default()
}

/// Those in a tuple too, but not what a list, a variable or a buffer holds.
pub(super) fn tensors(value: &Value) -> Vec<Tensor> {
    match value {
        Value::Tensor(tensor) => vec![tensor.clone()],
        Value::Tuple(_) => value.leaves("").into_iter().map(|it| it.1).collect(),
        _ => Vec::new(),
    }
}

impl Summary {
    pub fn of(tensor: &Tensor) -> Summary {
        let mut summary = Summary::default();
        summary.add(tensor);
        summary
    }

    pub fn add(&mut self, tensor: &Tensor) {
        let numbers = crate::budget::unmetered(|| reals(tensor));
        let parts = if matches!(tensor.kind(), Kind::Complex(_)) { 2 } else { 1 };
        let copies = (tensor.len() as u64 * parts).checked_div(numbers.len() as u64).unwrap_or(0);
        let (mut low, mut high) = self.range.unwrap_or((f64::INFINITY, f64::NEG_INFINITY));
        let (mut nans, mut infinities, mut zeros, mut sum) = (0, 0, 0, 0.0);
        for &number in &numbers {
            if number.is_finite() {
                (low, high, sum) = (low.min(number), high.max(number), sum + number);
            }
            nans += u64::from(number.is_nan());
            infinities += u64::from(number.is_infinite());
            zeros += u64::from(number == 0.0);
        }
        let added = |total: u64, count: u64| total.saturating_add(count * copies);
        *self = Summary {
            elements: added(self.elements, numbers.len() as u64),
            nans: added(self.nans, nans),
            infinities: added(self.infinities, infinities),
            zeros: added(self.zeros, zeros),
            range: (low <= high).then_some((low, high)),
            sum: self.sum + sum * copies as f64,
        };
    }

    /// Of the finite elements.
    pub fn mean(&self) -> Option<f64> {
        self.range.map(|_| {
            self.sum
                / self.elements.saturating_sub(self.nans).saturating_sub(self.infinities) as f64
        })
    }

    /// A whole number in full, and any other with four digits.
    pub fn brief(number: f64) -> String {
        let rounded: f64 = format!("{number:.3e}").parse().unwrap_or(number);
        match number.abs() {
            size if size < 1e10 && number.fract() == 0.0 => format!("{number}"),
            1e-4..1e6 => format!("{rounded}"),
            _ => format!("{rounded:e}"),
        }
    }
}

/// Such as `-1.5 … 3, 2 NaN`.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range = self.range.map(|(low, high)| match low == high {
            true => Summary::brief(low),
            false => format!("{} … {}", Summary::brief(low), Summary::brief(high)),
        });
        let counted =
            [(self.nans, "NaN"), (self.infinities, "infinite")].into_iter().filter(|it| it.0 > 0);
        let counted =
            counted.map(
                |(count, what)| {
                    if self.elements == 1 { what.into() } else { format!("{count} {what}") }
                },
            );
        let parts: Vec<String> = range.into_iter().chain(counted).collect();
        f.write_str(&if parts.is_empty() { "no numbers".into() } else { parts.join(", ") })
    }
}
