//! Regions, blocks and the statements in them.

use mlir_analyzer_ir::{BlockId, Code, Diagnostic, Form, NewOp, Place, RegionId, Type, with_stack};
use mlir_analyzer_schema::Trait;
use rowan::TextRange;

use super::cursor::range;
use super::{
    AliasDefinition, Argument, Context, DEEPEST_REGION, DEEPEST_VALUE, HEAVIEST_ALIAS,
    MOST_NESTED_ALIASES, Operand, Parse, Parser,
};
use crate::landmarks::is_mlir_part;
use crate::landmarks::{boundary_at, is_qualified_op_name};
use crate::lexer::line_end;
use crate::{AliasValue, Repair, SyntaxKind};

impl Parser<'_> {
    pub(super) fn segment(&mut self) {
        let first_line = &self.text.as_bytes()[..line_end(self.text.as_bytes(), 0)];
        if is_mlir_part(first_line) == Some(false) && self.kind() != SyntaxKind::End {
            self.bump_as(SyntaxKind::LogLine, self.rest().len());
        }
        for repair in self.source.repairs {
            if let Repair::Stray(at) = *repair {
                let error =
                    Diagnostic::new(Code::Syntax, range(at, at + 1), "this `}` closes nothing");
                self.out.diagnostics.push(error);
            }
        }
        while self.kind() != SyntaxKind::End {
            self.statements(None);
            // Only a text that has no outline has a brace here.
            self.pass_marker();
            self.eat("}");
        }
        self.report_undefined_blocks();
    }

    /// `{ ... }`, whose entry block has `arguments` if there are any.
    pub fn region(&mut self, arguments: &[Argument]) -> Parse<RegionId> {
        if !self.at("{") {
            return Err(self.expected("`{`"));
        }
        Ok(self.node(SyntaxKind::Region, |p| {
            p.bump();
            p.region_contents(arguments, &[])
        }))
    }

    /// Gives a region a block if it has none, and the terminator that its op's syntax may omit.
    pub fn ensure_terminator(&mut self, region: RegionId) {
        let last = self.body.region(region).blocks().next_back().map(|block| block.id());
        let block = last.unwrap_or_else(|| self.implied_block(region, &[]));
        let grammar = self.source.grammar;
        let implied = self.op.kind.and_then(|name| grammar.op(name)?.def.implicit_terminator);
        let ends = self.body.block(block).last().is_some_and(|op| {
            matches!(op.form(), Form::Broken)
                || grammar.op(op.name()).is_some_and(|it| it.def.traits.has(Trait::Terminator))
        });
        if let Some(terminator) = implied.filter(|_| !ends) {
            // Only code knows what it is given, if it needs anything.
            let is_bare = grammar.op(terminator).is_none_or(|it| it.def.needs_nothing());
            let form = if is_bare { Form::Exact } else { Form::Loose(Default::default()) };
            self.implied_op(block, NewOp { form, ..NewOp::new(terminator) });
        }
    }

    /// A region whose one op is written with no braces, as after `wraps`.
    pub fn wrapped_op(&mut self) -> Parse<RegionId> {
        if self.at_marker() || self.context.depth >= DEEPEST_REGION {
            return Err(self.expected("an op"));
        }
        let (region, entry) = (self.body.new_region(), self.body.new_block());
        self.body.append_block(region, entry);
        self.in_region(region, entry, |p| p.node(SyntaxKind::Op, Parser::op));
        // Its one error is enough: the outer op is left as broken as the inner.
        let is_broken = self.body.block(entry).last().is_some_and(|op| *op.form() == Form::Broken);
        self.op.has_error |= is_broken;
        if is_broken { Err(self.give_up()) } else { Ok(region) }
    }

    fn in_region(&mut self, region: RegionId, entry: BlockId, parse: impl FnOnce(&mut Self)) {
        let (outer, op) = (self.context, self.op);
        let def = op.kind.and_then(|name| self.source.grammar.op(name)).map(|syntax| &syntax.def);
        let own_dialect = def.and_then(|def| def.default_dialect);
        self.context = Context {
            depth: outer.depth + 1,
            default_dialect: own_dialect.or(outer.default_dialect),
            is_in_function: def
                .is_some_and(|def| def.traits.has(mlir_analyzer_schema::Trait::Function)),
            in_loose_op: own_dialect.is_none() && (op.is_loose || outer.in_loose_op),
            is_log: false,
        };
        let is_isolated = def.is_some_and(|def| def.traits.has(Trait::IsolatedFromAbove));
        self.scopes.enter(entry, is_isolated, op.is_loose);
        with_stack(|| parse(self));
        self.leave_scope();
        (self.context, self.op) = (outer, op);
        self.regions.push(region);
    }

    /// What follows a `{`, and its `}`. `mentioned` are names that a loose op may bind.
    pub(super) fn region_contents(
        &mut self,
        arguments: &[Argument],
        mentioned: &[Operand],
    ) -> RegionId {
        let (region, entry) = (self.body.new_region(), self.body.new_block());
        let (open, is_inline) = self.braces.last().copied().unwrap_or_default();
        self.in_region(region, entry, |p| {
            if p.context.depth > DEEPEST_REGION {
                return p.skip_region(open);
            }
            if !arguments.is_empty() || !p.at("}") {
                p.body.append_block(region, entry);
                arguments.iter().for_each(|argument| p.add_argument(entry, argument));
                if p.kind() == SyntaxKind::BlockName {
                    p.block_header(region, arguments.is_empty().then_some(entry));
                }
                p.bind(mentioned);
                p.statements(Some((region, is_inline)));
            }
        });
        // What a skipped region lacks is no fault of its op.
        self.op.has_error |= self.context.depth >= DEEPEST_REGION;
        if !self.eat("}") {
            let error =
                Diagnostic::new(Code::Syntax, range(open, open + 1), "this `{` is never closed");
            let end = self.cursor.previous_end;
            self.out.diagnostics.push(error.label(range(end, end), "a `}` may be missing here"));
            self.op.has_error = true;
            if self.kind() == SyntaxKind::MissingBrace {
                self.pass_marker();
            } else {
                self.braces.pop();
            }
        }
        self.out.map.add_region(region, range(open, self.cursor.previous_end.max(open)));
        region
    }

    fn skip_region(&mut self, open: usize) {
        let message = format!("regions nest at most {DEEPEST_REGION} deep");
        self.out.diagnostics.push(Diagnostic::new(
            Code::LimitExceeded,
            range(open, open + 1),
            message,
        ));
        let depth = self.braces.len();
        let closes = |p: &Self| p.at("}") || p.kind() == SyntaxKind::MissingBrace;
        while self.kind() != SyntaxKind::End && (self.braces.len() > depth || !closes(self)) {
            if self.at_marker() { self.pass_marker() } else { _ = self.bump() }
        }
    }

    fn add_argument(&mut self, block: BlockId, argument: &Argument) {
        let value = self.body.add_argument(block, argument.ty, argument.location.clone());
        self.define(argument.name.name, value, 1);
    }

    /// Defines the names that a loose op may bind, with no type, as the results of an unwritten op.
    fn bind(&mut self, mentioned: &[Operand]) {
        let mut names: Vec<TextRange> = mentioned.iter().map(|operand| operand.name).collect();
        names.retain(|&name| !self.scopes.is_defined_here(&self.text[name][1..]));
        names.sort_by_key(|&name| &self.text[name]);
        names.dedup_by_key(|name| &self.text[*name]);
        if names.is_empty() {
            return;
        }
        let mut binder = NewOp::new("binder").results(names.iter().map(|_| Type::unknown()));
        binder.form = Form::Binder;
        let binder = self.implied_op(self.scopes.block(), binder);
        let reported = self.out.diagnostics.len();
        for (index, name) in names.into_iter().enumerate() {
            self.define(name, self.body.op(binder).result_ids()[index], 1);
            self.scopes.allow_redefinition(&self.text[name][1..]);
        }
        // A name that is defined already was a use, not a second definition.
        self.out.diagnostics.truncate(reported);
    }

    /// Parses up to the end of a region, which is given with whether its brace is inline.
    fn statements(&mut self, region: Option<(RegionId, bool)>) {
        let is_top = self.context.depth == 0;
        loop {
            match self.kind() {
                SyntaxKind::End | SyntaxKind::MissingBrace => return,
                SyntaxKind::Boundary | SyntaxKind::Hole if matches!(region, Some((_, true))) => {
                    return;
                }
                SyntaxKind::Boundary => self.pass_marker(),
                SyntaxKind::Hole => self.hole(),
                _ if self.at("}") => return,
                SyntaxKind::HashName | SyntaxKind::BangName
                    if is_top || self.peek_second() == "=" =>
                {
                    self.node(SyntaxKind::AliasDefinition, |p| {
                        p.recovering(Parser::alias_definition)
                    });
                }
                _ if is_top && self.text[self.cursor.start..].starts_with("{-#") => {
                    self.node(SyntaxKind::Resources, |p| p.recovering(Parser::resources));
                }
                _ if self.context.is_log && self.skip_log_line() => {}
                SyntaxKind::BlockName if region.is_some() => {
                    region.inspect(|&(region, _)| self.block_header(region, None));
                }
                _ => self.node(SyntaxKind::Op, Parser::op),
            }
        }
    }

    fn hole(&mut self) {
        let mut hole = NewOp::new("hole");
        hole.form = Form::Hole(self.cursor.holes);
        self.out.holes.resize(self.cursor.holes, Context::default());
        self.out.holes.push(self.context);
        self.out.map.add_op(self.range(), self.range(), [], []);
        self.body.insert(Place::End(self.scopes.block()), hole);
        self.pass_marker();
    }

    fn skip_log_line(&mut self) -> bool {
        let (bytes, start) = (self.text.as_bytes(), self.cursor.start);
        let line = &self.text[start..line_end(bytes, start)];
        let is_op = boundary_at(bytes, start).is_some()
            || is_qualified_op_name(bytes, start) && line.contains(['{', '(']);
        let is_noise = self.cursor.starts_line
            && !is_op
            && line.matches('{').count() == line.matches('}').count();
        if is_noise {
            self.bump_as(SyntaxKind::LogLine, line.len());
        }
        is_noise
    }

    /// `^name(%arg: type):`, which starts `entry` or else a new block.
    fn block_header(&mut self, region: RegionId, entry: Option<BlockId>) {
        self.node(SyntaxKind::BlockHeader, |p| {
            let block = p.define_block(p.range(), entry);
            p.body.append_block(region, block);
            p.scopes.set_block(block);
            let start = p.checkpoint();
            p.bump();
            let arguments =
                if p.at("(") { p.delimited("()", |p| p.argument(false)) } else { Ok(Vec::new()) };
            match arguments.and_then(|arguments| p.expect(":").map(|()| arguments)) {
                Ok(arguments) => {
                    arguments.iter().for_each(|argument| p.add_argument(block, argument))
                }
                Err(_) => {
                    p.retreat(start);
                    p.bump();
                    p.out.diagnostics.extend(p.failure.take());
                    p.broken_header();
                }
            }
        });
    }

    /// Skips the rest of the line, and keeps its names.
    fn broken_header(&mut self) {
        let mut names = Vec::new();
        while !self.cursor.starts_line && !self.at_marker() && !self.at("{") && !self.at("}") {
            if self.at_operand() { names.extend(self.value_name()) } else { _ = self.bump() }
        }
        self.bind(&names);
    }

    fn alias_definition(&mut self) -> Parse<()> {
        let range = self.range();
        let name = self.bump();
        self.expect("=")?;
        if name.contains('.') {
            return Err(
                self.error(range, "an alias has no `.` in its name: such names belong to dialects")
            );
        }
        let index = self.out.aliases.len();
        self.out.aliases.push(AliasDefinition { name: name.into(), range, location: None });
        if self.context.depth > 0 {
            return Err(self.error(range, "an alias is defined at the top level, outside every op"));
        }
        if let AliasValue::Attr(attr) = self.alias_value(name)? {
            self.out.aliases[index].location = attr.as_location().is_some().then_some(attr);
        }
        Ok(())
    }

    pub(super) fn alias_value(&mut self, name: &str) -> Parse<AliasValue> {
        let start = self.range();
        (self.alias_weight, self.expansion) = Default::default();
        let value = if name.starts_with('!') {
            AliasValue::Type(self.ty()?)
        } else {
            AliasValue::Attr(self.attr()?)
        };
        let message = if self.alias_weight > HEAVIEST_ALIAS {
            format!("this alias expands to more than {} MB", HEAVIEST_ALIAS >> 20)
        } else if self.expansion.indirect > MOST_NESTED_ALIASES {
            format!("this alias expands to more than {MOST_NESTED_ALIASES} others")
        } else if self.expansion.depth > DEEPEST_VALUE {
            format!("this alias expands to more than {DEEPEST_VALUE} levels")
        } else {
            return Ok(value);
        };
        Err(self.fail(Code::LimitExceeded, self.range_since(start), message))
    }
}
