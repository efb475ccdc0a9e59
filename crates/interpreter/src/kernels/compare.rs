//! Comparing, choosing and sorting.

use std::cmp::Ordering;

use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::require;

use super::binary::zip;
use crate::budget::room;
use crate::fault::Result;
use crate::tensor::{Data, Kind, Tensor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// From `EQ`, `lt` and the like.
    pub fn from_letters(letters: &str) -> Option<Comparison> {
        Some(match letters {
            "EQ" | "eq" => Comparison::Equal,
            "NE" | "ne" => Comparison::NotEqual,
            "LT" | "lt" => Comparison::Less,
            "LE" | "le" => Comparison::LessOrEqual,
            "GT" | "gt" => Comparison::Greater,
            "GE" | "ge" => Comparison::GreaterOrEqual,
            _ => return None,
        })
    }

    pub fn holds(self, order: Option<Ordering>) -> bool {
        order.map_or(self == Comparison::NotEqual, |order| match self {
            Comparison::Equal => order.is_eq(),
            Comparison::NotEqual => order.is_ne(),
            Comparison::Less => order.is_lt(),
            Comparison::LessOrEqual => order.is_le(),
            Comparison::Greater => order.is_gt(),
            Comparison::GreaterOrEqual => order.is_ge(),
        })
    }
}

impl Tensor {
    pub fn compare(&self, comparison: Comparison, other: &Tensor) -> Result<Tensor> {
        self.compare_by(other, &|order| comparison.holds(order))
    }

    /// `test` gets no order where there is a NaN. Complex numbers go by their real parts first.
    pub fn compare_by(
        &self,
        other: &Tensor,
        test: &dyn Fn(Option<Ordering>) -> bool,
    ) -> Result<Tensor> {
        let [ours, theirs] = Tensor::broadcast_all([self, &other.convert(self.element())?])?;
        room(ours.stored().len().max(theirs.stored().len()))?;
        let answers = match (ours.kind(), ours.stored(), theirs.stored()) {
            (Kind::Int(int), Data::Ints(a), Data::Ints(b)) => {
                zip(a, b, |a, b| test(int.widen(a).partial_cmp(&int.widen(b))))
            }
            (_, Data::Singles(a), Data::Singles(b)) => zip(a, b, |a, b| test(a.partial_cmp(&b))),
            (_, Data::Floats(a), Data::Floats(b)) => zip(a, b, |a, b| test(a.partial_cmp(&b))),
            (_, Data::Complex(a), Data::Complex(b)) => {
                zip(a, b, |a, b| test((a.re, a.im).partial_cmp(&(b.re, b.im))))
            }
            (_, Data::Text(a), Data::Text(b)) => zip(a, b, |a, b| test(a.partial_cmp(&b))),
            _ => return Err(self.wrong_type()),
        };
        Tensor::from_bools(ours.shape(), answers)
    }

    /// Integers that are ordered as these floats are in IEEE's total order. Others stay.
    pub fn total_order(&self) -> Result<Tensor> {
        let Data::Floats(values) = &*self.stored().wide() else { return Ok(self.clone()) };
        let key = |value: &f64| match value.to_bits() as i64 {
            bits @ ..0 => bits ^ i64::MAX,
            bits => bits,
        };
        Tensor::from_ints(Type::int(64), self.shape(), values.iter().map(key).collect())
    }

    /// Where this tensor is true `then`, and elsewhere `otherwise`. All three broadcast.
    pub fn select(&self, then: &Tensor, otherwise: &Tensor) -> Result<Tensor> {
        let [test, then, otherwise] =
            Tensor::broadcast_all([self, then, &otherwise.convert(then.element())?])?;
        let Data::Ints(flags) = test.stored() else { return Err(self.wrong_type()) };
        if let [flag] = flags[..] {
            return Ok(if flag != 0 { then } else { otherwise });
        }
        let mut data = otherwise.data()?.into_owned();
        data.copy_from(
            then.stored(),
            (0..flags.len()).filter(|&at| flags[at] != 0).map(|at| (at, at)),
        )?;
        then.with_data(then.shape(), data)
    }

    /// For each line along the last axis, the indices that sort it. Equal elements keep their order.
    fn sorting_indices(&self, descending: bool) -> Result<Tensor> {
        let length = self.shape()[self.axis(-1)?];
        let keys = self.total_order()?;
        let Kind::Int(int) = keys.kind() else { return Err(self.wrong_type()) };
        let mut indices = Vec::new();
        for line in keys.to_ints()?.chunks(length.max(1)) {
            let start = indices.len();
            indices.extend(0..length);
            indices[start..]
                .sort_by_key(|&at| int.widen(line[at]) * if descending { -1 } else { 1 });
        }
        Tensor::from_sizes(&indices)?.reshape(self.shape())
    }

    /// The `k` largest or smallest elements along the last axis, and their indices.
    pub fn top_k(&self, k: usize, largest: bool) -> Result<[Tensor; 2]> {
        let last = self.axis(-1)?;
        let indices = self.sorting_indices(largest)?.narrow(last, 0, k)?;
        Ok([self.take(&indices, -1, last as i64)?, indices])
    }

    /// The index of the first largest or smallest element along `axis`.
    pub fn extreme_index(&self, axis: i64, largest: bool) -> Result<Tensor> {
        let lines = self.move_axis(self.axis(axis)?, self.rank() - 1)?;
        require!(lines.shape().last() != Some(&0), "the axis is empty");
        // Adding zero makes the two zeros one.
        let [_, indices] = lines.add(&self.scalar(0.0)?)?.top_k(1, largest)?;
        indices.squeeze(&[-1])
    }
}
