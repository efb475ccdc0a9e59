//! Runs an op whose operands are constants, where upstream would.
//!
//! The interpreter can run more than upstream folds. Folding those too would change what later
//! passes match, so each dialect has upstream's limits.

use mlir_analyzer_analysis::is_pure;
use mlir_analyzer_interpreter::fold;
use mlir_analyzer_ir::{Attr, Op, Type};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::cast_compatible;

use crate::{Conventions, Match, Matched, OrMiss, Val};

/// The most that operands may take, and that a result may store.
pub const LARGE_BYTES: u64 = 128 << 20;

pub fn on_constants(m: Match<'_>) -> Matched {
    let operands = m.op.operand_ids().iter().map(|&operand| m.val(operand).constant());
    let operands: Vec<_> = operands.collect::<Matched<_>>()?;
    let values = evaluate(m.op, &operands, m.registry()).or_unrelated()?;
    m.replace(
        values.into_iter().zip(m.op.result_types()).map(|(value, ty)| materialize(m, value, ty)),
    )
}

/// A constant in the op's dialect. Its value may have a static shape where `ty` has not.
pub fn materialize(m: Match<'_>, value: Attr, ty: Type) -> Val<'_> {
    match (Conventions::of(m.op.name().dialect(), m.registry()).constant)(&value, ty) {
        name if value.value_type() == Some(ty) => m.constant(name, value),
        name => m.build(name, []).attr("value", value).value(ty),
    }
}

/// The results of `op` for these operands.
pub fn evaluate(op: Op<'_>, operands: &[&Attr], registry: &Registry) -> Option<Vec<Attr>> {
    let is_excluded = [Trait::NoConstantFold, Trait::ConstantLike, Trait::Call, Trait::Terminator]
        .iter()
        .any(|&which| registry.has_trait(op, which));
    if is_excluded
        || operands.is_empty()
        || op.regions().len() > 0
        || op.result_ids().is_empty()
        || !is_pure(op, registry)
    {
        return None;
    }
    let conventions = Conventions::of(op.name().dialect(), registry);
    let most_bytes = (conventions.folded_bytes)(op)?;
    let operands: Vec<_> = operands.iter().copied().map(Some).collect();
    let values = fold(op, &operands, registry, most_bytes as usize)?;
    let fits = |(value, ty): (&Attr, Type)| {
        value.value_type().is_some_and(|own| {
            own == ty || conventions.has_vague_constants && cast_compatible(own, ty)
        })
    };
    (values.len() == op.result_ids().len() && values.iter().zip(op.result_types()).all(fits))
        .then_some(values)
}
