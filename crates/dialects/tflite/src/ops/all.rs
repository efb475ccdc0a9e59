//! What holds for every `tfl` op.

use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Call, Result, Results, Runs, Tensor, Value};
use mlir_analyzer_ir::{Attr, FloatKind, Op, Type};
use mlir_analyzer_rewrite::passes::evaluate::on_constants;
use mlir_analyzer_rewrite::{Conventions, Rewrites};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_tf::ops::all::{folded_bytes, same_type};
use mlir_analyzer_upstream::names::arith;

use super::layers::gives_element_of;
use crate::names::tfl::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.verify_trait(Trait::KeepsElementType, gives_element_of::<0>);
    rows.verify_trait(Trait::CompatibleOperandsAndResultType, same_type);
    rows.extend(Conventions {
        constant: |value, ty| match ty.is_none() {
            true => NO_VALUE,
            false if value.value_type() == Some(ty) && suits_arith(ty) => arith::CONSTANT,
            false => PSEUDO_CONST,
        },
        folded_bytes: |op| folded_bytes(op, op.is(RANGE)).filter(|_| tfl_folds(op)),
        has_vague_constants: true,
        ..Conventions::DEFAULT
    });
    rows.every_op().after(activate_results).fold(on_constants);
}

/// The integers of `arith` have no sign.
pub(crate) fn suits_arith(ty: Type) -> bool {
    let element = ty.element();
    let has_sign = element.is_integer() && element.width().is_none_or(|it| !element.is_int(it));
    element.as_dialect().is_none() && !has_sign
}

pub(crate) fn tfl_folds(op: Op<'_>) -> bool {
    let mut elements = op.operand_types().chain(op.result_types()).map(Type::element);
    let all_f32 = elements.clone().all(|ty| ty.is_none() || ty.as_float() == Some(FloatKind::F32));
    let activation = op.attr("fused_activation_function").and_then(Attr::as_case);
    if elements.any(|ty| ty.as_dialect().is_some()) || activation.is_some_and(|it| it != "NONE") {
        return false;
    }
    match op.name().as_str() {
        ADD | SUB | MUL | DIV | FLOOR_MOD | POW | MAXIMUM | MINIMUM | ABS | NEG | SIN | COS
        | LOG | SQRT | RSQRT | SQUARE | RELU | CAST | EQUAL | NOT_EQUAL | LESS | LESS_EQUAL
        | GREATER | GREATER_EQUAL | LOGICAL_AND | LOGICAL_OR | LOGICAL_NOT | BITWISE_XOR
        | SELECT | SUM | RANGE | RESHAPE | TRANSPOSE | SLICE | GATHER | EMBEDDING_LOOKUP
        | REVERSE_V2 => true,
        FLOOR | CEIL | EXP => all_f32,
        CONCATENATION => op.result_types().all(|ty| ty.static_shape().is_some()),
        FULLY_CONNECTED => {
            let batch = op.operand(0).and_then(|input| input.ty().shape()?.split_last());
            all_f32 && batch.is_some_and(|(_, batch)| batch.iter().all(|&size| size == 1))
        }
        _ => false,
    }
}

pub(crate) fn activate(call: &Call<'_>, x: Tensor) -> Result<Tensor> {
    match call.text("fused_activation_function") {
        "" | "NONE" => Ok(x),
        "RELU" => x.clamp_between(0.0, f64::INFINITY),
        "RELU6" => x.clamp_between(0.0, 6.0),
        "RELU_N1_TO_1" => x.clamp_between(-1.0, 1.0),
        "TANH" => x.unary(Unary::Tanh),
        _ => Err(call.unsupported("fused_activation_function")),
    }
}

/// A quantized op computes on the floats that its operands stand for, and so does this.
fn activate_results(call: &Call<'_>, results: Vec<Value>) -> Results {
    let finish = |value| match value {
        Value::Tensor(tensor) => activate(call, tensor).map(Value::from),
        other => Ok(other),
    };
    results.into_iter().map(finish).collect()
}
