//! Values.

use super::{DEEPEST, Parse, Parser};
use crate::Value;
use crate::ast::{Expr, ExprKind, Span, Word};
use crate::lexer::{Kind, number};

impl Parser<'_> {
    pub(super) fn value(&mut self) -> Parse<Expr> {
        let at = self.peek().at;
        let parts = self.nested(|p| p.pasted(false))?;
        Ok(<[Expr; 1]>::try_from(parts)
            .map_or_else(|all| Expr { kind: ExprKind::Paste(all), at }, |[only]| only))
    }

    /// Values with `#` between. After a name, a `{` starts the record's body.
    pub(super) fn pasted(&mut self, is_name: bool) -> Parse<Vec<Expr>> {
        let mut parts = vec![self.suffixed(is_name)?];
        while self.eat("#") {
            if self.is_at(":") || self.is_at(";") || self.is_at("{") {
                parts.push(Expr { kind: ExprKind::Paste(Vec::new()), at: self.peek().at });
                break;
            }
            parts.push(self.suffixed(is_name)?);
        }
        Ok(parts)
    }

    fn suffixed(&mut self, is_name: bool) -> Parse<Expr> {
        let at = self.peek().at;
        let mut expr = Expr { kind: self.simple()?, at };
        for _ in self.depth..DEEPEST {
            let kind = if self.eat(".") {
                ExprKind::Member(expr.into(), self.word()?)
            } else if self.eat("[") {
                let mut spans = self.until("]", Parser::span)?;
                let is_list = spans.len() != 1 || &*self.tokens[self.at - 2].text == ",";
                match spans.pop_if(|(_, end)| !is_list && end.is_none()) {
                    Some((index, _)) => ExprKind::Element(expr.into(), index.into()),
                    None => ExprKind::Slice(expr.into(), spans),
                }
            } else if !is_name && self.eat("{") {
                ExprKind::BitSlice(expr.into(), self.until("}", Parser::span)?)
            } else {
                return Ok(expr);
            };
            expr = Expr { kind, at };
        }
        self.expected(&format!("at most {DEEPEST} levels of nesting"))
    }

    pub(super) fn span(&mut self) -> Parse<Span> {
        let (start, next) = (self.value()?, self.peek());
        // `1-3` is read as two numbers.
        if let Some(end) =
            next.text.strip_prefix('-').filter(|_| next.kind == Kind::Number).and_then(number)
        {
            return Ok((
                start,
                Some(Expr { kind: ExprKind::Literal(Value::Int(end)), at: self.bump().at }),
            ));
        }
        Ok((start, (self.eat("...") || self.eat("-")).then(|| self.value()).transpose()?))
    }

    /// What a `foreach` statement goes through.
    pub(super) fn iterated(&mut self) -> Parse<Expr> {
        let at = self.peek().at;
        let spans = if self.eat("{") { self.until("}", Parser::span)? } else { vec![self.span()?] };
        Ok(Expr { kind: ExprKind::Indices(spans), at })
    }

    fn simple(&mut self) -> Parse<ExprKind> {
        if self.peek().kind == Kind::Word && self.nth_is(1, "<") {
            return self.parent().map(ExprKind::Instance);
        }
        let token = self.bump();
        Ok(match (token.kind, &*token.text) {
            (Kind::Number, text) => match (text.strip_prefix("0b"), number(text)) {
                (Some(digits), Some(bits)) => ExprKind::Literal(Value::bits(bits, digits.len())),
                (None, Some(value)) => ExprKind::Literal(Value::Int(value)),
                (_, None) => return self.expected("a number of at most 64 bits"),
            },
            (Kind::String, first) => {
                let mut text = first.to_owned();
                while self.peek().kind == Kind::String {
                    text += &self.bump().text;
                }
                ExprKind::Literal(Value::String(text.into()))
            }
            (Kind::Code, _) => ExprKind::Literal(Value::String(token.text.clone())),
            (Kind::Word, word @ ("true" | "false")) => {
                ExprKind::Literal(Value::Int((word == "true").into()))
            }
            (Kind::Word, _) => self.name(&token.text),
            (Kind::Punctuation, "?") => ExprKind::Literal(Value::Unset),
            (Kind::Punctuation, "{") => ExprKind::Bits(self.until("}", Parser::value)?),
            (Kind::Punctuation, "[") => {
                let items = self.until("]", Parser::value)?;
                if self.eat("<") {
                    self.ty().and_then(|_| self.expect(">"))?;
                }
                ExprKind::List(items)
            }
            (Kind::Punctuation, "(") => {
                let mut parts = vec![self.dag_part()?];
                parts.extend(self.until(")", Parser::dag_part)?);
                ExprKind::Dag(parts)
            }
            (Kind::Operator, _) => self.operator(token.text.clone())?,
            _ => {
                self.at -= 1;
                return self.expected("a value");
            }
        })
    }

    fn name(&mut self, name: &Word) -> ExprKind {
        self.name_uses += usize::from(&**name == "NAME");
        let local = self.locals.iter().rposition(|local| local == name);
        match local {
            Some(index) if index >= self.first_inner => ExprKind::Local(name.clone()),
            _ if self.fields.contains(name) => ExprKind::Field(name.clone()),
            Some(_) => ExprKind::Local(name.clone()),
            None => ExprKind::Global(name.clone()),
        }
    }

    fn dag_part(&mut self) -> Parse<(Expr, Option<Word>)> {
        let value = match self.peek() {
            label if label.kind == Kind::Label => {
                Expr { kind: ExprKind::Literal(Value::Unset), at: label.at }
            }
            _ => match (self.value()?, self.eat(":")) {
                (value, false) => return Ok((value, None)),
                (value, true) => value,
            },
        };
        if self.peek().kind != Kind::Label {
            return self.expected("a name such as `$input`");
        }
        Ok((value, Some(self.bump().text.clone())))
    }

    fn operator(&mut self, name: Word) -> Parse<ExprKind> {
        let ty = self
            .eat("<")
            .then(|| self.ty().and_then(|ty| self.expect(">").map(|()| ty)))
            .transpose()?;
        self.expect("(")?;
        // Whether each argument before the last is a variable.
        let shape: &[bool] = match &*name {
            "foreach" | "filter" | "sort" => &[true, false],
            "foldl" => &[false, false, true, true],
            "cond" => {
                let case = |p: &mut Self| Ok([p.value()?, p.expect(":").and_then(|()| p.value())?]);
                let arguments = self.until(")", case)?.into_iter().flatten().collect();
                return Ok(ExprKind::Operator { name, ty, arguments });
            }
            _ => {
                return Ok(ExprKind::Operator {
                    name,
                    ty,
                    arguments: self.until(")", Parser::value)?,
                });
            }
        };
        let (mut variables, mut arguments) = (Vec::new(), Vec::new());
        for &is_variable in shape {
            if is_variable {
                variables.push(self.word()?)
            } else {
                arguments.push(self.value()?)
            }
            self.expect(",")?;
        }
        arguments.push(self.nested(|p| {
            p.locals.extend_from_slice(&variables);
            p.value()
        })?);
        self.expect(")").map(|()| ExprKind::Loop { name, variables, arguments })
    }
}
