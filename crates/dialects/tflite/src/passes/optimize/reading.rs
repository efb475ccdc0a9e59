//! What the patterns ask of a value, and the endings that they share.

use mlir_analyzer_ir::{DYNAMIC, Dense, count};
use mlir_analyzer_rewrite::sizes::inverse;
use mlir_analyzer_rewrite::{Building, Match, Matched, OpNames, OrMiss, Val};
use mlir_analyzer_tensor::require;
use mlir_analyzer_upstream::names::arith;

use crate::names::tfl;
use crate::passes::builders::{ACTIVATION, Tfl};

pub(super) const ARITHMETIC: &[&str] = &[tfl::ADD, tfl::SUB, tfl::MUL, tfl::DIV];
/// How many uses are looked at to judge whether a rewrite pays.
pub(super) const SAMPLED_USES: usize = 32;

pub(super) trait Read<'a>: Copy {
    /// The value, if an `arith.constant` gives it: the form that constants have once canonical.
    fn literal(self) -> Matched<Val<'a>>;

    /// The value, if it has one use.
    fn sole(self) -> Matched<Val<'a>>;

    /// The operands of its producer, if that has one of these names and applies no activation.
    fn parts<const COUNT: usize>(self, names: impl OpNames) -> Matched<[Val<'a>; COUNT]>;

    /// The first operand of its producer, if that has one of these names.
    fn input_of(self, names: impl OpNames) -> Matched<Val<'a>>;

    /// What a reshape to a literal shape has made it from.
    fn reshaped(self) -> Matched<Val<'a>>;

    /// What a transpose has made it from, and the literal permutation.
    fn transposed(self) -> Matched<(Val<'a>, Vec<i64>)>;

    /// The elements of a constant of floats.
    fn weights(self) -> Matched<&'a Dense>;

    /// The float that all elements of a literal are.
    fn real(self) -> Matched<f64>;

    fn is_near(self, number: f64) -> bool {
        self.real().is_ok_and(|real| is_near(real, number))
    }

    fn last_size(self) -> Matched<i64>;

    fn has_rank_up_to(self, rank: usize) -> bool;
}

impl<'a> Read<'a> for Val<'a> {
    fn literal(self) -> Matched<Val<'a>> {
        self.made_by(arith::CONSTANT).map(|_| self)
    }

    fn sole(self) -> Matched<Val<'a>> {
        self.has_one_use().then_some(self).or_unrelated()
    }

    fn parts<const COUNT: usize>(self, names: impl OpNames) -> Matched<[Val<'a>; COUNT]> {
        let producer = self.made_by(names)?;
        require!(is_unfused(producer));
        producer.operands()
    }

    fn input_of(self, names: impl OpNames) -> Matched<Val<'a>> {
        self.made_by(names)?.operand(0)
    }

    fn reshaped(self) -> Matched<Val<'a>> {
        let [input, shape] = self.parts(tfl::RESHAPE)?;
        shape.literal().map(|_| input)
    }

    fn transposed(self) -> Matched<(Val<'a>, Vec<i64>)> {
        let [input, order] = self.parts(tfl::TRANSPOSE)?;
        Ok((input, permutation(order.literal()?)?))
    }

    fn weights(self) -> Matched<&'a Dense> {
        self.dense().ok().filter(|dense| dense.ty().element().is_float()).or_unrelated()
    }

    fn real(self) -> Matched<f64> {
        self.literal()?.weights()?.splat_value().or_unrelated()
    }

    fn last_size(self) -> Matched<i64> {
        self.shape()?.last().copied().filter(|&size| size != DYNAMIC).or_unrelated()
    }

    fn has_rank_up_to(self, rank: usize) -> bool {
        self.rank().is_ok_and(|own| own <= rank)
    }
}

/// Equal but for the rounding of an `f32`.
pub(super) fn is_near(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= 2e-7 * b.abs()
}

pub(super) fn is_unfused(op: Match<'_>) -> bool {
    op.text(ACTIVATION).ok().is_none_or(|activation| activation == "NONE")
}

