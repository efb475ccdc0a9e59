//! Arithmetic on the sizes and axes that patterns read.

use std::ops::Range;

use mlir_analyzer_ir::Dense;

/// `None` if it overflows, or a size is dynamic.
pub fn product(sizes: &[i64]) -> Option<i64> {
    sizes.iter().try_fold(1i64, |product, &size| product.checked_mul(size).filter(|_| size >= 0))
}

/// Whether `numbers` count up from `start`.
pub fn is_run_from(start: i64, numbers: &[i64]) -> bool {
    numbers.iter().zip(0..).all(|(&number, index)| start.checked_add(index) == Some(number))
}

/// The order that undoes `order`. `None` unless that is a permutation.
pub fn inverse(order: &[i64]) -> Option<Vec<i64>> {
    let mut inverse = vec![None; order.len()];
    for (index, &axis) in (0..).zip(order) {
        *inverse.get_mut(usize::try_from(axis).ok()?)? = Some(index);
    }
    inverse.into_iter().collect()
}

/// What `SAME` adds before and after an axis of that size, for a window that spans `window`.
pub fn same_padding(size: i64, window: i64, stride: i64) -> Option<[i64; 2]> {
    let last = size.checked_sub(1).filter(|&it| it >= 0)?;
    let total = window.checked_sub(last.checked_rem(stride)? + 1)?.max(0);
    Some([total / 2, total - total / 2])
}

/// The positions that between them have every value of a constant.
pub fn stored_indices(dense: &Dense) -> Range<usize> {
    0..if dense.is_splat() { 1 } else { dense.len() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_permutation_has_an_inverse() {
        assert_eq!(inverse(&[0, 3, 1, 2]), Some(vec![0, 2, 3, 1]));
        for order in [[0, 0], [0, 2], [-1, 0]] {
            assert_eq!(inverse(&order), None);
        }
    }

    #[test]
    fn same_padding_puts_the_odd_element_last() {
        assert_eq!(same_padding(224, 3, 2), Some([0, 1]));
        assert_eq!(same_padding(5, 3, 1), Some([1, 1]));
        assert_eq!(same_padding(0, 3, 1), None);
    }
}
