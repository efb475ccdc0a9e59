//! What starts with `!` or `#`: aliases, and the types and attributes of dialects.

use mlir_analyzer_ir::{Attr, AttrKind, Code, Diagnostic, DialectValue, Name, Type, closest};
use mlir_analyzer_schema::{EnumDef, EnumStorage};

use super::{Parse, Parser};
use crate::Translation;
use crate::lexer::{skip_trivia, token_at};
use crate::{AliasValue, SyntaxKind, ValueSyntax};

impl<'a> Parser<'a> {
    pub(super) fn alias(&mut self, name: &str) -> Option<AliasValue> {
        let alias = self.source.aliases.get(name)?;
        self.alias_weight = self.alias_weight.saturating_add(alias.weight);
        self.expansion.add(alias.expansion, self.value_depth);
        Some(alias.value)
    }

    /// Takes the name of an alias, if that comes next.
    fn optional_alias(&mut self) -> Parse<Option<AliasValue>> {
        let (at, name) = (self.range(), self.peek());
        if name.contains('.') || self.has_body() {
            return Ok(None);
        }
        self.bump();
        let undefined = || format!("the alias `{name}` is not defined");
        self.alias(name).map(Some).ok_or_else(|| self.fail(Code::UndefinedAlias, at, undefined()))
    }

    /// Whether a `<` follows the next token with no space between.
    fn has_body(&self) -> bool {
        self.text[self.cursor.end..].starts_with('<')
    }

    pub(super) fn dialect_type(&mut self) -> Parse<Type> {
        match self.optional_alias()? {
            Some(AliasValue::Type(ty)) => Ok(ty),
            Some(_) => Err(self.stop_quietly()),
            None if let Some(translation) = self.value_translation() => {
                self.after_mnemonic(self.value_head(), translation.ty)
            }
            None => Ok(Type::dialect(self.dialect_value(true)?)),
        }
    }

    pub(super) fn dialect_attr(&mut self, ty: Option<Type>) -> Parse<Attr> {
        match self.optional_alias()? {
            Some(AliasValue::Attr(attr)) => return Ok(attr),
            Some(_) => return Err(self.stop_quietly()),
            None if let Some(translation) = self.value_translation() => {
                return self.after_mnemonic(self.value_head(), translation.attr);
            }
            None => {}
        }
        let value = self.dialect_value(false)?;
        let is_typed = ty.is_none() && self.at(":") && self.peek_second() != ":";
        let written = if is_typed { self.attempt(Parser::colon_type) } else { None };
        Ok(Attr::new(AttrKind::Dialect { value, ty: written }))
    }

    /// Leaves the op broken by an error that is reported elsewhere.
    fn stop_quietly(&mut self) -> super::Stop {
        self.op.has_error = true;
        self.give_up()
    }

