//! MLIR's test of whether written sizes can be those of one value. It ignores bounds, which
//! [`Shape::may_equal`](crate::Shape::may_equal) heeds.

use mlir_analyzer_ir::{DYNAMIC, Type};

/// Whether the sizes are equally many, and equal wherever both are static.
pub fn sizes_compatible(a: &[i64], b: &[i64]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| a == b || a == DYNAMIC || b == DYNAMIC)
}

/// Whether neither type is shaped, or both are and their sizes do not contradict each other.
pub fn shapes_compatible(a: Type, b: Type) -> bool {
    a.is_shaped() == b.is_shaped()
        && a.shape().zip(b.shape()).is_none_or(|(a, b)| sizes_compatible(a, b))
}
