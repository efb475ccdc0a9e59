//! Reads the language of MLIR's `assemblyFormat`.

use mlir_analyzer_ir::Name;

use super::DEPTH_LIMIT;
use super::cursor::{Cursor, Parsed};
use super::op::find_part;
use crate::{Element, OpDef, Part, Typed};

pub(super) fn read(def: &OpDef, cursor: &mut Cursor<'_>) -> Parsed<Vec<Element>> {
    let mut elements = Vec::new();
    while !cursor.at_end() {
        elements.push(element(def, cursor, 0)?);
    }
    Ok(elements)
}

fn element(def: &OpDef, cursor: &mut Cursor<'_>, depth: usize) -> Parsed<Element> {
    if depth == DEPTH_LIMIT {
        return Err(cursor.error("this format nests too deeply"));
    }
    if let Some(literal) = cursor.backquoted()? {
        return Ok(match literal {
            "" => Element::NoSpace,
            " " => Element::Space,
            "\\n" => Element::Newline,
            _ => Element::Literal(literal.into()),
        });
    }
    if let Some(code) = cursor.string()? {
        return Ok(Element::Code(code));
    }
    if cursor.eat("$") {
        return variable(def, cursor);
    }
    if cursor.at("(") {
        return optional(def, cursor, depth + 1);
    }
    let inner = |cursor: &mut Cursor<'_>| element(def, cursor, depth + 1);
    Ok(match cursor.word("an element of a format")? {
        "operands" => Element::Operands,
        "regions" => Element::Regions,
        "successors" => Element::Successors,
        "attr-dict" => Element::AttrDict,
        "attr-dict-with-keyword" => Element::AttrDictWithKeyword,
        "prop-dict" => Element::PropDict,
        "type" => Element::Type {
            of: cursor.parenthesized(|cursor| typed(def, cursor))?,
            qualified: false,
        },
        "functional-type" => cursor.parenthesized(|cursor| {
            let inputs = typed(def, cursor)?;
            cursor.expect(",")?;
            Ok(Element::FunctionalType(inputs, typed(def, cursor)?))
        })?,
        "qualified" => match cursor.parenthesized(inner)? {
            Element::Attr(index) => Element::QualifiedAttr(index),
            Element::Type { of, .. } => Element::Type { of, qualified: true },
            _ => return Err(cursor.error("only an attribute or a type can be `qualified`")),
        },
        "ref" => Element::Ref(Box::new(cursor.parenthesized(inner)?)),
        "custom" => {
            cursor.expect("<")?;
            let name = Name::new(cursor.word("the name of a directive")?);
            cursor.expect(">")?;
            Element::Custom(name, cursor.delimited("(", ")", inner)?)
        }
        "oilist" => {
            Element::Clauses(cursor.parenthesized(|cursor| clauses(def, cursor, depth + 1))?)
        }
        other => return Err(cursor.error(format!("`{other}` is not a directive"))),
    })
}

fn variable(def: &OpDef, cursor: &mut Cursor<'_>) -> Parsed<Element> {
    let name = cursor.word("a name")?;
    let found = (def
        .operands
        .iter()
        .position(|operand| operand.name == name)
        .map(Element::Operand))
    .or_else(|| def.attrs.iter().position(|attr| attr.name == name).map(Element::Attr))
    .or_else(|| def.regions.iter().position(|region| region.name == name).map(Element::Region))
    .or_else(|| def.successors.iter().position(|block| block.name == name).map(Element::Successor));
    found.ok_or_else(|| {
        cursor.error(format!(
            "`{}` has no operand, attribute, region or successor `{name}`",
            def.name
        ))
    })
}

fn typed(def: &OpDef, cursor: &mut Cursor<'_>) -> Parsed<Typed> {
    if cursor.eat_word("operands") {
        return Ok(Typed::Operands);
    }
    if cursor.eat_word("results") {
        return Ok(Typed::Results);
    }
    cursor.expect("$")?;
    let name = cursor.word("a name")?;
    match find_part(def, name) {
        Some(Part::Operand(index)) => Ok(Typed::Operand(index)),
        Some(Part::Result(index)) => Ok(Typed::Result(index)),
        _ => Err(cursor.error(format!("`{}` has no operand or result `{name}`", def.name))),
    }
}

fn optional(def: &OpDef, cursor: &mut Cursor<'_>, depth: usize) -> Parsed<Element> {
    let (mut anchor, mut count) = (None, 0);
    let mut branch = |cursor: &mut Cursor<'_>| {
        cursor.expect("(")?;
        let mut elements = Vec::new();
        while !cursor.eat(")") {
            elements.push(element(def, cursor, depth)?);
            if cursor.eat("^") {
                anchor = Some(count);
            }
            count += 1;
        }
        Ok(elements)
    };
    let then = branch(cursor)?;
    let otherwise = if cursor.eat(":") { branch(cursor)? } else { Vec::new() };
    cursor.expect("?")?;
    let anchor = anchor.filter(|&anchor| anchor < then.len());
    let anchor = anchor.ok_or_else(|| {
        cursor.error("an optional group needs an anchor, `^`, in its first branch")
    })?;
    Ok(Element::Optional { then, anchor, otherwise })
}

fn clauses(def: &OpDef, cursor: &mut Cursor<'_>, depth: usize) -> Parsed<Vec<Vec<Element>>> {
    let mut clauses = Vec::new();
    while clauses.is_empty() || cursor.eat("|") {
        let mut clause = Vec::new();
        while !cursor.at("|") && !cursor.at(")") {
            clause.push(element(def, cursor, depth)?);
        }
        if !matches!(clause.first(), Some(Element::Literal(_))) {
            return Err(cursor.error("each clause of an `oilist` must start with a literal"));
        }
        clauses.push(clause);
    }
    Ok(clauses)
}
