//! Reads constraints.

use std::sync::Arc;

use mlir_analyzer_ir::{DialectValue, FloatKind, Signedness, Type};

use super::cursor::{Cursor, Parsed};
use super::{DEPTH_LIMIT, DialectFile, Item, Literals};
use crate::constraint::{AttrClass, AttrTest, Container, Formula, Named, TypeTest};

/// The most tests that a named constraint may stand for: names that use each other twice would
/// make a check take exponential time.
const SIZE_LIMIT: usize = 10_000;

/// What is needed to read an item that refers to others.
pub(super) struct Reader<'a> {
    pub(super) file: &'a DialectFile,
    pub(super) literals: &'a dyn Literals,
    depth: usize,
    /// The greatest depth so far.
    deepest: usize,
    /// The tests met so far.
    size: usize,
}

/// A kind of test that formulas are made of.
pub(super) trait Test: Sized {
    fn read<'a>(reader: &mut Reader<'a>, cursor: &mut Cursor<'a>) -> Parsed<Formula<Self>>;
}

impl<'a> Reader<'a> {
    pub(super) fn new(file: &'a DialectFile, literals: &'a dyn Literals) -> Reader<'a> {
        Reader { file, literals, depth: 0, deepest: 0, size: 0 }
    }

    /// Reads something inside something else, which ends a cycle of references.
    pub(super) fn nested<T>(
        &mut self,
        cursor: &mut Cursor<'a>,
        read: impl FnOnce(&mut Self, &mut Cursor<'a>) -> Parsed<T>,
    ) -> Parsed<T> {
        self.reach(cursor, 1)?;
        self.depth += 1;
        let value = read(self, cursor);
        self.depth -= 1;
        value
    }

    /// Notes something that nests `levels` deeper than the place at hand.
    fn reach(&mut self, cursor: &Cursor<'_>, levels: usize) -> Parsed<()> {
        self.deepest = self.deepest.max(self.depth + levels);
        if self.deepest > DEPTH_LIMIT {
            return Err(cursor.error("this refers to itself, or nests too deeply"));
        }
        Ok(())
    }

    pub(super) fn formula<T: Test>(&mut self, cursor: &mut Cursor<'a>) -> Parsed<Formula<T>> {
        fn joined<T>(
            parts: Vec<Formula<T>>,
            join: fn(Vec<Formula<T>>) -> Formula<T>,
        ) -> Formula<T> {
            <[_; 1]>::try_from(parts).map_or_else(join, |[only]| only)
        }
        self.nested(cursor, |reader, cursor| {
            let mut alternatives = Vec::new();
            while alternatives.is_empty() || cursor.eat("|") {
                let mut parts = Vec::new();
                while parts.is_empty() || cursor.eat("&") {
                    parts.push(reader.term(cursor)?);
                }
                alternatives.push(joined(parts, Formula::AllOf));
            }
            Ok(joined(alternatives, Formula::AnyOf))
        })
    }

    fn term<T: Test>(&mut self, cursor: &mut Cursor<'a>) -> Parsed<Formula<T>> {
        self.size += 1;
        if cursor.at("(") {
            self.argument(cursor)
        } else if cursor.eat_word("any") {
            Ok(Formula::Any)
        } else if cursor.eat_word("unchecked") {
            Ok(Formula::Unchecked)
        } else if cursor.eat_word("not") {
            Ok(Formula::Not(Box::new(self.argument(cursor)?)))
        } else {
            T::read(self, cursor)
        }
    }

    fn argument<T: Test>(&mut self, cursor: &mut Cursor<'a>) -> Parsed<Formula<T>> {
        cursor.parenthesized(|cursor| self.formula(cursor))
    }

    fn optional_argument<T: Test>(&mut self, cursor: &mut Cursor<'a>) -> Parsed<Formula<T>> {
        if cursor.at("(") { self.argument(cursor) } else { Ok(Formula::Any) }
    }

    pub(super) fn named<T: Test>(&mut self, item: &Item<Named<T>>) -> Parsed<Formula<T>> {
        let cursor = &mut self.file.cursor(item);
        if let Some(named) = item.parsed.get() {
            self.reach(cursor, named.depth)?;
            self.size += named.size;
            return Ok(Formula::Named(named.clone()));
        }
        let size_before = self.size;
        let deepest_before = std::mem::replace(&mut self.deepest, self.depth);
        cursor.expect("=")?;
        let (formula, words) = (self.formula(cursor)?, cursor.string()?);
        cursor.finish()?;
        let (size, depth) = (self.size - size_before, self.deepest - self.depth);
        self.deepest = self.deepest.max(deepest_before);
        if size > SIZE_LIMIT {
            return Err(cursor.error("this constraint is too large"));
        }
        Ok(Formula::Named(
            item.parsed.get_or_init(|| Arc::new(Named { formula, words, size, depth })).clone(),
        ))
    }

    /// A scalar type by its name, or any type in backquotes.
    pub(super) fn ty(&self, cursor: &mut Cursor<'a>) -> Parsed<Type> {
        let (text, ty) = match cursor.backquoted()? {
            Some(text) => (text, self.literals.ty(text)),
            None => cursor.word("a type").map(|word| (word, scalar_type(word)))?,
        };
        ty.ok_or_else(|| cursor.error(format!("`{text}` is not a type")))
    }
}

