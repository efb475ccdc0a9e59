//! Reductions whose body is one operation.

use mlir_analyzer_ir::{Dense, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Val, note_zero, require};

use crate::hlo::{Hlo, HloVal};

/// A `reduce` or a `reduce_window` of one input.
pub(crate) struct Reducer<'a> {
    pub(crate) input: Val<'a>,
    pub(crate) init: Val<'a>,
    /// The mnemonic of the op in the body. For booleans it is `and` or `or`.
    pub(crate) operation: &'static str,
}

impl<'a> Reducer<'a> {
    pub(crate) fn of(m: Match<'a>) -> Matched<Reducer<'a>> {
        let [input, init] = m.operands()?;
        let (arguments, returned) = m.lambda(0)?;
        let (&[a, b], &[result]) = (&*arguments, &*returned) else { return None.or_unrelated() };
        let op = result.result_of("add multiply maximum minimum and or")?;
        require!([[a, b], [b, a]].contains(&op.operands()?));
        require!(m.op.entry(0).is_some_and(|block| block.ops().nth(2).is_none()));
        require!(input.element() == init.element() && input.element() == m.ty()?.element());
        let operation = match (op.mnemonic(), input.element().is_int(1)) {
            ("add" | "maximum", true) => "or",
            ("multiply" | "minimum", true) => "and",
            (other, _) => other,
        };
        Ok(Reducer { input, init, operation })
    }

    pub(crate) fn starts_neutral(&self) -> bool {
        is_neutral(self.init, self.operation)
    }
}

/// Whether `value` is a constant that leaves the other operand of `operation` as it is.
pub(crate) fn is_neutral(value: Val<'_>, operation: &str) -> bool {
    let Ok(dense) = value.elements() else { return false };
    let is_int =
        |wanted: Option<i128>| dense.is_splat() && wanted.is_some() && dense.int(0) == wanted;
    let range = integer_range(value.element());
    match operation {
        "add" | "subtract" | "or" | "xor" => value.is_all(0.0),
        "multiply" | "divide" => value.is_all(1.0),
        "maximum" => value.is_all(f64::NEG_INFINITY) || is_int(range.map(|it| it.0)),
        "minimum" => value.is_all(f64::INFINITY) || is_int(range.map(|it| it.1)),
        "and" => range.is_some() && *dense == Dense::from_ints(value.ty(), [-1]),
        _ => false,
    }
}

/// Says for which operands a value that [`is_neutral`] accepts is not quite so.
pub(crate) fn note_neutral(m: Match<'_>, value: Val<'_>, operation: &str) {
    match operation {
        "add" | "subtract" => note_zero(m, value, operation == "subtract"),
        _ if value.element().as_complex().is_some() => m.inexact("if a part of x is infinite"),
        _ => {}
    }
}

/// The least and the greatest value of an integer type.
pub(crate) fn integer_range(element: Type) -> Option<(i128, i128)> {
    let width = element.as_integer().map(|it| it.0).filter(|width| (1..=64).contains(width))?;
    Some(match element.is_unsigned() || width == 1 {
        true => (0, (1 << width) - 1),
        false => (-(1 << (width - 1)), (1 << (width - 1)) - 1),
    })
}
