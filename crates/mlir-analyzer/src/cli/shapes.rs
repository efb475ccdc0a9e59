//! `mlir-analyzer shapes`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use mlir_analyzer_driver::{self as driver, ValueShape};
use mlir_analyzer_ide::{self as ide, Code, Options, Severity};
use serde_json::{Value, json};

use super::files::Input;
use super::listing::{Format, print_json, print_lines};
use super::{Status, report};
use crate::{File, Summary, Total};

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
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let mut input = Input::open(&arguments.file, Options::default())?;
    driver::assume_shapes(&mut input.file.document, &arguments.arguments)
        .map_err(|why| anyhow!("--arg {why}"))?;
    let mut diagnostics = driver::diagnostics(&input.file.document);
    diagnostics
        .retain(|it| it.code.severity() == Severity::Error || it.code == Code::ShapeConflict);
    diagnostics.extend(input.refusal.clone());
    let print = if arguments.summary { print_summaries } else { print_values };
    print(&input.file, arguments.format)?;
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

fn print_summaries(file: &File, format: Format) -> Result<()> {
    let summaries = file.functions().into_iter().filter_map(|it| Some((it.name(), it.summary()?)));
    match format {
        Format::Human => print_lines(summaries.flat_map(|(name, it)| summary_lines(name, it))),
        Format::Json => print_json(summaries.map(|(name, it)| summary_object(name, &it))),
    }
}

fn summary_object(name: &str, it: &Summary) -> Value {
    let total = |it: Total| json!({"known": it.known, "partial": it.is_partial});
    let ops: Value = it.ops.iter().map(|(op, &count)| (*op, count)).collect();
    let [parameters, flops, peak] = [it.parameters, it.flops, it.peak_bytes].map(total);
    json!({"function": name, "ops": ops, "parameters": parameters, "flops": flops, "peak_bytes": peak})
}

fn summary_lines(name: &str, it: Summary) -> Vec<String> {
    let total = |label: &str, Total { known, is_partial }| {
        format!("  {label}: {}{known}", if is_partial { "at least " } else { "" })
    };
    let mut lines = vec![
        format!("@{}", name.escape_debug()),
        total("parameters", it.parameters),
        total("FLOPs", it.flops),
        total("peak live bytes", it.peak_bytes),
        format!("  ops: {}", it.ops.values().sum::<usize>()),
    ];
    let mut ops: Vec<_> = it.ops.into_iter().collect();
    ops.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    lines.extend(ops.iter().map(|(op, count)| format!("  {count:>8} {}", op.escape_debug())));
    lines
}
