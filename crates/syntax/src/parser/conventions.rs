//! What most hand-written syntax has in common, by which a loose op gets its types. Where a
//! convention does not fit, nothing is said.

use mlir_analyzer_ir::Type;
use mlir_analyzer_schema::{
    Arity, Aspect, Element, OpDef, Part, Presence, Relation, Syntax, Trait, Typed, ValueDef,
};

use super::{Parse, Parser};

/// The types after the last `:` of an op.
pub(super) enum Trailing {
    /// `(a, b) -> c`
    Functional(Vec<Type>, Vec<Type>),
    /// `a, b -> c`, or with `to` or `into`.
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
        if !matches!(self.peek(), "->" | "to" | "into") {
            return Ok(Trailing::List(first));
        }
        self.bump();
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

fn value_def(def: &OpDef, part: Part) -> Option<&ValueDef> {
    match part {
        Part::Operand(index) => def.operands.get(index),
        Part::Result(index) => def.results.get(index),
        Part::Attr(_) => None,
    }
}

/// A format that cannot be followed to its end may still end in nothing but types.
fn by_format(def: &OpDef, trailing: &Trailing) -> Option<Vec<(Part, Type)>> {
    let Syntax::Format(format) = &def.syntax else { return None };
    let colon =
        format.iter().rposition(|it| matches!(it, Element::Literal(token) if &**token == ":"))?;
    let mut types = match trailing {
        Trailing::Arrow(first, second) => [&first[..], second].concat().into_iter(),
        Trailing::List(all) => all.clone().into_iter(),
        Trailing::Functional(..) => return None,
    };
    let mut written = Vec::new();
    for element in &format[colon + 1..] {
        let part = match element {
            Element::Type { of: Typed::Operand(index), .. } => Part::Operand(*index),
            Element::Type { of: Typed::Result(index), .. } => Part::Result(*index),
            Element::Literal(_) | Element::AttrDict | Element::Space | Element::NoSpace => continue,
            _ => break,
        };
        if value_def(def, part)?.arity != Arity::One {
            break;
        }
        written.push((part, types.next()?));
    }
    Some(written).filter(|all| !all.is_empty())
}

/// A lone type is that of the first operand and the result where they must be the same. Otherwise
/// it belongs to the one of the two that can have it.
fn by_constraints(def: &OpDef, trailing: &Trailing) -> Option<Vec<(Part, Type)>> {
    let (Trailing::List(types), [first, ..], [result]) =
        (trailing, &def.operands[..], &def.results[..])
    else {
        return None;
    };
    let ([ty], parts) = (&types[..], [Part::Operand(0), Part::Result(0)]) else { return None };
    let part = match [first, result].map(|it| it.constraint.check(*ty) != Some(false)) {
        [true, false] => parts[0],
        [false, true] => parts[1],
        [true, true] if peers(def, parts[0]).contains(&parts[1]) => parts[0],
        _ => return None,
    };
    Some(vec![(part, *ty)])
}

/// `part`, and those that must have its type.
fn peers(def: &OpDef, part: Part) -> Vec<Part> {
    let operands = (0..def.operands.len()).map(Part::Operand);
    if def.traits.has(Trait::SameOperandsAndResultType) {
        return operands.chain((0..def.results.len()).map(Part::Result)).collect();
    }
    let are_alike = def.traits.has(Trait::SameTypeOperands) && matches!(part, Part::Operand(_));
    let mut all: Vec<Part> = operands.filter(|_| are_alike).chain([part]).collect();
    for relation in &def.relations {
        if let Relation::Same(Aspect::Type, parts) = relation
            && parts.iter().any(|it| all.contains(it))
        {
            all.extend(parts);
        }
    }
    all
}

/// Gives the values the types that follow from the written ones. Which operand a name stands for is
/// sure only up to the first that may be absent or many.
fn spread(
    def: &OpDef,
    written: Vec<(Part, Type)>,
    operands: usize,
    results: usize,
) -> Option<Guess> {
    let mut known = Vec::new();
    for (part, ty) in written {
        known.extend(peers(def, part).into_iter().map(|peer| (peer, ty)));
    }
    for relation in &def.relations {
        if let Relation::Derived { from, to, by } = relation {
            let from = known.iter().find(|it| it.0 == *from);
            known.extend(from.and_then(|it| Some((*to, by.apply(it.1)?))));
        }
    }
    let type_of = |part: Part| {
        let written = known.iter().find(|it| it.0 == part).map(|it| it.1);
        written.or_else(|| value_def(def, part)?.constraint.only_type()).unwrap_or(Type::unknown())
    };
    let mut order: Vec<usize> = (0..def.operands.len()).collect();
    if let Syntax::Format(format) = &def.syntax {
        order.clear();
        operands_in(format, &mut order);
    }
    let is_one = |it: &ValueDef| it.arity == Arity::One;
    let mut inputs: Vec<Type> = match order[..] {
        [only] => vec![type_of(Part::Operand(only)); operands],
        _ => order
            .iter()
            .take_while(|&&it| is_one(&def.operands[it]))
            .map(|&it| type_of(Part::Operand(it)))
            .collect(),
    };
    if inputs.len() > operands || def.operands.iter().all(is_one) && def.operands.len() != operands
    {
        return None;
    }
    inputs.resize(operands, Type::unknown());
    let has_outputs = def.results.len() == results && def.results.iter().all(is_one);
    let outputs = (0..results).filter(|_| has_outputs).map(|it| type_of(Part::Result(it)));
    Some(Guess { operands: inputs, results: outputs.collect(), is_vouched: true })
}

/// In the order in which they are written.
fn operands_in(elements: &[Element], order: &mut Vec<usize>) {
    for element in elements {
        match element {
            Element::Operand(index) => order.push(*index),
            Element::Custom(_, inner) => operands_in(inner, order),
            Element::Optional { then, otherwise, .. } => {
                [then, otherwise].iter().for_each(|it| operands_in(it, order))
            }
            Element::Clauses(all) => all.iter().for_each(|it| operands_in(it, order)),
            _ => {}
        }
    }
}

/// For an op with so many operands and results.
pub(super) fn guess(
    def: Option<&OpDef>,
    trailing: Option<Trailing>,
    operands: usize,
    results: usize,
) -> Guess {
    let stated = def.zip(trailing.as_ref()).and_then(|(def, trailing)| {
        let written = by_format(def, trailing).or_else(|| by_constraints(def, trailing))?;
        spread(def, written, operands, results)
    });
    if let Some(stated) = stated {
        return stated;
    }
    let is_uniform = def.is_some_and(|def| def.traits.has(Trait::SameOperandsAndResultType));
    let (inputs, outputs, is_telling) = match trailing {
        Some(Trailing::Functional(inputs, outputs)) => (inputs, outputs, true),
        Some(Trailing::Arrow(inputs, outputs)) => {
            // A bare `i32` might as well be the type of a number in the op's text.
            let is_telling = inputs.iter().chain(&outputs).any(|ty| ty.width().is_none())
                || def.is_some_and(|def| {
                    def.attrs.iter().all(|it| it.presence != Presence::Required)
                });
            (inputs, outputs, is_telling)
        }
        Some(Trailing::List(types)) => match types[..] {
            [ty] if is_uniform => (vec![ty; operands], vec![ty; results], true),
            [_] if operands == 0 => (Vec::new(), types, true),
            // One for each value of the op's only list of operands.
            [_, _, ..]
                if types.len() == operands
                    && results <= 1
                    && def.is_some_and(|def| def.operands.len() == 1) =>
            {
                return Guess { operands: types, results: Vec::new(), is_vouched: true };
            }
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