    fn value_translation(&self) -> Option<&'a Translation> {
        self.source.grammar.translation(self.peek()[1..].split('.').next()?)
    }

    /// The full name of the type or attribute that comes next, and whether it is spelled
    /// `dialect<mnemonic...>` rather than `dialect.mnemonic...`.
    fn value_head(&self) -> (Name, bool) {
        let (head, bytes) = (&self.peek()[1..], self.text.as_bytes());
        if head.contains('.') {
            return (Name::new(head), false);
        }
        let start = skip_trivia(bytes, self.cursor.end + 1).0;
        let (kind, end) = token_at(bytes, start);
        (
            Name::new(&format!(
                "{head}.{}",
                if kind == SyntaxKind::Ident { &self.text[start..end] } else { "" }
            )),
            true,
        )
    }

    fn after_mnemonic<T>(
        &mut self,
        (name, is_wrapped): (Name, bool),
        parse: impl FnOnce(&mut Self, Name) -> Parse<T>,
    ) -> Parse<T> {
        self.bump();
        if is_wrapped {
            self.expect("<")?;
            self.keyword()?;
        }
        let value = parse(self, name)?;
        if is_wrapped {
            self.expect(">")?;
        }
        Ok(value)
    }

    fn dialect_value(&mut self, is_type: bool) -> Parse<DialectValue> {
        let (head, (name, is_wrapped)) = (&self.peek()[1..], self.value_head());
        let grammar = self.source.grammar;
        let syntax = if is_type { grammar.type_syntax(name) } else { grammar.attr_syntax(name) };
        let Some(syntax) = syntax else {
            let has_body = self.has_body();
            self.bump();
            let body = if has_body { self.balanced_text()? } else { String::new() };
            return Ok(opaque(name, head, &body));
        };
        self.after_mnemonic((name, is_wrapped), |p, name| p.value_body(name, &syntax))
    }

    fn value_body(&mut self, name: Name, syntax: &ValueSyntax) -> Parse<DialectValue> {
        match syntax {
            // MLIR passes over whatever follows the name of a type that has no parameters.
            ValueSyntax::Plain if self.at("<") && self.cursor.start == self.cursor.previous_end => {
                Ok(match self.balanced_text()? {
                    body if body == "<>" => DialectValue::plain(&name),
                    body => opaque(name, &name, &body),
                })
            }
            ValueSyntax::Plain => Ok(DialectValue::plain(&name)),
            ValueSyntax::Custom(parse) => parse(self, name),
            ValueSyntax::Enum(def) => {
                let attr = self.enum_attr(def)?;
                attr.as_dialect().cloned().ok_or_else(|| self.give_up())
            }
        }
    }

    /// The dialect attribute of that full name, in full or as what follows its mnemonic.
    pub fn stripped_attr(&mut self, name: Name) -> Parse<Attr> {
        if self.kind() == SyntaxKind::HashName {
            return self.attr();
        }
        self.stripped_value(name, self.source.grammar.attr_syntax(name)).map(Attr::from)
    }

    /// The same for a type.
    pub fn stripped_type(&mut self, name: Name) -> Parse<Type> {
        if self.kind() == SyntaxKind::BangName {
            return self.ty();
        }
        let syntax = self.source.grammar.type_syntax(name);
        self.node(SyntaxKind::Type, |p| p.stripped_value(name, syntax)).map(Type::dialect)
    }

    fn stripped_value(&mut self, name: Name, syntax: Option<ValueSyntax>) -> Parse<DialectValue> {
        match syntax {
            Some(syntax) => self.value_body(name, &syntax),
            None if self.at("<") && !name.mnemonic().is_empty() => {
                Ok(opaque(name, &name, &self.balanced_text()?))
            }
            None => Err(self.give_up()),
        }
    }

    /// A case of an enumeration, or several flags, as a format shows them.
    pub fn enum_attr(&mut self, def: &EnumDef) -> Parse<Attr> {
        let is_bracketed = matches!(def.storage, EnumStorage::Bracketed(_)) && self.eat("<");
        let mut number = self.enum_case(def)?;
        while def.separator.is_some_and(|separator| self.at(separator.trim()))
            && (is_bracketed || def.number(self.peek_second()).is_some())
        {
            self.bump();
            number |= self.enum_case(def)?;
        }
        if is_bracketed {
            self.expect(">")?;
        }
        def.attr(number).ok_or_else(|| self.give_up())
    }

    /// A case of the enumeration that the dialect attribute of that full name holds.
    pub fn enum_case_attr(&self, name: Name, case: &str) -> Option<Attr> {
        let ValueSyntax::Enum(def) = self.source.grammar.attr_syntax(name)? else { return None };
        def.attr(def.number(case)?)
    }

    fn enum_case(&mut self, def: &EnumDef) -> Parse<i64> {
        let (at, word) = (self.range(), self.peek().trim_matches('"'));
        if let Some(number) = def.number_of_flags(word) {
            self.bump();
            return Ok(number);
        }
        let cases: Vec<&str> = def.cases.iter().map(|(name, _)| name.as_str()).collect();
        let choices = format!("one of `{}`", cases.join("`, `"));
        Err(match closest(word, cases) {
            Some(meant) => self.stop_with(
                Diagnostic::new(Code::Syntax, at, format!("expected {choices}")).suggest(at, meant),
            ),
            None => self.expected(&choices),
        })
    }

    /// The text from a `<` to its `>`, whatever is between.
    pub fn balanced_text(&mut self) -> Parse<String> {
        let (mut text, mut closers) = (String::new(), Vec::new());
        loop {
            match (self.peek(), closers.last()) {
                ("<", _) => closers.push(">"),
                ("(", _) => closers.push(")"),
                ("[", _) => closers.push("]"),
                ("{", _) => closers.push("}"),
                (token, Some(&closer)) if token == closer => _ = closers.pop(),
                ("" | ")" | "]" | "}", closer) => {
                    return Err(self.expected(&format!("`{}`", closer.unwrap_or(&"<"))));
                }
                _ => {}
            }
            self.expand_token(&mut text);
            if closers.is_empty() {
                return Ok(text);
            }
            text.push_str(&self.text[self.cursor.previous_end..self.cursor.start]);
        }
    }
}

/// MLIR prints `d<name<...>>` as `d.name<...>` where it can.
fn opaque(name: Name, head: &str, body: &str) -> DialectValue {
    let inner =
        body.get(1..body.len().saturating_sub(1)).filter(|_| !head.contains('.')).unwrap_or("");
    let rest = inner.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "._".contains(c));
    let is_simple = inner.starts_with(|c: char| c.is_ascii_alphabetic())
        && (rest.is_empty() || rest.starts_with('<') && rest.ends_with('>'));
    DialectValue::opaque(
        name,
        if is_simple { format!("{head}.{inner}") } else { format!("{head}{body}") },
    )
}
