//! The element types of operands and results.

use mlir_analyzer_ir::{Attr, Code, Type, count};

use super::types::compatible_elements;
use crate::Hooks;
use crate::quant::{Uniform, stored_width};
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("clamp cholesky reshape transpose broadcast_in_dim", all_elements);
    hooks.verify("batch_norm_inference batch_norm_training batch_norm_grad", results_like_first);
    hooks.verify(
        "gather dynamic_gather set_dimension_size dynamic_reshape dynamic_broadcast_in_dim",
        |cx| result_element(cx, 0, cx.operand(0)?),
    );
    hooks.verify("sort all_gather all_to_all", |cx| pairwise(cx, cx.op.operand_ids().len()));
    hooks.verify("compare", |cx| operand_element(cx, 1, cx.operand(0)?));
    hooks.verify("select", |cx| {
        operand_element(cx, 2, cx.operand(1)?)?;
        result_element(cx, 0, cx.operand(1)?)
    });
    hooks.verify("abs real imag", |cx| {
        let element = cx.operand(0)?.element();
        result_element(cx, 0, element.as_complex().unwrap_or(element))
    });
    hooks.verify("complex", |cx| result_element(cx, 0, Type::complex(cx.operand(0)?.element())));
    hooks.verify("dynamic_slice", |cx| one_index_type(cx, 1));
    hooks.verify("dynamic_update_slice", |cx| one_index_type(cx, 2));
    hooks.verify("bitcast_convert", bitcast);
    hooks.verify("fft", fft);
    hooks.verify("rng", |cx| {
        let element = cx.operand(0)?.element();
        ensure!(
            cx,
            element.is_float() || cx.case("rng_distribution")? != "NORMAL",
            Code::OperandType,
            "a normal distribution is of floats, not of `{element}`"
        );
        Ok(())
    });
    hooks.verify("constant", constant);
    hooks.verify(
        "cbrt cosine exponential exponential_minus_one log log_plus_one logistic rsqrt sine sqrt \
         tan tanh",
        result_accuracy,
    );
}

/// All operands and results have compatible elements.
pub(crate) fn all_elements(cx: &Check<'_>) -> Verdict {
    let first = cx.operand(0)?;
    (1..cx.op.operand_ids().len()).try_for_each(|index| operand_element(cx, index, first))?;
    results_like_first(cx)
}

fn results_like_first(cx: &Check<'_>) -> Verdict {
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
pub(super) fn pairwise(cx: &Check<'_>, inputs: usize) -> Verdict {
    result_count(cx, inputs)?;
    (0..inputs).try_for_each(|index| result_element(cx, index, cx.operand(index)?))
}

pub(super) fn result_count(cx: &Check<'_>, inputs: usize) -> Verdict {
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

pub(crate) fn top_k(cx: &Check<'_>) -> Verdict {
    result_element(cx, 0, cx.operand(0)?)?;
    result_element(cx, 1, Type::int(32))
}

fn one_index_type(cx: &Check<'_>, first: usize) -> Verdict {
    (first + 1..cx.op.operand_ids().len())
        .try_for_each(|index| operand_element(cx, index, cx.operand(first)?))
}

fn bitcast(cx: &Check<'_>) -> Verdict {
    let (from, to) = (cx.operand(0)?.element(), cx.result(0)?.element());
    ensure!(
        cx,
        from.as_complex().is_some() == to.as_complex().is_some(),
        Code::TypeMismatch,
        "the bits of `{from}` cannot be read as `{to}`: both must be complex, or neither"
    );
    let (a, b) = stored_width(from).zip(stored_width(to)).or_unchecked()?;
    ensure!(
        cx,
        a.is_multiple_of(b) || b.is_multiple_of(a),
        Code::TypeMismatch,
        "neither of `{from}` and `{to}` is a whole number of the other"
    );
    Ok(())
}

fn fft(cx: &Check<'_>) -> Verdict {
    let (kind, input) = (cx.case("fft_type")?, cx.operand(0)?.element());
    let (output, wanted) = match kind {
        "RFFT" => (
            matches!(input.as_float().map(|it| it.width()), Some(32 | 64))
                .then(|| Type::complex(input)),
            "`f32` or `f64`",
        ),
        "IRFFT" => (input.as_complex(), "complex numbers"),
        _ => (input.as_complex().map(|_| input), "complex numbers"),
    };
    ensure!(cx at cx.at_operand(0), output.is_some(), Code::OperandType, "{kind} takes {wanted}, not `{input}`");
    result_element(cx, 0, output.or_unchecked()?)
}

fn constant(cx: &Check<'_>) -> Verdict {
    let (value, result) =
        (cx.attr("value").and_then(Attr::value_type).or_unchecked()?, cx.result(0)?);
    // Quantized values are written as they are stored.
    let is_stored = Uniform::of(result).is_some_and(|quantized| {
        let signless = quantized.storage.width().map(Type::int);
        [Some(quantized.storage), signless].contains(&Some(value.element()))
            && value.shape() == result.shape()
    });
    ensure!(
        cx,
        value.may_equal(result) || is_stored,
        Code::TypeMismatch,
        "the value is `{value}`, but the result is `{result}`"
    );
    Ok(())
}

fn result_accuracy(cx: &Check<'_>) -> Verdict {
    let accuracy = cx.op.attr("result_accuracy").or_unchecked()?;
    let number = |name| {
        let value = accuracy.param(name)?;
        value.as_float().or(value.as_int().map(|ulps| ulps as f64))
    };
    let tolerances = ["atol", "rtol", "ulps"].map(|name| number(name).unwrap_or_default());
    let mode = accuracy.param("mode").and_then(Attr::as_case).or_unchecked()?;
    let at = cx.at_attr("result_accuracy");
    ensure!(cx at at, !tolerances.iter().any(|&it| it < 0.0), Code::InvalidAttribute,
        "a tolerance cannot be negative");
    ensure!(cx at at, tolerances == [0.0; 3] || mode == "TOLERANCE", Code::InvalidAttribute,
        "only the mode `TOLERANCE` takes a tolerance");
    Ok(())
}
