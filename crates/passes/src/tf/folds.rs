//! TensorFlow's ops that do nothing, or whose result some constant operand decides.

use mlir_analyzer_analysis::is_pure;
use mlir_analyzer_ir::Dense;
use mlir_analyzer_rewrite::sizes::{inverse, is_run_from};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, note_zero, pattern, require};
use mlir_analyzer_schema::Trait;

use super::constant;
use crate::unchanged::{same_static_shape, same_type};

pub(crate) const FOLDS: &[Pattern] = &[
    pattern("tf.Cast", same_type),
    pattern("tf.Reshape tf.BroadcastTo tf.Sum", same_static_shape),
    pattern("tf.BroadcastTo", broadcast_splat),
    pattern("tf.Tile", |m| unless_stretched(m, 1.0, false)),
    pattern("tf.Transpose", identity_transpose),
    pattern("tf.Transpose", inverse_transposes),
    pattern("tf.AddV2 tf.Sub", |m| unless_stretched(m, 0.0, true)),
    pattern("tf.Mul tf.Div tf.RealDiv tf.Pow", |m| unless_stretched(m, 1.0, true)),
    pattern("tf.AddN", sum_with_zeros),
    pattern("tf.Pow", zeroth_power),
    pattern("tf.LeakyRelu", |m| {
        require!(m.float("alpha")? == 1.0);
        same_type(m)
    }),
    pattern("tf.LogicalAnd", and_false),
    pattern("tf.Conj tf.Reciprocal", twice_is_nothing),
    pattern("tf.Empty", empty),
    pattern("tf.*", no_elements),
];

fn broadcast_splat(m: Match<'_>) -> Matched {
    let (splat, ty) = (m.operand(0)?.dense()?, m.ty()?);
    require!(
        splat.is_splat() && ty.static_shape().is_some() && ty.element() == splat.ty().element()
    );
    m.fold_to_constant(splat.with_type(ty))
}

fn identity_transpose(m: Match<'_>) -> Matched {
    let [input, permutation] = m.operands()?;
    require!(is_run_from(0, &permutation.ints()?));
    m.fold_to(input)
}

fn inverse_transposes(m: Match<'_>) -> Matched {
    let [transposed, outer] = m.operands()?;
    let first = transposed.made_by("tf.Transpose")?;
    // One that is outside a cluster was put there to run on the host.
    require!(first.op.block() == m.op.block() || !m.parent()?.is("tf_device.cluster"));
    require!(inverse(&outer.ints()?) == Some(first.operand(1)?.ints()?));
    m.fold_to(first.operand(0)?)
}

/// `x + 0` and `x * 1`, unless the constant could stretch `x`.
fn unless_stretched(m: Match<'_>, neutral: f64, broadcasts: bool) -> Matched {
    let [kept, other] = m.operands()?;
    require!(other.is_splat_of(neutral) && other.element().as_complex().is_none());
    require!(!broadcasts || other.ty().rank() == Some(0) || kept.static_shape().is_ok());
    if neutral == 0.0 {
        note_zero(m, other, m.is("tf.Sub"));
    }
    m.fold_to(kept)
}

fn sum_with_zeros(m: Match<'_>) -> Matched {
    let terms = m.all_operands();
    if let [only] = *terms {
        return m.fold_to(only);
    }
    let mut others = terms.iter().copied().filter(|term| !term.is_splat_of(0.0));
    let kept: Val<'_> = others.next().or(terms.first().copied()).or_unrelated()?;
    require!(others.next().is_none() && kept.static_shape().is_ok());
    terms.iter().filter(|&&term| term != kept).for_each(|&zero| note_zero(m, zero, false));
    m.fold_to(kept)
}

fn zeroth_power(m: Match<'_>) -> Matched {
    require!(m.operand(1)?.is_splat_of(0.0) && m.result()?.static_shape().is_ok());
    m.fold_to_constant(Dense::splat(m.ty()?, 1.0))
}

fn and_false(m: Match<'_>) -> Matched {
    let is_false = |operand: &Val<'_>| operand.is_splat_of(0.0) && operand.static_shape().is_ok();
    m.fold_to_constant(
        m.all_operands().into_iter().find(is_false).or_unrelated()?.constant()?.clone(),
    )
}

fn twice_is_nothing(m: Match<'_>) -> Matched {
    let input = m.operand(0)?.made_by(m.name())?.operand(0)?;
    require!(
        !input.element().is_integer(),
        "the reciprocal of an integer is rounded, so a second does not undo it"
    );
    if m.is("tf.Reciprocal") {
        m.inexact("if the first reciprocal rounds");
    }
    m.fold_to(input)
}

/// Its elements may be anything, and so zeros.
fn empty(m: Match<'_>) -> Matched {
    let ty = m.ty()?;
    m.operand(0)?.constant()?;
    require!(ty.static_shape().is_some() && Dense::element_bytes(ty.element()).is_some());
    m.fold_to_constant(Dense::splat(ty, 0.0))
}

fn no_elements(m: Match<'_>) -> Matched {
    let mut types = m.op.result_types();
    require!(
        types.len() > 0
            && types.all(|ty| ty.element_count() == Some(0) && ty.element().width().is_some())
    );
    require!(
        is_pure(m.op, m.registry()) && !m.has(Trait::ConstantLike) && !m.has(Trait::NoConstantFold)
    );
    m.replace(m.op.result_types().map(|ty| constant(m, Dense::from_ints(ty, []))))
}
