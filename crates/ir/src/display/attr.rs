//! The spelling of attributes and locations.

use super::{Writer, float_literal};
use crate::{Attr, AttrKind, FloatKind, Location, Name, Type};

#[derive(Clone, Copy, PartialEq)]
enum TypeSuffix {
    Always,
    /// Left out for `i64` and `f64`, which a bare number has.
    UnlessDefault,
    Never,
}

impl Writer<'_> {
    pub fn attr(&mut self, attr: &Attr) {
        self.aliased(attr, TypeSuffix::Always);
    }

    /// For places where the grammar tells the type.
    pub fn attr_without_type(&mut self, attr: &Attr) {
        self.aliased(attr, TypeSuffix::Never);
    }

    pub(super) fn attr_without_default_type(&mut self, attr: &Attr) {
        self.aliased(attr, TypeSuffix::UnlessDefault);
    }

    /// The attribute itself, even if it has an alias.
    pub fn attr_in_full(&mut self, attr: &Attr) {
        self.spelled(attr, TypeSuffix::Always);
    }

    /// `{a = 1, b}`.
    pub fn dict<'d>(&mut self, entries: impl IntoIterator<Item = (Name, &'d Attr)>) {
        self.text("{");
        self.list(entries, |writer, (name, value)| {
            writer.keyword_or_string(&name);
            if !value.is_unit() {
                writer.text(" = ");
                writer.attr(value);
            }
        });
        self.text("}");
    }

    pub fn symbol(&mut self, name: &str) {
        self.text("@");
        self.keyword_or_string(name);
    }

    fn aliased(&mut self, attr: &Attr, suffix: TypeSuffix) {
        match self.style.alias(attr) {
            Some(alias) => self.out.push_str(alias),
            None => self.spelled(attr, suffix),
        }
    }

    fn spelled(&mut self, attr: &Attr, suffix: TypeSuffix) {
        let mut has_default_type = false;
        match attr.kind() {
            AttrKind::Unit => self.text("unit"),
            AttrKind::Integer { value, ty } => {
                self.integer(*value, *ty);
                if ty.is_int(1) {
                    return;
                }
                has_default_type = ty.is_int(64);
            }
            AttrKind::Float { bits, ty } => {
                let kind = ty.as_float().unwrap_or(FloatKind::F64);
                let literal = float_literal(*bits, kind);
                has_default_type = kind == FloatKind::F64 && !literal.starts_with("0x");
                self.text(&literal);
            }
            AttrKind::String { bytes, .. } => self.string(bytes),
            AttrKind::Type(ty) => self.ty(*ty),
            AttrKind::Array(items) => {
                self.text("[");
                self.list(items, Self::attr_without_default_type);
                self.text("]");
            }
            AttrKind::Dict(dict) => self.dict(dict.iter()),
            AttrKind::Symbol(path) => {
                for (index, name) in path.iter().enumerate() {
                    self.text(if index > 0 { "::" } else { "" });
                    self.symbol(name);
                }
            }
            AttrKind::DenseArray { element, values } => {
                self.text("array<");
                self.ty(*element);
                self.text(if values.is_empty() { "" } else { ": " });
                self.dense_array_items(*element, values);
                self.text(">");
            }
            AttrKind::Dense(dense) => self.dense(dense),
            AttrKind::Resource { key, .. } => {
                self.style.resource(key);
                self.text("dense_resource<");
                self.keyword_or_string(key);
                self.text(">");
            }
            AttrKind::Sparse { indices, values, .. } => self.sparse(indices, values),
            AttrKind::AffineMap(map) => {
                self.text("affine_map<");
                self.affine_map(map);
                self.text(">");
            }
            AttrKind::IntegerSet(set) => {
                self.text("affine_set<");
                self.integer_set(set);
                self.text(">");
            }
            AttrKind::Strided { strides, offset } => {
                self.text("strided<[");
                self.list(strides.iter().copied(), Self::size);
                self.text("]");
                if *offset != 0 {
                    self.text(", offset: ");
                    self.size(*offset);
                }
                self.text(">");
            }
            AttrKind::Distinct { id, value } => {
                let id = self.style.distinct(*id);
                self.show(format_args!("distinct[{id}]<"));
                if !value.is_unit() {
                    self.attr(value);
                }
                self.text(">");
            }
            AttrKind::Location(location) => {
                self.text("loc(");
                self.location(location);
                self.text(")");
            }
            AttrKind::Dialect { value, .. } => {
                self.text("#");
                self.verbatim(value.text());
            }
            AttrKind::Verbatim { text, .. } => self.text(text),
        }
        let elided =
            suffix == TypeSuffix::Never || suffix == TypeSuffix::UnlessDefault && has_default_type;
        if let Some(ty) = attr.value_type().filter(|ty| !elided && !ty.is_none()) {
            self.text(" : ");
            self.ty(ty);
        }
    }

    pub(super) fn integer(&mut self, value: i128, ty: Type) {
        if ty.is_int(1) {
            self.show(value != 0);
        } else if ty.is_unsigned() {
            self.show(value as u128);
        } else {
            self.show(value);
        }
    }

    /// The numbers of an `array<...>`, with commas between.
    pub fn dense_array_items(&mut self, element: Type, values: &[i64]) {
        self.list(values, |writer, &value| match element.as_float() {
            Some(kind) => writer.text(&float_literal((value as u64).into(), kind)),
            None => writer.integer(crate::wrap_integer(value.into(), element), element),
        });
    }

    /// What stands inside `loc(...)`: an alias, or the location itself.
    pub fn nested_location(&mut self, attr: &Attr) {
        if let Some(alias) = self.style.alias(attr) {
            return self.out.push_str(alias);
        }
        self.location(attr.as_location().unwrap_or(&Location::Unknown));
    }

    fn location(&mut self, location: &Location) {
        match location {
            Location::Unknown => self.text("unknown"),
            Location::File { path, start, end } => {
                self.string(path);
                self.show(format_args!(":{}:{}", start.0, start.1));
                if end.0 != start.0 {
                    self.show(format_args!(" to {}:{}", end.0, end.1));
                } else if end.1 != start.1 {
                    self.show(format_args!(" to :{}", end.1));
                }
            }
            Location::Name { name, child } => {
                self.string(name);
                if let Some(child) = child {
                    self.text("(");
                    self.nested_location(child);
                    self.text(")");
                }
            }
            Location::CallSite { callee, caller } => {
                self.text("callsite(");
                self.nested_location(callee);
                self.text(" at ");
                self.nested_location(caller);
                self.text(")");
            }
            Location::Fused { metadata, locations } => {
                self.text("fused");
                if let Some(metadata) = metadata {
                    self.text("<");
                    self.attr(metadata);
                    self.text(">");
                }
                self.text("[");
                self.list(locations, Self::nested_location);
                self.text("]");
            }
            Location::Alias(name) => match self.style.location(name) {
                Some(meant) => crate::with_stack(|| self.nested_location(&meant)),
                None => self.show(format_args!("#{name}")),
            },
        }
    }
}
