//! The traits that constrain types, as MLIR itself defines them.

use mlir_analyzer_ir::{Anchor, Code, DYNAMIC, Diagnostic, Type, Value};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::ensure;
use mlir_analyzer_semantics::verify::{Check, Verdict, Verify};
use mlir_analyzer_tensor::{shapes_compatible, sizes_compatible};

use super::only_errors;

/// `own` are the traits that the op's dialect checks in its own way.
pub(super) fn check(cx: &Check<'_>, own: &[(Trait, Verify)]) -> Verdict {
    own.iter().try_for_each(|(_, verify)| only_errors(verify(cx)))?;
    let mut types = cx.op.operand_types().chain(cx.op.result_types());
    let first = types.next();
    if types.all(|ty| Some(ty) == first) {
        return Ok(());
    }
    let mut general =
        cx.def.traits.iter().filter(|&each| own.iter().all(|(other, _)| *other != each));
    general.try_for_each(|each| general_rule(cx, each))
}

fn general_rule(cx: &Check<'_>, which: Trait) -> Verdict {
    let elements = |a: Type, b: Type| a.element() == b.element();
    let ranks = |a: Type, b: Type| a.rank().zip(b.rank()).is_none_or(|(a, b)| a == b);
    match which {
        Trait::SameOperandsAndResultType => {
            let agree = |a: Type, b: Type| {
                let encodings =
                    a.rank().is_none() || b.rank().is_none() || a.encoding() == b.encoding();
                elements(a, b) && shapes_compatible(a, b) && encodings
            };
            all_agree(cx, true, agree, Code::TypeMismatch, "type")
        }
        Trait::SameOperandsAndResultShape => {
            all_agree(cx, true, shapes_compatible, Code::ShapeMismatch, "shape")
        }
        Trait::SameOperandsAndResultElementType => {
            all_agree(cx, true, elements, Code::TypeMismatch, "element type")
        }
        Trait::SameOperandsAndResultRank => all_agree(cx, true, ranks, Code::ShapeMismatch, "rank"),
        Trait::SameTypeOperands => all_agree(cx, false, |a, b| a == b, Code::TypeMismatch, "type"),
        Trait::SameOperandsShape => {
            all_agree(cx, false, shapes_compatible, Code::ShapeMismatch, "shape")
        }
        Trait::SameOperandsElementType => {
            all_agree(cx, false, elements, Code::TypeMismatch, "element type")
        }
        Trait::Elementwise => elementwise(cx),
        Trait::ResultsBroadcastableShape => broadcastable(cx),
        _ => Ok(()),
    }
}

fn all_agree(
    cx: &Check<'_>,
    with_results: bool,
    agree: impl Fn(Type, Type) -> bool,
    code: Code,
    what: &str,
) -> Verdict {
    let operands = cx.op.operands().enumerate().map(|(index, value)| (value, cx.at_operand(index)));
    let results =
        cx.op.results().filter(|_| with_results).map(|value| (value, Anchor::from(cx.op)));
    // Agreeing with one value is not enough when that one is vague, so each distinct type is kept.
    let mut seen = smallvec::SmallVec::<[Value<'_>; 4]>::new();
    for (value, at) in operands.chain(results) {
        if let Some(&other) = seen.iter().find(|other| !agree(other.ty(), value.ty())) {
            let whose = if with_results { "operands and results" } else { "operands" };
            let message = format!(
                "the {whose} must agree in {what}, but `{}` and `{}` do not",
                other.ty(),
                value.ty()
            );
            return Err(Diagnostic::new(code, at, message)
                .label(other, format!("this is `{}`", other.ty()))
                .into());
        }
        if seen.iter().all(|other| other.ty() != value.ty()) {
            seen.push(value);
        }
    }
    Ok(())
}

fn elementwise(cx: &Check<'_>) -> Verdict {
    let is_mapped = |ty: &Type| ty.is_tensor() || ty.is_vector();
    let first = cx.op.operand_types().find(is_mapped);
    ensure!(
        cx,
        cx.op.result_types().all(|ty| is_mapped(&ty) == first.is_some()),
        Code::ShapeMismatch,
        "the results are scalars if all operands are, and not otherwise"
    );
    let agree = |a: Type, b: Type| {
        !is_mapped(&a)
            || !is_mapped(&b)
            || a.is_tensor() == b.is_tensor() && shapes_compatible(a, b)
    };
    all_agree(cx, true, agree, Code::ShapeMismatch, "shape")
}

fn broadcastable(cx: &Check<'_>) -> Verdict {
    let mut merged: Option<Vec<i64>> = None;
    for (index, operand) in cx.op.operands().enumerate() {
        let ty = operand.ty();
        let Some(shape) = ty.shape() else { continue };
        let sizes = merged.get_or_insert_default();
        sizes.splice(..0, std::iter::repeat_n(1, shape.len().saturating_sub(sizes.len())));
        for (known, &size) in sizes.iter_mut().rev().zip(shape.iter().rev()) {
            if *known == 1 || *known == DYNAMIC && size != 1 {
                *known = size;
            } else if ![1, DYNAMIC, *known].contains(&size) {
                let message = format!(
                    "`{ty}` does not broadcast with the other operands: {size} meets {known}"
                );
                let error = Diagnostic::new(Code::ShapeMismatch, cx.at_operand(index), message);
                return Err(error.label(operand, "defined here").into());
            }
        }
    }
    let Some(sizes) = merged else { return Ok(()) };
    for result in cx.op.result_types() {
        let Some(shape) = result.shape() else { continue };
        // An unranked operand may add axes in front.
        let shape = &shape[shape.len().saturating_sub(sizes.len())..];
        ensure!(
            cx,
            sizes_compatible(shape, &sizes),
            Code::ShapeMismatch,
            "the operands broadcast to `{}`, not to `{result}`",
            result.with_shape(&*sizes)
        );
    }
    Ok(())
}
