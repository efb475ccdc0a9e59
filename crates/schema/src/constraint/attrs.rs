//! Constraints on attributes.

use std::ops::RangeInclusive;
use std::sync::Arc;

use mlir_analyzer_ir::{Attr, AttrKind, Name, Type};

use super::{Formula, Number, TypeTest, all, alternatives, is_named};
use crate::{EnumDef, Spelling};

/// The values that an attribute may have.
#[derive(Clone, Debug)]
pub struct AttrConstraint(pub(crate) Formula<AttrTest>);

#[derive(Clone, Debug)]
pub(crate) enum AttrTest {
    Class(AttrClass),
    Number(Type),
    Type(Formula<TypeTest>),
    Dense(Formula<TypeTest>),
    List(Box<Formula<AttrTest>>),
    Array(Type),
    Dialect(Name),
    Enum(Arc<EnumDef>),
    Value(RangeInclusive<i64>),
    Length(RangeInclusive<usize>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum AttrClass {
    Unit,
    Bool,
    String,
    Dict,
    AffineMap,
    IntegerSet,
    Location,
    Typed,
    Elements,
    Integer,
    Float,
    Symbol,
    FlatSymbol,
    SymbolName,
}

impl AttrConstraint {
    /// Whether `attr` is allowed; `None` if that cannot be told.
    pub fn check(&self, attr: &Attr) -> Option<bool> {
        self.0.check(attr)
    }

    /// Words that can follow "must be".
    pub fn description(&self) -> String {
        self.0.describe(Number::Singular, &AttrTest::describe)
    }

    /// The enumeration of which the attribute, or each item of a list, is a case.
    pub fn enumeration(&self) -> Option<Arc<EnumDef>> {
        self.0.enumeration()
    }

    pub(crate) fn spelling(&self) -> Spelling {
        let spelling = self.0.find_required(&|test| {
            Some(match test {
                AttrTest::Class(AttrClass::Unit) => Spelling::Unit,
                AttrTest::Class(AttrClass::String) => Spelling::String,
                AttrTest::Class(AttrClass::SymbolName) => Spelling::SymbolName,
                AttrTest::Class(AttrClass::Bool) => Spelling::Untyped(Type::int(1)),
                AttrTest::Number(ty) => Spelling::Untyped(*ty),
                AttrTest::Array(element) => Spelling::List(*element),
                AttrTest::Dialect(name) => Spelling::Stripped(*name),
                AttrTest::Enum(def) => Spelling::Enum(def.clone()),
                _ => return None,
            })
        });
        spelling.unwrap_or(Spelling::Full)
    }
}

impl Formula<AttrTest> {
    fn enumeration(&self) -> Option<Arc<EnumDef>> {
        self.find_required(&|test| match test {
            AttrTest::Enum(def) => Some(def.clone()),
            AttrTest::List(items) => items.enumeration(),
            _ => None,
        })
    }

    fn check(&self, attr: &Attr) -> Option<bool> {
        self.evaluate(&|test| test.check(attr))
    }
}

impl AttrTest {
    fn check(&self, attr: &Attr) -> Option<bool> {
        match (self, attr.kind()) {
            (_, AttrKind::Verbatim { .. }) => None,
            (AttrTest::Class(class), _) => class.check(attr),
            (
                AttrTest::Number(wanted),
                AttrKind::Integer { ty, .. } | AttrKind::Float { ty, .. },
            ) => Some(ty == wanted),
            (AttrTest::Type(constraint), AttrKind::Type(ty)) => constraint.check(*ty),
            (AttrTest::Dense(constraint), AttrKind::Dense(dense)) => constraint.check(dense.ty()),
            // Dumps put `dense_resource<__elided__>` in the place of any large constant.
            (AttrTest::Dense(_), AttrKind::Resource { .. }) => None,
            (AttrTest::List(constraint), AttrKind::Array(items)) => {
                all(items.iter().map(|item| constraint.check(item)))
            }
            (AttrTest::Array(wanted), AttrKind::DenseArray { element, .. }) => {
                Some(element == wanted)
            }
            (AttrTest::Dialect(name), AttrKind::Dialect { value, .. }) => is_named(value, *name),
            (AttrTest::Enum(_), AttrKind::Dialect { value, .. }) if value.params().is_none() => {
                None
            }
            (AttrTest::Enum(def), _) => Some(def.case_of(attr).is_some()),
            (AttrTest::Value(range), AttrKind::Integer { value, .. }) => {
                Some(range.contains(&((*value).clamp(i64::MIN.into(), i64::MAX.into()) as i64)))
            }
            (AttrTest::Length(range), AttrKind::Array(items)) => Some(range.contains(&items.len())),
            (AttrTest::Length(range), AttrKind::DenseArray { values, .. }) => {
                Some(range.contains(&values.len()))
            }
            (AttrTest::Length(range), AttrKind::Dense(dense)) => Some(range.contains(&dense.len())),
            (AttrTest::Value(_) | AttrTest::Length(_), _) => None,
            _ => Some(false),
        }
    }

    fn describe(&self, number: Number) -> String {
        let with_type = |noun: &str, link: &str, constraint: &Formula<TypeTest>| match constraint {
            Formula::Any | Formula::Unchecked => number.noun(noun),
            _ => format!("{} {link} {}", number.noun(noun), constraint.words()),
        };
        match self {
            AttrTest::Class(class) => number.noun(class.noun()),
            AttrTest::Number(ty) => format!("{} of type {ty}", number.noun("number")),
            AttrTest::Type(constraint) => with_type("type", "that is", constraint),
            AttrTest::Dense(constraint) => with_type("dense constant", "that is", constraint),
            AttrTest::List(constraint) => {
                constraint.describe_elements(number.noun("list"), &AttrTest::describe)
            }
            AttrTest::Array(element) => format!("`array<{element}: ...>`"),
            AttrTest::Dialect(name) => format!("#{name}"),
            AttrTest::Enum(def) => {
                let cases = alternatives(def.cases.iter().map(|(case, _)| format!("`{case}`")));
                format!("{} of {} ({cases})", number.noun("case"), def.name)
            }
            AttrTest::Value(range) if *range.end() == i64::MAX => {
                format!("at least {}", range.start())
            }
            AttrTest::Value(range) => format!("at most {}", range.end()),
            AttrTest::Length(range) => match (*range.start(), *range.end()) {
                (least, usize::MAX) => format!("of length {least} or more"),
                (least, most) if least == most => format!("of length {most}"),
                (_, most) => format!("of length {most} or less"),
            },
        }
    }
}

impl AttrClass {
    fn check(self, attr: &Attr) -> Option<bool> {
        use AttrClass as Class;
        match (self, attr.kind()) {
            // Any dialect can give its attributes a type, or make them elements or locations.
            (Class::Typed | Class::Elements | Class::Location, AttrKind::Dialect { .. }) => None,
            (Class::Bool, _) => Some(attr.as_bool().is_some()),
            (Class::FlatSymbol, _) => Some(attr.as_symbol().is_some()),
            (Class::Unit, AttrKind::Unit)
            | (Class::String | Class::SymbolName | Class::Typed, AttrKind::String { .. })
            | (Class::Dict, AttrKind::Dict(_))
            | (Class::AffineMap, AttrKind::AffineMap(_))
            | (Class::IntegerSet, AttrKind::IntegerSet(_))
            | (Class::Location, AttrKind::Location(_))
            | (
                Class::Elements,
                AttrKind::Dense(_) | AttrKind::Resource { .. } | AttrKind::Sparse { .. },
            )
            | (Class::Integer, AttrKind::Integer { .. })
            | (Class::Float, AttrKind::Float { .. })
            | (Class::Symbol, AttrKind::Symbol(_)) => Some(true),
            (Class::Typed, _) => Some(attr.value_type().is_some()),
            _ => Some(false),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            AttrClass::Unit => "flag",
            AttrClass::Bool => "boolean",
            AttrClass::String | AttrClass::SymbolName => "string",
            AttrClass::Dict => "attribute dictionary",
            AttrClass::AffineMap => "affine map",
            AttrClass::IntegerSet => "integer set",
            AttrClass::Location => "location",
            AttrClass::Typed => "typed value",
            AttrClass::Elements => "constant tensor",
            AttrClass::Integer => "integer",
            AttrClass::Float => "float",
            AttrClass::Symbol => "symbol reference",
            AttrClass::FlatSymbol => "flat symbol reference",
        }
    }
}
