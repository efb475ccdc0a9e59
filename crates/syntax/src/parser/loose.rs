//! Reading an op without its grammar, because that is not known or the op has an error. Its values,
//! blocks and regions are still found, and layout tells where it ends.

use std::sync::Arc;

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Code, Diagnostic, Form, Fragment, Loose, Name, NewOp, Type};
use mlir_analyzer_schema::{OpDef, Trait};
use rustc_hash::FxHashSet;

use super::conventions::{Guess, Trailing, guess};
use super::cursor::range;
use super::op::Draft;
use super::{Argument, Operand, Parse, Parser};
use crate::landmarks::{is_qualified_op_name, opens_region, results_end};
use crate::lexer::{line_start, skip_blanks, skip_trivia, token_at};
use crate::{AliasValue, SyntaxKind};

/// A value's name in a loose op, and what its neighbours say of it.
struct Mention {
    operand: Operand,
    /// As in `(%x: i32)`.
    ty: Option<Type>,
    /// As in `%x = ...` or `as %x`.
    is_named: bool,
    /// Whether the op may bind it in its regions.
    may_bind: bool,
    /// Whether it stands in the op's first pair of parentheses.
    is_listed: bool,
    is_before_lists: bool,
    /// As in `-> %x`, which ties a result to an operand by a name that need not be in scope.
    is_tied: bool,
}

#[derive(Default)]
struct Reading<'a> {
    def: Option<&'a OpDef>,
    loose: Loose,
    text: String,
    mentions: Vec<Mention>,
    trailing: Option<Trailing>,
    /// The depth of `(` and `[`.
    depth: usize,
    previous: &'a str,
    /// Whether a `(` has followed the op's symbol.
    has_parameters: bool,
    /// Whether it has a `{}`, which may be a region.
    has_empty_braces: bool,
    /// How many outermost pairs of parentheses have been opened.
    lists: usize,
    is_in_list: bool,
    /// Whether the second pair gives names with types.
    has_typed_arguments: bool,
    has_arrow: bool,
    /// Whether `private` or the like came before its symbol.
    has_visibility: bool,
}

impl Reading<'_> {
    fn push(&mut self, fragment: Fragment) {
        self.flush();
        self.loose.fragments.push(fragment);
    }

    fn flush(&mut self) {
        if !self.text.is_empty() {
            self.loose.fragments.push(Fragment::Text(std::mem::take(&mut self.text).into()));
        }
    }

    fn has(&self, wanted: Trait) -> bool {
        self.def.is_some_and(|def| def.traits.has(wanted))
    }

    fn bound(&self) -> Vec<Operand> {
        let all =
            self.mentions.iter().filter(|it| it.may_bind && !self.has(Trait::NoRegionArguments));
        all.map(|it| it.operand).collect()
    }

    /// The trailing types. Those of a call, as in `[%grid](%a, %b) : (A, B) -> C`, are only about the
    /// values in its parentheses, so the others get unknown ones.
    fn signature(&mut self) -> Option<Trailing> {
        let mut trailing = self.trailing.take()?;
        if let Trailing::Functional(inputs, _) = &mut trailing
            && self.mentions.iter().filter(|it| it.is_listed).count() == inputs.len()
            && !inputs.is_empty()
        {
            let mut listed = std::mem::take(inputs).into_iter();
            let ty = |it: &Mention| {
                it.is_listed.then(|| listed.next()).flatten().unwrap_or(Type::unknown())
            };
            *inputs = self.mentions.iter().map(ty).collect();
        }
        Some(trailing)
    }

    /// Whether the symbol that it starts with is another op's.
    fn refers(&self) -> bool {
        match self.def {
            Some(def) => !self.has(Trait::Symbol) && def.attr("sym_name").is_none(),
            None => {
                let given = || self.mentions.iter().filter(|it| !it.is_tied);
                self.has_parameters
                    && !self.has_visibility
                    && given().next().is_some()
                    && given().all(|it| it.ty.is_none())
            }
        }
    }
}

