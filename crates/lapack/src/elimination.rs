//! Gaussian elimination. Unlike faer's, it goes on past a pivot of zero, as a determinant needs.

use crate::{Matrix, Number};

/// Replaces `a` with its two factors, and gives the row with which each row was exchanged.
pub fn lu(a: &mut Matrix) -> Vec<usize> {
    let (rows, columns) = a.shape();
    let eliminate = |step: usize| {
        let size = |row: usize| a[(row, step)].l1_norm();
        let best =
            (step..rows).fold(step, |best, row| if size(row) > size(best) { row } else { best });
        (0..columns).for_each(|column| a.col_as_slice_mut(column).swap(step, best));
        let pivot = a[(step, step)];
        if pivot != Number::ZERO {
            a.col_as_slice_mut(step)[step + 1..].iter_mut().for_each(|it| *it = it.fdiv(pivot));
        }
        let factors = a.col_as_slice(step)[step + 1..].to_vec();
        for column in step + 1..columns {
            let (above, below) = a.col_as_slice_mut(column).split_at_mut(step + 1);
            below.iter_mut().zip(&factors).for_each(|(it, factor)| *it -= factor * above[step]);
        }
        best
    };
    (0..rows.min(columns)).map(eliminate).collect()
}

/// Replaces `b` with the solution, or gives the row of a pivot that is zero. Row `i` of the system
/// is `below[i]`, `diagonal[i]` and `above[i]`.
pub fn solve_tridiagonal(
    [below, diagonal, above]: [&[Number]; 3],
    b: &mut Matrix,
) -> Result<(), usize> {
    let count = diagonal.len();
    // Each from its diagonal on. An exchange of rows fills the third place.
    let mut rows: Vec<[Number; 3]> = Vec::new();
    for at in 0..count {
        let mut next = [diagonal[at], above[at], Number::ZERO];
        if let Some(last) = rows.last_mut() {
            next = [below[at], diagonal[at], above[at]];
            if next[0].l1_norm() > last[0].l1_norm() {
                std::mem::swap(last, &mut next);
                (0..b.ncols()).for_each(|column| b.col_as_slice_mut(column).swap(at - 1, at));
            }
            let factor = next[0].fdiv(last[0]);
            next = [next[1] - factor * last[1], next[2] - factor * last[2], Number::ZERO];
            for column in 0..b.ncols() {
                b[(at, column)] = b[(at, column)] - factor * b[(at - 1, column)];
            }
        }
        rows.push(next);
    }
    if let Some(singular) = rows.iter().position(|row| row[0] == Number::ZERO) {
        return Err(singular);
    }
    for column in 0..b.ncols() {
        let x = b.col_as_slice_mut(column);
        for (at, row) in rows.iter().enumerate().rev() {
            let known: Number = row[1..].iter().zip(&x[at + 1..]).map(|(a, x)| a * x).sum();
            x[at] = (x[at] - known).fdiv(row[0]);
        }
    }
    Ok(())
}
