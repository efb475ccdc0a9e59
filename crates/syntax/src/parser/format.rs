//! Parsing an op by the format in its definition.

use mlir_analyzer_ir::{Attr, BlockId, Dict, RegionId, Type};
use mlir_analyzer_schema::{
    Arity, Aspect, AttrDef, Element, EnumStorage, OpDef, Part, RESULT_SEGMENTS, Relation, Spelling,
    Syntax, Trait, Typed,
};
use smallvec::SmallVec;

use super::{OpState, Operand, Parse, Parser};
use crate::lexer::{byte_at, skip_trivia, token_at};
use crate::{Slot, SyntaxKind};

type Types = SmallVec<[Type; 2]>;

/// What is written for one named operand or result.
#[derive(Clone, Default)]
struct Group {
    operands: SmallVec<[Operand; 1]>,
    types: Option<Types>,
}

struct FormatParser<'p, 'a, 's> {
    p: &'p mut Parser<'a>,
    state: &'p mut OpState<'s>,
    def: &'s OpDef,
    /// The named operands, the named results, and then `operands` and `results` as wholes.
    groups: SmallVec<[Group; 8]>,
    /// Each with the index of its named region or successor.
    regions: Vec<(usize, RegionId)>,
    successors: Vec<(usize, BlockId)>,
}

pub(super) fn parse(
    p: &mut Parser<'_>,
    state: &mut OpState<'_>,
    elements: &[Element],
) -> Parse<()> {
    let def = state.def();
    let groups =
        (0..def.operands.len() + def.results.len() + 2).map(|_| Group::default()).collect();
    let mut parser =
        FormatParser { p, state, def, groups, regions: Vec::new(), successors: Vec::new() };
    parser.elements(elements)?;
    parser.finish_operands()?;
    parser.finish_results()?;
    parser.finish_regions();
    Ok(())
}

/// For a value whose type is neither written nor follows from the definition.
fn inferred_by_code() -> Types {
    smallvec::smallvec![Type::unknown()]
}

/// Whether `text` starts with a brace and then what no dictionary has.
fn starts_region(text: &str) -> bool {
    let text = text.as_bytes();
    let first = skip_trivia(text, 1.min(text.len())).0;
    let second = || skip_trivia(text, token_at(text, first).1).0;
    text.starts_with(b"{")
        && first < text.len()
        && text[first] != b'}'
        && (b"%^".contains(&text[first]) || b"%(@".contains(&byte_at(text, second())))
}

impl<'a> FormatParser<'_, 'a, '_> {
    fn index(&self, typed: Typed) -> usize {
        match typed {
            Typed::Operand(index) => index,
            Typed::Result(index) => self.def.operands.len() + index,
            Typed::Operands => self.groups.len() - 2,
            Typed::Results => self.groups.len() - 1,
        }
    }

    fn group(&mut self, typed: Typed) -> &mut Group {
        let index = self.index(typed);
        &mut self.groups[index]
    }

    fn arity(&self, typed: Typed) -> Arity {
        match typed {
            Typed::Operand(index) => self.def.operands[index].arity,
            Typed::Result(index) => self.def.results[index].arity,
            Typed::Operands | Typed::Results => Arity::Variadic,
        }
    }

    fn elements(&mut self, elements: &[Element]) -> Parse<()> {
        elements.iter().try_for_each(|element| self.element(element))
    }

