//! The conditions under which common rewrites of floats are exact.

use mlir_analyzer_ir::Dense;

use crate::sizes::stored_indices;
use crate::{Match, Val};

/// For a rewrite that drops the adding or subtracting of `zero`. Only -0 adds nothing to -0.
pub fn note_zero(m: Match<'_>, zero: Val<'_>, is_subtracted: bool) {
    let is_neutral = zero.splat().is_ok_and(|it| it.is_sign_negative() != is_subtracted);
    if !(zero.element().is_integer() || zero.element().is_float() && is_neutral) {
        m.inexact("if x is -0");
    }
}

/// For a rewrite that multiplies by the reciprocal of `divisor`, a constant of `f32`.
pub fn note_reciprocal(m: Match<'_>, divisor: &Dense) {
    const FRACTION: u32 = (1 << (f32::MANTISSA_DIGITS - 1)) - 1;
    let is_exact = |it: f32| it.to_bits() & FRACTION == 0 && !it.recip().is_subnormal();
    if !stored_indices(divisor).all(|at| divisor.float(at).is_some_and(|it| is_exact(it as f32))) {
        m.inexact("unless the divisor is a power of two");
    }
}
