//! The flags of `run` that look into it: `--stop-at-nan`, `--print` and `--trace`.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::io::{Cursor, Write as _};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use mlir_analyzer_driver::Executed;
use mlir_analyzer_driver::debug::{Seen, ValuePlace, Watch};
use mlir_analyzer_interpreter::debug::{Keep, Summary};
use serde_json::json;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::files::{Input, is_standard_stream};
use super::{output, report};
use crate::Array;

/// How many elements `--print` shows.
const SHOWN: usize = 64;

#[derive(clap::Args)]
pub(super) struct Watching {
    /// Stop at the first op that makes a NaN or an infinity
    #[arg(long)]
    stop_at_nan: bool,
    /// Show a value, such as %12 or @loss:%12
    #[arg(long, value_name = "VALUE")]
    print: Vec<String>,
    /// Save every value to FILE.npz, or the statistics of each to FILE.json
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

impl Watching {
    pub(super) fn watch(&self) -> Result<Watch> {
        let has = |path: &Path, extension: &str| path.extension().is_some_and(|it| it == extension);
        let keep = match &self.trace {
            None => Keep::Nothing,
            Some(path) if has(path, "npz") => Keep::Tensors,
            Some(path) if has(path, "json") || is_standard_stream(path) => Keep::Ranges,
            Some(path) => bail!(
                "`--trace` writes values to an `.npz` file or statistics to a `.json` file, and `{}` is neither",
                path.display()
            ),
        };
        Ok(Watch { keep, chosen: self.print.clone(), stops_at_nan: self.stop_at_nan })
    }

    /// Whether standard output is taken by the trace.
    pub(super) fn traces_to_output(&self) -> bool {
        self.trace.as_deref().is_some_and(is_standard_stream)
    }

    /// A run that has stopped shows what it had computed by then.
    pub(super) fn report(&self, input: &Input, executed: &Executed) -> Result<()> {
        let chosen: Vec<_> = executed.values.iter().filter(|it| it.is_chosen).collect();
        let text = chosen.iter().map(|it| printed(it)).collect::<String>();
        if self.traces_to_output() {
            output::log(&text)?
        } else {
            output::print(&text)?
        }
        let is_shown = |wanted: &&String| {
            let name = wanted.rsplit(':').next().unwrap_or_default().trim_start_matches('%');
            chosen.iter().any(|it| {
                it.place
                    .name
                    .get(1..)
                    .is_some_and(|it| it == name || it.split('#').next() == Some(name))
            })
        };
        let missed = self.print.iter().filter(|it| !is_shown(it)).map(String::as_str).collect();
        report::note_names(
            "the run did not come to these values, or has them only within a reduction or the like",
            missed,
        );
        let has_nan =
            || executed.results.iter().flat_map(|it| &it.1).any(|it| Summary::of(it).nans > 0);
        if let Some(first) =
            executed.first_with_nan.as_ref().filter(|_| executed.nans.is_empty() && has_nan())
        {
            report::tell(&format!(
                "note: no op makes the NaN in the results; the first value that has one is {}",
                described(input, first)
            ));
        }
        match (&self.trace, self.watch()?.keep) {
            _ if executed.values.is_empty() && !executed.diagnostics.is_empty() => Ok(()),
            (Some(path), Keep::Tensors) => output::write_file(path, &archive(&executed.values)?),
            (Some(path), _) => output::write(path, &statistics(input, &executed.values)),
            (None, _) => Ok(()),
        }
    }
}

/// Such as `model.mlir:7:3: %1 = stablehlo.tanh, from net.py:4:8`.
pub(super) fn described(input: &Input, place: &ValuePlace) -> String {
    let (line, column) = input.file.document.position(place.range.start());
    let what = match place.op {
        Some(op) if place.name.is_empty() => op.to_string(),
        Some(op) => format!("{} = {op}", place.name),
        None => format!("the argument {}", place.name),
    };
    let from = place
        .source
        .as_ref()
        .or(place.layer.as_ref())
        .map_or(String::new(), |it| format!(", from {it}"));
    format!("{}:{line}:{column}: {what}{from}", input.name)
}

fn printed(Seen { place, record, .. }: &Seen) -> String {
    let mut text = String::new();
    for (time, tensor) in &record.tensors {
        let when = if record.times > 1 {
            format!(" ({} of {})", time + 1, record.times)
        } else {
            String::new()
        };
        let _ = writeln!(text, "{} {}{when} = {tensor:.SHOWN$}", place.function, place.name);
    }
    if let Some(mean) = record.summary.mean().filter(|_| record.summary.elements > 1) {
        let _ = writeln!(text, "  range {}; mean {}", record.summary, Summary::brief(mean));
    }
    if record.tensors.is_empty() {
        let _ = writeln!(text, "{} {} holds no tensor", place.function, place.name);
    }
    text
}

/// A name for each value that no other has, such as `main/%3`. Sibling regions may use one name.
fn keys(values: &[Seen]) -> Vec<String> {
    let mut taken = HashSet::new();
    let key = |Seen { place, .. }: &Seen| {
        let own = place
            .op
            .filter(|_| place.name.is_empty())
            .map_or(place.name.clone(), |op| op.to_string());
        let stem = format!("{}/{own}", place.function.trim_start_matches('@'));
        let mut all =
            (1..).map(|count| if count == 1 { stem.clone() } else { format!("{stem}~{count}") });
        all.find(|it| taken.insert(it.clone())).unwrap_or_default()
    };
    values.iter().map(key).collect()
}

fn archive(values: &[Seen]) -> Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (key, seen) in keys(values).into_iter().zip(values) {
        let numbers = seen
            .record
            .tensors
            .iter()
            .filter(|it| it.1.kind() != mlir_analyzer_interpreter::Kind::Text);
        for (index, (_, tensor)) in numbers.enumerate() {
            let bytes = Array(tensor.dequantize()?).to_npy()?;
            let options = SimpleFileOptions::default()
                .compression_method(CompressionMethod::Stored)
                .large_file(bytes.len() >> 31 > 0);
            let name = if seen.record.tensors.len() > 1 {
                format!("{key}/{index}.npy")
            } else {
                format!("{key}.npy")
            };
            archive.start_file(name, options)?;
            archive.write_all(&bytes)?;
        }
    }
    Ok(archive.finish()?.into_inner())
}

/// A list with one line for each value.
fn statistics(input: &Input, values: &[Seen]) -> String {
    let line = |Seen { place, record, .. }: &Seen| {
        let Summary { elements, nans, infinities, zeros, range, .. } = record.summary;
        let fields = json!({
            "function": place.function, "name": place.name, "op": place.op.map(|it| it.as_str()),
            "line": input.file.document.position(place.range.start()).0, "source": place.source, "layer": place.layer,
            "times": record.times, "elements": elements, "nans": nans, "infinities": infinities, "zeros": zeros,
            "min": range.map(|it| it.0), "max": range.map(|it| it.1), "mean": record.summary.mean(),
        });
        report::printable_json(fields.to_string())
    };
    format!("[\n{}\n]\n", values.iter().map(line).collect::<Vec<_>>().join(",\n"))
}
