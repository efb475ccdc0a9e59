//! What holds for every op of `stablehlo` and `mhlo`.

use mlir_analyzer_interpreter::kernels::Rounding;
use mlir_analyzer_ir::Attr;
use mlir_analyzer_rewrite::Conventions;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Hooks;

use super::quantized::well_formed;
use super::types::same_types;

use crate::names::hlo;
use mlir_analyzer_analysis::shapes::Counting;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[hlo::WHILE]).extend(Counting::While);
    rows.row(&[hlo::ADD]).extend(Counting::Add);
    rows.row(&[hlo::AND]).extend(Counting::And);
    rows.row(&[hlo::COMPARE]).extend(Counting::AtMost(|op| {
        match op.attr("comparison_direction")?.as_case()? {
            "LT" => Some(-1),
            "LE" => Some(0),
            _ => None,
        }
    }));
    rows.verify_trait(Trait::CompatibleOperandsAndResultType, same_types);
    rows.every_op().verify(|cx| {
        let types = cx.op.operand_types().chain(cx.op.result_types());
        let mut quantized =
            types.filter(|ty| ty.is_tensor() && ty.element().as_dialect().is_some());
        quantized.try_for_each(|ty| well_formed(cx, ty))
    });
}

/// StableHLO and CHLO have no folds, so that a program stays as its exporter wrote it.
pub(crate) fn register_portable(rows: &mut Hooks) {
    rows.extend(Rounding::ToEven);
    let constant = |_: &Attr, _| crate::names::stablehlo::CONSTANT;
    rows.extend(Conventions { constant, sorts_operands: false, ..Conventions::DEFAULT });
}

pub(crate) fn register_mhlo(rows: &mut Hooks) {
    rows.extend(Rounding::ToEven);
    rows.extend(Conventions {
        constant: |_, _| crate::names::mhlo::CONSTANT,
        ..Conventions::DEFAULT
    });
}
