//! From tokens to statements. A syntax error costs the statement that it is in.

mod expressions;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{
    Declared, Expr, ExprKind, Item, Let, LetMode, Parent, Statement, Template, Type, Word,
};
use crate::lexer::{Kind, number};
use crate::preprocessor::Token;
use crate::{Errors, Place, with_stack};

const DEEPEST: usize = 500;
const WIDEST_BITS: i64 = 1 << 16;
const KEYWORDS: [&str; 6] = ["class", "multiclass", "def", "defm", "defset", "foreach"];

/// The error has been noted.
struct Stop;
type Parse<T> = Result<T, Stop>;

struct Parser<'a> {
    tokens: &'a [Token],
    at: usize,
    depth: usize,
    errors: &'a mut Errors,
    aliases: FxHashMap<Word, Type>,
    fields_by_class: FxHashMap<Word, FxHashSet<Word>>,
    /// Those of the record in hand, so far.
    fields: FxHashSet<Word>,
    locals: Vec<Word>,
    /// The locals from this one on hide fields, and fields hide those before.
    first_inner: usize,
    /// How many times `NAME` has been met.
    name_uses: usize,
}

pub(crate) fn parse(tokens: &[Token], errors: &mut Errors) -> Vec<Statement> {
    let (aliases, fields_by_class, fields, locals) = Default::default();
    let mut p = Parser {
        tokens,
        at: 0,
        depth: 0,
        errors,
        aliases,
        fields_by_class,
        fields,
        locals,
        first_inner: 0,
        name_uses: 0,
    };
    let mut all = Vec::new();
    while p.peek().kind != Kind::End {
        p.recovering(&mut all);
        p.locals.clear();
    }
    all
}

