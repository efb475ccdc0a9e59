//! TFLite's ops that do nothing, or whose result a type or some constant operand decides.

use mlir_analyzer_ir::FloatKind;
use mlir_analyzer_rewrite::{Match, Matched, Pattern, Val, note_zero, pattern, require};

use crate::unchanged::{same_static_shape, same_type};

pub(crate) const FOLDS: &[Pattern] = &[
    pattern("tfl.cast", same_type),
    pattern("tfl.squeeze", |m| m.result()?.rank().and_then(|_| same_type(m))),
    pattern("tfl.reshape tfl.slice", same_static_shape),
    pattern("tfl.strided_slice", whole_strided_slice),
    pattern("tfl.pad tfl.padv2", |m| {
        require!(m.operand(1)?.is_splat_of(0.0));
        same_type(m)
    }),
    pattern("tfl.dynamic_update_slice", whole_update),
    pattern("tfl.concatenation", without_empty_parts),
    pattern("tfl.add tfl.sub", |m| {
        note_zero(m, m.operand(1)?, m.is("tfl.sub"));
        without_neutral(m, |value| value == 0.0)
    }),
    pattern("tfl.mul tfl.div", |m| without_neutral(m, |value| value == 1.0)),
    pattern("tfl.maximum", |m| without_extreme(m, -1.0)),
    pattern("tfl.minimum", |m| without_extreme(m, 1.0)),
    pattern("tfl.mul", times_zero),
    pattern("tfl.shape", |m| integers(m, m.operand(0)?.static_shape()?)),
    pattern("tfl.rank", |m| integers(m, &[m.operand(0)?.rank()? as i64])),
];

fn whole_strided_slice(m: Match<'_>) -> Matched {
    require!(m.operand(3)?.is_splat_of(1.0));
    require!(
        ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"]
            .iter()
            .all(|mask| m.int(mask).is_ok_and(|it| it == 0))
    );
    same_static_shape(m)
}

/// The start is clamped so that the update fits, so one of the whole size starts at 0.
fn whole_update(m: Match<'_>) -> Matched {
    let [input, update, start] = m.operands()?;
    require!(input.static_shape()? == update.static_shape()? && start.is_splat_of(0.0));
    m.fold_to(update)
}

fn has_no_activation(m: Match<'_>) -> bool {
    m.text("fused_activation_function").unwrap_or("NONE") == "NONE"
}

fn without_empty_parts(m: Match<'_>) -> Matched {
    let is_kept = |part: &Val<'_>| part.ty().element_count() != Some(0);
    let kept: Vec<_> = m.all_operands().into_iter().filter(is_kept).collect();
    require!(
        m.ty()?.element_count() != Some(0) && m.result()?.shape().is_ok_and(|it| !it.contains(&0))
    );
    match *kept {
        [only] if has_no_activation(m) && only.ty() == m.ty()? => m.fold_to(only),
        [_, ..] if kept.len() < m.op.operand_ids().len() => m.set_operands(kept),
        _ => Ok(()),
    }
}

fn without_neutral(m: Match<'_>, is_neutral: impl Fn(f64) -> bool) -> Matched {
    let [kept, other] = m.operands()?;
    require!(
        has_no_activation(m)
            && other.element().as_dialect().is_none()
            && is_neutral(other.splat()?)
    );
    let may_stretch =
        other.ty().element_count() != Some(1) || other.rank()? > kept.rank().unwrap_or(0);
    require!(!may_stretch || kept.static_shape().is_ok());
    m.fold_to(kept)
}

/// The greatest float of that sign, or infinity.
fn without_extreme(m: Match<'_>, sign: f64) -> Matched {
    let greatest = match m.ty()?.element().as_float() {
        Some(FloatKind::F32) => f32::MAX.into(),
        Some(FloatKind::F64) => f64::MAX,
        _ => f64::INFINITY,
    };
    if m.operand(1)?.splat()?.is_finite() {
        m.inexact("if x is infinite");
    }
    without_neutral(m, |value| value * sign >= greatest)
}

fn times_zero(m: Match<'_>) -> Matched {
    let zero = m.operand(1)?;
    require!(
        has_no_activation(m) && zero.is_splat_of(0.0) && zero.element().as_dialect().is_none()
    );
    zero.static_shape()?;
    if !zero.element().is_integer() {
        m.inexact("if x is NaN, infinite or negative");
    }
    m.fold_to(zero)
}

fn integers(m: Match<'_>, values: &[i64]) -> Matched {
    let ty = m.ty()?;
    require!(ty.element().is_integer() && ty.element_count() == Some(values.len() as i64));
    m.fold_to_constant(m.indices(ty, values.iter().copied()))
}
