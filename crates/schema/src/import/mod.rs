//! Turns TableGen's records into definition files.

mod constraints;
mod expr;
mod layout;
mod op;
mod predicates;
mod records;
mod sources;
#[cfg(test)]
mod tests;
mod traits;

use std::fmt;

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, AttrKind, Type};
use serde::{Deserialize, Serialize};

pub use self::sources::Source;

use self::constraints::Constraints;
use self::records::{Record, Records};
use crate::import::op::OpText;
use crate::import::records::Definition;
use crate::{DialectFile, Literals, OpDef, Syntax};

/// The definition file of one dialect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImportedDialect {
    pub name: String,
    pub text: String,
    pub sources: Vec<Source>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ImportError {
    NoOps,
    /// The dialect that was asked for, and those that have ops.
    NoSuchDialect {
        wanted: String,
        found: Vec<String>,
    },
    /// The records say something that a definition file cannot.
    Unreadable {
        dialect: String,
        message: String,
    },
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ImportError::NoOps => {
                write!(f, "these records define no op; import the file that has the dialect's ops")
            }
            ImportError::NoSuchDialect { wanted, found } => {
                write!(f, "there is no op of a dialect `{wanted}`, only of {}", found.join(", "))
            }
            ImportError::Unreadable { dialect, message } => {
                write!(f, "cannot import `{dialect}`: {message}")
            }
        }
    }
}

impl std::error::Error for ImportError {}

/// Imports `dialect`, or without one every dialect that has ops.
pub fn import_tablegen(
    records: &Records,
    dialect: Option<&str>,
) -> Result<Vec<ImportedDialect>, ImportError> {
    let ops = records
        .instances("Op")
        .filter(|op| op.text("opName").split('$').all(is_name))
        .sorted_by_key(|op| op.text("opName"));
    let ops = ops.unique_by(|op| (op.dialect("opDialect"), op.text("opName")));
    let mut by_dialect =
        ops.into_group_map_by(|op| op.dialect("opDialect")).into_iter().collect_vec();
    by_dialect.sort_by_key(|(name, _)| *name);
    let found = by_dialect.iter().map(|(name, _)| name.to_string()).collect_vec();
    by_dialect.retain(|(name, _)| dialect.is_none_or(|wanted| wanted == *name));
    match dialect {
        _ if found.is_empty() => Err(ImportError::NoOps),
        Some(wanted) if by_dialect.is_empty() => {
            Err(ImportError::NoSuchDialect { wanted: wanted.into(), found })
        }
        _ => by_dialect.iter().map(|(name, ops)| import_dialect(records, name, ops)).collect(),
    }
}

/// Whether a definition file can spell it.
fn is_name(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
    };
    name.split(['.', '-']).all(is_word)
}

fn import_dialect(
    records: &Records,
    name: &str,
    ops: &[Record<'_>],
) -> Result<ImportedDialect, ImportError> {
    let unreadable = |error: crate::DefinitionError| ImportError::Unreadable {
        dialect: name.into(),
        message: error.message,
    };
    let mut constraints = Constraints::new(records, name);
    let mut ops = ops.iter().map(|&record| op::import(record, &mut constraints)).collect_vec();

    // Only the reader can tell whether a format is usable, so the file is written twice.
    let draft =
        DialectFile::new(layout::file(name, &constraints, &ops).into()).map_err(unreadable)?;
    let is_usable = |op: &OpText<'_>| matches!(draft.op(&op.name, &Verbatim), Some(Ok(def)) if is_parsable(&def));
    ops.iter_mut().filter(|op| !is_usable(op)).for_each(OpText::give_up_format);
    // One op that cannot be said must not cost the others.
    let draft =
        DialectFile::new(layout::file(name, &constraints, &ops).into()).map_err(unreadable)?;
    for op in ops.iter_mut().filter(|op| !matches!(draft.op(&op.name, &Verbatim), Some(Ok(_)))) {
        *op = op::by_name_alone(op.record);
    }
    let text = layout::file(name, &constraints, &ops);
    let file = DialectFile::new(text.clone().into()).map_err(unreadable)?;
    match file.validate(&Verbatim).into_iter().next() {
        Some(error) => Err(unreadable(error)),
        None => Ok(ImportedDialect {
            name: name.into(),
            text,
            sources: sources::of_dialect(records, name),
        }),
    }
}

fn is_parsable(def: &OpDef) -> bool {
    match &def.syntax {
        Syntax::Format(format) => crate::format::counts_results(def, format),
        _ => true,
    }
}

/// Takes every literal as it is written.
pub(crate) struct Verbatim;

impl Literals for Verbatim {
    fn ty(&self, _: &str) -> Option<Type> {
        Some(Type::unknown())
    }

    fn attr(&self, text: &str, ty: Option<Type>) -> Option<Attr> {
        Some(Attr::new(AttrKind::Verbatim { text: text.into(), ty }))
    }
}
