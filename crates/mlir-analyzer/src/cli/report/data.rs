//! Diagnostics for programs: JSON, SARIF and GitHub's annotations.

use mlir_analyzer_ide::{Code, Diagnostic, Severity, TextRange};
use serde_json::{Value, json};

use super::{printable, printable_lines};
use crate::cli::files::Input;

/// The line and the column of each end, counted from 1.
fn ends(input: &Input, range: TextRange) -> [(usize, usize); 2] {
    [range.start(), range.end()].map(|offset| input.file.document.position(offset))
}

/// The names that JSON, SARIF and GitHub have for a severity.
pub(super) fn names(severity: Severity) -> [&'static str; 3] {
    match severity {
        Severity::Error => ["error"; 3],
        Severity::Warning => ["warning"; 3],
        Severity::Hint => ["hint", "note", "notice"],
    }
}

pub(super) fn json(input: &Input, diagnostic: &Diagnostic) -> Value {
    let spanned = |range, message: &str| {
        let [(line, column), (end_line, end_column)] = ends(input, range);
        json!({"line": line, "column": column, "end_line": end_line, "end_column": end_column, "message": message})
    };
    let mut item = spanned(diagnostic.at, &diagnostic.message);
    item["severity"] = names(diagnostic.severity)[0].into();
    item["file"] = input.name.as_str().into();
    item["code"] = diagnostic.code_name().into();
    item["labels"] =
        diagnostic.labels.iter().map(|(range, message)| spanned(*range, message)).collect();
    item["notes"] = diagnostic.notes.as_slice().into();
    if let Some(source) = input.file.document.source_at(diagnostic.at.start()) {
        let line = source.line();
        item["source"] = json!({"file": line.map(|it| &it.path), "line": line.map(|it| it.line), "scope": source.scope});
    }
    item
}

/// In SARIF's plain text, `[words](target)` would be a link.
fn sarif_message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (")})
}

pub(super) fn sarif_result(input: &Input, diagnostic: &Diagnostic) -> Value {
    let escape = |byte: u8| match byte {
        b'\\' if cfg!(windows) => "/".into(),
        _ if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let uri: String = input.name.bytes().map(escape).collect();
    let place = |range| {
        let [(line, column), (end_line, end_column)] = ends(input, range);
        let region = json!({"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column});
        json!({"artifactLocation": {"uri": uri}, "region": region})
    };
    let related = |(id, (range, text)): (usize, &(TextRange, String))| json!({"id": id, "physicalLocation": place(*range), "message": sarif_message(text)});
    json!({
        "ruleId": diagnostic.code_name(),
        "level": names(diagnostic.severity)[1],
        "message": sarif_message(&diagnostic.message_with_notes()),
        "locations": [{"physicalLocation": place(diagnostic.at)}],
        "relatedLocations": diagnostic.labels.iter().enumerate().map(related).collect::<Value>(),
    })
}

pub(super) fn sarif(results: &[&Value]) -> Value {
    let rules: Value = Code::ALL
        .iter()
        .map(|code| json!({"id": code.name(), "shortDescription": {"text": code.summary()}}))
        .collect();
    let driver =
        json!({"name": "mlir-analyzer", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}]})
}

pub(super) fn github(input: &Input, diagnostic: &Diagnostic) -> String {
    let escape = |text: &str| text.replace('%', "%25").replace('\n', "%0A");
    let file = escape(&printable(&input.name)).replace(':', "%3A").replace(',', "%2C");
    let [(line, column), (end_line, end_column)] = ends(input, diagnostic.at);
    let (level, code, message) = (
        names(diagnostic.severity)[2],
        diagnostic.code_name(),
        escape(&printable_lines(&diagnostic.message_with_notes())),
    );
    format!(
        "::{level} file={file},line={line},col={column},endLine={end_line},endColumn={end_column},title={code}::{message}\n"
    )
}
