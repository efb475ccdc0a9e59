//! `mlir-analyzer graph`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use mlir_analyzer_driver::diagnostics;
use mlir_analyzer_ide::{GraphScope, Options, find_place, graph};

use super::files::Input;
use super::{Status, output, report};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, or `-` for standard input
    file: PathBuf,
    /// The function to draw [default: @main, or else the first]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Draw only the ops within three steps of this value, such as %12
    #[arg(long, value_name = "VALUE")]
    around: Option<String>,
    /// Where to write the graph
    #[arg(short, default_value = "-", value_name = "FILE")]
    output: PathBuf,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let input = Input::open_text(&arguments.file, Options::default())?;
    let (document, found) = (&input.file.document, diagnostics(&input.file.document));
    let errors: Vec<_> = found.iter().filter(|it| it.is_error()).cloned().collect();
    report::show(&input, &errors)?;
    let place = find_place(document, arguments.function.as_deref(), arguments.around.as_deref());
    let scope =
        if arguments.around.is_some() { GraphScope::Neighbourhood } else { GraphScope::Function };
    let drawn = graph(document, place.map_err(|why| anyhow!(why))?, scope, usize::MAX, &found);
    let dot = drawn.context("there is no function to draw")?.to_dot();
    output::write(&arguments.output, &report::printable_lines(&dot))?;
    Ok(Status::faulty_if(!errors.is_empty()))
}
