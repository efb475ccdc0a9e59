//! Attributes and dictionaries.

use mlir_analyzer_ir::{Attr, AttrKind, Code, DYNAMIC, Dict, Name, Type};
use smol_str::SmolStr;

use super::{Parse, Parser};
use crate::SyntaxKind;

const KEYWORDS: [&str; 12] = [
    "true", "false", "unit", "dense", "dense_resource", "sparse", "array", "affine_map",
    "affine_set", "strided", "distinct", "loc",
];

impl Parser<'_> {
    pub fn at_attr(&self) -> bool {
        matches!(self.kind(), SyntaxKind::String | SyntaxKind::SymbolName | SyntaxKind::HashName)
            || self.at_number()
            || self.at("[")
            || self.at("{")
            || KEYWORDS.contains(&self.peek())
            || self.at_type()
    }

    pub fn attr(&mut self) -> Parse<Attr> {
        self.attr_of_type(None)
    }

    /// An attribute that is written with no `: type` if `ty` is given.
    pub fn attr_of_type(&mut self, ty: Option<Type>) -> Parse<Attr> {
        self.node(SyntaxKind::Attribute, |p| p.nested(|p| p.bare_attr(ty)))
    }

    fn bare_attr(&mut self, ty: Option<Type>) -> Parse<Attr> {
        let kind = match (self.kind(), self.peek()) {
            (SyntaxKind::Integer | SyntaxKind::Float, _) | (_, "-") => return self.number_attr(ty),
            (SyntaxKind::HashName, _) => return self.dialect_attr(ty),
            (SyntaxKind::String, _) => {
                let bytes = self.string()?.into();
                let ty = if ty.is_none() && self.eat(":") { Some(self.ty()?) } else { ty };
                AttrKind::String { bytes, ty: ty.filter(|ty| !ty.is_none()) }
            }
            (SyntaxKind::SymbolName, _) => {
                let mut path = vec![self.symbol_name()?];
                while self.at(":") && self.peek_second() == ":" {
                    self.bump();
                    self.bump();
                    path.push(self.symbol_name()?);
                }
                AttrKind::Symbol(path)
            }
            (_, "true" | "false") => return self.number_attr(None),
            (_, "[") => AttrKind::Array(self.delimited("[]", Parser::attr)?),
            (_, "{") => AttrKind::Dict(self.dict()?),
            (_, "dense") => return self.dense(ty),
            (_, "sparse") => return self.sparse(ty),
            (_, "loc") => return self.location(),
            (_, "unit") => {
                self.bump();
                AttrKind::Unit
            }
            (_, "dense_resource") => {
                let (at, key) = (self.range(), self.bracketed(Parser::keyword_or_string)?);
                let (ty, weights) =
                    (ty.map_or_else(|| self.colon_type(), Ok)?, self.source.grammar.weights());
                match weights.constant(&key, ty) {
                    Some(dense) => AttrKind::Dense(dense),
                    None if weights.constants.contains_key(&*key) => {
                        let given = weights
                            .arrays
                            .get(&*key)
                            .map_or(String::new(), |it| format!(": they are a `{it}`"));
                        let message =
                            format!("the weights named `{key}` do not make a `{ty}`{given}");
                        return Err(self.fail(Code::InvalidLiteral, self.range_since(at), message));
                    }
                    None => AttrKind::Resource { key: key.into(), ty },
                }
            }
            (_, "array") => self.bracketed(Parser::dense_array)?,
            (_, "affine_map") => AttrKind::AffineMap(self.bracketed(Parser::affine_map)?),
            (_, "affine_set") => AttrKind::IntegerSet(self.bracketed(Parser::integer_set)?),
            (_, "strided") => self.bracketed(Parser::strided)?,
            (_, "distinct") => self.distinct()?,
            _ if self.at_type()
                || self.kind() == SyntaxKind::Ident && self.peek_second() == "<" =>
            {
                AttrKind::Type(self.ty()?)
            }
            _ => return Err(self.expected("an attribute's value")),
        };
        Ok(Attr::new(kind))
    }

    /// `keyword<...>`.
    pub(super) fn bracketed<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        self.bump();
        self.expect("<")?;
        let parsed = parse(self)?;
        self.expect(">")?;
        Ok(parsed)
    }

    /// `@name` or `@"name"`, without the `@`.
    pub fn symbol_name(&mut self) -> Parse<SmolStr> {
        let at = self.range();
        let name = &self.token(SyntaxKind::SymbolName, "a symbol such as `@main`")?[1..];
        if !name.starts_with('"') {
            return Ok(name.into());
        }
        Ok(self.unescaped_name(name, at)?.into())
    }

    /// Parses the attribute `name` of the op in hand, and notes where it stands.
    pub fn named_attr(
        &mut self,
        name: Name,
        parse: impl FnOnce(&mut Self) -> Parse<Attr>,
    ) -> Parse<Attr> {
        let start = self.range();
        let attr = parse(self)?;
        self.attr_ranges.push((name, self.range_since(start)));
        Ok(attr)
    }

    /// `{a = 1, b}`.
    pub fn dict(&mut self) -> Parse<Dict> {
        let mut dict = Dict::default();
        self.entries(&mut dict, false)?;
        Ok(dict)
    }

    /// Adds the op's attributes in `{...}`, if that comes next.
    pub fn attr_dict(&mut self, attrs: &mut Dict) -> Parse<()> {
        if self.at("{") { self.entries(attrs, true) } else { Ok(()) }
    }

    /// Adds the op's attributes in `attributes {...}`, if that comes next.
    pub fn keyword_attr_dict(&mut self, attrs: &mut Dict) -> Parse<()> {
        if self.eat("attributes") { self.entries(attrs, true) } else { Ok(()) }
    }

    /// Adds the op's properties in `<{...}>`, if that comes next.
    pub fn prop_dict(&mut self, attrs: &mut Dict) -> Parse<()> {
        if self.eat("<") {
            self.entries(attrs, true)?;
            self.expect(">")?;
        }
        Ok(())
    }

    pub(super) fn optional_properties(&mut self) -> Parse<Option<Attr>> {
        if !self.at("<") {
            return Ok(None);
        }
        if self.peek_second() != "{" {
            return self.bracketed_attr().map(Some);
        }
        let mut dict = Dict::default();
        self.prop_dict(&mut dict)?;
        Ok(Some(dict.into()))
    }

    /// `<attribute>`.
    pub(super) fn bracketed_attr(&mut self) -> Parse<Attr> {
        self.expect("<")?;
        let attr = self.attr()?;
        self.expect(">").map(|()| attr)
    }

    fn entries(&mut self, dict: &mut Dict, belong_to_op: bool) -> Parse<()> {
        // An entry replaces what an op's other syntax has set, as it does upstream.
        let mut seen = Dict::default();
        // A dictionary is a sorted list, so the entries of a long one are sorted before they go in.
        let mut later = std::collections::BTreeMap::new();
        let mut entry = |p: &mut Self| {
            let start = p.range();
            let name = match p.kind() {
                SyntaxKind::String if !p.at("\"\"") => Name::new(&p.keyword_or_string()?),
                _ => Name::new(p.token(SyntaxKind::Ident, "an attribute's name")?),
            };
            let value = if p.eat("=") { p.attr()? } else { Attr::unit() };
            if belong_to_op {
                p.attr_ranges.push((name, p.range_since(start)));
            }
            let is_later = seen.len() >= 64 && !seen.contains(&name);
            match if is_later { later.insert(name, value) } else { seen.set(name, value) } {
                Some(_) => Err(p.fail(
                    Code::Redefinition,
                    start,
                    format!("the attribute `{name}` is given twice"),
                )),
                None => Ok(()),
            }
        };
        self.node(SyntaxKind::Dictionary, |p| {
            p.delimited("{}", |p| p.node(SyntaxKind::DictionaryEntry, &mut entry))
        })?;
        seen.extend(later);
        if dict.is_empty() {
            *dict = seen;
        } else {
            dict.extend(seen);
        }
        Ok(())
    }

    fn dense_array(&mut self) -> Parse<AttrKind> {
        let at = self.range();
        let element = self.ty()?;
        if !matches!(element.width(), Some(1 | 8 | 16 | 24 | 32 | 40 | 48 | 56 | 64)) {
            let message = "an array holds `i1`, or numbers of whole bytes and up to 64 bits";
            return Err(self.fail(Code::InvalidType, at, message));
        }
        let values =
            if self.eat(":") { self.separated(|p| p.array_item(element))? } else { Vec::new() };
        Ok(AttrKind::DenseArray { element, values })
    }

    /// `[1, 2]`, as an `array<element: 1, 2>`.
    pub fn array_list(&mut self, element: Type) -> Parse<Attr> {
        Ok(Attr::dense_array(element, self.delimited("[]", |p| p.array_item(element))?))
    }

    fn array_item(&mut self, element: Type) -> Parse<i64> {
        let number = self.number()?;
        let bits = self.number_bits(number, element)? as i128;
        Ok(if element.is_float() { bits } else { mlir_analyzer_ir::wrap_integer(bits, element) }
            as i64)
    }

    /// A whole number, or `?` for [`DYNAMIC`].
    pub fn integer_or_dynamic(&mut self) -> Parse<i64> {
        if self.eat("?") { Ok(DYNAMIC) } else { self.integer() }
    }

    fn strided(&mut self) -> Parse<AttrKind> {
        let strides = self.delimited("[]", Parser::integer_or_dynamic)?;
        let mut offset = 0;
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            offset = self.integer_or_dynamic()?;
        }
        Ok(AttrKind::Strided { strides, offset })
    }

    fn distinct(&mut self) -> Parse<AttrKind> {
        self.bump();
        self.expect("[")?;
        let id = self.integer()? as u64;
        self.expect("]")?;
        self.expect("<")?;
        let value = if self.at(">") { Attr::unit() } else { self.attr()? };
        self.expect(">")?;
        Ok(AttrKind::Distinct { id, value })
    }
}
