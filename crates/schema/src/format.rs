//! An op's custom syntax, in the language of MLIR's `assemblyFormat`.

use mlir_analyzer_ir::Name;

use crate::Arity;
use crate::{Aspect, OpDef, Part, Relation, Trait};

/// Indices refer to the lists of the op's definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Element {
    /// A keyword or punctuation.
    Literal(Name),
    /// `` ` ` ``
    Space,
    /// ``` `` ```
    NoSpace,
    /// `` `\n` ``
    Newline,
    Operand(usize),
    Attr(usize),
    /// `qualified($attr)`: in full, whatever its spelling.
    QualifiedAttr(usize),
    Region(usize),
    Successor(usize),
    Operands,
    Regions,
    Successors,
    AttrDict,
    AttrDictWithKeyword,
    PropDict,
    /// `type(...)`; `qualified(type(...))` is the same with `qualified` set.
    Type {
        of: Typed,
        qualified: bool,
    },
    FunctionalType(Typed, Typed),
    /// `custom<Name>(...)`. Its arguments are variables, types, `attr-dict`, references and strings.
    Custom(Name, Vec<Element>),
    /// `ref(...)`: what was parsed earlier.
    Ref(Box<Element>),
    /// A string of code among a custom directive's arguments.
    Code(String),
    /// `(a^ b) : (c)?`. `anchor` is an index into `then`.
    Optional {
        then: Vec<Element>,
        anchor: usize,
        otherwise: Vec<Element>,
    },
    /// `oilist(a | b)`: clauses in any order, each starting with a literal.
    Clauses(Vec<Vec<Element>>),
}

/// What a type directive gives the types of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typed {
    Operand(usize),
    Result(usize),
    Operands,
    Results,
}

/// Whether it can be told how many results an op has: each list of them is in `format`, or follows
/// from the definition.
pub(crate) fn counts_results(def: &OpDef, format: &[Element]) -> bool {
    let operands = || (0..def.operands.len()).map(Part::Operand);
    let results = || (0..def.results.len()).map(Part::Result);
    let mut written = Vec::new();
    collect_types(format, &mut written);
    let mut known: Vec<Part> = (0..def.attrs.len()).map(Part::Attr).collect();
    for typed in written {
        match typed {
            Typed::Operand(index) => known.push(Part::Operand(index)),
            Typed::Result(index) => known.push(Part::Result(index)),
            Typed::Operands => known.extend(operands()),
            Typed::Results => known.extend(results()),
        }
    }
    let values = operands().chain(results()).zip(def.operands.iter().chain(&def.results));
    known.extend(
        values.filter(|(_, value)| value.constraint.only_type().is_some()).map(|(part, _)| part),
    );

    let mut relations = def.relations.clone();
    if def.traits.has(Trait::SameOperandsAndResultType) {
        relations.push(Relation::Same(Aspect::Type, operands().chain(results()).collect()));
    } else if def.traits.has(Trait::SameTypeOperands) {
        relations.push(Relation::Same(Aspect::Type, operands().collect()));
    }
    for relation in relations.iter().cycle().take(relations.len().pow(2)) {
        match relation {
            Relation::Same(Aspect::Type, parts)
                if parts.iter().any(|part| known.contains(part)) =>
            {
                known.extend(parts)
            }
            Relation::Derived { from, to, .. } if known.contains(from) => known.push(*to),
            _ => {}
        }
    }
    results().zip(&def.results).all(|(part, def)| def.arity == Arity::One || known.contains(&part))
}

impl OpDef {
    /// Whether its format has the operands, or the results, as one list, so that the attribute of
    /// that name must say how they are grouped.
    pub fn shows_sizes(&self, name: &str) -> bool {
        let crate::Syntax::Format(format) = &self.syntax else { return false };
        if name == crate::OPERAND_SEGMENTS {
            return format.contains(&Element::Operands);
        }
        let mut written = Vec::new();
        collect_types(format, &mut written);
        written.contains(&Typed::Results)
    }
}

fn collect_types(elements: &[Element], into: &mut Vec<Typed>) {
    for element in elements {
        match element {
            Element::Type { of, .. } => into.push(*of),
            Element::FunctionalType(inputs, results) => into.extend([inputs, results]),
            Element::Custom(_, arguments) => collect_types(arguments, into),
            Element::Optional { then, otherwise, .. } => {
                [then, otherwise].iter().for_each(|branch| collect_types(branch, into))
            }
            Element::Clauses(clauses) => {
                clauses.iter().for_each(|clause| collect_types(clause, into))
            }
            _ => {}
        }
    }
}
