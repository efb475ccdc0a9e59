//! Reads `op` and `base` items.

use std::ops::Range;

use mlir_analyzer_ir::{Attr, Name};
use rustc_hash::FxHashSet;

use super::constraints::Reader;
use super::cursor::{Cursor, Parsed};
use super::{Item, format};
use crate::{
    Arity, Aspect, AttrConstraint, AttrDef, Derivation, OpDef, Part, Presence, RegionDef, Relation,
    ResultNames, Spelling, SuccessorDef, Syntax, Trait, Traits, TypeConstraint, ValueDef,
};

/// An op while its bases and lines are read. A base may name parts that only the op declares, so
/// relations and the format are resolved last.
struct Draft<'a> {
    def: OpDef,
    /// The aspect of a `same` line, or none for a `derive` line, and the rest of the line.
    relations: Vec<(Option<Aspect>, Cursor<'a>)>,
    format: Vec<Range<usize>>,
}

pub(super) fn read(reader: &mut Reader<'_>, name: Name, item: &Item) -> Parsed<OpDef> {
    let mut draft = Draft::new(name);
    draft.read(reader, &mut reader.file.cursor(item))?;
    let Draft { mut def, relations, format } = draft;
    check_lists(&def).map_err(|message| reader.file.cursor(item).error(message))?;
    for (aspect, mut cursor) in relations {
        let relation = match aspect {
            Some(aspect) => Relation::Same(aspect, cursor.separated(|cursor| part(&def, cursor))?),
            None => derived(reader, &def, &mut cursor)?,
        };
        cursor.finish()?;
        def.relations.push(relation);
    }
    if !format.is_empty() {
        def.syntax =
            Syntax::Format(format::read(&def, &mut Cursor::joining(&reader.file.text, &format))?);
    }
    Ok(def)
}

/// What can be told of an op's lists only once it has all its lines.
fn check_lists(def: &OpDef) -> Result<(), String> {
    for value in def.operands.iter().chain(&def.results) {
        if let Arity::Nested(sizes) = value.arity
            && def.attr(&sizes).is_none()
        {
            return Err(format!("`{}` has no attribute `{sizes}`", def.name));
        }
    }
    let regions = def.regions.iter().rev().skip(1).map(|it| (it.name, it.variadic));
    let successors = def.successors.iter().rev().skip(1).map(|it| (it.name, it.variadic));
    match regions.chain(successors).find(|&(_, is_list)| is_list) {
        Some((name, _)) => Err(format!("`{name}` is a list, so it must be the last of its kind")),
        None => Ok(()),
    }
}

pub(super) fn check_base(reader: &mut Reader<'_>, item: &Item) -> Parsed<()> {
    Draft::new(reader.file.name).read(reader, &mut reader.file.cursor(item))
}

