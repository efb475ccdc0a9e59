//! `mlir-analyzer shapes`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use mlir_analyzer_ide::{
    self as ide, Code, Document, Options, Severity, Summary, Total, ValueShape,
};
use serde_json::{Value, json};

use super::files::Input;
use super::{Status, report};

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

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// A line for each value
    #[default]
    Human,
    Json,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let mut input = Input::open(&arguments.file, Options::default())?;
    ide::assume_shapes(&mut input.document, &arguments.arguments)
        .map_err(|why| anyhow!("--arg {why}"))?;
    let mut diagnostics = ide::diagnostics(&input.document);
    diagnostics
        .retain(|it| it.code.severity() == Severity::Error || it.code == Code::ShapeConflict);
    diagnostics.extend(input.refusal.clone());

    let mut output = BufWriter::new(io::stdout().lock());
    let write = if arguments.summary { write_summaries } else { write_values };
    write(&mut output, &input.document, arguments.format)
        .and_then(|()| output.flush())
        .context("cannot write to standard output")?;
    report::show(&input, &diagnostics)?;
    std::mem::forget(input);
    Ok(Status::faulty_if(diagnostics.iter().any(|it| it.severity == Severity::Error)))
}

fn write_values(output: &mut impl Write, document: &Document, format: Format) -> io::Result<()> {
    let shapes = ide::shapes(document);
    let line = |shape: &ValueShape| document.line_column(shape.range.start()).line + 1;
    if let Format::Json = format {
        let object = |shape: &ValueShape| {
            let symbols =
                shape.symbols.iter().map(|(axis, size)| json!({"axis": axis, "size": size}));
            let mut object = json!({"line": line(shape), "name": shape.name, "type": shape.ty});
            if !shape.symbols.is_empty() {
                object["symbols"] = symbols.collect();
            }
            object
        };
        return write_array(output, shapes.iter().map(object));
    }
    for shape in &shapes {
        let remarks = shape.remarks().join(", ");
        let gap = if remarks.is_empty() { "" } else { "  // " };
        let row = format!("{}: {} : {}{gap}{remarks}", line(shape), shape.name, shape.ty);
        writeln!(output, "{}", report::printable(&row))?;
    }
    Ok(())
}

fn write_summaries(output: &mut impl Write, document: &Document, format: Format) -> io::Result<()> {
    let summaries = ide::summaries(document);
    if let Format::Json = format {
        let total = |it: Total| json!({"known": it.known, "partial": it.is_partial});
        let object = |(name, it): &(String, Summary)| {
            let ops: Value = it.ops.iter().map(|(op, &count)| (op.as_str(), count)).collect();
            let [parameters, flops, peak] = [it.parameters, it.flops, it.peak_bytes].map(total);
            json!({"function": name, "ops": ops, "parameters": parameters, "flops": flops, "peak_bytes": peak})
        };
        return write_array(output, summaries.iter().map(object));
    }
    for (name, it) in summaries {
        writeln!(output, "@{}", name.escape_debug())?;
        for (label, total) in
            [("parameters", it.parameters), ("FLOPs", it.flops), ("peak live bytes", it.peak_bytes)]
        {
            writeln!(
                output,
                "  {label}: {}{}",
                if total.is_partial { "at least " } else { "" },
                total.known
            )?;
        }
        writeln!(output, "  ops: {}", it.ops.values().sum::<usize>())?;
        let mut ops: Vec<_> = it.ops.into_iter().collect();
        ops.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        ops.iter()
            .try_for_each(|(op, count)| writeln!(output, "  {count:>8} {}", op.escape_debug()))?;
    }
    Ok(())
}

/// One item at a time, since there may be millions.
fn write_array(output: &mut impl Write, items: impl Iterator<Item = Value>) -> io::Result<()> {
    write!(output, "[")?;
    for (index, item) in items.enumerate() {
        let item = report::printable_json(item.to_string());
        write!(output, "{}{item}", if index == 0 { "" } else { ",\n" })?;
    }
    writeln!(output, "]")
}
