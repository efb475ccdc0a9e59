//! The custom syntax of stablehlo, mhlo and chlo.

mod clauses;
mod convolution;
mod fields;
pub(crate) mod ops;
mod signature;
pub(crate) mod values;

use mlir_analyzer_ir::Attr;
use mlir_analyzer_schema::Spelling;
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::lists::listed_ints;
use mlir_analyzer_syntax::{OpState, Parse, Parser};

use crate::names::hlo::*;

pub(crate) fn register_shared(hooks: &mut Hooks) {
    hooks.directive("SameOperandsAndResultType", signature::SAME);
    hooks.directive("VariadicSameOperandsAndResultType", signature::VARIADIC_SAME);
    hooks.directive("ComplexOpType", signature::COMPLEX);
    hooks.directive("SelectOpType", signature::SELECT);
    hooks.directive("TupleOpType", signature::TUPLE);
    hooks.directive("PairwiseOpType", signature::PAIRWISE);
    hooks.directive("ExponentMantissa", clauses::EXPONENT_MANTISSA);
    hooks.directive("CustomCallTarget", clauses::CALL_TARGET);
    hooks.row(&[CONSTANT]).syntax(ops::parse_constant, ops::print_constant);
    hooks.row(&[REDUCE]).syntax(ops::parse_reduce, ops::print_reduce);
    hooks.row(&[WHILE]).syntax(ops::parse_while, ops::print_while);
    hooks.row(&[WHILE]).name_argument(|_, _| Some("iterArg"));
    hooks.ty("*", values::refuse_type);
    hooks.attr("conv", convolution::parse_attr);
    hooks.attr(
        "dot dot_algorithm gather scatter channel_handle output_operand_alias result_accuracy \
         axis_ref replica_group_mesh_axes",
        values::parse_struct,
    );
}

pub(crate) fn register_stablehlo(hooks: &mut Hooks) {
    register_shared(hooks);
    hooks.directive("VariadicOperandWithAttribute", clauses::LEADING_OPERANDS);
    hooks.directive("SliceRanges", clauses::SLICE_RANGES);
    hooks.directive("DotDimensionNumbers", clauses::DOT_DIMENSIONS);
    hooks.directive("PrecisionConfig", clauses::PRECISION);
    hooks.directive("ConvolutionDimensions", convolution::STABLEHLO_DIMENSIONS);
    hooks.directive("WindowAttributes", convolution::STABLEHLO_WINDOW);
    hooks.row(&[CONSTANT]).name_results(ops::name_constant);
    hooks.every_op().upgrade(upgrade_dense_lists);
    hooks.ty("future", values::parse_holder);
    hooks.attr("bounds type_extensions", values::parse_bounds);
    hooks.attr("mesh", values::parse_mesh);
    hooks.attr("mesh_axis", values::parse_struct);
}

pub(crate) fn register_mhlo(rows: &mut Hooks) {
    register_shared(rows);
    // It has chlo's scan and ragged dot too.
    register_chlo(rows);
    rows.directive("ConvolutionDimensions", convolution::MHLO_DIMENSIONS);
    rows.directive("WindowAttributes", convolution::MHLO_WINDOW);
    rows.ty("async_bundle", values::parse_holder);
    rows.attr("type_extensions cross_program_prefetch", values::parse_struct);
    rows.attr("result_alias", values::parse_result_alias);
}

pub(crate) fn register_chlo(hooks: &mut Hooks) {
    hooks.row(&[SCAN]).syntax(ops::parse_scan, ops::print_scan);
    hooks.row(&[SCAN]).name_argument(ops::name_scan_argument);
    hooks.attr("ragged_dot", values::parse_struct);
}

/// Until 2024 stablehlo wrote its lists as dense tensors, as mhlo still does.
fn upgrade_dense_lists(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    for def in &state.def().attrs {
        if let Spelling::List(element) = def.spelling
            && let Some(attr) = state.attrs.get(&def.name)
            && let Some(dense) = attr.as_dense()
            && dense.ty().element() == element
            && dense.ty().rank() <= Some(1)
            && let Some(values) = listed_ints(attr)
        {
            let (name, list) = (def.name, Attr::dense_array(element, values));
            if let Some(at) = p.attr_range(&name) {
                let message = format!("`{name}` is now an `array<{element}>`");
                p.old_spelling(at, message, format!("{name} = {list}"));
            }
            state.attrs.set(name, list);
        }
    }
    Ok(())
}