/// The tokens after which an op cannot end.
const CONTINUATIONS: [&str; 8] = [",", ":", "=", "->", "(", "[", "<", "{"];

impl<'a> Parser<'a> {
    /// Parses a statement that is no op, and skips the rest of it if it has an error.
    pub(super) fn recovering(&mut self, parse: impl FnOnce(&mut Self) -> Parse<()>) {
        self.begin_statement();
        if parse(self).is_err() {
            let Draft { op, .. } = self.loose_op();
            // What is in a region that it ran into is still checked.
            if !op.regions.is_empty() {
                self.implied_op(self.scopes.block(), NewOp { form: Form::Broken, ..op });
            }
        }
        self.regions.truncate(self.op.first_region);
        self.attr_ranges.truncate(self.op.first_attr);
    }

    /// Reads the rest of the op in hand, and reports why it stopped.
    pub(super) fn loose_op(&mut self) -> Draft {
        if let Some(failure) = self.failure.take().filter(|_| !self.op.has_error) {
            self.op.has_error = failure.code != Code::OldSpelling;
            self.out.diagnostics.push(failure);
        }
        // The text before a region that is already parsed is not recorded.
        let is_whole = self.regions.len() == self.op.first_region;
        self.op.is_loose = !self.op.has_error;
        let def = self.op.kind.and_then(|name| self.source.grammar.op(name)).map(|it| &it.def);
        let mut reading = Reading { def, ..Reading::default() };
        reading.loose.is_generic = self.text[self.op.name].starts_with('"');
        let mut op = NewOp::new(self.op.kind.unwrap_or_else(|| Name::new("broken")));
        while !self.ends_loose_op(&reading) {
            self.loose_step(&mut reading, &mut op);
        }
        reading.flush();
        op.regions = self.regions[self.op.first_region..].into();
        let mut guessed = Guess::default();
        op.form = Form::Broken;
        if is_whole && !self.op.has_error {
            guessed = guess(def, reading.signature(), reading.mentions.len(), self.op.results);
            (reading.loose.unsure, reading.loose.is_vouched) =
                (self.unsure(&reading, &op), guessed.is_vouched);
            if op.regions.is_empty() && reading.refers() {
                op.attrs.remove("sym_name");
            }
            op.form = Form::Loose(Arc::new(reading.loose));
        }
        op.result_types = guessed.results.into();
        let types = guessed.operands.into_iter().chain(std::iter::repeat(Type::unknown()));
        Draft { op, operands: reading.mentions.iter().map(|it| it.operand).zip(types).collect() }
    }

    /// The mentions that may declare a name, in a signature or for a region.
    fn unsure(&self, reading: &Reading<'_>, op: &NewOp) -> Vec<usize> {
        let name = |operand: Operand| self.text_of(operand.name);
        let needed = |def: &OpDef| {
            def.operands.iter().filter(|it| it.arity == mlir_analyzer_schema::Arity::One).count()
        };
        // With no more names than it needs operands, an op has none to spare for a region.
        let may_have_regions = reading
            .def
            .is_none_or(|def| !def.regions.is_empty() && reading.mentions.len() > needed(def));
        let has_regions = !op.regions.is_empty() || reading.has_empty_braces && may_have_regions;
        // A region that gives its arguments their types takes no names from an untyped list.
        let declares_own = reading.has_typed_arguments
            && op.regions.len() == 1
            && !reading.mentions.iter().any(|it| it.is_named);
        let bound: FxHashSet<_> =
            reading.bound().into_iter().filter(|_| has_regions).map(name).collect();
        let is_signature =
            op.attrs.contains("sym_name") && self.op.results == 0 && !reading.refers();
        let takes_none = reading.def.is_some_and(|def| def.operands.is_empty());
        let is_unsure = |it: &Mention| {
            takes_none
                || it.is_named
                || it.is_tied
                || is_signature && it.may_bind
                || bound.contains(name(it.operand))
                    && !(declares_own && (it.is_listed || it.is_before_lists) && it.ty.is_none())
        };
        (0..reading.mentions.len()).filter(|&index| is_unsure(&reading.mentions[index])).collect()
    }

