//! Loops over `f32` and `f64` as they are stored, which the compiler can vectorize. They give the
//! bits that the general kernels do.

use ndarray::NdFloat;

use super::binary::Binary;
use super::view::View;
use crate::fault::Result;
use crate::tensor::{Data, Tensor, known};

/// A NaN wins, and 0 is more than -0.
pub(super) fn maximum<T: NdFloat>(a: T, b: T) -> T {
    if (a > b) | a.is_nan() | (a == b) & b.is_sign_negative() { a } else { b }
}

pub(super) fn minimum<T: NdFloat>(a: T, b: T) -> T {
    if (a < b) | a.is_nan() | (a == b) & a.is_sign_negative() { a } else { b }
}

/// Compiles `$body` once for each function, so that the function is inlined in its loop.
macro_rules! with_function {
    ($function:expr, $float:ty, |$apply:ident| $body:expr) => {
        match $function {
            Binary::Add => {
                let $apply = |a: $float, b: $float| a + b;
                Some($body)
            }
            Binary::Sub => {
                let $apply = |a: $float, b: $float| a - b;
                Some($body)
            }
            Binary::Mul => {
                let $apply = |a: $float, b: $float| a * b;
                Some($body)
            }
            Binary::Div => {
                let $apply = |a: $float, b: $float| a / b;
                Some($body)
            }
            Binary::Max => {
                let $apply = maximum::<$float>;
                Some($body)
            }
            Binary::Min => {
                let $apply = minimum::<$float>;
                Some($body)
            }
            _ => None,
        }
    };
}

/// `short` is repeated until it is as long as `long`.
fn zip_repeating(long: &[f32], short: &[f32], apply: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    if let [only] = *short {
        return long.iter().map(|&it| apply(it, only)).collect();
    }
    let mut all = Vec::with_capacity(long.len());
    for row in long.chunks(short.len()) {
        all.extend(row.iter().zip(short).map(|(&a, &b)| apply(a, b)));
    }
    all
}

/// Combines each element of `source` into the target at its position in `landing`.
fn fold<T: Copy>(targets: &mut [T], mut source: &[T], landing: &View, apply: impl Fn(T, T) -> T) {
    landing.for_each_row(&mut |start, size, stride| {
        let row;
        (row, source) = source.split_at(size);
        match stride {
            0 => targets[start] = row.iter().fold(targets[start], |all, &it| apply(all, it)),
            _ => targets[start..]
                .iter_mut()
                .step_by(stride)
                .zip(row)
                .for_each(|(all, &it)| *all = apply(*all, it)),
        }
    });
}

impl Tensor {
    /// For `f32`, if one operand has all the elements and the other repeats along the first axes.
    pub(super) fn native_binary(&self, function: Binary, other: &Tensor) -> Result<Option<Tensor>> {
        let (Data::Singles(ours), Data::Singles(theirs)) = (self.stored(), other.stored()) else {
            return Ok(None);
        };
        if ours.len().max(theirs.len()) <= 1 || self.is_empty() || other.is_empty() {
            return Ok(None);
        }
        let shape = known(mlir_analyzer_tensor::broadcast(&self.dims(), &other.dims())?)?;
        let repeats = |it: &Tensor| {
            let ones = it.shape().iter().take_while(|&&size| size == 1).count();
            it.is_splat() || shape.ends_with(&it.shape()[ones..])
        };
        let count = shape.iter().product();
        if ours.len().max(theirs.len()) != count || !repeats(self) || !repeats(other) {
            return Ok(None);
        }
        self.stored().room(count)?;
        let values = with_function!(function, f32, |apply| match ours.len() == count {
            true => zip_repeating(ours, theirs, apply),
            false => zip_repeating(theirs, ours, |b, a| apply(a, b)),
        });
        values.map(|it| self.with_data(&shape, Data::Singles(it))).transpose()
    }

    /// This tensor, with `source` reduced into it. It is for `f32` and `f64`.
    pub(super) fn native_fold(
        &self,
        function: Binary,
        source: &Tensor,
        landing: &View,
    ) -> Result<Option<Tensor>> {
        let is_native = self.element().as_float().is_some_and(|it| {
            matches!(it, mlir_analyzer_ir::FloatKind::F32 | mlir_analyzer_ir::FloatKind::F64)
        });
        if !is_native
            || source.element() != self.element()
            || source.is_splat()
            || source.is_empty()
        {
            return Ok(None);
        }
        crate::budget::work(source.len())?;
        let mut data = self.data()?.into_owned();
        let folded = match (&mut data, source.stored()) {
            (Data::Singles(all), Data::Singles(source)) => {
                with_function!(function, f32, |apply| fold(all, source, landing, apply))
            }
            (Data::Floats(all), Data::Floats(source)) => {
                with_function!(function, f64, |apply| fold(all, source, landing, apply))
            }
            _ => None,
        };
        folded.map(|()| self.with_data(self.shape(), data)).transpose()
    }
}

#[cfg(test)]
mod tests {
    use mlir_analyzer_ir::Type;

    use super::*;

    #[test]
    fn f32_gives_the_rounded_results_of_f64() {
        let mut rng = fastrand::Rng::with_seed(1);
        let edges = [0.0, -0.0, f64::INFINITY, f64::NAN, 3e38, 1e-44];
        let mut tensor = |shape: &[usize]| {
            let number = |_| edges.get(rng.usize(..24)).copied().unwrap_or(8.0 * rng.f64() - 4.0);
            Tensor::from_floats(
                Type::f32(),
                shape,
                (0..shape.iter().product()).map(number).collect(),
            )
            .unwrap()
        };
        let shapes: [&[usize]; 6] = [&[3, 4, 5], &[1, 1, 5], &[4, 5], &[], &[3, 1, 5], &[4, 1]];
        for function in
            [Binary::Add, Binary::Sub, Binary::Mul, Binary::Div, Binary::Max, Binary::Min]
        {
            for (ours, theirs) in itertools::iproduct!(shapes, shapes) {
                let (a, b) = (tensor(ours), tensor(theirs));
                let wide = a
                    .widened()
                    .unwrap()
                    .binary(function, &b)
                    .unwrap()
                    .convert(Type::f32())
                    .unwrap();
                assert_eq!(
                    format!("{:.60}", a.binary(function, &b).unwrap()),
                    format!("{wide:.60}")
                );
            }
        }
    }

    #[test]
    fn a_signalling_nan_keeps_its_bits() {
        let nan = Tensor::from_bits(Type::f32(), &[], vec![0xFF80_0001]).unwrap();
        assert_eq!(nan.stored_bits(), [0xFF80_0001]);
    }
}