impl<'a> Parser<'a> {
    fn nth(&self, ahead: usize) -> &'a Token {
        &self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &'a Token {
        self.nth(0)
    }

    fn nth_is(&self, ahead: usize, text: &str) -> bool {
        let token = self.nth(ahead);
        *token.text == *text && matches!(token.kind, Kind::Word | Kind::Punctuation)
    }

    fn is_at(&self, text: &str) -> bool {
        self.nth_is(0, text)
    }

    fn bump(&mut self) -> &'a Token {
        let token = self.peek();
        self.at += 1;
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.is_at(text);
        self.at += usize::from(is_there);
        is_there
    }

    fn expected<T>(&mut self, what: &str) -> Parse<T> {
        self.errors.add(self.peek().at, format!("expected {what}"));
        Err(Stop)
    }

    fn expect(&mut self, text: &str) -> Parse<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn word(&mut self) -> Parse<Word> {
        if self.peek().kind == Kind::Word {
            Ok(self.bump().text.clone())
        } else {
            self.expected("a name")
        }
    }

    /// Items with commas between, up to `close`. A comma may follow the last.
    fn until<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parse<T>,
    ) -> Parse<Vec<T>> {
        let mut all = Vec::new();
        while !self.eat(close) {
            all.push(item(self)?);
            if !self.eat(",") && !self.is_at(close) {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
        Ok(all)
    }

    /// Runs one level of a recursion. The variables that it declares end with it.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.depth >= DEEPEST {
            return self.expected(&format!("at most {DEEPEST} levels of nesting"));
        }
        let (locals, depth) = (self.locals.len(), self.depth);
        self.depth += 1;
        let parsed = with_stack(|| parse(self));
        self.depth = depth;
        self.locals.truncate(locals);
        parsed
    }

    fn recovering(&mut self, into: &mut Vec<Statement>) {
        let start = self.at;
        match self.statement() {
            Ok(statement) => into.extend(statement),
            Err(Stop) => {
                self.at = self.at.max(start + 1);
                self.fields.clear();
                while self.peek().kind != Kind::End && !KEYWORDS.iter().any(|it| self.is_at(it)) {
                    self.at += 1;
                }
            }
        }
    }

    /// One statement, or several in braces.
    fn block(&mut self, variables: &[Word]) -> Parse<Vec<Statement>> {
        self.nested(|p| {
            p.locals.extend_from_slice(variables);
            if !p.eat("{") {
                return Ok(p.statement()?.into_iter().collect());
            }
            let mut all = Vec::new();
            while !p.eat("}") {
                if p.peek().kind == Kind::End {
                    return p.expected("`}`");
                }
                p.recovering(&mut all);
            }
            Ok(all)
        })
    }

    fn statement(&mut self) -> Parse<Option<Statement>> {
        let keyword = self.peek();
        let at = self.nth(1).at;
        self.at += usize::from(keyword.kind == Kind::Word);
        Ok(Some(match (keyword.kind, &*keyword.text) {
            (Kind::Word, "class") => {
                let name = self.word()?;
                Statement::Class(name.clone(), self.record(Some(name), at)?)
            }
            (Kind::Word, "def") => Statement::Def(self.record_name()?, self.record(None, at)?),
            (Kind::Word, "defm") => Statement::Defm(self.record_name()?, self.record(None, at)?),
            (Kind::Word, "multiclass") => Statement::Multiclass(self.word()?, self.multiclass(at)?),
            (Kind::Word, "defset") => {
                self.ty()?;
                let name = self.word()?;
                self.expect("=")?;
                Statement::Set(name, self.block(&[])?)
            }
            (Kind::Word, "deftype") => {
                let name = self.word()?;
                let ty = self.expect("=").and_then(|()| self.ty())?;
                self.aliases.insert(name, ty);
                return self.expect(";").map(|()| None);
            }
            (Kind::Word, "defvar") => {
                self.variable().map(|(name, value)| Statement::Variable(name, value))?
            }
            (Kind::Word, "foreach") => {
                let name = self.word()?;
                let values = self.expect("=").and_then(|()| self.iterated())?;
                self.expect("in")?;
                Statement::Foreach(name.clone(), values, self.block(&[name])?)
            }
            (Kind::Word, "if") => {
                let condition = self.value()?;
                let then = self.expect("then").and_then(|()| self.block(&[]))?;
                Statement::If(
                    condition,
                    then,
                    if self.eat("else") { self.block(&[])? } else { Vec::new() },
                )
            }
            (Kind::Word, "let") => {
                Statement::Let(self.until("in", Parser::assignment)?, self.block(&[])?)
            }
            (Kind::Word, "assert") => {
                self.assertion().map(|(holds, why)| Statement::Assert(holds, why))?
            }
            (Kind::Word, "dump") => {
                return self.value().and_then(|_| self.expect(";")).map(|()| None);
            }
            _ => {
                self.at -= usize::from(keyword.kind == Kind::Word);
                return self.expected("a statement such as `def` or `class`");
            }
        }))
    }

    /// In a multiclass, a name that does not mention `NAME` starts with it.
    fn record_name(&mut self) -> Parse<Option<Expr>> {
        if self.is_at(":") || self.is_at(";") || self.is_at("{") {
            return Ok(None);
        }
        let (at, uses) = (self.peek().at, self.name_uses);
        let mut parts = self.pasted(true)?;
        if self.name_uses == uses && self.locals.iter().any(|local| &**local == "NAME") {
            parts.insert(0, Expr { kind: ExprKind::Local("NAME".into()), at });
        }
        parts.insert(0, Expr { kind: ExprKind::Literal(crate::Value::String("".into())), at });
        Ok(Some(Expr { kind: ExprKind::Paste(parts), at }))
    }

    fn parameters(&mut self) -> Parse<Vec<Declared>> {
        self.locals.push("NAME".into());
        let parameter = |p: &mut Self| {
            let (ty, name) = (p.ty()?, p.word()?);
            let value = p.eat("=").then(|| p.value()).transpose()?;
            p.locals.push(name.clone());
            Ok(Declared { ty, name, value })
        };
        if self.eat("<") { self.until(">", parameter) } else { Ok(Vec::new()) }
    }

    fn parent(&mut self) -> Parse<Parent> {
        let (at, name) = (self.peek().at, self.word()?);
        let argument = |p: &mut Self| {
            let is_named = p.peek().kind == Kind::Word && p.nth_is(1, "=");
            let name = is_named.then(|| [p.bump(), p.bump()][0].text.clone());
            Ok((name, p.value()?))
        };
        let arguments = if self.eat("<") { self.until(">", argument)? } else { Vec::new() };
        Ok(Parent { name, arguments, at })
    }

    fn parents(&mut self) -> Parse<Vec<Parent>> {
        let mut all: Vec<Parent> = Vec::new();
        while self.eat(if all.is_empty() { ":" } else { "," }) {
            let parent = self.parent()?;
            self.fields
                .extend(self.fields_by_class.get(&parent.name).into_iter().flatten().cloned());
            all.push(parent);
        }
        Ok(all)
    }

    fn multiclass(&mut self, at: Place) -> Parse<Template<Statement>> {
        self.nested(|p| {
            let (parameters, parents) = (p.parameters()?, p.parents()?);
            let body = if p.eat(";") { Vec::new() } else { p.block(&[])? };
            Ok(Template { parameters, parents, body, at })
        })
    }

    fn record(&mut self, class: Option<Word>, at: Place) -> Parse<Template<Item>> {
        let template = self.nested(|p| {
            let parameters = if class.is_some() { p.parameters()? } else { Vec::new() };
            p.first_inner = p.locals.len();
            let (parents, mut body) = (p.parents()?, Vec::new());
            if !p.eat(";") {
                p.expect("{")?;
                while !p.eat("}") {
                    body.extend(p.item()?);
                }
                p.eat(";");
            }
            Ok(Template { parameters, parents, body, at })
        });
        let fields = std::mem::take(&mut self.fields);
        self.fields_by_class.extend(class.map(|name| (name, fields)));
        template
    }

    fn item(&mut self) -> Parse<Option<Item>> {
        let item = if self.eat("defvar") {
            return self.variable().map(|(name, value)| Some(Item::Variable(name, value)));
        } else if self.eat("assert") {
            return self.assertion().map(|(holds, why)| Some(Item::Assert(holds, why)));
        } else if self.eat("dump") {
            self.value().map(|_| None)?
        } else if self.eat("let") {
            Some(Item::Let(self.assignment()?))
        } else {
            self.eat("field");
            let (ty, name) = (self.ty()?, self.word()?);
            // `string name = name` means the template argument.
            let value = self.eat("=").then(|| self.value()).transpose()?;
            self.fields.insert(name.clone());
            Some(Item::Field(Declared { ty, name, value }))
        };
        self.expect(";").map(|()| item)
    }

    fn variable(&mut self) -> Parse<(Word, Expr)> {
        let name = self.word()?;
        let value = self.expect("=").and_then(|()| self.value())?;
        if self.depth > 0 {
            self.locals.push(name.clone());
        }
        self.expect(";").map(|()| (name, value))
    }

    fn assertion(&mut self) -> Parse<(Expr, Expr)> {
        let holds = self.value()?;
        let why = self.expect(",").and_then(|()| self.value())?;
        self.expect(";").map(|()| (holds, why))
    }

    fn assignment(&mut self) -> Parse<Let> {
        let has_mode = self.nth(1).kind == Kind::Word;
        let mut mode = match () {
            () if has_mode && self.eat("append") => LetMode::Append,
            () if has_mode && self.eat("prepend") => LetMode::Prepend,
            () => LetMode::Replace,
        };
        let name = self.word()?;
        for (open, close) in [("{", "}"), ("<", ">")] {
            if self.eat(open) {
                mode = LetMode::Bits(self.until(close, Parser::span)?);
            }
        }
        self.expect("=")?;
        Ok(Let { name, mode, value: self.value()? })
    }

    fn ty(&mut self) -> Parse<Type> {
        let name = self.word()?;
        let ty = match &*name {
            "bit" | "int" => return Ok(Type::Number),
            "string" | "code" => return Ok(Type::String),
            "dag" => return Ok(Type::Dag),
            "list" => Type::List(self.expect("<").and_then(|()| self.nested(Parser::ty))?.into()),
            "bits" => {
                self.expect("<")?;
                match number(&self.bump().text) {
                    Some(width @ 0..=WIDEST_BITS) => Type::Bits(width as usize),
                    _ => return self.expected(&format!("a width of at most {WIDEST_BITS}")),
                }
            }
            _ => return Ok(self.aliases.get(&name).cloned().unwrap_or(Type::Class(name))),
        };
        self.expect(">").map(|()| ty)
    }
}