    /// What `parse` makes of the text ahead, of which nothing is taken.
    fn ahead<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Option<T> {
        let (start, op, weight) = (self.checkpoint(), self.op, self.alias_weight);
        let parsed = parse(self).ok();
        self.retreat(start);
        (self.failure, self.op, self.alias_weight) = (None, op, weight);
        parsed
    }

    fn loose_step(&mut self, reading: &mut Reading<'a>, op: &mut NewOp) {
        if self.at_marker() {
            return self.inside_open_brace(reading);
        }
        let gap = &self.text[self.cursor.previous_end.min(self.cursor.start)..self.cursor.start];
        reading.text.push_str(if gap.contains('\n') { "\n" } else { gap });
        let previous = std::mem::take(&mut reading.previous);
        let is_outermost = reading.depth == 0 && self.braces.len() == self.op.braces;
        match self.kind() {
            SyntaxKind::ValueName => self.loose_value(reading, previous),
            SyntaxKind::BlockName if !self.op.has_error => {
                reading.push(Fragment::Successor(op.successors.len()));
                op.successors.extend(self.successor());
            }
            SyntaxKind::SymbolName
                if !op.attrs.contains("sym_name")
                    && reading.loose.fragments.is_empty()
                    && is_outermost =>
            {
                let start = self.range();
                if let Some(name) = self.attempt(Parser::symbol_name) {
                    op.attrs.set("sym_name", Attr::string(name.as_bytes()));
                    self.attr_ranges.push((Name::new("sym_name"), start));
                } else {
                    self.bump();
                }
                reading.text.push_str(self.text_of(start));
            }
            _ if self.at("{") && self.at_loose_region() => self.loose_region(reading),
            _ if self.at("loc") && self.peek_second() == "(" && is_outermost && previous != "=" => {
                match self.attempt(Parser::optional_location) {
                    Some(location) => {
                        op.location = location;
                        reading.text.truncate(reading.text.trim_end().len());
                    }
                    None => reading.text.push_str(self.bump()),
                }
            }
            _ if let Some(fragment) = self.loose_attr() => reading.push(fragment),
            _ => {
                reading.previous = self.peek();
                if is_outermost {
                    reading.is_in_list = self.at("(");
                    reading.lists += usize::from(reading.is_in_list);
                }
                match reading.previous {
                    "(" | "[" => reading.depth += 1,
                    ")" | "]" => reading.depth = reading.depth.saturating_sub(1),
                    "->" => reading.has_arrow |= is_outermost,
                    "private" | "public" | "nested" => {
                        reading.has_visibility |=
                            reading.loose.fragments.is_empty() && !op.attrs.contains("sym_name")
                    }
                    "}" => reading.has_empty_braces |= previous == "{",
                    ":" if is_outermost && reading.trailing.is_none() && !self.op.has_error => {
                        reading.trailing = self.ahead(|p| {
                            let types = p.trailing_types()?;
                            let is_last = p.at("{")
                                || matches!(types, Trailing::Functional(..)) && p.at(",")
                                || p.at_end_of_op();
                            is_last.then_some(types).ok_or_else(|| p.give_up())
                        });
                    }
                    _ => {}
                }
                reading.has_parameters |= reading.previous == "(" && op.attrs.contains("sym_name");
                self.expand_token(&mut reading.text);
            }
        }
    }