    fn element(&mut self, element: &Element) -> Parse<()> {
        match element {
            Element::Literal(token) => self.p.expect(token)?,
            Element::Space
            | Element::NoSpace
            | Element::Newline
            | Element::Ref(_)
            | Element::Code(_) => {}
            Element::Operand(index) => self.operands(*index)?,
            Element::Operands => self.group(Typed::Operands).operands = self.p.operands()?.into(),
            Element::Attr(index) | Element::QualifiedAttr(index) => {
                let def = &self.def.attrs[*index];
                if def.presence != mlir_analyzer_schema::Presence::Optional
                    || def.default.is_some()
                    || self.is_at(element)
                {
                    let value = self.p.named_attr(def.name, |p| p.spelled_attr(def))?;
                    self.state.attrs.set(def.name, value);
                }
            }
            Element::Region(index) => self.regions(*index, self.def.regions[*index].variadic)?,
            Element::Regions => self.regions(usize::MAX, true)?,
            Element::Successor(index) => {
                self.successors(*index, self.def.successors[*index].variadic)?
            }
            Element::Successors => self.successors(0, true)?,
            // A dictionary that is empty is not printed, so a region may stand in its place.
            Element::AttrDict if !self.def.regions.is_empty() && starts_region(self.p.rest()) => {}
            Element::AttrDict => {
                self.keyed_attrs()?;
                self.p.attr_dict(&mut self.state.attrs)?;
            }
            Element::AttrDictWithKeyword => self.p.keyword_attr_dict(&mut self.state.attrs)?,
            Element::PropDict => self.p.prop_dict(&mut self.state.attrs)?,
            Element::Type { of, qualified } => {
                let types = match self.def.stripped_type(*of).filter(|_| !qualified) {
                    Some(name) => smallvec::smallvec![self.p.stripped_type(name)?],
                    None => self.types(self.arity(*of))?,
                };
                self.group(*of).types = Some(types);
            }
            Element::FunctionalType(inputs, results) => {
                let (input_types, result_types) = self.p.signature()?;
                self.group(*inputs).types = Some(input_types.into());
                self.group(*results).types = Some(result_types.into());
            }
            Element::Custom(..) => self.directive(element)?,
            Element::Optional { then, anchor, otherwise } => {
                self.optional(then, *anchor, otherwise)?
            }
            Element::Clauses(clauses) => {
                while let Some(clause) =
                    clauses.iter().find(|clause| clause.first().is_some_and(|it| self.is_at(it)))
                {
                    self.elements(clause)?;
                }
            }
        }
        Ok(())
    }

    /// `name = value, ...`: after LLVM 22, upstream writes an op's own attributes so, outside `{}`.
    fn keyed_attrs(&mut self) -> Parse<()> {
        let Syntax::Format(format) = &self.def.syntax else { return Ok(()) };
        while self.p.kind() == SyntaxKind::Ident
            && self.p.peek_second() == "="
            && let Some(def) = self.def.attr(self.p.peek())
            && !format.contains(&Element::Literal(def.name))
        {
            self.p.bump();
            self.p.bump();
            self.state.attrs.set(def.name, self.p.named_attr(def.name, |p| p.spelled_attr(def))?);
            if self.def.attr(self.p.peek_second()).is_some() {
                self.p.eat(",");
            }
        }
        Ok(())
    }

    fn optional(&mut self, then: &[Element], anchor: usize, otherwise: &[Element]) -> Parse<()> {
        let is_blank = |element: &Element| {
            matches!(element, Element::Space | Element::NoSpace | Element::Newline)
        };
        let Some(first) = then.iter().position(|element| !is_blank(element)) else { return Ok(()) };
        let is_present = if let Element::Custom(..) = then[first] {
            // Such a directive takes nothing where it is absent.
            let start = self.p.range();
            self.element(&then[first])?;
            self.p.range() != start
        } else {
            self.is_at(&then[first]) && self.element(&then[first]).map(|()| true)?
        };
        if !is_present {
            return self.elements(otherwise);
        }
        if let Some(&Element::Attr(index)) = then.get(anchor)
            && matches!(self.def.attrs[index].spelling, Spelling::Unit)
        {
            self.state.attrs.set(self.def.attrs[index].name, Attr::unit());
        }
        self.elements(&then[first + 1..])
    }

    /// Whether the text goes on with `element`, which may be absent.
    fn is_at(&self, element: &Element) -> bool {
        let p = &*self.p;
        match element {
            Element::Literal(token) => p.at(token),
            Element::Operand(index)
                if matches!(self.def.operands[*index].arity, Arity::Nested(_)) =>
            {
                p.at("(")
            }
            Element::Operand(_) | Element::Operands => p.at_operand(),
            Element::Region(_) | Element::Regions => p.at("{"),
            Element::Successor(_) | Element::Successors => p.kind() == SyntaxKind::BlockName,
            Element::Type { .. } | Element::FunctionalType(..) => p.at_type(),
            Element::QualifiedAttr(_) => p.at_attr() && !p.at("{"),
            Element::Attr(index) => match &self.def.attrs[*index].spelling {
                // A brace may start the op's attributes or its region instead.
                Spelling::Full if p.at("{") => {
                    self.def.attrs[*index].constraint.check(&Dict::default().into()) != Some(false)
                }
                Spelling::Full => p.at_attr(),
                Spelling::Untyped(_) => p.at_number() || p.at("true") || p.at("false"),
                Spelling::String => p.kind() == SyntaxKind::String,
                Spelling::List(_) => p.at("["),
                Spelling::SymbolName => p.kind() == SyntaxKind::SymbolName,
                Spelling::Unit => true,
                Spelling::Enum(def) if !matches!(def.storage, EnumStorage::Bracketed(_)) => {
                    def.number_of_flags(p.peek().trim_matches('"')).is_some()
                        || p.kind() == SyntaxKind::HashName
                }
                Spelling::Enum(_) | Spelling::Stripped(_) => {
                    p.at("<") || p.kind() == SyntaxKind::HashName
                }
            },
            _ => false,
        }
    }

