//! `mlir-analyzer explain`.

use anyhow::{Result, anyhow};
use mlir_analyzer_driver::code_named;
use mlir_analyzer_ide::Code;

use super::{Status, output, report};

/// A section for each code, under a line `# CODE`. Each example is run as a test.
const EXPLANATIONS: &str = include_str!("explanations.md");

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Such as `undefined-value` [default: list them all]
    code: Option<String>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let text = match &arguments.code {
        Some(name) => page(code_named(name).map_err(|why| anyhow!(why))?),
        None => Code::ALL.iter().copied().map(row).collect(),
    };
    output::print(&text).map(|()| Status::Fine)
}

fn row(code: Code) -> String {
    let severity = report::severity_name(code.severity());
    format!("{:22} {severity:8} {}\n", code.name(), code.summary())
}

fn page(code: Code) -> String {
    let (name, severity) = (code.name(), report::severity_name(code.severity()));
    let mut sections = EXPLANATIONS.split("\n# ").filter_map(|section| section.split_once('\n'));
    let text = sections.find(|(heading, _)| heading.trim() == name).map_or("", |(_, text)| text);
    format!("{name} ({severity})\n\n{}\n\n{}\n", code.summary(), text.trim())
}
