//! Reductions whose body is one operation.

use mlir_analyzer_ir::{Dense, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Val, note_zero};
use mlir_analyzer_tensor::require;

use super::matching::{Hlo, HloVal};
use crate::names::hlo;

/// A `reduce` or a `reduce_window` of one input.
pub struct Reducer<'a> {
    pub input: Val<'a>,
    pub init: Val<'a>,
    /// The mnemonic of the op in the body. For booleans it is `and` or `or`.
    pub operation: &'static str,
}

impl<'a> Reducer<'a> {
    pub fn of(m: Match<'a>) -> Matched<Reducer<'a>> {
        let [input, init] = m.operands()?;
        let (arguments, returned) = m.lambda(0)?;
        let (&[a, b], &[result]) = (&*arguments, &*returned) else { return None.or_unrelated() };
        let op = result.result_of([
            hlo::ADD,
            hlo::MULTIPLY,
            hlo::MAXIMUM,
            hlo::MINIMUM,
            hlo::AND,
            hlo::OR,
        ])?;
        require!([[a, b], [b, a]].contains(&op.operands()?));
        require!(m.op.entry(0).is_some_and(|block| block.ops().nth(2).is_none()));
        require!(input.element() == init.element() && input.element() == m.ty()?.element());
        let operation = match (op.mnemonic(), input.element().is_int(1)) {
            (hlo::ADD | hlo::MAXIMUM, true) => hlo::OR,
            (hlo::MULTIPLY | hlo::MINIMUM, true) => hlo::AND,
            (other, _) => other,
        };
        Ok(Reducer { input, init, operation })
    }

    pub fn starts_neutral(&self) -> bool {
        is_neutral(self.init, self.operation)
    }
}

/// Whether `value` is a constant that leaves the other operand of `operation` as it is.
pub fn is_neutral(value: Val<'_>, operation: &str) -> bool {
    let Ok(dense) = value.elements() else { return false };
    let is_int =
        |wanted: Option<i128>| dense.is_splat() && wanted.is_some() && dense.int(0) == wanted;
    let range = integer_range(value.element());
    match operation {
        hlo::ADD | hlo::SUBTRACT | hlo::OR | hlo::XOR => value.is_all(0.0),
        hlo::MULTIPLY | hlo::DIVIDE => value.is_all(1.0),
        hlo::MAXIMUM => value.is_all(f64::NEG_INFINITY) || is_int(range.map(|it| it.0)),
        hlo::MINIMUM => value.is_all(f64::INFINITY) || is_int(range.map(|it| it.1)),
        hlo::AND => range.is_some() && *dense == Dense::from_ints(value.ty(), [-1]),
        _ => false,
    }
}

/// Says for which operands a value that [`is_neutral`] accepts is not quite so.
pub(crate) fn note_neutral(m: Match<'_>, value: Val<'_>, operation: &str) {
    match operation {
        hlo::ADD | hlo::SUBTRACT => note_zero(m, value, operation == hlo::SUBTRACT),
        _ if value.element().as_complex().is_some() => m.inexact("if a part of x is infinite"),
        _ => {}
    }
}

/// The least and the greatest value of an integer type.
pub fn integer_range(element: Type) -> Option<(i128, i128)> {
    let width = element.as_integer().map(|it| it.0).filter(|width| (1..=64).contains(width))?;
    Some(match element.is_unsigned() || width == 1 {
        true => (0, (1 << width) - 1),
        false => (-(1 << (width - 1)), (1 << (width - 1)) - 1),
    })
}
