//! Constraints on types and attributes, in a logic of three values: `None` is "cannot tell".

mod attrs;
mod types;

use std::sync::Arc;

use itertools::Itertools;

pub use self::attrs::AttrConstraint;
pub(crate) use self::attrs::{AttrClass, AttrTest};
pub use self::types::TypeConstraint;
pub(crate) use self::types::{Container, TypeTest};

/// Tests of one kind, combined.
#[derive(Clone, Debug)]
pub(crate) enum Formula<T> {
    Any,
    Unchecked,
    Test(T),
    AllOf(Vec<Formula<T>>),
    AnyOf(Vec<Formula<T>>),
    Not(Box<Formula<T>>),
    Named(Arc<Named<T>>),
}

#[derive(Debug)]
pub(crate) struct Named<T> {
    pub(crate) formula: Formula<T>,
    pub(crate) words: Option<String>,
    /// How many tests it stands for, with those of the constraints that it names.
    pub(crate) size: usize,
    /// How deeply it nests, with the same.
    pub(crate) depth: usize,
}

/// Whether words are for one value ("a float") or for the elements of a container ("floats").
#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    Singular,
    Plural,
}

impl Number {
    fn noun(self, noun: &str) -> String {
        match self {
            Number::Plural => format!("{noun}s"),
            Number::Singular if noun.starts_with(['a', 'e', 'i', 'o', 'u']) => format!("an {noun}"),
            Number::Singular => format!("a {noun}"),
        }
    }
}

impl<T> Formula<T> {
    fn evaluate(&self, test: &impl Fn(&T) -> Option<bool>) -> Option<bool> {
        match self {
            Formula::Any => Some(true),
            Formula::Unchecked => None,
            Formula::Test(leaf) => test(leaf),
            Formula::AllOf(parts) => all(parts.iter().map(|part| part.evaluate(test))),
            Formula::AnyOf(parts) => {
                all(parts.iter().map(|part| part.evaluate(test).map(|holds| !holds)))
                    .map(|none| !none)
            }
            Formula::Not(inner) => inner.evaluate(test).map(|holds| !holds),
            Formula::Named(named) => named.formula.evaluate(test),
        }
    }

    /// The first answer that `pick` gives for a test which everything allowed must pass.
    fn find_required<R>(&self, pick: &impl Fn(&T) -> Option<R>) -> Option<R> {
        match self {
            Formula::Test(leaf) => pick(leaf),
            Formula::AllOf(parts) => parts.iter().find_map(|part| part.find_required(pick)),
            Formula::Named(named) => named.formula.find_required(pick),
            _ => None,
        }
    }

    fn describe(&self, number: Number, test: &impl Fn(&T, Number) -> String) -> String {
        match self {
            Formula::Any => "anything".into(),
            Formula::Unchecked => "what the dialect allows".into(),
            Formula::Test(leaf) => test(leaf, number),
            Formula::AllOf(parts) => parts
                .iter()
                .filter(|part| !matches!(part, Formula::Any | Formula::Unchecked))
                .map(|part| part.describe(number, test))
                .join(" and "),
            Formula::AnyOf(parts) => {
                alternatives(parts.iter().map(|part| part.describe(number, test)))
            }
            Formula::Not(inner) => format!("not {}", inner.describe(number, test)),
            Formula::Named(named) => {
                let fits = |words: &&String| {
                    number == Number::Singular
                        || !words.starts_with("a ") && !words.starts_with("an ")
                };
                let words = named.words.as_ref().filter(fits).cloned();
                words.unwrap_or_else(|| named.formula.describe(number, test))
            }
        }
    }

    /// `noun`, followed by what its elements must be.
    fn describe_elements(&self, noun: String, test: &impl Fn(&T, Number) -> String) -> String {
        match self {
            Formula::Any | Formula::Unchecked => noun,
            _ => format!("{noun} of {}", self.describe(Number::Plural, test)),
        }
    }
}

/// False if one is false, whatever cannot be told of the others.
fn all(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut outcome = Some(true);
    for answer in answers {
        match answer {
            Some(true) => {}
            Some(false) => return Some(false),
            None => outcome = None,
        }
    }
    outcome
}

/// "a, b or c".
fn alternatives(items: impl Iterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// Whether `value` is the dialect type or attribute `wanted`. A dialect whose grammar is not
/// known may spell it under another mnemonic.
fn is_named(
    value: &mlir_analyzer_ir::DialectValue,
    wanted: mlir_analyzer_ir::Name,
) -> Option<bool> {
    let name = value.name();
    if name != wanted && value.params().is_none() && name.dialect() == wanted.dialect() {
        return None;
    }
    Some(name == wanted)
}
