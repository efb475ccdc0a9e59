//! `mlir-analyzer shapes`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use mlir_analyzer_driver::{self as driver, ValueShape};
use mlir_analyzer_ide::{self as ide, Code, Options, Severity};
use serde_json::json;

use super::files::Input;
use super::listing::{Format, print_json, print_lines};
use super::{Status, report};
use crate::File;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, or `-` for standard input
    file: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Infer as if an argument had this shape, such as main:0=1x224x224x3 or main:%x=?x8
    #[arg(long = "arg", value_name = "FUNCTION:ARGUMENT=SIZES")]
    arguments: Vec<String>,
    /// Show each function's ops, parameters, FLOPs and peak live bytes instead
    #[arg(long)]
    summary: bool,
    /// Split each function's FLOPs by the kind of op, by the Python line or by the layer
    #[arg(long, value_enum, requires = "summary")]
    by: Option<super::summary::By>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let mut input = Input::open(&arguments.file, Options::default())?;
    driver::assume_shapes(&mut input.file.document, &arguments.arguments)
        .map_err(|why| anyhow!("--arg {why}"))?;
    let mut diagnostics = driver::diagnostics(&input.file.document);
    diagnostics
        .retain(|it| it.code.severity() == Severity::Error || it.code == Code::ShapeConflict);
    diagnostics.extend(input.refusal.clone());
    match arguments.summary {
        true => super::summary::print(&input.file, arguments.by, arguments.format)?,
        false => print_values(&input.file, arguments.format)?,
    }
    report::show(&input, &diagnostics)?;
    input.abandon();
    Ok(Status::faulty_if(diagnostics.iter().any(ide::Diagnostic::is_error)))
}

fn print_values(File { document, .. }: &File, format: Format) -> Result<()> {
    let line = |shape: &ValueShape| document.line_column(shape.range.start()).line + 1;
    let object = |shape: &ValueShape| {
        let symbols = shape.symbols.iter().map(|(axis, size)| json!({"axis": axis, "size": size}));
        let mut object = json!({"line": line(shape), "name": shape.name, "type": shape.ty});
        if !shape.symbols.is_empty() {
            object["symbols"] = symbols.collect();
        }
        object
    };
    let row = |shape: &ValueShape| {
        let remarks = shape.remarks().join(", ");
        let gap = if remarks.is_empty() { "" } else { "  // " };
        format!("{}: {} : {}{gap}{remarks}", line(shape), shape.name, shape.ty)
    };
    match format {
        Format::Human => print_lines(driver::shapes(document).iter().map(row)),
        Format::Json => print_json(driver::shapes(document).iter().map(object)),
    }
}