/// The elements of a constant, if they are a permutation.
pub(super) fn permutation(order: Val<'_>) -> Matched<Vec<i64>> {
    let order = order.ints()?;
    inverse(&order).or_unrelated()?;
    Ok(order)
}

/// The axes of `input` that a constant names, counted from the front.
pub(super) fn axes_of(input: Val<'_>, axes: Val<'_>) -> Matched<Vec<usize>> {
    let rank = input.rank()?;
    let wrap = |axis| mlir_analyzer_tensor::wrap_axis(axis, rank).ok().or_unrelated();
    axes.ints()?.into_iter().map(wrap).collect()
}

pub(super) fn is_last_axis(input: Val<'_>, axes: Val<'_>) -> bool {
    let last = input.rank().map_or(-1, |rank| rank as i64 - 1);
    axes.literal().and_then(Val::ints).is_ok_and(|axes| axes == [-1] || axes == [last])
}

pub(super) fn without_leading_ones(shape: &[i64]) -> &[i64] {
    &shape[shape.iter().take_while(|&&size| size == 1).count()..]
}

/// All sizes but the last.
pub(super) fn outer(shape: &[i64]) -> &[i64] {
    shape.split_last().map_or(shape, |(_, outer)| outer)
}

/// Says why `producer` cannot take over the work of its user, if that is so.
pub(super) fn can_absorb(producer: Match<'_>) -> Matched {
    let (name, result) = (producer.name(), producer.result()?);
    require!(is_unfused(producer), "the `{name}` before it already applies an activation");
    require!(
        result.has_one_use(),
        "the result of the `{name}` before it has {}",
        count(result.use_count(), "use")
    );
    Ok(())
}

/// Whether broadcasting with `other` surely leaves `value` its shape, whatever its dynamic sizes are.
pub(super) fn covers(value: Val<'_>, other: Val<'_>) -> bool {
    let (own, Ok(sizes)) = (value.shape().unwrap_or_default(), other.shape()) else { return false };
    let fits = |(&size, &own): (&i64, &i64)| size == 1 || own != 1 && own != DYNAMIC;
    sizes.len() <= own.len() && sizes.iter().rev().zip(own.iter().rev()).all(fits)
}

/// Whether `kept`, which has the type of its broadcast with `other`, has that shape in every run.
pub(super) fn spans(kept: Val<'_>, other: Val<'_>) -> bool {
    kept == other || kept.static_shape().is_ok() || covers(kept, other)
}

/// Starts an op of one operand that is to replace `m`, the end of a formula of `input` and
/// constants, unless one of those broadcasts the input.
pub(super) fn unary<'a>(m: Match<'a>, name: &str, input: Val<'a>) -> Matched<Building<'a>> {
    require!(m.ty()?.shape() == input.ty().shape());
    let mut pending = m.all_operands();
    while let Some(value) = pending.pop() {
        if value != input && value.weights().is_ok() {
            require!(spans(input, value), "a constant may broadcast the input of `{name}`");
        } else if value != input {
            pending.extend(value.producer()?.all_operands());
        }
    }
    Ok(m.build(name, [input]))
}

/// Replaces `m` by a reshape of `input`.
pub(super) fn reshape_to_result<'a>(m: Match<'a>, input: Val<'a>) -> Matched {
    let shape = m.result()?.shape()?;
    let unknown = shape.iter().filter(|&&size| size == DYNAMIC).count();
    require!(unknown == 0 || unknown == 1 && !shape.contains(&0));
    let sizes = m.i32s(shape.iter().map(|&size| size.max(-1)));
    m.build(tfl::RESHAPE, [input, sizes]).replacing(m)
}

/// A `tfl.pseudo_const`, which some rewrites leave where others leave an `arith.constant`.
pub(super) fn pseudo_const(m: Match<'_>, value: Dense) -> Val<'_> {
    m.constant(tfl::PSEUDO_CONST, value)
}
