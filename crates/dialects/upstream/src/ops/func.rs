//! The `func` dialect.

use mlir_analyzer_interpreter::Runs;
use mlir_analyzer_ir::{Anchor, Attr, Code, Diagnostic, Type, count};
use mlir_analyzer_rewrite::{Rewrites, Role};
use mlir_analyzer_semantics::verify::{Check, Fault, OrUnchecked, Verdict, signature};
use mlir_analyzer_semantics::{Hooks, ensure};

use crate::names::func::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[CALL])
        .verify_opaque(|cx| {
            matches_signature(cx, 0, cx.callee("callee")?).map_err(|fault| match fault {
                Fault::Error(error) => {
                    error.label(Anchor::Symbol(cx.op.id(), "callee".into()), "the callee").into()
                }
                unchecked => unchecked,
            })
        })
        .calls("callee")
        .role(Role::Inlinable);
    rows.row(&[CALL_INDIRECT])
        .verify_opaque(|cx| matches_signature(cx, 1, cx.operand(0)?.as_function().or_unchecked()?));
    rows.row(&[CONSTANT]).verify_opaque(|cx| {
        let ((inputs, results), written) = (cx.callee("value")?, cx.result(0)?);
        let actual = Type::function(inputs, results);
        ensure!(
            cx,
            actual.may_equal(written),
            Code::TypeMismatch,
            "the function has the type `{actual}`, not `{written}`"
        );
        Ok(())
    });
    rows.row(&[FUNC]).verify_opaque(function);
    rows.row(&[RETURN]).verify_opaque(return_matches_function);
}

/// The rules of any op with a `function_type` and a body.
pub(crate) fn function(cx: &Check<'_>) -> Verdict {
    let (inputs, results) = signature(cx.op).or_unchecked()?;
    for (list, types) in [("arg_attrs", inputs), ("res_attrs", results)] {
        let Some(dicts) = cx.attr(list).and_then(Attr::as_array) else { continue };
        ensure!(cx at cx.at_attr(list), dicts.len() == types.len(), Code::InvalidAttribute,
            "`{list}` needs {}, not {}", count(types.len(), "item"), dicts.len());
        for (name, _) in dicts.iter().filter_map(Attr::as_dict).flat_map(|dict| dict.iter()) {
            ensure!(
                cx,
                name.contains('.'),
                Code::InvalidAttribute,
                "the attributes of arguments and results are named for a dialect, as in `mydialect.{name}`"
            );
        }
    }
    let Some(entry) = cx.op.entry(0) else {
        let is_public = cx.case("sym_visibility").map_or(true, |visibility| visibility == "public");
        ensure!(cx, !is_public, Code::InvalidOp, "a function with no body must be `private`");
        return Ok(());
    };
    ensure!(
        cx,
        entry.arguments().len() == inputs.len(),
        Code::InvalidRegion,
        "the function takes {}, but its body has {}",
        count(inputs.len(), "argument"),
        entry.arguments().len()
    );
    match entry.arguments().zip(inputs).find(|(argument, input)| !argument.ty().may_equal(**input))
    {
        Some((argument, input)) => {
            let message =
                format!("the function takes `{input}`, but its body takes `{}`", argument.ty());
            Err(Diagnostic::new(Code::TypeMismatch, cx.op, message)
                .label(argument, "this argument")
                .into())
        }
        None => Ok(()),
    }
}

/// The rule of any terminator that gives a function's results.
pub(crate) fn return_matches_function(cx: &Check<'_>) -> Verdict {
    let function = cx.op.parent().filter(|parent| parent.is_exact()).or_unchecked()?;
    let (_, results) = signature(function).or_unchecked()?;
    let given = cx.op.operands().len();
    let error = |code, at: Anchor, message| {
        Err(Diagnostic::new(code, at, message).label(function, "the function").into())
    };
    if given != results.len() {
        let message =
            format!("the function returns {}, not {given}", count(results.len(), "value"));
        return error(Code::Arity, cx.op.into(), message);
    }
    match cx
        .op
        .operand_types()
        .zip(results)
        .enumerate()
        .find(|(_, (given, wanted))| !given.may_equal(**wanted))
    {
        Some((index, (given, wanted))) => error(
            Code::TypeMismatch,
            cx.at_operand(index),
            format!("the function returns `{wanted}`, not `{given}`"),
        ),
        None => Ok(()),
    }
}

fn matches_signature(
    cx: &Check<'_>,
    first: usize,
    (inputs, results): (&[Type], &[Type]),
) -> Verdict {
    cx.operands_match(first, cx.op.operands().len() - first, inputs, "the callee")?;
    ensure!(
        cx,
        cx.op.results().len() == results.len(),
        Code::Arity,
        "the callee gives {}, not {}",
        count(results.len(), "result"),
        cx.op.results().len()
    );
    for (written, given) in cx.op.result_types().zip(results) {
        ensure!(
            cx,
            written.may_equal(*given),
            Code::TypeMismatch,
            "the callee gives `{given}`, not `{written}`"
        );
    }
    Ok(())
}
