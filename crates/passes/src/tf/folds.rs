//! The folds of TensorFlow's ops.

use mlir_analyzer_ir::Dense;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, pattern, require};

pub(crate) const FOLDS: &[Pattern] = &[
    pattern("tf.Cast", |m| m.fold_to(m.operand(0)?)),
    pattern("tf.Reshape tf.BroadcastTo", |m| {
        m.result()?.static_shape().and(m.fold_to(m.operand(0)?))
    }),
    pattern("tf.BroadcastTo", broadcast_splat),
    pattern("tf.Shape", |m| integers(m, m.operand(0)?.static_shape()?)),
    pattern("tf.Rank", |m| integers(m, &[m.operand(0)?.rank()? as i64])),
    pattern("tf.Size", |m| integers(m, &[m.operand(0)?.ty().element_count().or_unrelated()?])),
    pattern("tf.Transpose", identity_transpose),
    pattern("tf.AddV2 tf.Sub", |m| without_neutral(m, 0.0)),
    pattern("tf.Mul tf.Div tf.RealDiv", |m| without_neutral(m, 1.0)),
];

fn integers(m: Match<'_>, values: &[i64]) -> Matched {
    let ty = m.ty()?;
    require!(ty.element().is_integer() && ty.element_count() == Some(values.len() as i64));
    m.fold_to_constant(Dense::from_ints(ty, values.iter().copied()))
}

fn broadcast_splat(m: Match<'_>) -> Matched {
    let (splat, ty) = (m.operand(0)?.dense()?, m.ty()?);
    require!(
        splat.is_splat() && ty.static_shape().is_some() && ty.element() == splat.ty().element()
    );
    m.fold_to_constant(splat.with_type(ty))
}

fn identity_transpose(m: Match<'_>) -> Matched {
    let [input, permutation] = m.operands()?;
    require!(permutation.ints()?.into_iter().zip(0..).all(|(axis, index)| axis == index));
    m.fold_to(input)
}

/// `x + 0` and `x * 1`, unless the constant could stretch `x`.
fn without_neutral(m: Match<'_>, neutral: f64) -> Matched {
    let [kept, other] = m.operands()?;
    require!(other.is_splat_of(neutral) && other.element().as_complex().is_none());
    require!(other.ty().rank() == Some(0) || kept.static_shape().is_ok());
    m.fold_to(kept)
}
