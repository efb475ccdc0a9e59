//! Constraints as they will be written, simplified as they are built.

use std::fmt;

use itertools::Itertools;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Expr {
    Any,
    Unchecked,
    Word(String),
    /// `tensor(f32)`; just `tensor` if the argument is `Any`.
    Call(&'static str, Box<Expr>),
    AllOf(Vec<Expr>),
    AnyOf(Vec<Expr>),
}

const SHAPED: [&str; 4] = ["tensor", "memref", "vector", "shaped"];

/// Words that say no more than any word which starts with one of their partners.
const IMPLIED: [(&str, &[&str]); 3] = [
    ("ranked", &["rank(", "min_rank(", "static"]),
    ("integer", &["i1", "i8", "i3", "i6", "si", "ui", "index"]),
    ("float", &["f1", "f3", "f6", "bf"]),
];

impl Expr {
    pub(super) fn word(word: impl Into<String>) -> Expr {
        Expr::Word(word.into())
    }

    pub(super) fn is_scalar_type(&self) -> bool {
        matches!(self, Expr::Word(word) if crate::file::scalar_type(word).is_some_and(|ty| !ty.is_none()))
    }

    pub(super) fn without_scalar_type(self) -> Expr {
        match self {
            Expr::AllOf(parts) => Expr::all_of(parts.into_iter().map(Expr::without_scalar_type)),
            _ if self.is_scalar_type() => Expr::Unchecked,
            _ => self,
        }
    }

    pub(super) fn call(name: &'static str, argument: Expr) -> Expr {
        match (name, argument) {
            ("element", trivial @ (Expr::Any | Expr::Unchecked))
            | ("not", trivial @ Expr::Unchecked) => trivial,
            (_, argument) => Expr::Call(name, Box::new(argument)),
        }
    }

    pub(super) fn all_of(parts: impl IntoIterator<Item = Expr>) -> Expr {
        let flat = parts.into_iter().flat_map(|part| match part {
            Expr::AllOf(parts) => parts,
            Expr::Any => Vec::new(),
            other => vec![other],
        });
        let mut merged: Vec<Expr> = Vec::new();
        for part in flat {
            match merged.iter().enumerate().find_map(|(at, earlier)| {
                Some((at, earlier.merge(&part).or_else(|| part.merge(earlier))?))
            }) {
                Some((at, both)) => merged[at] = both,
                None => merged.push(part),
            }
        }
        merged.sort_by_key(|part| *part == Expr::Unchecked);
        match merged.len() {
            0 => Expr::Any,
            1 => merged.remove(0),
            _ => Expr::AllOf(merged),
        }
    }

    pub(super) fn any_of(parts: impl IntoIterator<Item = Expr>) -> Expr {
        let flat = parts.into_iter().flat_map(|part| match part {
            Expr::AnyOf(parts) => parts,
            other => vec![other],
        });
        let mut parts = flat.unique().collect_vec();
        match parts.len() {
            _ if parts.contains(&Expr::Any) => Expr::Any,
            _ if parts.is_empty() || parts.contains(&Expr::Unchecked) => Expr::Unchecked,
            1 => parts.remove(0),
            _ => Expr::AnyOf(parts),
        }
    }

    /// One expression for `self & other`, if there is a simple one.
    fn merge(&self, other: &Expr) -> Option<Expr> {
        let both = |a: &Expr, b: &Expr| Expr::all_of([a.clone(), b.clone()]);
        match (self, other) {
            _ if self == other => Some(self.clone()),
            (Expr::Call(name, ours), Expr::Call(theirs_name, theirs)) if *name != "not" => {
                let same_part = name == theirs_name
                    || SHAPED.contains(name) && matches!(*theirs_name, "element" | "shaped");
                same_part.then(|| Expr::call(name, both(ours, theirs)))
            }
            (Expr::AnyOf(containers), Expr::Call("element", _)) => containers
                .iter()
                .map(|each| each.merge(other))
                .collect::<Option<Vec<_>>>()
                .map(Expr::any_of),
            (Expr::Word(word), Expr::Word(weaker)) => IMPLIED
                .iter()
                .any(|(implied, starts)| {
                    implied == weaker && starts.iter().any(|start| word.starts_with(start))
                })
                .then(|| self.clone()),
            _ => None,
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Expr::Any => write!(f, "any"),
            Expr::Unchecked => write!(f, "unchecked"),
            Expr::Word(word) => write!(f, "{word}"),
            Expr::Call(name, argument) if **argument == Expr::Any && *name != "not" => {
                write!(f, "{name}")
            }
            Expr::Call(name, argument) => write!(f, "{name}({argument})"),
            Expr::AllOf(parts) => {
                let part = |part: &Expr| {
                    if matches!(part, Expr::AnyOf(_)) {
                        format!("({part})")
                    } else {
                        part.to_string()
                    }
                };
                write!(f, "{}", parts.iter().map(part).join(" & "))
            }
            Expr::AnyOf(parts) => write!(f, "{}", parts.iter().join(" | ")),
        }
    }
}
