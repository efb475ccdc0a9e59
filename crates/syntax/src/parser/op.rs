//! Ops: their results, their name, and the generic form.

use mlir_analyzer_ir::{
    Attr, Code, Diagnostic, Dict, Form, Name, NewOp, Place, Type, checkpoint, count,
};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_schema::{OPERAND_SEGMENTS, RESULT_SEGMENTS, Syntax};
use rowan::TextRange;
use smallvec::SmallVec;

use super::{OpState, Operand, Parse, Parser};
use crate::Translation;
use crate::{OpSyntax, SyntaxKind};

/// The most results that one name may stand for.
const LARGEST_GROUP: u32 = 1 << 20;

/// The op that is being parsed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OpInHand {
    pub(super) start: usize,
    pub(super) name: TextRange,
    pub(super) kind: Option<Name>,
    /// The number of braces around it.
    pub(super) braces: usize,
    pub(super) first_region: usize,
    pub(super) first_attr: usize,
    /// How many it is given names for.
    pub(super) results: usize,
    pub(super) is_loose: bool,
    /// An error in it has been reported.
    pub(super) has_error: bool,
}

/// An op whose operands are yet to be looked up.
pub(super) struct Draft {
    pub(super) op: NewOp,
    pub(super) operands: SmallVec<[(Operand, Type); 4]>,
}

impl From<OpState<'_>> for Draft {
    fn from(state: OpState<'_>) -> Draft {
        let OpState { syntax, operands, result_types, attrs, regions, successors, location } =
            state;
        Draft {
            op: NewOp {
                result_types,
                attrs,
                regions,
                successors,
                location,
                ..NewOp::new(syntax.def.name)
            },
            operands,
        }
    }
}

type ResultNames = SmallVec<[(TextRange, u32); 2]>;

impl<'a> Parser<'a> {
    pub(super) fn begin_statement(&mut self) {
        self.op = OpInHand {
            start: self.cursor.start,
            name: self.range(),
            braces: self.braces.len(),
            first_region: self.regions.len(),
            first_attr: self.attr_ranges.len(),
            ..OpInHand::default()
        };
    }

    /// Parses one op, whatever errors it has, and adds it to the current block.
    pub(super) fn op(&mut self) {
        checkpoint();
        self.begin_statement();
        let first = self.range();
        let mut names = ResultNames::new();
        let head = self.result_names(&mut names).and_then(|()| self.op_name());
        let after_name = self.checkpoint();
        let named: usize = names.iter().map(|&(_, count)| count as usize).sum();
        self.op.results = named;
        let parsed = head.and_then(|(name, is_generic)| self.op_syntax(name, is_generic));
        let Draft { op: mut new, operands } = parsed.unwrap_or_else(|_| {
            if self.regions.len() == self.op.first_region {
                self.retreat(after_name);
            }
            self.loose_op()
        });
        if matches!(new.form, Form::Exact) && named > 0 && named != new.result_types.len() {
            let has = count(new.result_types.len(), "result");
            let message = format!("the op has {has}, but {} given", count(named, "name"));
            self.out.diagnostics.push(Diagnostic::new(Code::Arity, first, message));
            (new.form, new.result_types) = (Form::Broken, SmallVec::new());
        }
        if new.result_types.len() < named {
            new.result_types.resize(named, Type::unknown());
        }
        let is_exact = matches!(new.form, Form::Exact);
        new.operands =
            operands.iter().map(|&(operand, ty)| self.resolve(operand, ty, is_exact)).collect();
        let (whole, operands) =
            (self.range_since(first), operands.iter().map(|(operand, _)| operand.range));
        self.out.map.add_op(
            whole,
            self.op.name,
            operands,
            self.attr_ranges.drain(self.op.first_attr..),
        );
        self.regions.truncate(self.op.first_region);
        self.share(&mut new.attrs);
        let op = self.body.insert(Place::End(self.scopes.block()), new);
        let mut index = 0;
        for (name, count) in names {
            self.define(name, self.body.op(op).result_ids()[index], count);
            index += count as usize;
        }
    }

    /// Has `attrs` share the memory of an earlier op's, unless they have a constant's elements.
    fn share(&mut self, attrs: &mut Dict) {
        if attrs.is_empty() || attrs.iter().any(|(_, attr)| attr.as_dense().is_some()) {
            return;
        }
        match self.known_attrs.get(attrs) {
            Some(known) => *attrs = known.clone(),
            None => _ = self.known_attrs.insert(attrs.clone()),
        }
    }

