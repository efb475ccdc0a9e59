//! The text of a pattern.

use std::fmt;

use mlir_analyzer_ir::closest;

use super::{Comparison, Pattern, Property, Test};

const DEEPEST: usize = 64;

const PROPERTIES: [(&str, Property); 9] = [
    ("type", Property::Type),
    ("element", Property::Element),
    ("rank", Property::Rank),
    ("dynamic", Property::Dynamic),
    ("constant", Property::Constant),
    ("uses", Property::Uses),
    ("dead", Property::Dead),
    ("live", Property::Live),
    ("loc", Property::Location),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PatternError {
    /// Counts characters from 1.
    pub column: usize,
    pub message: String,
}

impl fmt::Display for PatternError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "column {} of the pattern: {}", self.column, self.message)
    }
}

impl std::error::Error for PatternError {}

type Parse<T> = Result<T, PatternError>;

struct Parser<'a> {
    text: &'a str,
    /// It starts with no blank.
    rest: &'a str,
}

impl std::str::FromStr for Pattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Parse<Pattern> {
        let mut parser = Parser { text, rest: text.trim_start() };
        let pattern = parser.pattern(0)?;
        if parser.rest.is_empty() { Ok(pattern) } else { Err(parser.expected("the end")) }
    }
}

impl<'a> Parser<'a> {
    fn error(&self, at: &str, message: String) -> PatternError {
        PatternError {
            column: self.text[..self.text.len() - at.len()].chars().count() + 1,
            message,
        }
    }

    fn expected(&self, what: &str) -> PatternError {
        let found = self.rest.chars().next().map_or("the end".into(), |it| format!("`{it}`"));
        self.error(self.rest, format!("expected {what}, found {found}"))
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_start();
        taken
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.starts_with(token) && !self.take(token.len()).is_empty()
    }

    /// `more` has the characters that it may hold besides letters, digits and `_`.
    fn word(&mut self, what: &str, more: &str) -> Parse<&'a str> {
        let is_part = |it: char| it.is_alphanumeric() || it == '_' || more.contains(it);
        match self.rest.len() - self.rest.trim_start_matches(is_part).len() {
            0 => Err(self.expected(what)),
            length => Ok(self.take(length)),
        }
    }

    /// What follows an opening bracket.
    fn list(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parse<()>) -> Parse<()> {
        while !self.eat(close) {
            item(self)?;
            if !self.rest.starts_with(close) && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(())
    }

    fn pattern(&mut self, depth: usize) -> Parse<Pattern> {
        if depth > DEEPEST {
            return Err(self.error(self.rest, format!("it is nested more than {DEEPEST} deep")));
        }
        let mut pattern = Pattern::default();
        if self.eat("$") {
            pattern.capture = Some(self.word("a name for the capture", "")?.into());
        }
        if pattern.capture.is_none() || self.eat("=") {
            self.op(&mut pattern, depth)?;
        }
        if self.eat("[") {
            self.list("]", |p| p.fact().map(|fact| pattern.facts.push(fact)))?;
        }
        Ok(pattern)
    }

    fn op(&mut self, pattern: &mut Pattern, depth: usize) -> Parse<()> {
        while pattern.names.is_empty() || self.eat("|") {
            let at = self.rest;
            let name = self.word("an op's name, `*` or `$name`", ".*$-")?;
            if !name.contains(['.', '*']) {
                return Err(self.error(
                    at,
                    format!("an op's name starts with its dialect; `*.{name}` is that op of any"),
                ));
            } else if name.starts_with('.') {
                return Err(self.error(at, "`...` can only end a list of operands".into()));
            }
            pattern.names.push(name.into());
        }
        if pattern.names == ["*"] && !self.rest.starts_with(['(', '{']) {
            pattern.names.clear();
        }
        if self.eat("(") {
            pattern.is_closed = true;
            self.list(")", |p| {
                if !pattern.is_closed {
                    return Err(p.expected("`)` after `...`"));
                }
                pattern.is_closed = !p.eat("...");
                pattern
                    .operands
                    .extend(pattern.is_closed.then(|| p.pattern(depth + 1)).transpose()?);
                Ok(())
            })?;
        }
        if self.eat("{") {
            self.list("}", |p| {
                p.condition().map(|(name, test)| pattern.attrs.push((name.into(), test)))
            })?;
        }
        Ok(())
    }

    fn fact(&mut self) -> Parse<(Property, Test)> {
        let at = self.rest;
        let (name, test) = self.condition()?;
        let names = PROPERTIES.map(|it| it.0);
        let Some(&(_, property)) = PROPERTIES.iter().find(|it| it.0 == name) else {
            let help = match closest(name, names) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("there are {}; attributes go in `{{}}`", names.join(", ")),
            };
            return Err(self.error(at, format!("`{name}` is no condition; {help}")));
        };
        let (is_right, usage) = match property {
            Property::Dynamic | Property::Constant | Property::Dead => {
                (test.comparison == Comparison::Present, "alone, or after `!`")
            }
            Property::Rank | Property::Uses => {
                (test.wanted.parse::<u64>().is_ok(), "with a comparison to a number")
            }
            _ => (test.comparison == Comparison::Equal, "with `=` or `!=`, and a text"),
        };
        if is_right {
            Ok((property, test))
        } else {
            Err(self.error(at, format!("`{name}` is written {usage}")))
        }
    }

    /// `name`, `!name`, or a name with a comparison.
    fn condition(&mut self) -> Parse<(&'a str, Test)> {
        use Comparison::*;
        let is_negated = self.eat("!");
        let name = self.word("a name", ".-")?;
        let signs = [
            ("!=", Equal),
            ("==", Equal),
            ("=", Equal),
            ("<=", AtMost),
            (">=", AtLeast),
            ("<", Less),
            (">", Greater),
        ];
        let Some((sign, comparison)) =
            signs.into_iter().find(|(sign, _)| !is_negated && self.eat(sign))
        else {
            return Ok((name, Test { comparison: Present, wanted: String::new(), is_negated }));
        };
        let at = self.rest;
        let wanted = self.wanted()?;
        if comparison != Equal && wanted.parse::<f64>().is_err() {
            return Err(self.error(at, format!("`{sign}` needs a number")));
        }
        Ok((name, Test { comparison, wanted: wanted.into(), is_negated: sign == "!=" }))
    }

    /// A text in quotes, or all up to the next `,` or closing bracket that is outside brackets.
    fn wanted(&mut self) -> Parse<&'a str> {
        if let Some(quote) = self.rest.chars().next().filter(|it| "\"'".contains(*it)) {
            let length = self.rest[1..]
                .find(quote)
                .ok_or_else(|| self.error(self.rest, "this quote is never closed".into()))?;
            return Ok(&self.take(length + 2)[1..=length]);
        }
        let (mut depth, mut previous) = (0usize, ' ');
        let end = self.rest.find(|character| {
            let is_arrow = std::mem::replace(&mut previous, character) == '-' && character == '>';
            match character {
                ',' | ')' | ']' | '}' if depth == 0 => return true,
                '(' | '[' | '{' | '<' => depth += 1,
                ')' | ']' | '}' | '>' if !is_arrow => depth = depth.saturating_sub(1),
                _ => {}
            }
            false
        });
        match end.unwrap_or(self.rest.len()) {
            0 => Err(self.expected("a value")),
            length => Ok(self.take(length).trim_end()),
        }
    }
}
