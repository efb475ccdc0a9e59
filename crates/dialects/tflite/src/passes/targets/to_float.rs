//! Has a quantized subgraph compute in floats, behind the same signature.

use mlir_analyzer_analysis::is_pure;
use mlir_analyzer_ir::{Dense, OpId, Place, Type};
use mlir_analyzer_rewrite::{
    Fallible, Greedy, Match, Matched, OrMiss, Patterns, Run, Val, pattern,
};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_tensor::require;

use super::placement::{Inference, is_cast, work_in};
use crate::names::tfl;

static INNER_CASTS: Patterns = Patterns::new(&[&[
    pattern!("fold_dequantize", &[tfl::DEQUANTIZE], |m| m
        .fold_to(m.operand(0)?.made_by(tfl::QUANTIZE)?.operand(0)?)),
    pattern!(&[tfl::DEQUANTIZE], restore_bias),
]]);

pub(crate) fn convert(run: &mut Run<'_>, function: OpId) -> Fallible {
    for op in work_in(run, function) {
        run.try_edit(op, wrap_in_casts)?;
    }
    Greedy::new(&[&INNER_CASTS]).apply_in(run, function).map(drop)
}

fn expressed(ty: Type) -> Option<Type> {
    Some(ty.with_element(Uniform::of(ty)?.expressed))
}

fn wrap_in_casts<'a>(m: Match<'a>) -> Matched {
    require!(Inference::of(m.op) != Inference::Float && !m.is(tfl::DEQUANTIZE));
    require!(is_pure(m.op, m.registry()), "`{}` may keep quantized state", m.name());
    let dequantize = |value: Val<'a>| {
        expressed(value.ty()).map_or(value, |ty| m.build(tfl::DEQUANTIZE, [value]).value(ty))
    };
    m.set_operands(m.all_operands().into_iter().map(dequantize).collect::<Vec<_>>())?;
    m.insert_at(Place::After(m.id()));
    for result in m.all_results().into_iter().filter(|_| !is_cast(m.op)) {
        let Some(ty) = expressed(result.ty()) else { continue };
        m.replace_uses(
            result,
            m.build(tfl::QUANTIZE, [result]).attr("qtype", result.ty()).value(result.ty()),
        )?;
        m.set_type(result, ty)?;
    }
    Ok(())
}

/// No kernel dequantizes 32 bits.
fn restore_bias(m: Match<'_>) -> Matched {
    let (bias, ty) = (m.operand(0)?, m.ty()?);
    let params = Uniform::of(bias.ty()).filter(|it| it.storage.is_int(32)).or_unrelated()?;
    let stored = bias.made_by(tfl::PSEUDO_QCONST)?.attr("value")?.as_dense().or_unrelated()?;
    let channels = params.scales.len();
    require!(ty.element() == Type::f32() && stored.ty().shape() == ty.shape());
    require!(params.axis.is_none_or(|axis| axis == 0 && ty.shape() == Some(&[channels as i64])));
    let count = if stored.is_splat() { channels } else { stored.len() };
    let real = |index: usize| {
        let (scale, zero_point) =
            (params.scales[index % channels], params.zero_points[index % channels]);
        Some(f64::from((stored.int(index)? as f32 - zero_point as f32) * scale as f32))
    };
    let reals = (0..count).map(real).collect::<Option<Vec<_>>>().or_unrelated()?;
    m.replace([m.constant(tfl::PSEUDO_CONST, Dense::from_floats(ty, reals))])
}
