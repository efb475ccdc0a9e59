//! Enumerations.

use mlir_analyzer_ir::{Attr, DialectValue, Dict, Name, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EnumDef {
    pub name: Name,
    /// In the order in which flags are printed: those that stand for several come first.
    pub cases: Vec<(Name, i64)>,
    /// What joins the cases of a set of flags, such as `,` or ` | `. `None` for a plain choice.
    pub separator: Option<Name>,
    pub storage: EnumStorage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EnumStorage {
    /// The case's number.
    Integer(Type),
    /// The case's name.
    String,
    /// `#dialect.mnemonic<case>`, with its full name; a format shows `<case>`.
    Bracketed(Name),
    /// `#dialect<mnemonic case>`, with its full name; a format shows `case`.
    Bare(Name),
}

impl EnumDef {
    pub fn number(&self, case: &str) -> Option<i64> {
        self.cases.iter().find(|(name, _)| *name == case).map(|&(_, number)| number)
    }

    /// The number of a case, or of flags joined by the separator.
    pub fn number_of_flags(&self, text: &str) -> Option<i64> {
        let Some(separator) = self.separator else { return self.number(text) };
        text.split(separator.trim())
            .try_fold(0, |bits, case| Some(bits | self.number(case.trim())?))
    }

    /// The case, or the joined flags, that `number` stands for.
    pub fn spell(&self, number: i64) -> Option<String> {
        let exact =
            || self.cases.iter().find(|case| case.1 == number).map(|case| case.0.to_string());
        let Some(separator) = self.separator.filter(|_| number != 0) else { return exact() };
        let mut rest = number;
        let mut names = Vec::new();
        for &(name, bits) in &self.cases {
            if bits != 0 && rest & bits == bits {
                names.push(name.as_str());
                rest &= !bits;
            }
        }
        (rest == 0).then(|| names.join(&separator))
    }

    /// The attribute that holds `number`.
    pub fn attr(&self, number: i64) -> Option<Attr> {
        let case = self.spell(number)?;
        let (name, text) = match self.storage {
            EnumStorage::Integer(ty) => return Some(Attr::int(number, ty)),
            EnumStorage::String => return Some(Attr::string(case)),
            EnumStorage::Bracketed(name) => (name, format!("{name}<{case}>")),
            EnumStorage::Bare(name) => {
                (name, format!("{}<{} {case}>", name.dialect(), name.mnemonic()))
            }
        };
        Some(
            DialectValue::new(name, Dict::default().with("value", Attr::string(case)), text).into(),
        )
    }

    /// The case, or the joined flags, that `attr` holds; `None` if it is not of this enumeration.
    pub fn case_of(&self, attr: &Attr) -> Option<String> {
        match self.storage {
            EnumStorage::Integer(ty) => {
                self.spell(attr.as_int().filter(|_| attr.value_type() == Some(ty))?)
            }
            EnumStorage::String => {
                attr.as_str().filter(|case| self.number(case).is_some()).map(Into::into)
            }
            EnumStorage::Bracketed(name) | EnumStorage::Bare(name) => {
                attr.as_dialect().filter(|value| value.name() == name)?;
                attr.as_case().map(Into::into)
            }
        }
    }
}
