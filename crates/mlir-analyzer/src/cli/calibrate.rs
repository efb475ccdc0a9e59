//! `mlir-analyzer calibrate`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use mlir_analyzer_driver::debug::calibrate;
use mlir_analyzer_ide::count;

use super::run::Given;
use super::{Status, output, report};

#[derive(clap::Args)]
#[command(
    after_help = "Each --input holds all the samples for its argument, along its first axis."
)]
pub(super) struct Arguments {
    /// A float model, or `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    given: Given,
    /// Where to write the model with its statistics
    #[arg(short, default_value = "-", value_name = "FILE")]
    output: PathBuf,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let input = arguments.given.open(&arguments.file)?;
    let options = arguments.given.options(&input)?;
    ensure!(!options.inputs.is_empty(), "calibration needs samples; give them with `--input`");
    let calibrated = calibrate(&input.file.document, &options)?;
    report::show(&input, &calibrated.diagnostics)?;
    if !calibrated.diagnostics.is_empty() {
        return Ok(Status::InputAtFault);
    }
    report::note_names(
        "the ranges rest on invented values",
        calibrated.invented.iter().map(String::as_str).collect(),
    );
    let unreached: Vec<_> =
        calibrated.unreached.iter().map(|it| format!("{}:{}", it.function, it.name)).collect();
    report::note_names(
        "no sample gives these values a range",
        unreached.iter().map(String::as_str).collect(),
    );
    output::write(&arguments.output, &calibrated.text)?;
    report::tell(&format!(
        "calibrated {} on {}",
        count(calibrated.ranged, "value"),
        count(calibrated.samples, "sample")
    ));
    Ok(Status::Fine)
}