impl<'a> Draft<'a> {
    fn new(name: Name) -> Draft<'a> {
        let def = OpDef {
            name,
            summary: String::new(),
            operands: Vec::new(),
            results: Vec::new(),
            attrs: Vec::new(),
            regions: Vec::new(),
            successors: Vec::new(),
            traits: Traits::default(),
            relations: Vec::new(),
            parents: Vec::new(),
            implicit_terminator: None,
            default_dialect: None,
            result_names: ResultNames::Numbered,
            syntax: Syntax::Generic,
        };
        Draft { def, relations: Vec::new(), format: Vec::new() }
    }

    fn read(&mut self, reader: &mut Reader<'a>, cursor: &mut Cursor<'a>) -> Parsed<()> {
        let file = reader.file;
        if cursor.eat(":") {
            let name = cursor.word("the name of a base")?;
            let base = file
                .bases
                .get(name)
                .ok_or_else(|| cursor.error(format!("there is no base `{name}`")))?;
            reader.nested(&mut file.cursor(base), |reader, cursor| self.read(reader, cursor))?;
        }
        if cursor.at("(") {
            self.def.operands = values(reader, cursor)?;
        }
        if cursor.eat("->") {
            self.def.results = values(reader, cursor)?;
        }
        if let Some(summary) = cursor.string()? {
            self.def.summary = summary;
        }
        let inherited = std::mem::take(&mut self.format);
        let (mut inherits, mut own) = (true, FxHashSet::default());
        while !cursor.at_end() {
            let keyword = cursor.word("a keyword")?;
            inherits &= !matches!(keyword, "format" | "syntax");
            if matches!(keyword, "attr" | "region" | "successor") {
                let declared = name(&mut cursor.clone())?;
                cursor.first_use(&mut own, declared)?;
            }
            self.line(keyword, reader, cursor)?;
        }
        if inherits {
            self.format = inherited;
        }
        Ok(())
    }

    fn line(
        &mut self,
        keyword: &str,
        reader: &mut Reader<'a>,
        cursor: &mut Cursor<'a>,
    ) -> Parsed<()> {
        let def = &mut self.def;
        match keyword {
            "attr" => put(&mut def.attrs, attr(reader, cursor)?, |attr| attr.name),
            "region" => put(&mut def.regions, region(cursor)?, |region| region.name),
            "successor" => {
                let successor = SuccessorDef { name: name(cursor)?, variadic: cursor.eat("...") };
                put(&mut def.successors, successor, |successor| successor.name);
            }
            "traits" => {
                cursor.separated(one_trait)?.into_iter().for_each(|added| def.traits.insert(added))
            }
            "same" | "derive" => {
                let mut rest = Cursor::new(&reader.file.text, cursor.rest_of_line());
                let aspect = (keyword == "same").then(|| aspect(&mut rest)).transpose()?;
                self.relations.push((aspect, rest));
            }
            "parent" => def.parents.extend(cursor.separated(|cursor| op_name(reader, cursor))?),
            "terminator" => def.implicit_terminator = Some(op_name(reader, cursor)?),
            "default-dialect" => def.default_dialect = Some(name(cursor)?),
            "names" if cursor.eat_word("declared") => def.result_names = ResultNames::Declared,
            "names" => {
                let name =
                    cursor.string()?.ok_or_else(|| cursor.expected("`declared` or a string"))?;
                def.result_names = ResultNames::Fixed(Name::new(&name));
            }
            "format" => self.format.push(cursor.rest_of_line()),
            "syntax" if cursor.eat_word("custom") => {
                def.syntax = Syntax::Custom;
                self.format.clear();
            }
            "syntax" => return Err(cursor.expected("`custom`")),
            other => return Err(cursor.error(format!("`{other}` does not start a line of an op"))),
        }
        Ok(())
    }
}

/// Adds `item`, in the place of the base's if that has the same name.
fn put<T>(list: &mut Vec<T>, item: T, name: impl Fn(&T) -> Name) {
    match list.iter_mut().find(|old| name(old) == name(&item)) {
        Some(old) => *old = item,
        None => list.push(item),
    }
}

fn name(cursor: &mut Cursor<'_>) -> Parsed<Name> {
    cursor.word("a name").map(Name::new)
}

/// An op of the same dialect may be named by its mnemonic alone, and must be defined.
fn op_name(reader: &Reader<'_>, cursor: &mut Cursor<'_>) -> Parsed<Name> {
    let (file, op) = (reader.file, cursor.word("the name of an op")?);
    match op.split_once('.') {
        _ if file.ops.contains_key(op) => Ok(Name::new(&format!("{}.{op}", file.name))),
        Some((dialect, mnemonic)) if file.name != dialect || file.ops.contains_key(mnemonic) => {
            Ok(Name::new(op))
        }
        _ => Err(cursor.error(format!("there is no op `{op}`"))),
    }
}

fn one_trait(cursor: &mut Cursor<'_>) -> Parsed<Trait> {
    let word = cursor.word("a trait")?;
    let found = Trait::ALL.iter().find(|each| each.name() == word);
    found.copied().ok_or_else(|| cursor.error(format!("`{word}` is not a trait")))
}

fn values<'a>(reader: &mut Reader<'a>, cursor: &mut Cursor<'a>) -> Parsed<Vec<ValueDef>> {
    let mut seen = FxHashSet::default();
    cursor.delimited("(", ")", |cursor| {
        let value = value(reader, cursor)?;
        cursor.first_use(&mut seen, value.name).map(|()| value)
    })
}

fn value<'a>(reader: &mut Reader<'a>, cursor: &mut Cursor<'a>) -> Parsed<ValueDef> {
    let (value_name, optional) = (name(cursor)?, cursor.eat("?"));
    cursor.expect(":")?;
    let constraint = TypeConstraint(reader.formula(cursor)?);
    let arity = if optional {
        Arity::Optional
    } else if !cursor.eat("...") {
        Arity::One
    } else if cursor.eat_word("by") {
        Arity::Nested(name(cursor)?)
    } else {
        Arity::Variadic
    };
    let stripped = constraint.stripped().filter(|_| arity == Arity::One);
    Ok(ValueDef { name: value_name, arity, constraint, stripped })
}