pub(crate) fn scalar_type(word: &str) -> Option<Type> {
    let integer = |prefix, signedness| {
        Some(Type::integer(word.strip_prefix(prefix)?.parse().ok()?, signedness))
    };
    match word {
        "index" => Some(Type::index()),
        "none" => Some(Type::none()),
        _ => integer("i", Signedness::Signless)
            .or_else(|| integer("si", Signedness::Signed))
            .or_else(|| integer("ui", Signedness::Unsigned))
            .or_else(|| FloatKind::from_name(word).map(Type::float)),
    }
}

impl Test for TypeTest {
    fn read<'a>(reader: &mut Reader<'a>, cursor: &mut Cursor<'a>) -> Parsed<Formula<TypeTest>> {
        let file = reader.file;
        if cursor.at("`") {
            return Ok(Formula::Test(TypeTest::Exactly(reader.ty(cursor)?)));
        }
        if cursor.eat("!") {
            let name = cursor.word("the name of a type")?;
            let plain = name
                .split_once('.')
                .is_some_and(|(dialect, mnemonic)| file.name == dialect && file.has_type(mnemonic));
            return Ok(Formula::Test(match plain {
                true => TypeTest::Exactly(Type::dialect(DialectValue::plain(name))),
                false => TypeTest::Dialect(name.into()),
            }));
        }
        let integer = |cursor: &mut Cursor<'a>, signedness| {
            let widths = if cursor.at("(") {
                cursor.parenthesized(|it| it.separated(Cursor::number))?
            } else {
                Vec::new()
            };
            Ok(TypeTest::Integer(signedness, widths))
        };
        let mut inner = |cursor: &mut Cursor<'a>| reader.optional_argument(cursor).map(Box::new);
        Ok(Formula::Test(match cursor.word("a type constraint")? {
            "int" => integer(cursor, None)?,
            "signless" => integer(cursor, Some(Signedness::Signless))?,
            "signed" => integer(cursor, Some(Signedness::Signed))?,
            "unsigned" => integer(cursor, Some(Signedness::Unsigned))?,
            "float" => TypeTest::Float,
            "function" => TypeTest::Function,
            "complex" => TypeTest::Container(Container::Complex, inner(cursor)?),
            "tensor" => TypeTest::Container(Container::Tensor, inner(cursor)?),
            "memref" => TypeTest::Container(Container::MemRef, inner(cursor)?),
            "vector" => TypeTest::Container(Container::Vector, inner(cursor)?),
            "shaped" => TypeTest::Container(Container::Shaped, inner(cursor)?),
            "tuple" => TypeTest::Container(Container::Tuple, inner(cursor)?),
            "element" => TypeTest::Element(inner(cursor)?),
            "nested" => TypeTest::Nested(inner(cursor)?),
            "quantized" => TypeTest::Quantized(inner(cursor)?),
            "stripped" => TypeTest::Stripped(
                cursor
                    .parenthesized(|it| {
                        it.expect("!").and_then(|()| it.word("the name of a type"))
                    })?
                    .into(),
            ),
            "per_axis" => TypeTest::PerAxis,
            "ranked" => TypeTest::Ranked,
            "static" => TypeTest::Static,
            "rank" => TypeTest::Rank(cursor.parenthesized(|it| it.separated(Cursor::number))?),
            "min_rank" => TypeTest::MinRank(cursor.parenthesized(Cursor::number)?),
            "max_rank" => TypeTest::MaxRank(cursor.parenthesized(Cursor::number)?),
            word => match (scalar_type(word), file.constraints.get(word)) {
                (Some(ty), _) => TypeTest::Exactly(ty),
                (None, Some(item)) => return reader.named(item),
                (None, None) => {
                    return Err(cursor.error(format!("`{word}` is not a type constraint")));
                }
            },
        }))
    }
}