    fn loose_value(&mut self, reading: &mut Reading<'a>, previous: &str) {
        let Ok(operand) = self.operand() else { return };
        let is_typed = reading.depth > 0 && previous != ":" && self.at(":");
        let ty = is_typed.then(|| self.ahead(Parser::colon_type).unwrap_or(Type::unknown()));
        // The generic form binds no names outside its regions.
        let is_custom = !reading.loose.is_generic;
        let is_named = is_custom && (previous == "as" || self.at("=") && self.peek_second() != "=");
        let may_bind = is_custom && (previous != "=" || is_typed) && !self.at("as");
        reading.push(Fragment::Operand(reading.mentions.len()));
        reading.has_typed_arguments |= is_typed && (reading.lists == 2 || reading.has_arrow);
        let is_listed = reading.lists == 1
            && reading.is_in_list
            && reading.depth == 1
            && reading.def.is_some_and(|def| !def.operands.is_empty());
        let is_tied = reading.has_arrow
            && (self.at("as")
                || reading.has_parameters
                    && self.op.results == 0
                    && self.braces.len() == self.op.braces
                    && reading.mentions.iter().any(|it| it.ty.is_some()));
        reading.mentions.push(Mention {
            operand,
            ty,
            is_named,
            may_bind,
            is_listed,
            is_before_lists: reading.lists == 0 && reading.depth > 0,
            is_tied,
        });
    }

    /// An attribute that is not to be printed as plain text.
    fn loose_attr(&mut self) -> Option<Fragment> {
        if self.at("dense") && self.peek_second() == "<" {
            let count = self.ahead(|p| {
                p.bump();
                let is_list = p.balanced_text()?[1..].trim_start().starts_with(['[', '"']);
                let ty = p.colon_type()?;
                Ok(ty.element_count().filter(|_| is_list))
            })??;
            let text = [self.bump(), &self.balanced_text().ok()?].concat();
            return Some(Fragment::Constant(text.into(), count as usize));
        }
        let name = Some(self.peek())
            .filter(|_| self.kind() == SyntaxKind::HashName && self.peek_second() == ":")?;
        let AliasValue::Attr(attr) = self.source.aliases.get(name)?.value else { return None };
        attr.as_dialect()?;
        Some(Fragment::Alias(self.bump().into(), attr))
    }

    fn at_loose_region(&self) -> bool {
        let (bytes, brace) = (self.text.as_bytes(), self.cursor.start);
        let next = skip_trivia(bytes, brace + 1).0;
        self.source.holes.get(self.cursor.holes).is_some_and(|&hole| hole <= next)
            || opens_region(bytes, brace)
    }

    fn loose_region(&mut self, reading: &mut Reading<'a>) {
        let index = self.regions.len() - self.op.first_region;
        reading.push(Fragment::Region(index));
        let is_named = reading.has_parameters || reading.has(Trait::Function);
        let is_function = index == 0 && is_named && self.op.results == 0 && !self.op.has_error;
        let argument = |it: &Mention| Some(Argument::new(it.operand, it.ty?));
        let arguments: Option<Vec<_>> = reading.mentions.iter().map(argument).collect();
        let is_distinct =
            |all: &Vec<Argument>| all.iter().map(|it| self.text_of(it.name.name)).all_unique();
        let arguments = arguments.filter(|all| is_function && is_distinct(all));
        self.node(SyntaxKind::Region, |p| {
            p.bump();
            match arguments.filter(|_| p.kind() != SyntaxKind::BlockName) {
                Some(arguments) => {
                    reading.loose.is_function = true;
                    p.region_contents(&arguments, &[])
                }
                None => p.region_contents(&[], &reading.bound()),
            }
        });
    }

    /// Takes a token into `text`, an alias as what it stands for: printing drops its definition.
    /// That of a location may be defined later, and is left for the printer.
    pub(super) fn expand_token(&mut self, text: &mut String) {
        let is_alias = matches!(self.kind(), SyntaxKind::HashName | SyntaxKind::BangName)
            && !self.peek().contains('.');
        if is_raw_byte(self.rest()) {
            let message = "outside a string or a comment, the text must be UTF-8";
            self.out.diagnostics.push(Diagnostic::new(Code::NotText, self.range(), message));
        }
        let token = self.bump();
        let alias = (is_alias && !self.text[self.cursor.previous_end..].starts_with('<'))
            .then(|| self.alias(token));
        match alias.flatten() {
            _ if self.alias_weight > super::HEAVIEST_ALIAS && self.context.depth == 0 => {
                text.push_str(token)
            }
            Some(AliasValue::Type(ty)) => text.push_str(&ty.to_string()),
            Some(AliasValue::Attr(attr)) if attr.as_location().is_none() => {
                text.push_str(&attr.to_string())
            }
            _ => text.push_str(token),
        }
    }

