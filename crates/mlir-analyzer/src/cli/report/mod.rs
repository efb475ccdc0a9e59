//! Showing diagnostics, in each of the formats.

mod data;
mod escape;
mod human;

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::Result;
use clap::ValueEnum;
use mlir_analyzer_ide::{Diagnostic, Severity};
use serde_json::Value;

use super::files::Input;
use super::output;

pub(super) use self::escape::{printable, printable_json, printable_lines};

/// The most diagnostics that are shown for one file.
const MOST_SHOWN: usize = 1000;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    /// Source snippets, on standard error
    #[default]
    Human,
    Json,
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

impl Format {
    pub(super) fn is_data(self) -> bool {
        matches!(self, Format::Json | Format::Sarif)
    }
}

/// One file's diagnostics, ready to be written once its database is gone.
#[derive(Default)]
pub(super) struct Report {
    pub(super) errors: usize,
    pub(super) warnings: usize,
    pub(super) unknown_dialects: BTreeSet<&'static str>,
    text: String,
    items: Vec<Value>,
}

impl Report {
    pub(super) fn new(input: &Input, diagnostics: &[Diagnostic], format: Format) -> Report {
        let count = |severity| diagnostics.iter().filter(|it| it.severity == severity).count();
        let mut report = Report {
            errors: count(Severity::Error),
            warnings: count(Severity::Warning),
            ..Report::default()
        };
        let mut shown: Vec<&Diagnostic> = diagnostics.iter().collect();
        if shown.len() > MOST_SHOWN && !format.is_data() {
            shown.sort_by_key(|it| it.severity);
            shown.truncate(MOST_SHOWN);
        }
        for &diagnostic in &shown {
            let diagnostic = &mlir_analyzer_driver::with_source(&input.file.document, diagnostic);
            match format {
                Format::Human => report.text.push_str(&human::render(input, diagnostic)),
                Format::Github => report.text.push_str(&data::github(input, diagnostic)),
                Format::Json => report.items.push(data::json(input, diagnostic)),
                Format::Sarif => report.items.push(data::sarif_result(input, diagnostic)),
            }
        }
        if let rest @ 1.. = diagnostics.len() - shown.len() {
            let command = if format == Format::Github { "::notice::" } else { "" };
            let name = printable(&input.name);
            report.text.push_str(&format!("{command}{rest} more in {name} are not shown\n"));
        }
        report
    }
}

pub(super) fn emit(reports: &[Report], format: Format) -> Result<()> {
    let items = || reports.iter().flat_map(|report| &report.items).collect::<Vec<_>>();
    let text = match format {
        Format::Human | Format::Github => {
            reports.iter().map(|report| report.text.as_str()).collect()
        }
        Format::Json => printable_json(serde_json::to_string(&items())?) + "\n",
        Format::Sarif => {
            printable_json(serde_json::to_string_pretty(&data::sarif(&items()))?) + "\n"
        }
    };
    match format {
        Format::Human => io::stderr().write_all(text.as_bytes())?,
        _ => output::print(&text)?,
    }
    Ok(())
}

/// Shows diagnostics to a person.
pub(super) fn show(input: &Input, diagnostics: &[Diagnostic]) -> Result<()> {
    emit(&[Report::new(input, diagnostics, Format::Human)], Format::Human)
}

pub(super) fn summarize(reports: &[Report]) -> io::Result<()> {
    let count = mlir_analyzer_ide::count;
    let errors = count(reports.iter().map(|report| report.errors).sum(), "error");
    let warnings = count(reports.iter().map(|report| report.warnings).sum(), "warning");
    let unknown: BTreeSet<_> =
        reports.iter().flat_map(|it| &it.unknown_dialects).copied().collect();
    note_names("these dialects are not known, so their ops are not verified", unknown);
    writeln!(io::stderr(), "checked {}: {errors}, {warnings}", count(reports.len(), "file"))
}

/// Says what a command has passed over, if anything.
pub(super) fn note_names(what: &str, names: BTreeSet<&str>) {
    const MOST_NAMED: usize = 20;
    let listed: Vec<_> = names.iter().take(MOST_NAMED).map(|name| format!("`{name}`")).collect();
    if !listed.is_empty() {
        let more = if names.len() > MOST_NAMED { ", …" } else { "" };
        tell(&format!("note: {what}: {}{more}", listed.join(", ")));
    }
}

/// Says what kept a command from doing its work.
pub(super) fn complain(error: &anyhow::Error) {
    tell(&format!("error: {error:#}"));
}

/// Writes lines to standard error.
pub(super) fn tell(text: &str) {
    // There is nowhere left to say that this failed.
    let _ = writeln!(io::stderr(), "{}", printable_lines(text));
}

pub(super) fn severity_name(severity: Severity) -> &'static str {
    data::names(severity)[0]
}
