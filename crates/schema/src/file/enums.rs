//! Reads `enum` items.

use mlir_analyzer_ir::Name;
use rustc_hash::FxHashSet;

use super::constraints::scalar_type;
use super::cursor::{Cursor, Parsed};
use crate::{EnumDef, EnumStorage};

pub(super) fn storage(cursor: &mut Cursor<'_>) -> Parsed<EnumStorage> {
    if cursor.eat("#") {
        let name = cursor.word("the name of an attribute")?;
        cursor.expect("<")?;
        if cursor.eat(">") {
            return Ok(EnumStorage::Bracketed(name.into()));
        }
        let mnemonic = cursor.word("a mnemonic")?;
        cursor.expect(">")?;
        return Ok(EnumStorage::Bare(Name::new(&format!("{name}.{mnemonic}"))));
    }
    match cursor.word("how the enumeration is stored")? {
        "string" => Ok(EnumStorage::String),
        word => match scalar_type(word).filter(|ty| ty.is_integer()) {
            Some(ty) => Ok(EnumStorage::Integer(ty)),
            None => Err(cursor.error(format!("an enumeration cannot be stored as `{word}`"))),
        },
    }
}

pub(super) fn read(name: Name, cursor: &mut Cursor<'_>) -> Parsed<EnumDef> {
    let storage = storage(cursor)?;
    let mut separator = None;
    if cursor.eat_word("flags") {
        let text = cursor.string()?.ok_or_else(|| cursor.expected("a separator"))?;
        if text.trim().is_empty() {
            return Err(cursor.error("a separator of flags cannot be blank"));
        }
        separator = Some(Name::new(&text));
    }
    let (mut next, mut seen) = (0i64, FxHashSet::default());
    let mut cases = cursor.delimited("{", "}", |cursor| {
        let case = match cursor.string()? {
            Some(quoted) => Name::new(&quoted),
            None => cursor.word("a case")?.into(),
        };
        cursor.first_use(&mut seen, case)?;
        let number = if cursor.eat("=") { cursor.number()? } else { next };
        next = number.wrapping_add(1);
        Ok((case, number))
    })?;
    cursor.finish()?;
    if separator.is_some() {
        cases.sort_by_key(|(_, bits)| bits.count_ones() <= 1);
    }
    Ok(EnumDef { name, cases, separator, storage })
}
