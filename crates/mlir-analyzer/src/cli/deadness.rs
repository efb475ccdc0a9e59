//! `mlir-analyzer deadness`.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;
use mlir_analyzer_ide::{Length, Liveness, Options, Severity};
use serde_json::json;

use super::files::Input;
use super::{Status, output, report};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, or `-` for standard input
    file: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// One value a line, with long predicates cut short
    #[default]
    Human,
    Json,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let input = Input::open(&arguments.file, Options::default())?;
    let document = &input.document;
    let mut errors = document.load_diagnostics();
    errors.extend(input.refusal.clone());
    errors.retain(|it| it.severity == Severity::Error);
    report::show(&input, &errors)?;

    let line = |value: &Liveness| document.line_column(value.range.start()).line + 1;
    let text = match arguments.format {
        Format::Human => {
            let row = |it: &Liveness| {
                let name = report::printable(&input.name);
                format!("{name}:{}: {} is live when {}\n", line(it), it.name, it.live_when)
            };
            document.liveness(Length::Readable).iter().map(row).collect()
        }
        Format::Json => {
            let item = |it: &Liveness| json!({"line": line(it), "name": it.name, "live_when": it.live_when});
            let items: Vec<_> = document.liveness(Length::Full).iter().map(item).collect();
            serde_json::to_string(&items)? + "\n"
        }
    };
    output::print(&text)?;
    Ok(Status::faulty_if(!errors.is_empty()))
}
