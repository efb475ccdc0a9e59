//! The ranges of constants, and the integers that store them.

use mlir_analyzer_ir::{Dense, Type};
use mlir_analyzer_rewrite::{Matched, OrMiss};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_tensor::require;

use super::params::{Format, MOST_CHANNELS, Range};

/// The most elements into which a splat is expanded.
pub(crate) const MOST_EXPANDED: usize = 1 << 24;

/// Says to which channel each element of a tensor belongs.
#[derive(Clone, Copy)]
struct Channels {
    count: usize,
    stride: usize,
}

impl Channels {
    fn of(values: &Dense, axis: Option<i64>) -> Option<Channels> {
        let Some(axis) = axis else { return Some(Channels { count: 1, stride: 1 }) };
        let (&count, inner) =
            values.ty().shape()?.get(usize::try_from(axis).ok()?..)?.split_first()?;
        let stride = inner.iter().fold(1i64, |stride, &size| stride.saturating_mul(size));
        let count = usize::try_from(count).ok().filter(|it| (1..=MOST_CHANNELS).contains(it))?;
        Some(Channels { count, stride: stride.max(1) as usize })
    }

    fn at(self, index: usize) -> usize {
        index / self.stride % self.count
    }
}

/// The range of each channel, extended to hold zero. `None` unless the values are finite floats.
pub(crate) fn ranges(values: &Dense, axis: Option<i64>) -> Option<Vec<Range>> {
    let channels = Channels::of(values, axis).filter(|_| !values.is_empty())?;
    let point = |index| values.float(index).filter(|it| it.is_finite()).map(Range::point);
    if values.is_splat() {
        return Some(vec![point(0)?.union(Range::ZERO); channels.count]);
    }
    let mut ranges = vec![Range::ZERO; channels.count];
    for index in 0..values.len() {
        let range = &mut ranges[channels.at(index)];
        *range = range.union(point(index)?);
    }
    Some(ranges)
}

/// The element type that covers `values`. A signed, narrow one is symmetric about zero.
pub(crate) fn covering(values: &Dense, format: Format, axis: Option<i64>) -> Option<Type> {
    let mut ranges = ranges(values, axis)?;
    for range in &mut ranges {
        let is_symmetric = format.is_signed && format.is_narrow;
        *range = if is_symmetric { range.symmetric() } else { *range }.not_too_narrow();
    }
    format.covering(values.ty().element(), &ranges, axis)
}

/// The integers that stand for `values`, as signless ones.
pub(crate) fn quantize(values: &Dense, to: &Uniform, is_legacy: bool) -> Matched<Dense> {
    require!(values.ty().element().is_float());
    let channels = Channels::of(values, to.axis).filter(|it| it.count == to.scales.len());
    let channels = channels.because("the scales are not as many as the constant's channels")?;
    let width = to.storage.width().or_unrelated()?;
    let stored = |index: usize, channel: usize| {
        let (value, scale) = (values.float(index).unwrap_or_default(), to.scales[channel]);
        let zero_point = to.zero_points[channel] as f64;
        // These are the converter's three roundings, which differ only at a tie.
        let nearest = match width {
            _ if is_legacy && zero_point == 0.0 => {
                (value as f32 * (1.0 / scale as f32)).round().into()
            }
            8 => (value / scale + zero_point).round(),
            _ => (value / scale).round() + zero_point,
        };
        (nearest as i64).clamp(to.min, to.max)
    };
    let ty = values.ty().with_element(Type::int(width));
    if values.is_splat() && (0..channels.count).all(|channel| stored(0, channel) == stored(0, 0)) {
        return Ok(Dense::from_ints(ty, [stored(0, 0)]));
    }
    require!(
        !values.is_splat() || values.len() <= MOST_EXPANDED,
        "the constant has too many elements to write each one out"
    );
    Ok(Dense::from_ints(ty, (0..values.len()).map(|index| stored(index, channels.at(index)))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_weight_is_stored_to_within_a_step_of_its_channel() {
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..300 {
            let shape: Vec<i64> = (0..rng.usize(1..4)).map(|_| rng.i64(1..5)).collect();
            let ty = Type::tensor(shape.clone(), Type::f32());
            let (spread, centre) = (10f64.powi(rng.i32(-8..4)), rng.f64());
            let reals = (0..shape.iter().product()).map(|_: i64| (rng.f64() - centre) * spread);
            let values = Dense::from_floats(ty, reals.collect::<Vec<_>>());
            let axis = rng.bool().then(|| rng.i64(0..shape.len() as i64));
            let [is_signed, is_narrow, is_legacy] = [(); 3].map(|()| rng.bool());
            let format = Format {
                bits: 4 << rng.u32(..3),
                is_signed,
                is_narrow,
                is_legacy,
                is_centred: false,
            };

            let to = Uniform::of(covering(&values, format, axis).unwrap()).unwrap();
            let stored = quantize(&values, &to, is_legacy).unwrap();
            let stored = stored.with_type(ty.with_element(to.storage)).to_ints().unwrap();
            let inner: i64 = axis.map_or(1, |axis| shape[axis as usize + 1..].iter().product());
            for (index, (stored, real)) in
                stored.iter().zip(values.to_floats().unwrap()).enumerate()
            {
                let channel = index / inner as usize % to.scales.len();
                let steps = real / to.scales[channel] - (stored - to.zero_points[channel]) as f64;
                assert!(steps.abs() <= 0.51, "{real} is stored as {stored} in {to:?}");
            }
        }
    }
}
