//! Predicates as text.

use mlir_analyzer_ir::with_stack;

use super::predicate::{Connective, Predicate, Term, Terms, Test};

/// How much of a predicate is shown. What is left out becomes `…`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// About a line.
    Readable,
    /// Up to a megabyte: shared parts are spelled each time, so text can grow exponentially.
    Full,
}

impl Terms {
    pub(super) fn show(&self, predicate: Predicate, length: Length) -> String {
        let limit = match length {
            Length::Readable => 100,
            Length::Full => 1 << 20,
        };
        let mut writer = Writer { terms: self, limit, text: String::new() };
        writer.predicate(predicate);
        writer.text
    }
}

struct Writer<'a> {
    terms: &'a Terms,
    limit: usize,
    text: String,
}

impl Writer<'_> {
    fn predicate(&mut self, predicate: Predicate) {
        if self.text.len() >= self.limit {
            return self.text.push('…');
        }
        let terms = self.terms;
        with_stack(|| match *terms.get(predicate) {
            _ if predicate == Predicate::TRUE => self.text += "#true",
            _ if predicate == Predicate::FALSE => self.text += "#false",
            Term::Symbol { ref name, test, .. } => self.text += &symbol(name, test),
            Term::Not(inner) => {
                self.text += "~";
                self.predicate(inner);
            }
            Term::Join(connective, ref operands) => {
                let separator = if connective == Connective::And { " & " } else { " | " };
                self.list(["(", separator, ")"], operands.iter().copied(), Self::predicate);
            }
            Term::Recurrence { start, step, frame } => {
                self.list(["{", ",&,", "}"], [start, step], Self::predicate);
                let path = std::iter::successors(Some(frame), |&it| terms.frames[it].parent);
                self.list(["<", ";", ">"], path, |this, it| this.text += &terms.frames[it].name);
            }
        });
    }

    fn list<T>(
        &mut self,
        [open, separator, close]: [&str; 3],
        items: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T),
    ) {
        self.text += open;
        for (index, item) in items.into_iter().enumerate() {
            self.text += if index == 0 { "" } else { separator };
            if self.text.len() >= self.limit {
                self.text.push('…');
                break;
            }
            write(self, item);
        }
        self.text += close;
    }
}

fn symbol(name: &str, test: Test) -> String {
    match test {
        Test::IsLive => format!("%{name}"),
        Test::IsTrue => format!("*%{name}"),
        Test::Equals(case) => format!("%{name}={case}"),
    }
}