fn attr<'a>(reader: &mut Reader<'a>, cursor: &mut Cursor<'a>) -> Parsed<AttrDef> {
    let (name, optional) = (name(cursor)?, cursor.eat("?"));
    cursor.expect(":")?;
    let constraint = AttrConstraint(reader.formula(cursor)?);
    let spelling = constraint.spelling();
    let mut default = None;
    if cursor.eat("=") {
        let text = reader.file.text[cursor.rest_of_line()].trim();
        let value = default_value(reader, text, &spelling)
            .filter(|value| constraint.check(value) != Some(false));
        default = Some(
            value.ok_or_else(|| cursor.error(format!("`{text}` is not a value of `{name}`")))?,
        );
    }
    let presence = match (optional, &default) {
        (true, _) => Presence::Optional,
        (false, Some(_)) => Presence::Populated,
        (false, None) => Presence::Required,
    };
    Ok(AttrDef { name, presence, default, constraint, spelling })
}

fn default_value(reader: &Reader<'_>, text: &str, spelling: &Spelling) -> Option<Attr> {
    match spelling {
        Spelling::Enum(def) => match def.number_of_flags(text.trim_matches('"')) {
            Some(number) => def.attr(number),
            None => reader.literals.attr(text, None),
        },
        Spelling::Untyped(ty) => reader.literals.attr(text, Some(*ty)),
        _ => reader.literals.attr(text, None),
    }
}

fn region(cursor: &mut Cursor<'_>) -> Parsed<RegionDef> {
    let mut region = RegionDef {
        name: name(cursor)?,
        variadic: cursor.eat("..."),
        min_blocks: 0,
        max_blocks: None,
    };
    if cursor.eat_word("blocks") {
        region.min_blocks = cursor.number()?;
        if !cursor.eat("..") {
            region.max_blocks = Some(region.min_blocks);
        } else if cursor.at_digit() {
            region.max_blocks = Some(cursor.number()?);
        }
    }
    if region.max_blocks.is_some_and(|most| most < region.min_blocks) {
        return Err(cursor.error(format!("the range of blocks of `{}` is empty", region.name)));
    }
    Ok(region)
}

/// The operand, result or attribute of that name.
pub(super) fn find_part(def: &OpDef, name: &str) -> Option<Part> {
    let among = |values: &[ValueDef]| values.iter().position(|value| value.name == name);
    (among(&def.operands).map(Part::Operand))
        .or_else(|| among(&def.results).map(Part::Result))
        .or_else(|| def.attrs.iter().position(|attr| attr.name == name).map(Part::Attr))
}

fn part(def: &OpDef, cursor: &mut Cursor<'_>) -> Parsed<Part> {
    let name = cursor.word("a name")?;
    find_part(def, name)
        .ok_or_else(|| cursor.error(format!("`{}` has nothing called `{name}`", def.name)))
}

fn aspect(cursor: &mut Cursor<'_>) -> Parsed<Aspect> {
    Ok(match cursor.word("what is the same")? {
        "type" => Aspect::Type,
        "element" => Aspect::Element,
        "shape" => Aspect::Shape,
        "rank" => Aspect::Rank,
        "count" => Aspect::ElementCount,
        other => return Err(cursor.error(format!("`{other}` cannot follow `same`"))),
    })
}

fn derived<'a>(reader: &Reader<'a>, def: &OpDef, cursor: &mut Cursor<'a>) -> Parsed<Relation> {
    let to = part(def, cursor)?;
    cursor.expect("=")?;
    let function = cursor.word("a derivation")?;
    cursor.parenthesized(|cursor| {
        let from = part(def, cursor)?;
        let by = match function {
            "element" => Derivation::Element,
            "part" => Derivation::ComplexPart,
            "tensor" => Derivation::Tensor,
            "with" => Derivation::WithElement(cursor.expect(",").and_then(|()| reader.ty(cursor))?),
            other => return Err(cursor.error(format!("`{other}` is not a derivation"))),
        };
        Ok(Relation::Derived { from, to, by })
    })
}
