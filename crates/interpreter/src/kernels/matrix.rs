//! Triangles and diagonals of the matrices in the last two axes.

use mlir_analyzer_tensor::require;
use num_complex::Complex64;

use super::compare::Comparison;
use super::view::View;
use crate::budget::work;
use crate::fault::Result;
use crate::tensor::Tensor;

impl Tensor {
    /// The number of rows, which must be that of columns.
    fn side(&self) -> Result<usize> {
        let [rows, columns] = [self.axis(-2)?, self.axis(-1)?].map(|axis| self.shape()[axis]);
        require!(rows == columns, "the matrices of {:?} are not square", self.shape());
        Ok(rows)
    }

    /// The lower factor, from the lower triangle.
    pub fn cholesky(&self) -> Result<Tensor> {
        let side = self.side()?;
        work(self.len().saturating_mul(side))?;
        let mut values = self.to_complex()?;
        for matrix in values.chunks_mut((side * side).max(1)) {
            for (row, column) in itertools::iproduct!(0..side, 0..side) {
                let known =
                    (0..column).map(|k| matrix[row * side + k] * matrix[column * side + k].conj());
                let rest = matrix[row * side + column] - known.sum::<Complex64>();
                matrix[row * side + column] = match column.cmp(&row) {
                    std::cmp::Ordering::Less => rest / matrix[column * side + column].re,
                    std::cmp::Ordering::Equal => rest.re.sqrt().into(),
                    std::cmp::Ordering::Greater => Complex64::ZERO,
                };
            }
        }
        Tensor::from_complex(self.element(), self.shape(), values)
    }

    /// The `x` for which this tensor's lower or upper triangle times `x` is `right`.
    pub fn solve_triangle(
        &self,
        right: &Tensor,
        lower: bool,
        unit_diagonal: bool,
    ) -> Result<Tensor> {
        let (side, last) = (self.side()?, self.rank() - 1);
        require!(
            right.rank() == self.rank() && right.shape()[..last] == self.shape()[..last],
            "{:?} and {:?} do not make a system of equations",
            self.shape(),
            right.shape()
        );
        if !lower {
            let flipped = self.reverse(&[-2, -1])?.solve_triangle(
                &right.reverse(&[-2])?,
                true,
                unit_diagonal,
            )?;
            return flipped.reverse(&[-2]);
        }
        work(right.len().saturating_mul(side))?;
        let (matrices, mut values, width) =
            (self.to_complex()?, right.to_complex()?, right.shape()[last]);
        for (matrix, x) in
            matrices.chunks((side * side).max(1)).zip(values.chunks_mut((side * width).max(1)))
        {
            for (row, column) in itertools::iproduct!(0..side, 0..width) {
                let known: Complex64 =
                    (0..row).map(|k| matrix[row * side + k] * x[k * width + column]).sum();
                let pivot = if unit_diagonal { Complex64::ONE } else { matrix[row * side + row] };
                x[row * width + column] = (x[row * width + column] - known) / pivot;
            }
        }
        Tensor::from_complex(right.element(), right.shape(), values)
    }

    /// True from diagonal `lowest` to `highest`, where those above the main one are positive.
    pub fn band(&self, lowest: i64, highest: i64) -> Result<Tensor> {
        let matrix = &self.shape()[self.axis(-2)?..];
        let diagonal = Tensor::iota(matrix, 1)?.sub(&Tensor::iota(matrix, 0)?)?;
        let bound = |number| Tensor::from_ints(diagonal.element(), &[], vec![number]);
        diagonal.clamp(&bound(lowest)?, &bound(highest)?)?.compare(Comparison::Equal, &diagonal)
    }

    /// One diagonal of each matrix, as a view.
    pub fn diagonal(&self, offset: i64) -> Result<View> {
        let (rows, mut view) = (self.axis(-2)?, self.view());
        let moved = if offset < 0 { rows } else { rows + 1 };
        let skipped = offset.unsigned_abs() as usize;
        require!(skipped == 0 || skipped < self.shape()[moved], "there is no diagonal {offset}");
        view.narrow(moved, skipped, self.shape()[moved] - skipped, 1);
        let [(height, down), (width, across)] = [view.axes[rows], view.axes[rows + 1]];
        view.axes.splice(rows.., [(height.min(width), down + across)]);
        Ok(view)
    }
}
