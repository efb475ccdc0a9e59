//! What holds for every `tf` op.

use itertools::Itertools;
use mlir_analyzer_analysis::is_pure;
use mlir_analyzer_ir::{Code, Dense, Diagnostic, Op, Type};
use mlir_analyzer_rewrite::passes::evaluate::{LARGE_BYTES, on_constants};
use mlir_analyzer_rewrite::{Conventions, Match, Matched, Rewrites};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::types::value_element;
use mlir_analyzer_semantics::verify::{Check, Verdict};
use mlir_analyzer_tensor::{require, shapes_compatible};

use crate::names::tf::*;
use crate::passes::canonical::constant;
use crate::passes::conventions::new_cast;

/// Results of at most this size may be folded however small the operands are.
const SMALL_BYTES: u64 = 8 << 10;
/// Three scalars can ask for a range of any length, and a long one is better computed when needed.
const RANGE_BYTES: u64 = 1 << 20;

pub(crate) const TF_CONSTANTS: Conventions =
    Conventions { constant: |_, _| CONST, ..Conventions::DEFAULT };

pub(crate) fn register(rows: &mut Hooks) {
    rows.verify_trait(Trait::CompatibleOperandsAndResultElementType, same_element);
    rows.verify_trait(Trait::CompatibleOperandsAndResultType, same_type);
    rows.extend(Conventions {
        folded_bytes: |op| {
            let is_worth_it = bytes(op.operand_types()) <= LARGE_BYTES;
            if op.is(FILL) {
                Some(LARGE_BYTES)
            } else {
                folded_bytes(op, op.is(RANGE)).filter(|_| is_worth_it)
            }
        },
        has_vague_constants: true,
        cast: Some(new_cast),
        ..TF_CONSTANTS
    });
    rows.every_op().fold(no_elements).fold(on_constants);
}

/// A fold should not make the file much larger.
pub fn folded_bytes(op: Op<'_>, is_range: bool) -> Option<u64> {
    let (operands, results) = (bytes(op.operand_types()), bytes(op.result_types()));
    let small = if is_range { RANGE_BYTES } else { SMALL_BYTES };
    let is_worth_it = results <= small.max(operands.saturating_mul(2));
    is_worth_it.then_some(if is_range { RANGE_BYTES } else { LARGE_BYTES })
}

fn bytes(types: impl Iterator<Item = Type>) -> u64 {
    let size = |ty: Type| {
        let count = ty.element_count().unwrap_or(0) as u64;
        count.saturating_mul(Dense::element_bytes(ty.element()).unwrap_or(0) as u64)
    };
    types.map(size).fold(0, u64::saturating_add)
}

/// One element type, where a reference counts as what it refers to.
fn same_element(cx: &Check<'_>) -> Verdict {
    let result = cx.result(0)?;
    let differs =
        |ty: Type| ty.element() != result.element() && value_element(ty) != value_element(result);
    disagreement(cx, cx.op.operand_types().position(differs), Code::TypeMismatch, "element type")
}

/// The same, and compatible shapes.
pub fn same_type(cx: &Check<'_>) -> Verdict {
    same_element(cx)?;
    let result = cx.result(0)?;
    if cx.op.operand_types().all(|ty| ty == result) {
        return Ok(());
    }
    let distinct = cx.op.operand_types().chain([result]).unique().collect_vec();
    let differs = |ty| distinct.iter().any(|&other| !shapes_compatible(ty, other));
    disagreement(cx, cx.op.operand_types().position(differs), Code::ShapeMismatch, "shape")
}

fn disagreement(cx: &Check<'_>, operand: Option<usize>, code: Code, what: &str) -> Verdict {
    let Some((index, value)) = operand.and_then(|index| Some((index, cx.op.operand(index)?)))
    else {
        return Ok(());
    };
    let message = format!("the operands and the result, `{}`, must agree in {what}", cx.result(0)?);
    let error = Diagnostic::new(code, cx.at_operand(index), message);
    Err(error.label(value, format!("this is `{}`", value.ty())).into())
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
