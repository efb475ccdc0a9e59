//! Patterns that find ops by their structure: `tf.Relu(tf.BiasAdd($x, *)) [rank = 4]`.
//! `docs/library.md` has the language.

mod parse;

use mlir_analyzer_ir::{Attr, AttrKind, Name, Op, Type, count};
use mlir_analyzer_schema::Arity;
use mlir_analyzer_semantics::Registry;

pub use self::parse::PatternError;

/// An op, or as an operand, a value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pattern {
    pub capture: Option<String>,
    /// Globs, of which one must fit the producer. With none, any value will do.
    pub names: Vec<String>,
    pub operands: Vec<Pattern>,
    /// Whether the op may have no operands beyond those.
    pub is_closed: bool,
    pub attrs: Vec<(String, Test)>,
    pub facts: Vec<(Property, Test)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    Type,
    Element,
    Rank,
    Dynamic,
    Constant,
    Uses,
    Dead,
    Live,
    Location,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    comparison: Comparison,
    wanted: String,
    is_negated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Comparison {
    Present,
    Equal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// Only `*` is special, since types are full of `?`, `[` and `{`.
fn fits(glob: &str, text: &str) -> bool {
    let Some((first, rest)) = glob.split_once('*') else { return glob == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|it| it.strip_suffix(last));
    inner.is_some_and(|inner| {
        middle.split('*').try_fold(inner, |left, part| Some(left.split_once(part)?.1)).is_some()
    })
}

impl Test {
    pub fn of_flag(&self, is_set: bool) -> bool {
        is_set != self.is_negated
    }

    pub fn of_number(&self, number: f64) -> bool {
        self.compares(number, |it| it) != self.is_negated
    }

    /// `round` brings what is wanted to the precision of `number`.
    fn compares(&self, number: f64, round: impl Fn(f64) -> f64) -> bool {
        self.wanted.parse().map(round).is_ok_and(|wanted| match self.comparison {
            Comparison::Present | Comparison::Equal => number == wanted,
            Comparison::Less => number < wanted,
            Comparison::AtMost => number <= wanted,
            Comparison::Greater => number > wanted,
            Comparison::AtLeast => number >= wanted,
        })
    }

    /// Of something that has all these spellings. Blanks do not count.
    pub fn of_texts(&self, spellings: impl IntoIterator<Item = String>) -> bool {
        self.spells(spellings) != self.is_negated
    }

    fn spells(&self, spellings: impl IntoIterator<Item = String>) -> bool {
        let wanted = self.wanted.replace(' ', "");
        self.comparison == Comparison::Equal
            && spellings.into_iter().any(|it| fits(&wanted, &it.replace(' ', "")))
    }

    fn of_attr(&self, op: Op<'_>, name: &str, registry: &Registry) -> bool {
        /// A longer constant is not spelled out to be compared.
        const MOST_ELEMENTS: usize = 1024;
        // The attributes of a loose op are not known.
        if self.comparison == Comparison::Present {
            return if op.attrs().contains(name) {
                !self.is_negated
            } else {
                self.is_negated && op.is_exact()
            };
        }
        let Some(attr) = registry.attr(op, name).or_else(|| op.attr(name)) else { return false };
        let number = match attr.kind() {
            AttrKind::Integer { value, .. } => Some(*value as f64),
            AttrKind::Dense(dense) => dense.splat_value(),
            _ => attr.as_float(),
        };
        let element = attr.value_type().map(Type::element).filter(|it| it.is_float());
        let round =
            |wanted| element.and_then(|ty| Attr::float(wanted, ty).as_float()).unwrap_or(wanted);
        let case = registry.case_of(op, name, attr);
        let is_short = attr.as_dense().is_none_or(|it| it.is_splat() || it.len() <= MOST_ELEMENTS);
        let list = attr
            .as_dense()
            .is_none_or(|it| it.len() <= MOST_ELEMENTS)
            .then(|| attr.as_ints())
            .flatten();
        let spellings = [
            case,
            attr.as_case().or(attr.as_symbol()).map(Into::into),
            list.map(|it| format!("{it:?}")),
            is_short.then(|| attr.to_string()),
        ];
        (number.is_some_and(|it| self.compares(it, round))
            || self.spells(spellings.into_iter().flatten()))
            != self.is_negated
    }
}

impl Pattern {
    /// Any op of that name, in which nothing is special but `*`.
    pub fn named(name: &str) -> Pattern {
        Pattern { names: vec![name.into()], ..Pattern::default() }
    }

    pub fn admits_name(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|glob| fits(glob, name))
    }

    /// By its name, its number of operands and its attributes.
    pub fn admits(&self, op: Op<'_>, registry: &Registry) -> bool {
        let (given, wanted) = (op.operand_ids().len(), self.operands.len());
        self.admits_name(&op.name())
            && (given == wanted || given > wanted && !self.is_closed)
            && self.attrs.iter().all(|(name, test)| test.of_attr(op, name, registry))
    }

    /// What is likely meant by a name in it that is no op's, in a dialect that is at hand.
    pub fn misspelling(&self, registry: &Registry) -> Option<String> {
        let names =
            self.parts().into_iter().flat_map(|it| &it.names).filter(|name| !name.contains('*'));
        let mut unknown = names
            .map(|name| Name::new(name))
            .filter(|&name| registry.is_bundled(name.dialect()) && registry.info(name).is_none());
        unknown.find_map(|name| {
            Some(format!("`{name}` is no known op; did you mean `{}`?", registry.similar(name)?))
        })
    }

    /// Why it may match nothing, by the definitions of its ops.
    pub fn doubt(&self, registry: &Registry) -> Option<String> {
        let doubt = |part: &Pattern| {
            let [name] = &part.names[..] else { return None };
            let def = registry.info(Some(Name::new(name)).filter(|it| !it.contains('*'))?)?.def();
            let needed = def.operands.iter().filter(|it| it.arity == Arity::One).count();
            if part.is_closed && part.operands.len() < needed {
                return Some(format!(
                    "`{name}` has {}; `...` stands for the rest",
                    count(needed, "operand")
                ));
            }
            let (unknown, _) = part.attrs.iter().find(|(attr, _)| def.attr(attr).is_none())?;
            let own: Vec<_> = def.attrs.iter().map(|it| it.name.as_str()).collect();
            Some(format!(
                "`{unknown}` is not among the attributes that `{name}` defines: {{{}}}",
                own.join(", ")
            ))
        };
        self.misspelling(registry).or_else(|| self.parts().into_iter().find_map(doubt))
    }

    /// This pattern and all within it, each before its operands.
    pub fn parts(&self) -> Vec<&Pattern> {
        std::iter::once(self).chain(self.operands.iter().flat_map(Pattern::parts)).collect()
    }
}
