//! `mlir-analyzer deadness`.

use std::path::PathBuf;

use anyhow::Result;
use mlir_analyzer_analysis::deadness::Length;
use mlir_analyzer_db::Liveness;
use mlir_analyzer_ide::Options;
use serde_json::json;

use super::files::Input;
use super::listing::{Format, print_json, print_lines};
use super::{Status, report};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, or `-` for standard input
    file: PathBuf,
    /// For people, long predicates are cut short
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let input = Input::open(&arguments.file, Options::default())?;
    let document = &input.file.document;
    let mut errors = document.load_diagnostics();
    errors.extend(input.refusal.clone());
    errors.retain(|it| it.is_error());
    report::show(&input, &errors)?;

    let line = |value: &Liveness| document.line_column(value.range.start()).line + 1;
    let row = |it: &Liveness| {
        format!("{}:{}: {} is live when {}", input.name, line(it), it.name, it.live_when)
    };
    let item =
        |it: &Liveness| json!({"line": line(it), "name": it.name, "live_when": it.live_when});
    let length = match arguments.format {
        Format::Human => Length::Readable,
        Format::Json => Length::Full,
    };
    let values = document.liveness(length);
    if values.is_empty() && errors.is_empty() {
        report::tell(&format!("note: {} has no value in a `tf_executor.graph`", input.name));
    }
    match arguments.format {
        Format::Human => print_lines(values.iter().map(row))?,
        Format::Json => print_json(values.iter().map(item))?,
    }
    Ok(Status::faulty_if(!errors.is_empty()))
}