    /// `%a, %b:2 =`, or nothing.
    fn result_names(&mut self, names: &mut ResultNames) -> Parse<()> {
        if !self.at_operand() {
            return Ok(());
        }
        self.node(SyntaxKind::ResultList, |p| {
            loop {
                let name = p.value_name()?.name;
                let size = if p.eat(":") { p.group_size() } else { Ok(1) };
                names.push((name, size.unwrap_or(1)));
                size?;
                if !p.eat(",") {
                    return Ok(());
                }
            }
        })?;
        self.expect("=")
    }

    fn group_size(&mut self) -> Parse<u32> {
        let at = self.range();
        let size = self.token(SyntaxKind::Integer, "the number of results")?.parse().ok();
        let message = || format!("a name stands for 1 to {LARGEST_GROUP} results");
        size.filter(|size| (1..=LARGEST_GROUP).contains(size))
            .ok_or_else(|| self.error(at, message()))
    }

    /// The op's full name, and whether it is in the generic form.
    fn op_name(&mut self) -> Parse<(Name, bool)> {
        let (at, is_generic) = (self.range(), self.kind() == SyntaxKind::String);
        if !is_generic && self.kind() != SyntaxKind::Ident {
            return Err(self.expected("an op"));
        }
        self.op.name = at;
        let text = self.node(SyntaxKind::OpName, Parser::bump);
        let name = match text {
            "\"\"" => return Err(self.error(at, "an op's name cannot be empty")),
            _ if is_generic && text.contains('\\') => Name::new(&self.unescaped_name(text, at)?),
            _ if is_generic => Name::new(&text[1..text.len() - 1]),
            _ if text.contains('.') => Name::new(text),
            _ => self.unprefixed_op(text).unwrap_or_else(|| Name::new(text)),
        };
        self.op.kind = Some(name);
        Ok((name, is_generic))
    }

    /// The known op that a name with no dialect stands for here.
    pub(super) fn unprefixed_op(&self, mnemonic: &str) -> Option<Name> {
        let dialects =
            [self.context.default_dialect.map(Name::as_str), Some("builtin"), Some("func")];
        // Within an unknown op, `return` may be that of its own dialect.
        let candidates = dialects
            .into_iter()
            .flatten()
            .filter(|_| !self.context.in_loose_op || mnemonic == "module");
        let mut names = candidates.map(|dialect| Name::new(&[dialect, ".", mnemonic].concat()));
        names.find(|&name| self.source.grammar.op(name).is_some())
    }

    fn op_syntax(&mut self, name: Name, is_generic: bool) -> Parse<Draft> {
        let mut draft = match self.source.grammar.op(name) {
            Some(syntax) => self.known_op(syntax, is_generic)?,
            None if let Some((translation, syntax)) = self.translation(name) => {
                self.translated_op(translation, syntax, is_generic)?
            }
            None if is_generic => self.generic_form(name)?,
            None => return Err(self.unknown_op(name)),
        };
        draft.op.location = self.optional_location()?.or(draft.op.location);
        Ok(draft)
    }

    fn translation(&self, name: Name) -> Option<(&'a Translation, &'a OpSyntax)> {
        let (grammar, is_in_function) = (self.source.grammar, self.context.is_in_function);
        let translation = grammar.translation(name.dialect())?;
        Some((translation, grammar.op((translation.op_name)(name, is_in_function)?)?))
    }

    fn translated_op(
        &mut self,
        translation: &Translation,
        syntax: &'a OpSyntax,
        is_generic: bool,
    ) -> Parse<Draft> {
        self.op.kind = Some(syntax.def.name);
        let mut state = OpState::new(syntax);
        match is_generic {
            true => self.generic_syntax(&mut state)?,
            false => (translation.custom)(self, &mut state)?,
        }
        let attrs =
            (translation.attrs)(&syntax.def, std::mem::take(&mut state.attrs), self.source.grammar);
        let message = || format!("its attributes do not make those of a `{}`", syntax.def.name);
        state.attrs =
            attrs.ok_or_else(|| self.fail(Code::InvalidAttribute, self.op.name, message()))?;
        Ok(state.into())
    }

    fn unknown_op(&mut self, name: Name) -> super::Stop {
        let is_bare = !name.contains('.');
        if is_bare && self.context.in_loose_op {
            return self.give_up();
        }
        let dialect = self.context.default_dialect.map_or("func", Name::as_str);
        let full = if is_bare { Name::new(&format!("{dialect}.{name}")) } else { name };
        let error =
            Diagnostic::new(Code::UnknownOp, self.op.name, format!("there is no op `{name}`"));
        match self.source.grammar.similar_op(full) {
            Some(known) => self.stop_with(
                error
                    .suggest(self.op.name, if is_bare { known.mnemonic() } else { known.as_str() }),
            ),
            None if is_bare && !self.source.grammar.may_lack_ops(dialect) => self
                .stop_with(error.note("an op's name starts with its dialect, as in `arith.addf`")),
            None => self.give_up(),
        }
    }

