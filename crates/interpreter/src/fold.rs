//! Constant folding: one op, run on constants.

use mlir_analyzer_ir::{Attr, Dense, Op, Type};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::Uniform;

use crate::budget::{self, ELEMENT_BYTES, Limits};
use crate::machine::Machine;
use crate::tensor::Tensor;
use crate::value::Value;

/// How much larger than its operands and results a kernel's intermediate values may be.
const WORKSPACE: usize = 8;

/// The results of `op`, given the `value` of each operand that is a constant.
///
/// A tensor has the shape that was computed, even if its written type is dynamic. There are no
/// results if the op is not supported, needs an unknown operand, has an effect, draws random
/// numbers, traps, gives a quantized tensor, or gives more than `most_bytes` of stored elements. A
/// splat counts as one element.
pub fn fold(
    op: Op<'_>,
    operands: &[Option<&Attr>],
    registry: &Registry,
    most_bytes: usize,
) -> Option<Vec<Attr>> {
    let info = registry.info_of(op)?;
    let is_pure = info.has(Trait::Pure) || info.has(Trait::RecursiveEffects);
    if !is_pure || op.result_ids().is_empty() || operands.len() != op.operand_ids().len() {
        return None;
    }
    let results = budget::within(limits(operands, most_bytes), || {
        let values = operands.iter().zip(op.operand_types()).map(|(&attr, ty)| operand(attr, ty));
        Machine::new(registry, None).apply(op, values.collect()).ok()
    })?;
    let constants =
        results.iter().zip(op.result_types()).map(|(value, ty)| constant(value.tensor().ok()?, ty));
    let constants: Vec<_> = constants.collect::<Option<_>>()?;
    (constants.iter().map(stored_bytes).sum::<usize>() <= most_bytes).then_some(constants)
}

fn limits(operands: &[Option<&Attr>], most_bytes: usize) -> Limits {
    const LEAST_ELEMENTS: usize = 1 << 14;
    let given: usize = operands.iter().flatten().copied().map(stored_bytes).sum();
    let elements = most_bytes.saturating_add(given).saturating_add(LEAST_ELEMENTS);
    let bytes = elements.saturating_mul(WORKSPACE * ELEMENT_BYTES).min(Limits::default().bytes);
    Limits { steps: (elements.min(bytes) as u64).min(1 << 24), iterations: 0, bytes }
}

fn operand(attr: Option<&Attr>, ty: Type) -> Value {
    let value = |attr| Value::from(Tensor::from_attr(attr).ok()?).fit(ty).ok();
    if ty.is_none() { Value::Nothing } else { attr.and_then(value).unwrap_or(Value::Unknown) }
}

fn constant(tensor: &Tensor, ty: Type) -> Option<Attr> {
    if tensor.element() != ty.element() || Uniform::of(ty).is_some() {
        return None;
    }
    let dense = tensor.to_dense();
    match ty.static_shape() {
        Some(_) => Some(dense.with_type(ty).into()),
        None if ty.is_tensor() => Some(dense.into()),
        None if ty.is_float() => Some(Attr::float(dense.float(0)?, ty)),
        None => Some(Attr::int(dense.int(0)?, ty)),
    }
}

fn stored_bytes(attr: &Attr) -> usize {
    let text = |dense: &Dense| {
        dense.strings().unwrap_or_default().iter().map(|it| it.len()).sum::<usize>()
    };
    attr.as_dense().map_or(0, |dense| dense.bytes().len() + text(dense))
}