    fn operands(&mut self, index: usize) -> Parse<()> {
        self.groups[index].operands = match self.def.operands[index].arity {
            Arity::Optional if !self.p.at_operand() => SmallVec::new(),
            Arity::One | Arity::Optional => [self.p.operand()?].into(),
            Arity::Variadic => self.p.operands()?.into(),
            Arity::Nested(sizes) => {
                let lists = self.lists(Parser::operand)?;
                self.state
                    .attrs
                    .set(sizes, Attr::i32_array(lists.iter().map(|list| list.len() as i64)));
                lists.concat().into()
            }
        };
        Ok(())
    }

    /// `(a, b), (c)`, or nothing.
    fn lists<T>(&mut self, item: fn(&mut Parser<'a>) -> Parse<T>) -> Parse<Vec<Vec<T>>> {
        if self.p.at("(") { self.p.separated(|p| p.delimited("()", item)) } else { Ok(Vec::new()) }
    }

    fn types(&mut self, arity: Arity) -> Parse<Types> {
        // A format shows a dialect's own type as its `<...>` alone, which tells too little.
        if self.p.at("<") {
            return Err(self.p.give_up());
        }
        Ok(match arity {
            Arity::Optional | Arity::Variadic
                if !self.p.at_type() && self.p.peek_second() != "<" =>
            {
                Types::new()
            }
            Arity::One | Arity::Optional => smallvec::smallvec![self.p.ty()?],
            Arity::Variadic => self.p.types()?.into(),
            Arity::Nested(_) => self.lists(|p| p.ty())?.concat().into(),
        })
    }

    fn regions(&mut self, index: usize, variadic: bool) -> Parse<()> {
        let regions = match variadic {
            true if !self.p.at("{") => Vec::new(),
            true => self.p.separated(|p| p.region(&[]))?,
            false => vec![self.p.region(&[])?],
        };
        for region in regions {
            if self.def.implicit_terminator.is_some() || self.def.traits.has(Trait::SingleBlock) {
                self.p.ensure_terminator(region);
            }
            self.regions.push((index, region));
        }
        Ok(())
    }

    fn successors(&mut self, index: usize, variadic: bool) -> Parse<()> {
        let blocks = match variadic {
            true if self.p.kind() != SyntaxKind::BlockName => Vec::new(),
            true => self.p.separated(Parser::successor)?,
            false => vec![self.p.successor()?],
        };
        self.successors.extend(blocks.into_iter().map(|block| (index, block)));
        Ok(())
    }

    fn directive(&mut self, element: &Element) -> Parse<()> {
        let Element::Custom(name, arguments) = element else { return Ok(()) };
        let Some(directive) = self.state.syntax.hooks.directive(*name) else {
            return Err(self.p.give_up());
        };
        let mut slots: SmallVec<[Slot; 4]> =
            arguments.iter().map(|argument| self.slot(argument)).collect();
        (directive.parse)(self.p, &mut slots)?;
        for (argument, slot) in arguments.iter().zip(slots) {
            match *argument {
                Element::Operand(index) => {
                    if let Arity::Nested(sizes) = self.def.operands[index].arity {
                        self.state.attrs.set(sizes, Attr::i32_array(slot.lengths));
                    }
                    self.groups[index].operands = slot.operands.into();
                }
                Element::Operands => self.group(Typed::Operands).operands = slot.operands.into(),
                Element::Type { of, .. } => self.group(of).types = Some(slot.types.into()),
                Element::Attr(index) | Element::QualifiedAttr(index) => {
                    self.state
                        .attrs
                        .extend(slot.attr.map(|attr| (self.def.attrs[index].name, attr)));
                }
                Element::AttrDict | Element::PropDict => self.state.attrs.extend(slot.dict),
                Element::Region(index) => {
                    self.regions.extend(slot.regions.into_iter().map(|it| (index, it)))
                }
                Element::Successor(index) => {
                    self.successors.extend(slot.successors.into_iter().map(|it| (index, it)))
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn slot(&self, argument: &Element) -> Slot {
        let mut slot = Slot::default();
        match argument {
            Element::Code(code) => slot.attr = Some(Attr::string(code)),
            Element::Ref(earlier) => match **earlier {
                Element::Operand(index) => slot.operands = self.groups[index].operands.to_vec(),
                Element::Type { of, .. } => {
                    slot.types =
                        self.groups[self.index(of)].types.iter().flatten().copied().collect()
                }
                Element::Attr(index) => {
                    slot.attr = self.state.attrs.get(&self.def.attrs[index].name).cloned()
                }
                Element::AttrDict => slot.dict = Dict::clone(&self.state.attrs),
                Element::Region(index) => {
                    slot.regions =
                        self.regions.iter().filter(|it| it.0 == index).map(|it| it.1).collect()
                }
                _ => {}
            },
            _ => {}
        }
        slot
    }

    /// The types that are written for a part.
    fn written(&self, part: Part) -> Option<Types> {
        let (own, whole, defs, index) = match part {
            Part::Attr(index) => {
                return Some(smallvec::smallvec![
                    self.state.attrs.get(&self.def.attrs[index].name)?.value_type()?
                ]);
            }
            Part::Operand(index) => {
                (Typed::Operand(index), Typed::Operands, &self.def.operands, index)
            }
            Part::Result(index) => (Typed::Result(index), Typed::Results, &self.def.results, index),
        };
        if let Some(types) = &self.groups[self.index(own)].types {
            return Some(types.clone());
        }
        let all = self.groups[self.index(whole)].types.as_ref()?;
        match defs[..=index].iter().all(|def| def.arity == Arity::One) {
            true => Some(smallvec::smallvec![*all.get(index)?]),
            false => (defs.len() == 1).then(|| all.clone()),
        }
    }

    /// The types of a part, written or following from others in at most `steps` steps.
    fn types_of(&self, part: Part, steps: usize) -> Option<Types> {
        if let Some(types) = self.written(part) {
            return Some(types);
        }
        let steps = steps.checked_sub(1)?;
        let known = |other: Part| {
            self.types_of(other, steps).filter(|types| other != part && !types.is_empty())
        };
        let same_as_results =
            [Trait::SameOperandsAndResultType, Trait::CompatibleOperandsAndResultType];
        let with_results = same_as_results.into_iter().any(|it| self.def.traits.has(it));
        let is_peer = with_results
            || self.def.traits.has(Trait::SameTypeOperands) && matches!(part, Part::Operand(_));
        let peers = (0..self.def.operands.len())
            .map(Part::Operand)
            .chain((0..self.def.results.len()).map(Part::Result).filter(|_| with_results));
        if let Some(types) = peers
            .filter(|_| is_peer)
            .find_map(|peer| self.written(peer).filter(|types| !types.is_empty()))
        {
            return Some(smallvec::smallvec![types[0]]);
        }
        let related = self.def.relations.iter().find_map(|relation| match relation {
            Relation::Same(Aspect::Type, parts) if parts.contains(&part) => parts
                .iter()
                .find_map(|&other| self.written(other))
                .or_else(|| parts.iter().copied().find_map(known)),
            Relation::Derived { from, to, by } if *to == part => {
                known(*from)?.into_iter().map(|ty| by.apply(ty)).collect()
            }
            _ => None,
        });
        related.or_else(|| match part {
            Part::Operand(index) => {
                Some(smallvec::smallvec![self.def.operands[index].constraint.only_type()?])
            }
            Part::Result(index) => {
                Some(smallvec::smallvec![self.def.results[index].constraint.only_type()?])
            }
            Part::Attr(_) => None,
        })
    }

    fn finish_operands(&mut self) -> Parse<()> {
        let whole = &self.groups[self.index(Typed::Operands)];
        let named = &self.groups[..self.def.operands.len()];
        if let Some(types) = &whole.types {
            let operands: SmallVec<[Operand; 4]> = named
                .iter()
                .chain([whole])
                .flat_map(|group| group.operands.iter().copied())
                .collect();
            self.p.add_operands(self.state, &operands, types)?;
        } else {
            // With `operands` as a whole, each stands for the named operand in its place, and the
            // last of those for all the rest.
            let mut rest = &whole.operands[..];
            for (index, group) in named.iter().enumerate() {
                let share = if index + 1 < named.len() { rest.len().min(1) } else { rest.len() };
                let operands = match rest.split_off(..share) {
                    Some(dealt @ [_, ..]) => dealt,
                    _ => &group.operands[..],
                };
                let is_written = group.types.is_some();
                if operands.is_empty() && !is_written {
                    continue;
                }
                let types = self.types_of(Part::Operand(index), 3).unwrap_or_else(inferred_by_code);
                match types[..] {
                    [ty] if !is_written || operands.len() == 1 => {
                        self.state.add_operands(operands, ty)
                    }
                    _ => self.p.add_operands(self.state, operands, &types)?,
                }
            }
        }
        if self.def.traits.has(Trait::AttrSizedOperandSegments) && whole.operands.is_empty() {
            self.state.set_segment_sizes(named.iter().map(|group| group.operands.len()));
        }
        Ok(())
    }

    fn finish_results(&mut self) -> Parse<()> {
        if let Some(types) = self.group(Typed::Results).types.take() {
            self.state.result_types = types;
            return Ok(());
        }
        let named = &self.groups[self.def.operands.len()..][..self.def.results.len()];
        if let Some(infer) = self
            .state
            .syntax
            .hooks
            .infer_results
            .filter(|_| named.iter().all(|it| it.types.is_none()))
        {
            let message = "the types of this op's results do not follow from what is written";
            let types =
                infer(self.state).ok_or_else(|| self.p.error(self.p.op_name_range(), message))?;
            self.state.result_types = types.into();
            return Ok(());
        }
        let mut sizes = SmallVec::<[i64; 4]>::new();
        for (index, def) in self.def.results.iter().enumerate() {
            let part = Part::Result(index);
            let is_related = |relation: &Relation| match relation {
                Relation::Same(_, parts) => parts.contains(&part),
                Relation::Derived { to, .. } => *to == part,
            };
            let types = match def.arity {
                Arity::One => self.types_of(part, 3).unwrap_or_else(inferred_by_code),
                _ if self.def.relations.iter().any(is_related) => {
                    self.types_of(part, 3).unwrap_or_default()
                }
                _ => self.written(part).unwrap_or_default(),
            };
            sizes.push(types.len() as i64);
            self.state.result_types.extend(types);
        }
        if self.def.traits.has(Trait::AttrSizedResultSegments) {
            self.state.attrs.set(RESULT_SEGMENTS, Attr::i32_array(sizes));
        }
        Ok(())
    }

    fn finish_regions(&mut self) {
        let as_whole = self.regions.iter().any(|&(index, _)| index == usize::MAX);
        for (index, def) in self.def.regions.iter().enumerate() {
            if !as_whole && !def.variadic && self.regions.iter().all(|&(other, _)| other != index) {
                self.regions.push((index, self.p.empty_region()));
            }
        }
        self.regions.sort_by_key(|&(index, _)| index);
        self.state.regions.extend(self.regions.iter().map(|&(_, region)| region));
        self.successors.sort_by_key(|&(index, _)| index);
        self.state.successors.extend(self.successors.iter().map(|&(_, block)| block));
    }
}

impl Parser<'_> {
    /// An attribute as a format spells it. Its full spelling, or an alias, is read too.
    pub fn spelled_attr(&mut self, def: &AttrDef) -> Parse<Attr> {
        let is_full = self.kind() == SyntaxKind::HashName;
        match &def.spelling {
            Spelling::Unit => Ok(Attr::unit()),
            Spelling::Untyped(ty) => self.attr_of_type(Some(*ty)),
            Spelling::String => self.attr_of_type(Some(Type::none())),
            Spelling::List(element) if self.at("[") => self.array_list(*element),
            Spelling::SymbolName => Ok(Attr::string(self.symbol_name()?.as_bytes())),
            Spelling::Enum(def) if !is_full => self.enum_attr(def),
            Spelling::Stripped(name) => self.stripped_attr(*name),
            Spelling::Full | Spelling::List(_) | Spelling::Enum(_) => self.attr(),
        }
    }
}
