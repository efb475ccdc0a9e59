//! Householder reflections, `1 - tau * v * v'`. Programs see each `tau` and `v`, and faer scales
//! its own in another way.

use crate::{Matrix, Number};

pub(crate) fn length(vector: &[Number]) -> f64 {
    vector.iter().fold(0.0, |all, it| all.hypot(it.norm()))
}

/// Clears a column below `row`, and stores `v` there. Gives `tau`.
fn clear_below(a: &mut Matrix, row: usize, column: usize) -> Number {
    let x = &mut a.col_as_slice_mut(column)[row..];
    let first = x[0];
    if first.im == 0.0 && length(&x[1..]) == 0.0 {
        return Number::ZERO;
    }
    let image = -length(x).copysign(first.re);
    x.iter_mut().for_each(|it| *it = it.fdiv(first - image));
    x[0] = image.into();
    let (tau, v) = ((image - first) / image, stored(a, row, column));
    for other in column + 1..a.ncols() {
        reflect(&mut a.col_as_slice_mut(other)[row..], &v, tau.conj());
    }
    tau
}

/// The `v` that is stored below `row`, from its leading 1 on.
fn stored(a: &Matrix, row: usize, column: usize) -> Vec<Number> {
    [&[Number::ONE], &a.col_as_slice(column)[row + 1..]].concat()
}

fn reflect(x: &mut [Number], v: &[Number], tau: Number) {
    let share = tau * v.iter().zip(&*x).map(|(v, x)| v.conj() * x).sum::<Number>();
    x.iter_mut().zip(v).for_each(|(x, v)| *x -= share * v);
}

/// Replaces `a` with `r` and the reflections, and gives their `tau`s.
pub fn qr(a: &mut Matrix) -> Vec<Number> {
    (0..a.nrows().min(a.ncols())).map(|step| clear_below(a, step, step)).collect()
}

/// As [`qr`], taking the longest column at each step. Also gives where each column came from.
pub fn qr_with_pivots(a: &mut Matrix) -> (Vec<Number>, Vec<usize>) {
    let mut order: Vec<_> = (0..a.ncols()).collect();
    let steps = 0..a.nrows().min(a.ncols());
    let step = |step: usize| {
        let lengths =
            (step..a.ncols()).map(|column| (length(&a.col_as_slice(column)[step..]), column));
        let best = lengths.rev().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(step, |it| it.1);
        order.swap(step, best);
        for row in 0..a.nrows() {
            (a[(row, step)], a[(row, best)]) = (a[(row, best)], a[(row, step)]);
        }
        clear_below(a, step, step)
    };
    (steps.map(step).collect(), order)
}

/// Multiplies `c` from the left by the `q` whose reflections are in `a`, or by its adjoint.
pub fn times_q(a: &Matrix, taus: &[Number], c: &mut Matrix, is_adjoint: bool) {
    for turn in 0..taus.len() {
        let step = if is_adjoint { turn } else { taus.len() - 1 - turn };
        let (v, tau) =
            (stored(a, step, step), if is_adjoint { taus[step].conj() } else { taus[step] });
        (0..c.ncols()).for_each(|column| reflect(&mut c.col_as_slice_mut(column)[step..], &v, tau));
    }
}

/// Replaces `a` with a similar matrix that is zero below its first subdiagonal, where the
/// reflections are stored. Gives their `tau`s.
pub fn hessenberg(a: &mut Matrix) -> Vec<Number> {
    let side = a.nrows();
    let step = |next: usize| {
        let (tau, v) = (clear_below(a, next, next - 1), stored(a, next, next - 1));
        for row in 0..side {
            let share = tau * v.iter().zip(next..).map(|(v, at)| a[(row, at)] * v).sum::<Number>();
            v.iter().zip(next..).for_each(|(v, at)| a[(row, at)] -= share * v.conj());
        }
        tau
    };
    (1..side).map(step).collect()
}
