//! Reading an op without its grammar, because that is not known or the op has an error. Its values,
//! blocks and regions are still found, and layout tells where it ends.

use mlir_analyzer_ir::{Code, Diagnostic, Form, Fragment, Name, NewOp, Type};
use smallvec::SmallVec;

use super::cursor::range;
use super::op::Draft;
use super::{Operand, Parse, Parser};
use crate::landmarks::{is_qualified_op_name, opens_region, results_end};
use crate::lexer::{line_start, skip_blanks, skip_trivia, token_at};
use crate::{AliasValue, SyntaxKind};

#[derive(Default)]
struct Loose {
    fragments: Vec<Fragment>,
    text: String,
    operands: SmallVec<[(Operand, Type); 4]>,
    /// The names that the op may bind in its regions.
    mentioned: Vec<Operand>,
    /// The depth of `(` and `[`.
    depth: usize,
    previous: &'static str,
}

impl Loose {
    fn push(&mut self, fragment: Fragment) {
        self.flush();
        self.fragments.push(fragment);
    }

    fn flush(&mut self) {
        if !self.text.is_empty() {
            self.fragments.push(Fragment::Text(std::mem::take(&mut self.text).into()));
        }
    }
}

/// The tokens after which an op cannot end.
const CONTINUATIONS: [&str; 8] = [",", ":", "=", "->", "(", "[", "<", "{"];

impl Parser<'_> {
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
        let mut loose = Loose::default();
        if self.text[self.op.name].starts_with('"') {
            loose.push(Fragment::Generic);
        }
        let mut op = NewOp::new(self.op.kind.unwrap_or_else(|| Name::new("broken")));
        while !self.ends_loose_op(&loose) {
            self.loose_step(&mut loose, &mut op);
        }
        loose.flush();
        op.regions = self.regions[self.op.first_region..].into();
        op.form = if self.op.has_error || !is_whole {
            Form::Broken
        } else {
            Form::Loose(loose.fragments.into())
        };
        Draft { op, operands: loose.operands }
    }

    fn loose_step(&mut self, loose: &mut Loose, op: &mut NewOp) {
        if self.at_marker() {
            return self.inside_open_brace(loose);
        }
        let gap = &self.text[self.cursor.previous_end.min(self.cursor.start)..self.cursor.start];
        loose.text.push_str(if gap.contains('\n') { "\n" } else { gap });
        let previous = std::mem::take(&mut loose.previous);
        match self.kind() {
            SyntaxKind::ValueName => {
                let Ok(operand) = self.operand() else { return };
                // The generic form binds no names outside its regions.
                let is_generic = self.text_of(self.op.name).starts_with('"');
                if !is_generic && previous != "=" && !self.at("as") {
                    loose.mentioned.push(operand);
                }
                loose.push(Fragment::Operand(loose.operands.len()));
                loose.operands.push((operand, Type::unknown()));
            }
            SyntaxKind::BlockName if !self.op.has_error => {
                loose.push(Fragment::Successor(op.successors.len()));
                op.successors.extend(self.successor());
            }
            SyntaxKind::SymbolName
                if !op.attrs.contains("sym_name")
                    && loose.fragments.is_empty()
                    && loose.depth == 0 =>
            {
                let start = self.range();
                if let Some(name) = self.attempt(Parser::symbol_name) {
                    op.attrs.set("sym_name", mlir_analyzer_ir::Attr::string(name.as_bytes()));
                    self.attr_ranges.push((Name::new("sym_name"), start));
                } else {
                    self.bump();
                }
                loose.text.push_str(self.text_of(start));
            }
            _ if self.at("{") && self.at_loose_region() => {
                loose.push(Fragment::Region(self.regions.len() - self.op.first_region));
                self.node(SyntaxKind::Region, |p| {
                    p.bump();
                    p.region_contents(&[], &loose.mentioned);
                });
            }
            _ if self.at("loc")
                && self.peek_second() == "("
                && loose.depth == 0
                && previous != "="
                && self.braces.len() == self.op.braces =>
            {
                match self.attempt(Parser::optional_location) {
                    Some(location) => {
                        op.location = location;
                        loose.text.truncate(loose.text.trim_end().len());
                    }
                    None => loose.text.push_str(self.bump()),
                }
            }
            _ => {
                let token = self.peek();
                match token {
                    "(" | "[" => loose.depth += 1,
                    ")" | "]" => loose.depth = loose.depth.saturating_sub(1),
                    _ => {}
                }
                loose.previous =
                    CONTINUATIONS.into_iter().find(|&other| other == token).unwrap_or("");
                self.expand_token(&mut loose.text);
            }
        }
    }

    fn at_loose_region(&self) -> bool {
        let (bytes, brace) = (self.text.as_bytes(), self.cursor.start);
        let next = skip_trivia(bytes, brace + 1).0;
        self.source.holes.get(self.cursor.holes).is_some_and(|&hole| hole <= next)
            || opens_region(bytes, brace)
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
    fn inside_open_brace(&mut self, loose: &mut Loose) {
        let (open, is_inline) = self.braces.last().copied().unwrap_or_default();
        let is_unclosed =
            is_inline || matches!(self.kind(), SyntaxKind::MissingBrace | SyntaxKind::End);
        if !is_unclosed {
            // It was a region after all, whose start made no sense to us.
            self.region_contents(&[], &loose.mentioned);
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

    fn ends_loose_op(&self, loose: &Loose) -> bool {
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
        let is_open = loose.depth > 0 || !loose.previous.is_empty();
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
