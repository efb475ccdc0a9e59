//! Printing an op by the format in its definition.

use mlir_analyzer_ir::{Attr, Block, Name, Op, Region, Type, Value};
use mlir_analyzer_schema::{Arity, Element, Groups, OpDef, Presence, Spelling, Typed};

use super::{Printer, RegionStyle, all_attrs};
use crate::{OpSyntax, View};

struct FormatPrinter<'p, 'a, 'o> {
    p: &'p mut Printer<'a>,
    op: Op<'o>,
    def: &'o OpDef,
    syntax: &'o OpSyntax,
    format: &'o [Element],
    operands: Groups,
    results: Groups,
    spacing: Spacing,
}

/// MLIR decides on each space from the format alone, not from what was printed.
#[derive(Clone, Copy)]
struct Spacing {
    wants_space: bool,
    after_punctuation: bool,
}

pub(super) fn print(
    p: &mut Printer<'_>,
    op: Op<'_>,
    syntax: &OpSyntax,
    format: &[Element],
) -> Option<()> {
    let def = &syntax.def;
    let (operands, results) = (def.operand_groups(op)?, def.result_groups(op)?);
    let spacing = Spacing { wants_space: true, after_punctuation: false };
    FormatPrinter { p, op, def, syntax, format, operands, results, spacing }.elements(format)
}

impl Spacing {
    /// Whether a space goes before `element`; also moves past it.
    fn step(&mut self, element: &Element) -> bool {
        let Spacing { wants_space, after_punctuation } = *self;
        let (space, wants_space, after_punctuation) = match element {
            Element::Literal(token) => {
                let tight = if after_punctuation { ">)}]," } else { "<>(){}[]," };
                let is_one_of = |set: &str| token.len() == 1 && set.contains(token.as_str());
                let is_word = token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
                (wants_space && !is_one_of(tight), !is_one_of("<({["), !is_word)
            }
            Element::Space => (true, false, false),
            Element::NoSpace => (false, false, true),
            Element::Newline => (false, wants_space, after_punctuation),
            Element::AttrDict | Element::AttrDictWithKeyword | Element::PropDict => {
                (false, wants_space, false)
            }
            Element::Optional { .. } | Element::Clauses(_) => return false,
            _ => (wants_space || !after_punctuation, true, false),
        };
        *self = Spacing { wants_space, after_punctuation };
        space
    }

    /// Moves past elements that are not printed.
    fn skip(&mut self, elements: &[Element]) {
        for element in elements {
            self.step(element);
            if let Element::Optional { then, otherwise, .. } = element {
                self.skip(then);
                self.skip(otherwise);
            }
        }
    }
}

/// Whether `elements` show the attribute at `index`.
fn mentions(elements: &[Element], index: usize) -> bool {
    elements.iter().any(|element| match element {
        Element::Attr(other) | Element::QualifiedAttr(other) => *other == index,
        Element::Custom(_, arguments) => mentions(arguments, index),
        Element::Optional { then, otherwise, .. } => {
            mentions(then, index) || mentions(otherwise, index)
        }
        Element::Clauses(clauses) => clauses.iter().any(|clause| mentions(clause, index)),
        _ => false,
    })
}

