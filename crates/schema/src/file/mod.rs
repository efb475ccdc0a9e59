//! Reads definition files. Opening one only finds its items; each is parsed when it is needed.

mod constraints;
mod cursor;
mod enums;
mod format;
mod op;
#[cfg(test)]
pub(crate) mod tests;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use mlir_analyzer_ir::{Attr, Name, Type};
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::constraints::Reader;
use self::cursor::{Cursor, Parsed};
use crate::constraint::{AttrTest, Named, TypeTest};
use crate::{EnumDef, EnumStorage, OpDef};

pub(crate) use self::constraints::scalar_type;

/// The newest version of the format that can be read.
pub(crate) const VERSION: u32 = 1;

/// How deeply constraints, bases and formats may nest.
const DEPTH_LIMIT: usize = 64;

/// Parses the pieces of MLIR that a definition file holds.
pub trait Literals {
    fn ty(&self, text: &str) -> Option<Type>;
    /// `ty` is the type of a bare number.
    fn attr(&self, text: &str, ty: Option<Type>) -> Option<Attr>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DefinitionError {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}

impl fmt::Display for DefinitionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for DefinitionError {}

/// An item's text after its name, and what that was found to mean.
#[derive(Debug)]
struct Item<T = ()> {
    body: Range<usize>,
    parsed: OnceLock<Arc<T>>,
}

type Items<T = ()> = IndexMap<Box<str>, Item<T>, FxBuildHasher>;

/// The definitions of one dialect.
#[derive(Debug)]
pub struct DialectFile {
    text: Cow<'static, str>,
    name: Name,
    types: Items,
    ops: Items,
    bases: Items,
    constraints: Items<Named<TypeTest>>,
    attributes: Items<Named<AttrTest>>,
    enums: Items<EnumDef>,
    /// Indices into `enums`, by the full name of the attribute that holds them.
    stored_enums: FxHashMap<&'static str, usize>,
}

impl DialectFile {
    pub fn new(text: Cow<'static, str>) -> Result<DialectFile, DefinitionError> {
        let mut items = split_items(&text).into_iter();
        let mut header = |keyword: &str| {
            let mut cursor = Cursor::new(&text, items.next().unwrap_or(text.len()..text.len()));
            if cursor.eat_word(keyword) {
                Ok(cursor)
            } else {
                Err(cursor.expected(&format!("`{keyword}`")))
            }
        };
        let mut cursor = header("version")?;
        let version: u32 = cursor.number()?;
        if version != VERSION {
            return Err(cursor.error(format!(
                "this file has version {version}, but only version {VERSION} can be read"
            )));
        }
        cursor.finish()?;
        let mut cursor = header("dialect")?;
        let name = cursor.word("the dialect's name")?;
        if name.contains('.') {
            return Err(cursor.error(format!("a dialect's name has no dot, but `{name}` has")));
        }
        let mut file = DialectFile {
            text: Cow::default(),
            name: name.into(),
            types: Items::default(),
            ops: Items::default(),
            bases: Items::default(),
            constraints: Items::default(),
            attributes: Items::default(),
            enums: Items::default(),
            stored_enums: FxHashMap::default(),
        };
        cursor.finish()?;
        for item in items {
            file.index(Cursor::new(&text, item))?;
        }
        Ok(DialectFile { text, ..file })
    }

    fn index(&mut self, mut cursor: Cursor<'_>) -> Parsed<()> {
        fn add<T>(items: &mut Items<T>, cursor: &mut Cursor<'_>) -> Parsed<()> {
            let name = cursor.item_name()?;
            match items
                .insert(name.into(), Item { body: cursor.remainder(), parsed: OnceLock::new() })
            {
                Some(_) => Err(cursor.error(format!("`{name}` is defined twice"))),
                None => Ok(()),
            }
        }
        let keyword = cursor.word("an item")?;
        if matches!(keyword, "constraint" | "attribute" | "enum") {
            self.check_constraint_name(keyword, &mut cursor.clone())?;
        }
        match keyword {
            "op" => add(&mut self.ops, &mut cursor),
            "base" => add(&mut self.bases, &mut cursor),
            "constraint" => add(&mut self.constraints, &mut cursor),
            "attribute" => add(&mut self.attributes, &mut cursor),
            "enum" => {
                add(&mut self.enums, &mut cursor)?;
                if let EnumStorage::Bracketed(name) | EnumStorage::Bare(name) =
                    enums::storage(&mut cursor)?
                    && self.stored_enums.insert(name.as_str(), self.enums.len() - 1).is_some()
                {
                    return Err(cursor.error(format!("two enumerations are stored as `#{name}`")));
                }
                Ok(())
            }
            "type" => add(&mut self.types, &mut cursor).and_then(|()| cursor.finish()),
            other => Err(cursor.error(format!("`{other}` is not a kind of item"))),
        }
    }

