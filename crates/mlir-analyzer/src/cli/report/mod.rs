//! Showing diagnostics, in each of the formats.

mod data;
mod human;

use std::io::{self, Write};

use anyhow::Result;
use clap::ValueEnum;
use mlir_analyzer_ide::{Diagnostic, Severity};
use serde_json::Value;

use super::files::Input;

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
        for diagnostic in &shown {
            match format {
                Format::Human => report.text.push_str(&human::render(input, diagnostic)),
                Format::Github => report.text.push_str(&data::github(input, diagnostic)),
                Format::Json => report.items.push(data::json(input, diagnostic)),
                Format::Sarif => report.items.push(data::sarif_result(input, diagnostic)),
            }
        }
        if let rest @ 1.. = diagnostics.len() - shown.len() {
            report.text.push_str(&format!(
                "{rest} more in {} are not shown\n",
                human::printable(&input.name)
            ));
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
        Format::Json => serde_json::to_string(&items())? + "\n",
        Format::Sarif => serde_json::to_string_pretty(&data::sarif(&items()))? + "\n",
    };
    match format {
        Format::Human => io::stderr().write_all(text.as_bytes())?,
        _ => io::stdout().write_all(text.as_bytes())?,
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
    writeln!(io::stderr(), "checked {}: {errors}, {warnings}", count(reports.len(), "file"))
}

/// Says what kept a command from doing its work.
pub(super) fn complain(error: &anyhow::Error) {
    // There is nowhere left to say that this failed.
    let _ = writeln!(io::stderr(), "error: {error:#}");
}
