//! What most hand-written syntax has in common, by which a loose op gets its types. Where a
//! convention does not fit, nothing is said.

use mlir_analyzer_ir::Type;
use mlir_analyzer_schema::{Arity, OpDef, Trait, ValueDef};

use super::{Parse, Parser};

/// The types after the last `:` of an op.
pub(super) enum Trailing {
    /// `(a, b) -> c`
    Functional(Vec<Type>, Vec<Type>),
    /// `a, b -> c`, or with `to`.
    Arrow(Vec<Type>, Vec<Type>),
    List(Vec<Type>),
}

#[derive(Default)]
pub(super) struct Guess {
    /// Each is empty, or has a type for every value.
    pub(super) operands: Vec<Type>,
    pub(super) results: Vec<Type>,
    pub(super) is_vouched: bool,
}

impl Parser<'_> {
    pub(super) fn trailing_types(&mut self) -> Parse<Trailing> {
        self.expect(":")?;
        if self.at("(") {
            return self.signature().map(|(inputs, results)| Trailing::Functional(inputs, results));
        }
        let first = if self.at("->") { Vec::new() } else { self.types()? };
        if !self.eat("->") && !self.eat("to") {
            return Ok(Trailing::List(first));
        }
        Ok(Trailing::Arrow(first, if self.at("(") { self.result_types()? } else { self.types()? }))
    }
}

/// Whether values of these types could be all of an op's operands, or all of its results.
fn fits(defs: &[ValueDef], types: &[Type]) -> bool {
    let is_allowed = |(def, ty): (&ValueDef, &Type)| def.constraint.check(*ty) != Some(false);
    match defs.iter().filter(|def| def.arity == Arity::One).count() {
        fixed if fixed < defs.len() => types.len() >= fixed,
        fixed => types.len() == fixed && defs.iter().zip(types).all(is_allowed),
    }
}

/// For an op with so many operands and results.
pub(super) fn guess(
    def: Option<&OpDef>,
    trailing: Option<Trailing>,
    operands: usize,
    results: usize,
) -> Guess {
    let is_uniform = def.is_some_and(|def| def.traits.has(Trait::SameOperandsAndResultType));
    let (inputs, outputs, is_telling) = match trailing {
        Some(Trailing::Functional(inputs, outputs)) => (inputs, outputs, true),
        Some(Trailing::Arrow(inputs, outputs)) => {
            // A bare `i32` might as well be the type of a number in the op's text.
            let is_telling = inputs.iter().chain(&outputs).any(|ty| ty.width().is_none());
            (inputs, outputs, is_telling)
        }
        Some(Trailing::List(types)) => match types[..] {
            [ty] if is_uniform => (vec![ty; operands], vec![ty; results], true),
            [_] if operands == 0 => (Vec::new(), types, true),
            _ => Default::default(),
        },
        None => Default::default(),
    };
    let fit = |types: &[Type], count: usize, defs: Option<&[ValueDef]>| {
        types.len() == count && defs.is_none_or(|defs| fits(defs, types))
    };
    let has_inputs = fit(&inputs, operands, def.map(|def| &def.operands[..]));
    if fit(&outputs, results, def.map(|def| &def.results[..])) {
        let is_vouched = def.is_some() && has_inputs && is_telling;
        return Guess {
            operands: if has_inputs { inputs } else { Vec::new() },
            results: outputs,
            is_vouched,
        };
    }
    // A definition may allow its results only one type each.
    let fixed = def.filter(|def| def.results.len() == results).and_then(|def| {
        def.results
            .iter()
            .map(|it| it.constraint.only_type().filter(|_| it.arity == Arity::One))
            .collect()
    });
    Guess { is_vouched: fixed.is_some(), results: fixed.unwrap_or_default(), operands: Vec::new() }
}
