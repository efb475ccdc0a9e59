//! Eigenvalues and singular values. Each gives `None` where the iteration does not converge.

use faer::linalg::solvers::{Eigen, SelfAdjointEigen, Svd};
use faer::{Mat, MatRef, Side};

use crate::{Matrix, Number};

/// `u`, the singular values in falling order, and the adjoint of `v`.
pub fn svd(a: &Matrix, is_full: bool) -> Option<(Matrix, Vec<Number>, Matrix)> {
    let a = finite(a)?;
    let svd = if is_full { Svd::new(a) } else { Svd::new_thin(a) }.ok()?;
    let values = svd.S().column_vector().iter().copied().collect();
    Some((svd.U().to_owned(), values, svd.V().adjoint().to_owned()))
}

/// The eigenvalues in rising order, and their vectors, from one triangle of `a`.
pub fn hermitian_eigen(a: &Matrix, is_lower: bool) -> Option<(Vec<Number>, Matrix)> {
    let whole = Matrix::from_fn(a.nrows(), a.ncols(), |row, column| match row == column {
        true => a[(row, column)].re.into(),
        false if (row > column) == is_lower => a[(row, column)],
        false => a[(column, row)].conj(),
    });
    let eigen = SelfAdjointEigen::new(finite(&whole)?, Side::Lower).ok()?;
    Some((eigen.S().column_vector().iter().copied().collect(), eigen.U().to_owned()))
}

/// The eigenvalues, and right eigenvectors of length 1 whose largest elements are real.
pub fn eigen(a: &Matrix) -> Option<(Vec<Number>, Matrix)> {
    let a = finite(a)?;
    // Only real arithmetic gives pairs that are exactly conjugate.
    let eigen = match a.col_iter().all(|column| column.iter().all(|it| it.im == 0.0)) {
        true => {
            Eigen::new_from_real(Mat::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)].re).as_ref())
        }
        false => Eigen::new(a),
    };
    let eigen = eigen.ok()?;
    let mut vectors = eigen.U().to_owned();
    for column in 0..vectors.ncols() {
        let vector = vectors.col_as_slice_mut(column);
        let largest = *vector.iter().max_by(|a, b| a.norm().total_cmp(&b.norm()))?;
        let scale = largest / largest.norm() * crate::reflectors::length(vector);
        vector.iter_mut().for_each(|it| *it /= scale);
    }
    Some((eigen.S().column_vector().iter().copied().collect(), vectors))
}

/// In the order of `values`, which are the eigenvalues of `a`.
pub fn left_eigenvectors(a: &Matrix, values: &[Number]) -> Option<Matrix> {
    let (conjugates, vectors) = eigen(&a.adjoint().to_owned())?;
    let mut unused: Vec<_> = (0..values.len()).collect();
    let mut nearest = |value: &Number| {
        let distance = |at: &usize| (conjugates[unused[*at]].conj() - value).norm();
        let best = (0..unused.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        Some(unused.remove(best))
    };
    let order: Vec<_> = values.iter().map(&mut nearest).collect::<Option<_>>()?;
    Some(Matrix::from_fn(a.nrows(), a.ncols(), |row, column| vectors[(row, order[column])]))
}

fn finite(a: &Matrix) -> Option<MatRef<'_, Number>> {
    a.col_iter().all(|column| column.iter().all(|it| it.is_finite())).then(|| a.as_ref())
}
