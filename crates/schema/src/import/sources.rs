//! What TableGen says of each op, type and attribute for people, and where.

use std::path::PathBuf;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::records::{Definition, Record, Records};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// `toy.add`, `!toy.token` or `#toy.padding`.
    pub name: String,
    pub summary: String,
    /// Markdown.
    pub description: String,
    /// Those of a type or an attribute, each as `name: type`.
    pub parameters: Vec<String>,
    pub format: String,
    pub path: PathBuf,
    /// Both count from 1.
    pub line: u32,
    pub column: u32,
}

fn unindented(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_ascii_start().len();
    let common =
        text.lines().skip(1).filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    text.lines().map(|line| line[indent(line).min(common)..].trim_end()).join("\n").trim().into()
}

fn source(name: String, record: Record<'_>) -> Option<Source> {
    let (path, place) = record.place()?;
    let parameters = record.value("parameters").arguments().map(|(value, name)| {
        let ty = record.records().get(value).map(|it| it.text("cppType")).or(value.as_str());
        format!("{name}: {}", ty.unwrap_or("?").trim_start_matches("::"))
    });
    let one_line = |field| record.text(field).split_whitespace().join(" ");
    Some(Source {
        name,
        summary: one_line("summary"),
        description: unindented(record.text("description")),
        parameters: parameters.collect(),
        format: one_line("assemblyFormat"),
        path: path.into(),
        line: place.line,
        column: place.column,
    })
}

pub(super) fn of_dialect(records: &Records, dialect: &str) -> Vec<Source> {
    let kinds = [
        ("", "Op", "opDialect", "opName"),
        ("!", "TypeDef", "dialect", "mnemonic"),
        ("#", "AttrDef", "dialect", "mnemonic"),
    ];
    let all = kinds.into_iter().flat_map(|(sigil, class, owner, name)| {
        let own =
            records.instances(class).filter(move |it| it.dialect(owner) == dialect && it.has(name));
        own.filter_map(move |it| source(format!("{sigil}{dialect}.{}", it.text(name)), it))
    });
    all.collect()
}