impl<'a, 'o> FormatPrinter<'_, 'a, 'o> {
    fn elements(&mut self, elements: &[Element]) -> Option<()> {
        elements.iter().try_for_each(|element| self.element(element))
    }

    fn element(&mut self, element: &Element) -> Option<()> {
        let is_flag = matches!(element, Element::Attr(index) if matches!(self.def.attrs[*index].spelling, Spelling::Unit));
        if !is_flag && self.spacing.step(element) {
            self.p.text(" ");
        }
        match element {
            Element::Literal(token) => self.p.text(token),
            Element::Newline => self.p.newline(),
            Element::Space | Element::NoSpace | Element::Ref(_) | Element::Code(_) => {}
            Element::Operand(_) | Element::Operands => {
                let view = self.view(element);
                self.lists(&view.operands, &view.lengths, Printer::value)?;
            }
            Element::Type { of, qualified } => {
                let view = self.view(element);
                let name = self.def.stripped_type(*of).filter(|_| !qualified);
                let own = view
                    .types
                    .first()
                    .and_then(|ty| ty.as_dialect())
                    .filter(|it| Some(it.name()) == name);
                match own.map(|it| it.stripped()).filter(|text| text.starts_with('<')) {
                    Some(text) => self.p.writer().verbatim(text),
                    None => self.lists(&view.types, &view.lengths, Printer::ty)?,
                }
            }
            Element::Attr(index) | Element::QualifiedAttr(index) => {
                match (self.attr(*index), element) {
                    (Some(attr), Element::Attr(_)) => {
                        self.p.spelled_attr(&self.def.attrs[*index], attr)?
                    }
                    (Some(attr), _) => self.p.attr(attr),
                    (None, _) if self.def.attrs[*index].presence == Presence::Required => {
                        return None;
                    }
                    (None, _) => {}
                }
            }
            Element::Region(_) | Element::Regions => {
                for (index, region) in self.view(element).regions.into_iter().enumerate() {
                    self.p.text(if index > 0 { ", " } else { "" });
                    self.p.region(
                        region,
                        RegionStyle::FULL.with_terminator(self.shows_terminator(region)),
                    );
                }
            }
            Element::Successor(_) | Element::Successors => {
                self.p.list(self.view(element).successors, Printer::successor)
            }
            Element::AttrDict => self.attr_dict(" "),
            Element::AttrDictWithKeyword => self.attr_dict(" attributes "),
            Element::PropDict => {
                let attrs = all_attrs(self.op, Some(self.def)).into_iter();
                let shown = attrs.filter(|&(name, attr)| {
                    self.def.attr(&name).is_some() && !self.is_elided(name, attr)
                });
                self.p.dict(" <", shown.collect::<Vec<_>>(), ">");
            }
            Element::FunctionalType(inputs, results) => {
                let (inputs, results) = (self.types(*inputs), self.types(*results));
                self.p.writer().signature(&inputs, &results);
            }
            Element::Custom(name, arguments) => {
                let views: Vec<View<'_>> =
                    arguments.iter().map(|argument| self.view(argument)).collect();
                (self.syntax.hooks.directive(*name)?.print)(self.p, self.op, &views)?;
            }
            Element::Optional { then, anchor, otherwise } => {
                if self.is_present(then.get(*anchor)?) {
                    self.elements(then)?;
                    self.spacing.skip(otherwise);
                } else {
                    self.spacing.skip(then);
                    self.elements(otherwise)?;
                }
            }
            Element::Clauses(clauses) => {
                for clause in clauses {
                    if clause.iter().any(|element| self.is_present(element)) {
                        self.elements(clause)?;
                    } else {
                        self.spacing.skip(clause);
                    }
                }
            }
        }
        Some(())
    }

    /// `a, b`; with `lengths`, `(a, b), (c)`.
    fn lists<T: Copy>(
        &mut self,
        mut items: &[T],
        lengths: &[i64],
        each: fn(&mut Printer<'a>, T),
    ) -> Option<()> {
        for (index, &length) in lengths.iter().enumerate() {
            self.p.text(if index > 0 { ", (" } else { "(" });
            self.p.list(items.split_off(..usize::try_from(length).ok()?)?.iter().copied(), each);
            self.p.text(")");
        }
        self.p.list(items.iter().copied(), each);
        Some(())
    }

    fn attr(&self, index: usize) -> Option<&'o Attr> {
        let def = &self.def.attrs[index];
        self.op.attr(&def.name).or(def.default.as_ref())
    }

    fn is_elided(&self, name: Name, attr: &Attr) -> bool {
        let is_lengths =
            self.def.operands.iter().any(|operand| operand.arity == Arity::Nested(name));
        let index = self.def.attrs.iter().position(|def| def.name == name);
        is_lengths
            || index.is_some_and(|index| {
                self.def.attrs[index].default.as_ref() == Some(attr) || mentions(self.format, index)
            })
    }

    fn attr_dict(&mut self, before: &str) {
        let has_properties = self.format.contains(&Element::PropDict);
        let attrs = all_attrs(self.op, Some(self.def)).into_iter();
        let is_elided = |&(name, attr): &(Name, &Attr)| {
            has_properties && self.def.attr(&name).is_some() || self.is_elided(name, attr)
        };
        let elided: Vec<Name> = attrs.filter(is_elided).map(|(name, _)| name).collect();
        self.p.attrs_except(before, self.op, |name, _| elided.contains(&name));
    }

    fn shows_terminator(&self, region: Region<'_>) -> bool {
        let Some(last) = region.entry().and_then(Block::last) else { return true };
        let is_bare = last.operand_ids().is_empty()
            && last.result_ids().is_empty()
            && last.attrs().is_empty()
            && last.loose().is_none_or(|it| it.fragments.is_empty());
        !(is_bare && Some(last.name()) == self.def.implicit_terminator)
    }

    fn values(&self, typed: Typed) -> Vec<Value<'o>> {
        let ids = match typed {
            Typed::Operand(index) => &self.op.operand_ids()[self.operands[index].clone()],
            Typed::Result(index) => &self.op.result_ids()[self.results[index].clone()],
            Typed::Operands => self.op.operand_ids(),
            Typed::Results => self.op.result_ids(),
        };
        ids.iter().map(|&id| self.op.body().value(id)).collect()
    }

    fn types(&self, typed: Typed) -> Vec<Type> {
        self.values(typed).into_iter().map(Value::ty).collect()
    }

    fn view(&self, element: &Element) -> View<'o> {
        let mut view = View::default();
        if let Element::Operand(index) | Element::Type { of: Typed::Operand(index), .. } = *element
            && let Arity::Nested(sizes) = self.def.operands[index].arity
        {
            view.lengths = self.op.attr(&sizes).and_then(Attr::as_ints).unwrap_or_default();
        }
        let share = |variadic: bool| if variadic { usize::MAX } else { 1 };
        match *element {
            Element::Operand(index) => view.operands = self.values(Typed::Operand(index)),
            Element::Operands => view.operands = self.values(Typed::Operands),
            Element::Type { of, .. } => view.types = self.types(of),
            Element::Attr(index) | Element::QualifiedAttr(index) => {
                view.attr = self.attr(index).cloned()
            }
            Element::Region(index) => {
                view.regions = self
                    .op
                    .regions()
                    .skip(index)
                    .take(share(self.def.regions[index].variadic))
                    .collect();
            }
            Element::Regions => view.regions = self.op.regions().collect(),
            Element::Successor(index) => {
                let count = share(self.def.successors[index].variadic);
                view.successors = self.op.successors().skip(index).take(count).collect();
            }
            Element::Successors => view.successors = self.op.successors().collect(),
            Element::Ref(ref earlier) => return self.view(earlier),
            Element::Code(ref code) => view.attr = Some(Attr::string(code)),
            _ => {}
        }
        view
    }

    /// Whether there is anything for `element` to show.
    fn is_present(&self, element: &Element) -> bool {
        match element {
            Element::Attr(index) | Element::QualifiedAttr(index) => {
                self.attr(*index) != self.def.attrs[*index].default.as_ref()
            }
            Element::Custom(_, arguments) => {
                arguments.iter().any(|argument| self.is_present(argument))
            }
            Element::FunctionalType(inputs, _) => !self.values(*inputs).is_empty(),
            Element::Ref(_) | Element::Code(_) => false,
            _ => {
                let View { operands, types, regions, successors, .. } = self.view(element);
                operands.len() + types.len() + successors.len() > 0
                    || regions.iter().any(|region| !region.is_empty())
            }
        }
    }
}
