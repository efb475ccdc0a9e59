//! `mlir-analyzer slice`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use mlir_analyzer_ide::{Options, find_place, slice};

use super::files::Input;
use super::{Status, output, report};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, or `-` for standard input
    file: PathBuf,
    /// The result of an op, such as %12
    value: String,
    /// The function that has it [default: @main, or else the first that has it]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Where to write the module
    #[arg(short, default_value = "-", value_name = "FILE")]
    output: PathBuf,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let input = Input::open_text(&arguments.file, Options::default())?;
    let place =
        find_place(&input.file.document, arguments.function.as_deref(), Some(&arguments.value));
    match slice(&input.file.document, place.map_err(|why| anyhow!(why))?) {
        Ok(text) => output::write(&arguments.output, &text).map(|()| Status::Fine),
        Err(why) => {
            report::complain(&anyhow!("{}: {why}", input.name));
            Ok(Status::InputAtFault)
        }
    }
}
