//! `mlir-analyzer query`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use mlir_analyzer_ide::Options;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::files::{self, Input};
use super::listing::{Format, print_json, print_lines};
use super::{Refused, Status, report};
use crate::{Error, Match, Pattern};

/// The line of a constant may run to megabytes.
const LONGEST_LINE: usize = 240;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Such as 'tf.Relu(tf.BiasAdd(tf.Conv2D {padding = SAME}, *)) [rank = 4]'
    pattern: String,
    /// Files, folders to search for .mlir files, or `-` for standard input
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Print only how many ops match
    #[arg(long, short, conflicts_with = "format")]
    count: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// What one file gives, of which a format needs one part.
#[derive(Default)]
struct Searched {
    count: usize,
    lines: Vec<String>,
    objects: Vec<Value>,
    is_damaged: bool,
    /// Why the pattern may have found nothing.
    advice: Option<String>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let pattern: Pattern = arguments.pattern.parse().map_err(|error| match &error {
        Error::InvalidPattern { column, .. } => anyhow!(
            "{error}\n  {}\n  {:>column$}",
            arguments.pattern.replace(['\n', '\t'], " "),
            "^"
        ),
        _ => error.into(),
    })?;
    let paths = files::expand_some(&arguments.paths)?;
    let search = |path: &PathBuf| arguments.search(path, &pattern, paths.len() == 1);
    let outcomes: Vec<_> = if paths.len() == 1 {
        vec![search(&paths[0])]
    } else {
        paths.par_iter().map(search).collect()
    };
    let (all, failures): (Vec<Searched>, Vec<anyhow::Error>) =
        itertools::Itertools::partition_result(outcomes.into_iter());
    let count: usize = all.iter().map(|it| it.count).sum();
    if let Some(advice) = all.iter().find_map(|it| it.advice.as_ref()).filter(|_| count == 0) {
        report::tell(&format!("note: {advice}"));
    }
    if let damaged @ 1.. = all.iter().filter(|it| it.is_damaged).count() {
        report::tell(&format!(
            "note: there are syntax errors in {}, which may hide matches",
            mlir_analyzer_ide::count(damaged, "file")
        ));
    }
    match arguments.format {
        _ if arguments.count => print_lines([count.to_string()].into_iter()),
        Format::Human => print_lines(all.into_iter().flat_map(|it| it.lines)),
        Format::Json => print_json(all.into_iter().flat_map(|it| it.objects)),
    }?;
    failures.iter().filter(|it| !it.is::<Refused>()).for_each(report::complain);
    // Status 1 would say that nothing matches.
    anyhow::ensure!(
        failures.is_empty(),
        "{} could not be searched",
        mlir_analyzer_ide::count(failures.len(), "file")
    );
    Ok(Status::faulty_if(count == 0))
}

impl Arguments {
    fn search(&self, path: &Path, pattern: &Pattern, is_alone: bool) -> Result<Searched> {
        let input =
            Input::open_unchecked(path, Options { parallel: is_alone, ..Options::default() })?;
        let found = input.file.matches(pattern);
        let mut searched = Searched { count: found.len(), ..Searched::default() };
        let document = &input.file.document;
        let text = if self.count || found.is_empty() {
            String::new()
        } else {
            document.slice(document.range())
        };
        let mut cursor = Cursor { text: &text, offset: 0, line_start: 0, line: 1, column: 1 };
        match self.format {
            _ if self.count => {}
            Format::Human => {
                searched.lines = found.iter().map(|it| cursor.line(&input.name, it)).collect()
            }
            Format::Json => {
                searched.objects = found.iter().map(|it| cursor.object(&input.name, it)).collect()
            }
        }
        searched.advice = found.is_empty().then(|| pattern.0.doubt(document.registry())).flatten();
        searched.is_damaged = document.has_syntax_errors();
        if is_alone {
            input.abandon();
        }
        Ok(searched)
    }
}

/// Follows matches through the text, which is quicker than looking up each of very many.
struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    line_start: usize,
    line: usize,
    column: usize,
}

impl Cursor<'_> {
    fn move_to(&mut self, found: &Match<'_>) {
        let offset = found.op.in_file().map_or(0, |op| op.name_range().start().into());
        if offset < self.offset {
            (self.offset, self.line_start, self.line, self.column) = (0, 0, 1, 1);
        }
        let passed = &self.text[self.offset..offset];
        if let Some(last) = passed.rfind('\n') {
            self.line += passed.bytes().filter(|&byte| byte == b'\n').count();
            (self.line_start, self.column) = (self.offset + last + 1, 1);
        }
        self.column += self.text[self.offset.max(self.line_start)..offset].chars().count();
        self.offset = offset;
    }

    fn line(&mut self, file: &str, found: &Match<'_>) -> String {
        self.move_to(found);
        let rest = self.text[self.line_start..].trim_start();
        let start = &rest[..rest.floor_char_boundary(LONGEST_LINE)];
        let (shown, is_whole) =
            start.split_once('\n').map_or((start, start.len() == rest.len()), |it| (it.0, true));
        format!(
            "{file}:{}:{}: {}{}",
            self.line,
            self.column,
            shown.trim_end(),
            if is_whole { "" } else { "…" }
        )
    }

    fn object(&mut self, file: &str, found: &Match<'_>) -> Value {
        self.move_to(found);
        let mut object =
            json!({"file": file, "line": self.line, "column": self.column, "op": found.op.name()});
        if !found.captures.is_empty() {
            object["captures"] =
                found.captures.iter().map(|(name, value)| (*name, value.name())).collect();
        }
        object
    }
}
