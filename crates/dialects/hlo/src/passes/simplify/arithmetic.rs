//! Identities of the ops that work element by element, and of tuples.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::evaluate::evaluated;
use crate::names::{hlo, stablehlo};
use crate::passes::matching::{Hlo, HloVal, item};
use crate::passes::reducer::{is_neutral, note_neutral};

pub(super) const FOLDS: &[Pattern] = &[
    pattern!(
        &[hlo::ADD, hlo::SUBTRACT, hlo::MULTIPLY, hlo::AND, hlo::OR, hlo::XOR],
        neutral_operand
    ),
    pattern!(&[hlo::MULTIPLY, hlo::AND, hlo::OR], absorbing_operand),
    pattern!(&[hlo::SUBTRACT, hlo::XOR], cancelling_operands),
    pattern!(&[hlo::COMPARE], compare_with_itself),
    pattern!(&[hlo::COMPARE], compare_with_boolean),
    pattern!("fold_convert", &[hlo::CONVERT, hlo::COPY], |m| m.bypass(m.operand(0)?)),
    pattern!(&[hlo::SELECT], decided_select),
    pattern!(&[hlo::COMPLEX], rejoined_parts),
    pattern!("fold_real", &[hlo::REAL], |m| m.fold_to(m.operand(0)?.parts::<2>(hlo::COMPLEX)?[0])),
    pattern!("fold_imag", &[hlo::IMAG], |m| m.fold_to(m.operand(0)?.parts::<2>(hlo::COMPLEX)?[1])),
    pattern!(&[hlo::GET_TUPLE_ELEMENT], member_of_tuple),
];

pub(super) const CANONICAL: &[Pattern] = &[
    pattern!(&[hlo::COMPARE], compare_constant_last),
    pattern!(&[hlo::SELECT], select_of_negation),
    pattern!(&[hlo::TUPLE], repacked_tuple),
];

pub(super) const STABLEHLO: &[Pattern] = &[
    pattern!(
        &[
            stablehlo::ADD,
            stablehlo::MULTIPLY,
            stablehlo::MAXIMUM,
            stablehlo::MINIMUM,
            stablehlo::AND,
            stablehlo::OR,
            stablehlo::XOR
        ],
        swap_leading_constant
    ),
    pattern!(&[stablehlo::SELECT], evaluated),
    pattern!(&[stablehlo::CUSTOM_CALL], typed_backend_config),
];

fn neutral_operand(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    require!(is_neutral(right, m.mnemonic()));
    note_neutral(m, right, m.mnemonic());
    m.bypass(left)
}

/// Only for integers: a float times zero may be a NaN.
fn absorbing_operand(m: Match<'_>) -> Matched {
    let right = m.operand(1)?;
    require!(right.element().is_integer());
    require!(if m.mnemonic() == hlo::OR { is_neutral(right, hlo::AND) } else { right.is_all(0.0) });
    m.fold_to(right)
}

fn cancelling_operands(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    require!(left == right);
    require!(left.element().is_integer(), "`x - x` is no zero if `x` is infinite or a NaN");
    m.fold_to_splat(0.0)
}

fn swap_leading_constant(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    require!(left.constant().is_ok() && right.constant().is_err());
    m.set_operands([right, left])
}

fn compare_with_itself(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    require!(left == right && left.element().is_integer());
    m.fold_to_splat(matches!(m.text("comparison_direction")?, "EQ" | "GE" | "LE").into())
}

fn compare_with_boolean(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    require!(left.element().is_int(1));
    require!(match m.text("comparison_direction")? {
        "EQ" => right.is_all(1.0),
        "NE" => right.is_all(0.0),
        _ => false,
    });
    m.fold_to(left)
}

fn compare_constant_last(m: Match<'_>) -> Matched {
    require!(matches!(m.text("compare_type")?, "SIGNED" | "UNSIGNED"));
    swap_leading_constant(m)?;
    let mirrored = match m.text("comparison_direction")? {
        "LT" => "GT",
        "LE" => "GE",
        "GT" => "LT",
        "GE" => "LE",
        symmetric => symmetric,
    };
    let text = format!("#{}<comparison_direction {mirrored}>", m.op.name().dialect());
    m.set_attr("comparison_direction", m.parse_attr(&text)?)
}

fn decided_select(m: Match<'_>) -> Matched {
    let [condition, on_true, on_false] = m.operands()?;
    if on_true == on_false || condition.is_all(1.0) {
        return m.fold_to(on_true);
    }
    require!(condition.is_all(0.0));
    m.fold_to(on_false)
}

fn select_of_negation(m: Match<'_>) -> Matched {
    let [condition, on_true, on_false] = m.operands()?;
    let opposite = match condition.result_of(hlo::BROADCAST_IN_DIM) {
        Ok(broadcast) => {
            require!(condition.has_one_use());
            broadcast.rebuild(broadcast.operand(0)?.parts::<1>(hlo::NOT)?).value(condition.ty())
        }
        Err(_) => condition.parts::<1>(hlo::NOT)?[0],
    };
    m.set_operands([opposite, on_false, on_true])
}

fn rejoined_parts(m: Match<'_>) -> Matched {
    let [real, imaginary] = m.operands()?;
    let [whole] = real.parts(hlo::REAL)?;
    require!(imaginary.parts(hlo::IMAG)? == [whole]);
    m.fold_to(whole)
}

fn member_of_tuple(m: Match<'_>) -> Matched {
    let tuple = m.operand(0)?.result_of(hlo::TUPLE)?;
    m.fold_to(m.val(item(tuple.op.operand_ids(), m.int("index")?)?))
}

fn repacked_tuple(m: Match<'_>) -> Matched {
    let [whole] = m.operand(0)?.parts(hlo::GET_TUPLE_ELEMENT)?;
    let is_in_place = |(member, index): (Val<'_>, i64)| {
        member.result_of(hlo::GET_TUPLE_ELEMENT).is_ok_and(|get| {
            get.op.operand_ids() == [whole.id()] && get.int("index").ok() == Some(index)
        })
    };
    require!(m.all_operands().into_iter().zip(0..).all(is_in_place));
    m.fold_to(whole)
}

/// Exporters once had to put the dictionary of a typed call in an attribute of their own.
fn typed_backend_config(m: Match<'_>) -> Matched {
    const SMUGGLED: &str = "mhlo.backend_config";
    const ORIGINAL_API: i64 = 1;
    const TYPED_API: i32 = 4;
    let config = m.op.attr(SMUGGLED).filter(|it| it.as_dict().is_some()).or_unrelated()?;
    require!(m.int("api_version")? == ORIGINAL_API);
    require!(
        m.op.attr("backend_config").is_none_or(|old| old.as_str() == Some("")),
        "the call has a `backend_config` already"
    );
    m.rebuild(m.all_operands())
        .without(SMUGGLED)
        .attr("backend_config", config.clone())
        .attr("api_version", Attr::i32(TYPED_API))
        .replacing(m)
}
