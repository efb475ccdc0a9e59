//! What `shapes` and `deadness` share: a long list on standard output, for people or as JSON.

use std::io::{self, BufWriter, Write};

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::Value;

use super::report;

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum Format {
    /// A line for each value
    #[default]
    Human,
    Json,
}

/// Each item is written as it comes, since there may be millions.
fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    write(&mut output).and_then(|()| output.flush()).context("cannot write to standard output")
}

pub(super) fn print_lines(mut lines: impl Iterator<Item = String>) -> Result<()> {
    stream(|output| lines.try_for_each(|line| writeln!(output, "{}", report::printable(&line))))
}

pub(super) fn print_json(items: impl Iterator<Item = Value>) -> Result<()> {
    stream(|output| {
        write!(output, "[")?;
        for (index, item) in items.enumerate() {
            let item = report::printable_json(item.to_string());
            write!(output, "{}{item}", if index == 0 { "" } else { ",\n" })?;
        }
        writeln!(output, "]")
    })
}
