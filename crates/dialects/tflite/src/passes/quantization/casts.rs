//! The pairs of casts that mark a float value with its quantization parameters.

use mlir_analyzer_ir::{Attr, Body, NewOp, Op, OpId, Place, Type, Value};
use mlir_analyzer_rewrite::{Fallible, Match, Matched, Run, Val, insert_value, replace_value};
use mlir_analyzer_tf::names::{quantfork, quantization};
use mlir_analyzer_upstream::names::arith;

use crate::names::tfl;

pub(crate) const QUANTIZE: &[&str] = &[quantfork::QCAST, quantization::QCAST];
pub(crate) const DEQUANTIZE: &[&str] = &[quantfork::DCAST, quantization::DCAST];
pub(crate) const STATISTICS: &[&str] = &[quantfork::STATS, quantization::STATS];
/// Marks a cast that a pass has inferred, and that may go again without changing the model.
pub(crate) const VOLATILE: &str = "volatile";

fn is_one_of(op: Op<'_>, names: &[&str]) -> bool {
    op.is_exact() && names.contains(&op.name().as_str())
}

pub(crate) fn is_quantize(op: Op<'_>) -> bool {
    is_one_of(op, QUANTIZE)
}

pub(crate) fn is_dequantize(op: Op<'_>) -> bool {
    is_one_of(op, DEQUANTIZE)
}

pub(crate) fn is_statistics(op: Op<'_>) -> bool {
    is_one_of(op, STATISTICS)
}

/// What `value` is dequantized from.
pub(crate) fn before_dequantize(value: Value<'_>) -> Option<Value<'_>> {
    value.producer().filter(|&op| is_dequantize(op))?.operand(0)
}

/// What `value` is quantized to, if that is its one use.
pub(crate) fn after_quantize(value: Value<'_>) -> Option<Value<'_>> {
    value.sole_user().filter(|&op| is_quantize(op))?.result(0)
}

/// The names under which new casts are made.
#[derive(Clone, Copy)]
pub(crate) struct Casts {
    quantize: &'static str,
    dequantize: &'static str,
}

impl Casts {
    pub(crate) const QUANTFORK: Casts =
        Casts { quantize: quantfork::QCAST, dequantize: quantfork::DCAST };
    pub(crate) const QUANTIZATION: Casts =
        Casts { quantize: quantization::QCAST, dequantize: quantization::DCAST };

    pub(crate) fn quantize<'a>(self, m: Match<'a>, value: Val<'a>, element: Type) -> Val<'a> {
        m.build(self.quantize, [value]).value(value.ty().with_element(element))
    }

    pub(crate) fn quantize_volatile<'a>(
        self,
        m: Match<'a>,
        value: Val<'a>,
        element: Type,
    ) -> Val<'a> {
        let cast = m.build(self.quantize, [value]).attr(VOLATILE, Attr::unit());
        cast.value(value.ty().with_element(element))
    }

    pub(crate) fn dequantize<'a>(self, m: Match<'a>, value: Val<'a>, ty: Type) -> Val<'a> {
        m.build(self.dequantize, [value]).value(ty)
    }

    /// `value`, quantized to `element` and dequantized again.
    pub(crate) fn pair<'a>(self, m: Match<'a>, value: Val<'a>, element: Type) -> Val<'a> {
        self.dequantize(m, self.quantize(m, value, element), value.ty())
    }

    pub(crate) fn volatile_pair<'a>(self, m: Match<'a>, value: Val<'a>, element: Type) -> Val<'a> {
        self.dequantize(m, self.quantize_volatile(m, value, element), value.ty())
    }

    /// Puts a pair between the op's one result and its users.
    pub(crate) fn pair_after(self, m: Match<'_>, element: Type) -> Matched {
        m.insert_at(Place::After(m.id()));
        m.replace_uses(m.result()?, self.pair(m, m.result()?, element))
    }
}

/// Runs `prepare` with TFLite's casts and constants spelled as `quantfork` and `arith` do, so that
/// it need know no others, and then spells all casts as TFLite does.
pub(crate) fn with_neutral_ops(
    run: &mut Run<'_>,
    prepare: impl FnOnce(&mut Run<'_>) -> Fallible,
) -> Fallible {
    let Casts { quantize, dequantize } = Casts::QUANTFORK;
    for op in run.ops_named(&[tfl::QUANTIZE]) {
        run.body.rename_op(op, quantize);
        *run.body.attrs_mut(op) = Default::default();
    }
    for op in run.ops_named(&[tfl::DEQUANTIZE]) {
        run.body.rename_op(op, dequantize);
    }
    for op in run.ops_named(&[tfl::PSEUDO_CONST]) {
        respell_constant(run.body, op);
    }
    prepare(run)?;
    for op in run.ops_named(&[quantize, dequantize]) {
        let ty = run.body.op(op).result_types().next().filter(|ty| ty.is_tensor());
        match ty {
            Some(ty) if run.body.op(op).is(quantize) => {
                run.body.rename_op(op, tfl::QUANTIZE);
                run.body.attrs_mut(op).set("qtype", ty);
            }
            Some(_) => run.body.rename_op(op, tfl::DEQUANTIZE),
            None => {}
        }
    }
    Ok(())
}

/// The constant's value, if an `arith.constant` can give it.
pub(crate) fn arith_value(constant: Op<'_>) -> Option<&Attr> {
    let (value, ty) = (constant.attr("value")?, constant.result(0)?.ty());
    let element = ty.element();
    let is_plain = element.is_float() || element.width().is_some_and(|width| element.is_int(width));
    (is_plain && value.value_type() == Some(ty)).then_some(value)
}

fn respell_constant(body: &mut Body, id: OpId) {
    let op = body.op(id);
    let (Some(value), Some(old)) = (arith_value(op), op.result(0)) else { return };
    let (new, old) =
        (NewOp::new(arith::CONSTANT).attr("value", value.clone()).results([old.ty()]), old.id());
    let new = insert_value(body, id, Place::Before(id), new);
    replace_value(body, old, new);
    body.erase(id);
}
