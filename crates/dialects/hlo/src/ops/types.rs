//! When two types are compatible: they may differ in what is dynamic, in their encodings, and in
//! their scales and zero points.

use mlir_analyzer_ir::{Anchor, Code, Diagnostic, Type, count, with_stack};
use mlir_analyzer_semantics::ensure;
use mlir_analyzer_semantics::shape::rules;
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_semantics::verify::{Check, Verdict};
use mlir_analyzer_tensor::Shape;

pub(crate) fn compatible(a: Type, b: Type) -> bool {
    if let Some((ours, theirs)) = a.as_tuple().zip(b.as_tuple()) {
        let members = || ours.iter().zip(theirs).all(|(&a, &b)| compatible(a, b));
        return ours.len() == theirs.len() && with_stack(members);
    }
    a == b || compatible_shapes(a, b) && compatible_elements(a, b)
}

/// Unlike MLIR's own test, it holds static sizes against bounds.
pub(super) fn compatible_shapes(a: Type, b: Type) -> bool {
    a.is_shaped() == b.is_shaped() && Shape::of(a).may_equal(&Shape::of(b))
}

pub(super) fn compatible_elements(a: Type, b: Type) -> bool {
    let essence = |ty| {
        Uniform::of(ty).map(|it| (it.storage, it.min, it.max, it.expressed, it.axis.is_some()))
    };
    a.element().may_equal(b.element()) || essence(a).is_some() && essence(a) == essence(b)
}

/// All operands and results have compatible types.
pub(crate) fn same_types(cx: &Check<'_>) -> Verdict {
    let first = cx.operand(0)?;
    if cx.op.operand_types().chain(cx.op.result_types()).all(|ty| ty == first) {
        return Ok(());
    }
    cx.shape_rule(rules::same_shape)?;
    for (index, ty) in cx.op.operand_types().enumerate() {
        require_compatible(cx.at_operand(index), "this operand", ty, first)?;
    }
    require_results(cx, &[first])
}

/// `what` names the value that has the type `actual`.
pub(crate) fn require_compatible(
    at: impl Into<Anchor>,
    what: &str,
    actual: Type,
    wanted: Type,
) -> Verdict {
    if compatible(actual, wanted) {
        return Ok(());
    }
    let code =
        if compatible_elements(actual, wanted) { Code::ShapeMismatch } else { Code::TypeMismatch };
    Err(Diagnostic::new(
        code,
        at,
        format!("{what} is `{actual}`, but must be compatible with `{wanted}`"),
    )
    .into())
}

/// `what` names the values that have the types `actual`, in the plural.
pub(super) fn require_all(cx: &Check<'_>, what: &str, actual: &[Type], wanted: &[Type]) -> Verdict {
    ensure!(
        cx,
        actual.len() == wanted.len(),
        Code::Arity,
        "{what} must be {}, not {}",
        count(wanted.len(), "value"),
        actual.len()
    );
    let mut pairs = actual.iter().zip(wanted).enumerate();
    pairs.try_for_each(|(index, (&actual, &wanted))| match compatible(actual, wanted) {
        true => Ok(()),
        false => require_compatible(cx.op, &format!("number {index} of {what}"), actual, wanted),
    })
}

pub(crate) fn require_results(cx: &Check<'_>, wanted: &[Type]) -> Verdict {
    match wanted {
        &[wanted] if cx.op.result_ids().len() == 1 => {
            require_compatible(cx.op, "the result", cx.result(0)?, wanted)
        }
        _ => require_all(cx, "the results", &cx.op.result_types().collect::<Vec<_>>(), wanted),
    }
}

pub(super) fn scalar(element: Type) -> Type {
    Type::tensor([], element)
}

/// All operands and results have compatible elements.
pub(crate) fn all_elements(cx: &Check<'_>) -> Verdict {
    let first = cx.operand(0)?;
    (1..cx.op.operand_ids().len()).try_for_each(|index| operand_element(cx, index, first))?;
    results_like_first(cx)
}

pub(crate) fn results_like_first(cx: &Check<'_>) -> Verdict {
    (0..cx.op.result_ids().len()).try_for_each(|index| result_element(cx, index, cx.operand(0)?))
}

/// The operand's elements are compatible with those of `like`.
pub(crate) fn operand_element(cx: &Check<'_>, index: usize, like: Type) -> Verdict {
    let actual = cx.operand(index)?;
    ensure!(cx at cx.at_operand(index), compatible_elements(actual, like), Code::TypeMismatch,
        "this operand must hold `{}`, not `{}`", like.element(), actual.element());
    Ok(())
}

/// As [`operand_element`], for a result.
pub(crate) fn result_element(cx: &Check<'_>, index: usize, like: Type) -> Verdict {
    let actual = cx.result(index)?;
    ensure!(
        cx,
        compatible_elements(actual, like),
        Code::ResultType,
        "the result must hold `{}`, not `{}`",
        like.element(),
        actual.element()
    );
    Ok(())
}

/// There is a result for each of the first `inputs` operands, with its elements.
pub(crate) fn pairwise(cx: &Check<'_>, inputs: usize) -> Verdict {
    result_count(cx, inputs)?;
    (0..inputs).try_for_each(|index| result_element(cx, index, cx.operand(index)?))
}

pub(crate) fn result_count(cx: &Check<'_>, inputs: usize) -> Verdict {
    let results = cx.op.result_ids().len();
    ensure!(cx, inputs > 0, Code::Arity, "the op needs at least one input");
    ensure!(
        cx,
        results == inputs,
        Code::Arity,
        "the op has {}, so it must have as many results, not {results}",
        count(inputs, "input")
    );
    Ok(())
}