    fn known_op(&mut self, syntax: &'a OpSyntax, is_generic: bool) -> Parse<Draft> {
        let mut state = OpState::new(syntax);
        if is_generic {
            self.generic_syntax(&mut state)?;
        } else if let Some((parse, _)) = syntax.hooks.custom {
            parse(self, &mut state)?;
        } else {
            self.format(&mut state)?;
        }
        if !state.attrs.is_empty() {
            self.upgrade_segment_sizes(&mut state);
        }
        for upgrade in &syntax.hooks.upgrades {
            upgrade(self, &mut state)?;
        }
        Ok(state.into())
    }

    /// Parses the op by the format in its definition.
    pub fn format(&mut self, state: &mut OpState<'_>) -> Parse<()> {
        match &state.def().syntax {
            Syntax::Format(elements) if state.def().traits.has(Trait::UncertainFormat) => {
                let parsed = super::format::parse(self, state, elements);
                let has_regions = self.regions.len() > self.op.first_region;
                if has_regions || parsed.is_ok() && self.at_end_of_op() {
                    return parsed;
                }
                self.failure.take_if(|it| {
                    matches!(it.code, Code::Syntax | Code::Arity | Code::InvalidLiteral)
                });
                Err(self.give_up())
            }
            Syntax::Format(elements) => super::format::parse(self, state, elements),
            Syntax::Custom => Err(self.give_up()),
            Syntax::Generic => {
                let name = state.def().name;
                Err(self.error(
                    self.op.name,
                    format!("`{name}` has only the generic form, `\"{name}\"(...)`"),
                ))
            }
        }
    }

    fn upgrade_segment_sizes(&mut self, state: &mut OpState<'_>) {
        for (old, new) in
            [("operand_segment_sizes", OPERAND_SEGMENTS), ("result_segment_sizes", RESULT_SEGMENTS)]
        {
            if state.def().is_inherent(new)
                && let Some(sizes) = state.attrs.get(old).and_then(Attr::as_ints)
            {
                let sizes = Attr::i32_array(sizes);
                if let Some(at) = self.attr_range(old) {
                    self.old_spelling(
                        at,
                        format!("`{old}` is now `{new}`"),
                        format!("{new} = {sizes}"),
                    );
                }
                state.attrs.remove(old);
                state.attrs.set(new, sizes);
            }
        }
    }

    /// As [`Parser::format`], but an op with a keyword that its format lacks is parsed loosely.
    pub fn format_or_later(&mut self, state: &mut OpState<'_>) -> Parse<()> {
        let parsed = self.format(state);
        let is_at_keyword = self.kind() == SyntaxKind::Ident
            && !self.cursor.starts_line
            && !self.peek().contains('.')
            && !matches!(self.peek(), "loc" | "return");
        // The keyword `none` reads as a type.
        let has_none =
            state.attrs.iter().any(|(_, attr)| attr.as_type().is_some_and(Type::is_none));
        if self.regions.len() > self.op.first_region || !is_at_keyword && !has_none {
            return parsed;
        }
        self.failure = None;
        Err(self.give_up())
    }

    /// Parses what follows a known op's name in the generic form.
    pub fn generic_syntax(&mut self, state: &mut OpState<'_>) -> Parse<()> {
        let Draft { op, operands } = self.generic_form(state.def().name)?;
        state.operands.extend(operands);
        state.result_types.extend(op.result_types);
        state.attrs.extend(op.attrs);
        state
            .attrs
            .extend(op.properties.as_ref().and_then(Attr::as_dict).cloned().unwrap_or_default());
        state.regions.extend(op.regions);
        state.successors.extend(op.successors);
        Ok(())
    }

    fn generic_form(&mut self, name: Name) -> Parse<Draft> {
        let mut op = NewOp::new(name);
        let operands = self.delimited("()", Parser::operand)?;
        if self.at("[") {
            op.successors = self.delimited("[]", Parser::successor)?.into();
        }
        op.properties = self.optional_properties()?;
        if self.at("(") {
            op.regions = self.delimited("()", |p| p.region(&[]))?.into();
        }
        self.attr_dict(&mut op.attrs)?;
        self.expect(":")?;
        let (inputs, results) = self.signature()?;
        self.check_type_count(operands.len(), inputs.len())?;
        op.result_types = results.into();
        Ok(Draft { op, operands: operands.into_iter().zip(inputs).collect() })
    }
}
