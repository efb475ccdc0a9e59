//! Diagnostics as values. Each names its place in terms that suit its layer (an op, an operand,
//! a range of a segment), and gets a span in the file only when it is shown.

use crate::{BlockId, Code, Name, Op, OpId, Value, ValueId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// The real tool would refuse to load the file.
    Error,
    /// The file loads, but is provably or very likely mistaken.
    Warning,
    Hint,
}

/// An entity of a body that a diagnostic is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Anchor {
    Op(OpId),
    Operand(OpId, usize),
    Attr(OpId, Name),
    /// The definition of a value, even if another body holds it.
    Value(ValueId),
    Block(BlockId),
    /// The definition of the symbol that an attribute of an op refers to.
    Symbol(OpId, Name),
}

impl Anchor {
    /// The op that it is, or is a part of.
    pub fn op(self) -> Option<OpId> {
        match self {
            Anchor::Op(op) | Anchor::Operand(op, _) | Anchor::Attr(op, _) => Some(op),
            _ => None,
        }
    }
}

impl From<Op<'_>> for Anchor {
    fn from(op: Op<'_>) -> Anchor {
        Anchor::Op(op.id())
    }
}

impl From<Value<'_>> for Anchor {
    fn from(value: Value<'_>) -> Anchor {
        Anchor::Value(value.id())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic<At = Anchor> {
    pub code: Code,
    /// The name of the user's rule or lint that found it.
    pub lint: Option<crate::Name>,
    pub severity: Severity,
    pub at: At,
    pub message: String,
    /// Other places that explain it.
    pub labels: Vec<(At, String)>,
    pub notes: Vec<String>,
    pub fix: Option<Fix<At>>,
}

/// A replacement that mends a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix<At> {
    pub title: String,
    pub at: At,
    pub replacement: String,
}

impl<At> Diagnostic<At> {
    pub fn new(code: Code, at: impl Into<At>, message: impl Into<String>) -> Diagnostic<At> {
        let (severity, at, message) = (code.severity(), at.into(), message.into());
        Diagnostic {
            code,
            lint: None,
            severity,
            at,
            message,
            labels: Vec::new(),
            notes: Vec::new(),
            fix: None,
        }
    }

    /// What users are shown as its code, and silence it by.
    pub fn code_name(&self) -> &'static str {
        self.lint.map_or(self.code.name(), crate::Name::as_str)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    #[must_use]
    pub fn label(mut self, at: impl Into<At>, message: impl Into<String>) -> Diagnostic<At> {
        self.labels.push((at.into(), message.into()));
        self
    }

    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Diagnostic<At> {
        self.notes.push(note.into());
        self
    }

    /// Offers `replacement` for the text at `at`.
    #[must_use]
    pub fn suggest(mut self, at: impl Into<At>, replacement: impl Into<String>) -> Diagnostic<At> {
        let replacement = replacement.into();
        self.notes.push(format!("did you mean `{replacement}`?"));
        let title = format!("Replace with `{replacement}`");
        self.fix = Some(Fix { title, at: at.into(), replacement });
        self
    }

    /// For formats that have one text for a diagnostic.
    pub fn message_with_notes(&self) -> String {
        self.notes.iter().fold(self.message.clone(), |text, note| text + "\n" + note)
    }

    /// The same diagnostic with its places in other terms. Labels and a fix that have no place
    /// there are dropped.
    pub fn locate<To>(&self, at: To, mut find: impl FnMut(&At) -> Option<To>) -> Diagnostic<To> {
        let labels =
            self.labels.iter().filter_map(|(at, text)| Some((find(at)?, text.clone()))).collect();
        let fix = self.fix.as_ref().and_then(|Fix { title, at, replacement }| {
            Some(Fix { title: title.clone(), at: find(at)?, replacement: replacement.clone() })
        });
        let (message, notes) = (self.message.clone(), self.notes.clone());
        Diagnostic {
            code: self.code,
            lint: self.lint,
            severity: self.severity,
            at,
            message,
            labels,
            notes,
            fix,
        }
    }
}

/// The candidate that `name` is most likely a slip for, if any is close enough. Among equally
/// close ones it is the first by spelling, whatever their order.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let limit = match name.len() {
        0..3 => 0,
        3..9 => 1,
        _ => 2,
    };
    let lowercase = name.to_ascii_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= limit)
        .map(|candidate| {
            (strsim::osa_distance(&lowercase, &candidate.to_ascii_lowercase()), candidate)
        })
        .filter(|(distance, _)| *distance <= limit)
        .min()
        .map(|(_, candidate)| candidate)
}

/// `1 operand`, `2 operands`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
