//! The custom syntax of stablehlo, mhlo and chlo.

mod clauses;
mod convolution;
mod fields;
mod ops;
mod signature;
mod values;

use mlir_analyzer_ir::{Attr, Name};
use mlir_analyzer_schema::{Element, OpDef, Spelling, Syntax};
use mlir_analyzer_syntax::{Directive, OpState, Parse, Parser, SyntaxHooks};

pub(crate) use self::values::{attr_syntax, type_syntax};

/// The code for the syntax of an op of any of the three dialects.
pub(crate) fn hooks(def: &OpDef) -> SyntaxHooks {
    let is_stable = def.name.dialect() == "stablehlo";
    let mut hooks = SyntaxHooks::default();
    if is_stable && def.attrs.iter().any(|attr| matches!(attr.spelling, Spelling::List(_))) {
        hooks.upgrade = Some(upgrade_dense_lists);
    }
    match (def.name.mnemonic(), &def.syntax) {
        (_, Syntax::Format(format)) => add_directives(format, is_stable, &mut hooks.directives),
        ("constant", _) => {
            hooks.custom = Some((ops::parse_constant, ops::print_constant));
            hooks.name_results = is_stable.then_some(ops::name_constant);
        }
        ("reduce", _) => hooks.custom = Some((ops::parse_reduce, ops::print_reduce)),
        ("while", _) => {
            hooks.custom = Some((ops::parse_while, ops::print_while));
            hooks.name_argument = Some(|_, _| Some("iterArg"));
        }
        ("scan", _) => {
            hooks.custom = Some((ops::parse_scan, ops::print_scan));
            hooks.name_argument = Some(ops::name_scan_argument);
        }
        _ => {}
    }
    hooks
}

fn add_directives(format: &[Element], is_stable: bool, found: &mut Vec<(Name, Directive)>) {
    for element in format {
        match element {
            Element::Custom(name, _) => {
                found.extend(directive(name, is_stable).map(|directive| (*name, directive)));
            }
            Element::Optional { then, .. } => add_directives(then, is_stable, found),
            _ => {}
        }
    }
}

fn directive(name: &str, is_stable: bool) -> Option<Directive> {
    Some(match name {
        "SameOperandsAndResultType" => signature::SAME,
        "VariadicSameOperandsAndResultType" => signature::VARIADIC_SAME,
        "ComplexOpType" => signature::COMPLEX,
        "SelectOpType" => signature::SELECT,
        "TupleOpType" => signature::TUPLE,
        "PairwiseOpType" => signature::PAIRWISE,
        "VariadicOperandWithAttribute" => clauses::LEADING_OPERANDS,
        "ExponentMantissa" => clauses::EXPONENT_MANTISSA,
        "CustomCallTarget" => clauses::CALL_TARGET,
        "SliceRanges" => clauses::SLICE_RANGES,
        "DotDimensionNumbers" => clauses::DOT_DIMENSIONS,
        "PrecisionConfig" | "PrecisionConfigAndAlgorithm" => clauses::PRECISION,
        "ConvolutionDimensions" if is_stable => convolution::STABLEHLO_DIMENSIONS,
        "ConvolutionDimensions" => convolution::MHLO_DIMENSIONS,
        "WindowAttributes" if is_stable => convolution::STABLEHLO_WINDOW,
        "WindowAttributes" => convolution::MHLO_WINDOW,
        _ => return None,
    })
}

/// Until 2024 stablehlo wrote its lists as dense tensors, as mhlo still does.
fn upgrade_dense_lists(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    for def in &state.def().attrs {
        if let Spelling::List(element) = def.spelling
            && let Some(dense) = state.attrs.get(&def.name).and_then(Attr::as_dense)
            && dense.ty().element() == element
            && dense.ty().rank() <= Some(1)
            && let Some(values) = dense.to_ints()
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