    /// A statement starts, or a brace is missing, inside a brace that the op opened.
    fn inside_open_brace(&mut self, reading: &Reading<'_>) {
        let (open, is_inline) = self.braces.last().copied().unwrap_or_default();
        let is_unclosed =
            is_inline || matches!(self.kind(), SyntaxKind::MissingBrace | SyntaxKind::End);
        if !is_unclosed {
            // It was a region after all, whose start made no sense to us.
            self.region_contents(&[], &reading.bound());
            self.op.has_error = true;
            return;
        }
        if !std::mem::replace(&mut self.op.has_error, true) {
            let error =
                Diagnostic::new(Code::Syntax, range(open, open + 1), "this `{` is never closed");
            self.out.diagnostics.push(error);
        }
        if self.kind() == SyntaxKind::MissingBrace {
            self.pass_marker()
        } else {
            _ = self.braces.pop()
        }
    }

    /// Whether layout has the op in hand end here.
    pub(super) fn at_end_of_op(&self) -> bool {
        let is_at_op = || {
            self.cursor.starts_line
                && self.kind() == SyntaxKind::Ident
                && self.peek().contains('.')
                && self.source.grammar.op(Name::new(self.peek())).is_some()
        };
        self.at("loc") || self.ends_loose_op(&Reading::default()) || is_at_op()
    }

    fn ends_loose_op(&self, reading: &Reading<'_>) -> bool {
        if self.braces.len() > self.op.braces {
            return false;
        }
        if self.at_marker() || self.at("}") {
            return true;
        }
        let (bytes, start) = (self.text.as_bytes(), self.cursor.start);
        if start == self.op.start {
            return false;
        }
        let is_open = reading.depth > 0 || CONTINUATIONS.contains(&reading.previous);
        let defines_values = || {
            let equals = results_end(bytes, start);
            let name = equals.map(|equals| skip_trivia(bytes, equals + 1).0);
            name.is_some_and(|name| {
                is_qualified_op_name(bytes, name)
                    || self.cursor.starts_line && token_at(bytes, name).0 == SyntaxKind::Ident
            })
        };
        if !self.cursor.starts_line {
            return !is_open && self.at_operand() && defines_values();
        }
        let indent = |at| skip_blanks(bytes, line_start(bytes, at)) - line_start(bytes, at);
        let is_outdented = indent(start) <= indent(self.op.start);
        // A broken op may well lack a `)`, so only indentation continues it.
        if is_open && !(self.op.has_error && is_outdented) {
            return false;
        }
        match self.kind() {
            SyntaxKind::BlockName => is_outdented || matches!(self.peek_second(), ":"),
            SyntaxKind::ValueName => defines_values(),
            SyntaxKind::Ident if !self.peek().contains('.') => {
                is_outdented
                    && (matches!(self.peek(), "return" | "yield")
                        || self.unprefixed_op(self.peek()).is_some())
            }
            // Indented, even a name that looks like an op's may be an argument.
            _ => {
                is_qualified_op_name(bytes, start) && (is_outdented || self.op.has_error)
                    || self.text[start..].starts_with("{-#")
            }
        }
    }
}

/// Whether `text` starts with the escape that stands for a byte which was not UTF-8.
pub(super) fn is_raw_byte(text: &str) -> bool {
    matches!(text.as_bytes(), [b'\\', b'8'..=b'9' | b'A'..=b'F', low, ..] if low.is_ascii_hexdigit())
}
