//! Identities of the ops that work element by element, and of tuples.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern, require};

use super::evaluate::evaluated;
use crate::hlo::{Hlo, HloVal, Rules, item, rules};
use crate::reducer::{is_neutral, note_neutral};

pub(super) const FOLDS: Rules = rules![
    add subtract multiply and or xor => neutral_operand,
    multiply and or => absorbing_operand,
    subtract xor => cancelling_operands,
    compare => compare_with_itself,
    compare => compare_with_boolean,
    convert copy => |m| m.bypass(m.operand(0)?),
    select => decided_select,
    complex => rejoined_parts,
    real => |m| m.fold_to(m.operand(0)?.parts::<2>("complex")?[0]),
    imag => |m| m.fold_to(m.operand(0)?.parts::<2>("complex")?[1]),
    get_tuple_element => member_of_tuple,
];

pub(super) const CANONICAL: Rules = rules![
    compare => compare_constant_last,
    select => select_of_negation,
    tuple => repacked_tuple,
];

pub(super) const STABLEHLO: &[Pattern] = &[
    pattern(
        "stablehlo.add stablehlo.multiply stablehlo.maximum stablehlo.minimum stablehlo.and
         stablehlo.or stablehlo.xor",
        swap_leading_constant,
    ),
    pattern("stablehlo.select", evaluated),
    pattern("stablehlo.custom_call", typed_backend_config),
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
    require!(if m.mnemonic() == "or" { is_neutral(right, "and") } else { right.is_all(0.0) });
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
    let opposite = match condition.result_of("broadcast_in_dim") {
        Ok(broadcast) => {
            require!(condition.has_one_use());
            broadcast.rebuild(broadcast.operand(0)?.parts::<1>("not")?).value(condition.ty())
        }
        Err(_) => condition.parts::<1>("not")?[0],
    };
    m.set_operands([opposite, on_false, on_true])
}

fn rejoined_parts(m: Match<'_>) -> Matched {
    let [real, imaginary] = m.operands()?;
    let [whole] = real.parts("real")?;
    require!(imaginary.parts("imag")? == [whole]);
    m.fold_to(whole)
}

fn member_of_tuple(m: Match<'_>) -> Matched {
    let tuple = m.operand(0)?.result_of("tuple")?;
    m.fold_to(m.val(item(tuple.op.operand_ids(), m.int("index")?)?))
}

fn repacked_tuple(m: Match<'_>) -> Matched {
    let [whole] = m.operand(0)?.parts("get_tuple_element")?;
    let is_in_place = |(member, index): (Val<'_>, i64)| {
        member.result_of("get_tuple_element").is_ok_and(|get| {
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