    /// Words in lower case are kept for the format, so that a new one changes no file's meaning.
    fn check_constraint_name(&self, keyword: &str, cursor: &mut Cursor<'_>) -> Parsed<()> {
        let name = cursor.word("a name")?;
        if !name.starts_with(|first: char| first.is_ascii_uppercase()) {
            return Err(cursor.error(format!("the name `{name}` must start with a capital")));
        }
        // Either can stand where an attribute's constraint does.
        let is_taken = keyword == "enum" && self.attributes.contains_key(name)
            || keyword == "attribute" && self.enums.contains_key(name);
        if is_taken { Err(cursor.error(format!("`{name}` is defined twice"))) } else { Ok(()) }
    }

    pub fn name(&self) -> Name {
        self.name
    }

    /// The mnemonics of the ops, in the order of the file.
    pub fn op_names(&self) -> impl Iterator<Item = &str> {
        self.ops.keys().map(|name| &**name)
    }

    pub fn op(
        &self,
        mnemonic: &str,
        literals: &dyn Literals,
    ) -> Option<Result<OpDef, DefinitionError>> {
        let item = self.ops.get(mnemonic)?;
        let name = Name::new(&format!("{}.{mnemonic}", self.name));
        Some(op::read(&mut Reader::new(self, literals), name, item))
    }

    /// The enumeration that the dialect attribute of this full name holds.
    pub fn enum_stored_as(&self, full_attr_name: &str) -> Option<Arc<EnumDef>> {
        self.enum_at(*self.stored_enums.get(full_attr_name)?).ok()
    }

    /// The mnemonics of the `type` items.
    pub fn type_names(&self) -> impl Iterator<Item = &str> {
        self.types.keys().map(|name| &**name)
    }

    /// Whether the file has a `type` item of this name.
    pub fn has_type(&self, mnemonic: &str) -> bool {
        self.types.contains_key(mnemonic)
    }

    /// Parses every item, and gives each fault once.
    pub fn validate(&self, literals: &dyn Literals) -> Vec<DefinitionError> {
        let reader = || Reader::new(self, literals);
        let mut errors = Vec::new();
        errors.extend((0..self.enums.len()).filter_map(|index| self.enum_at(index).err()));
        errors.extend(self.constraints.values().filter_map(|item| reader().named(item).err()));
        errors.extend(self.attributes.values().filter_map(|item| reader().named(item).err()));
        errors.extend(
            self.bases.values().filter_map(|item| op::check_base(&mut reader(), item).err()),
        );
        errors.extend(self.op_names().filter_map(|name| self.op(name, literals)?.err()));
        errors.sort_by(|a, b| (a.line, &a.message).cmp(&(b.line, &b.message)));
        errors.dedup();
        errors
    }

    fn cursor<T>(&self, item: &Item<T>) -> Cursor<'_> {
        Cursor::new(&self.text, item.body.clone())
    }

    fn enum_at(&self, index: usize) -> Parsed<Arc<EnumDef>> {
        let (name, item) = self.enums.get_index(index).expect("indices come from the same table");
        if let Some(def) = item.parsed.get() {
            return Ok(def.clone());
        }
        let def = enums::read(Name::new(name), &mut self.cursor(item))?;
        Ok(item.parsed.get_or_init(|| Arc::new(def)).clone())
    }
}

/// Each item runs up to the next line that has something in its first column.
fn split_items(text: &str) -> Vec<Range<usize>> {
    let first = if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 };
    let (mut starts, mut offset) = (Vec::new(), first);
    for line in text[first..].split_inclusive('\n') {
        if !line.starts_with([' ', '\t', '\r', '\n', ')', '}']) && !line.starts_with("//") {
            // The first item takes in what precedes it, so that no text goes unread.
            starts.push(if starts.is_empty() { first } else { offset });
        }
        offset += line.len();
    }
    starts.push(text.len());
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}