impl Test for AttrTest {
    fn read<'a>(reader: &mut Reader<'a>, cursor: &mut Cursor<'a>) -> Parsed<Formula<AttrTest>> {
        let file = reader.file;
        if cursor.eat("#") {
            return Ok(Formula::Test(AttrTest::Dialect(
                cursor.word("the name of an attribute")?.into(),
            )));
        }
        Ok(Formula::Test(match cursor.word("an attribute constraint")? {
            "unit" => AttrTest::Class(AttrClass::Unit),
            "bool" => AttrTest::Class(AttrClass::Bool),
            "string" => AttrTest::Class(AttrClass::String),
            "dict" => AttrTest::Class(AttrClass::Dict),
            "affine_map" => AttrTest::Class(AttrClass::AffineMap),
            "integer_set" => AttrTest::Class(AttrClass::IntegerSet),
            "location" => AttrTest::Class(AttrClass::Location),
            "typed" => AttrTest::Class(AttrClass::Typed),
            "elements" => AttrTest::Class(AttrClass::Elements),
            "integer" => AttrTest::Class(AttrClass::Integer),
            "float" => AttrTest::Class(AttrClass::Float),
            "symbol" => AttrTest::Class(AttrClass::Symbol),
            "flat_symbol" => AttrTest::Class(AttrClass::FlatSymbol),
            "symbol_name" => AttrTest::Class(AttrClass::SymbolName),
            "type" => AttrTest::Type(reader.optional_argument(cursor)?),
            "dense" => AttrTest::Dense(reader.optional_argument(cursor)?),
            "list" => AttrTest::List(Box::new(reader.optional_argument(cursor)?)),
            "array" => AttrTest::Array(cursor.parenthesized(|cursor| reader.ty(cursor))?),
            "min" => AttrTest::Value(cursor.parenthesized(Cursor::number)?..=i64::MAX),
            "max" => AttrTest::Value(i64::MIN..=cursor.parenthesized(Cursor::number)?),
            "length" => cursor
                .parenthesized(Cursor::number)
                .map(|length| AttrTest::Length(length..=length))?,
            "min_length" => AttrTest::Length(cursor.parenthesized(Cursor::number)?..=usize::MAX),
            "max_length" => AttrTest::Length(0..=cursor.parenthesized(Cursor::number)?),
            word => {
                if let Some(ty) = scalar_type(word) {
                    AttrTest::Number(ty)
                } else if let Some(item) = file.attributes.get(word) {
                    return reader.named(item);
                } else if let Some(index) = file.enums.get_index_of(word) {
                    AttrTest::Enum(file.enum_at(index)?)
                } else {
                    return Err(cursor.error(format!("`{word}` is not an attribute constraint")));
                }
            }
        }))
    }
}
