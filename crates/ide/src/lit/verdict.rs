//! Whether a test passes, and where it fails.

use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_driver::lit::directives;
use mlir_analyzer_ir::Severity;
use mlir_analyzer_syntax::{TextRange, TextSize};
use regex::Regex;

use super::LitFile;
use super::runner::{Runner, obstacle};
use crate::text::shortened;
use crate::tools::{Mark, Refusal};

/// The lines of output that are shown before and after the nearest one.
const CONTEXT: usize = 3;
const LONGEST_QUOTED: usize = 400;

/// A note in which FileCheck points into its input.
static POINTER: LazyLock<Regex> = LazyLock::new(|| {
    let words = "possible intended match here|found here|'\\w+' match was here|scanning from here";
    Regex::new(&format!(r"^<stdin>:(\d+):(\d+): note: ({words})")).expect("the pattern is valid")
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    /// No line has failed, but not all have run, for this reason.
    Skipped(String),
}

pub struct Outcome {
    /// That of the test.
    pub range: TextRange,
    pub status: Status,
    pub marks: Vec<Mark>,
    /// Each command, and what it has written to standard error.
    pub log: String,
}

/// Gives each of FileCheck's errors the output at which it points, in the place of its notes.
pub(super) fn add_nearest_output(
    document: &Document,
    marks: &mut [Mark],
    errors: &str,
    input: &str,
) {
    let (errors, output) = (errors.lines().collect_vec(), input.lines().collect_vec());
    for mark in marks {
        let message = mark.message.lines().next().unwrap_or_default().to_owned();
        let place = format!(":{}:", document.line_column(mark.range.start()).line + 1);
        let is_own = |line: &&&str| line.contains(&place) && line.contains(&message);
        let notes = errors.iter().skip_while(|it| !is_own(it)).skip(1);
        let notes = notes.take_while(|it| !it.contains(": error: ")).collect_vec();
        let pointers = notes.iter().filter_map(|it| POINTER.captures(it));
        let nearest = pointers.min_by_key(|it| it[3].starts_with("scanning")).and_then(|it| {
            let (line, column) =
                (it[1].parse::<usize>().ok()?.checked_sub(1)?, it[2].parse().ok()?);
            // A scan that starts at the end of a line is about the next one.
            let line = line + usize::from(output.get(line)?.len() < column);
            Some(line.min(output.len() - 1))
        });
        let Some(nearest) = nearest else { continue };
        let quoted = |line: usize| shortened(output[line].to_owned(), LONGEST_QUOTED);
        let around = nearest.saturating_sub(CONTEXT)..output.len().min(nearest + CONTEXT + 1);
        let listed =
            around.map(|it| format!("\n{} {}", if it == nearest { '>' } else { ' ' }, quoted(it)));
        let values = notes.iter().filter_map(|it| it.split_once(": note: with "));
        let values = values.map(|(_, it)| format!("\nwith {it}")).join("");
        let own = quoted(nearest).trim().to_owned();
        mark.message = format!("{message}; nearest output: {own}{values}\n{}", listed.format(""));
        mark.mismatch = Some((document.slice(mark.range), own));
    }
}

impl LitFile<'_> {
    /// Runs all `RUN:` lines on the test at `offset`, up to the first that fails.
    pub fn test(&self, offset: TextSize) -> Result<Outcome, Refusal> {
        let range = self.test_range(offset);
        let mut outcome = self.test_on(range)?;
        match outcome.status {
            _ if range == self.document.range() => {}
            // A check may rest on another chunk, as on a variable of it. lit's own verdict counts.
            Status::Failed => {
                let whole = self.test_on(self.document.range())?;
                if whole.status != Status::Failed {
                    let log = format!("It fails alone, but the whole file passes.\n{}", whole.log);
                    outcome = Outcome { range, log, marks: Vec::new(), ..whole };
                }
            }
            Status::Passed if self.reaches_out(range) => {
                let whole = self.test_on(self.document.range())?;
                let mut errors = whole.marks.iter().filter(|it| it.severity == Severity::Error);
                if whole.status == Status::Failed && errors.all(|it| range.contains_range(it.range))
                {
                    let log =
                        format!("It passes alone, but fails in the whole file.\n{}", whole.log);
                    outcome = Outcome { range, log, ..whole };
                }
            }
            _ => {}
        }
        if outcome.status == Status::Failed {
            for condition in &self.script.conditions {
                outcome.log +=
                    &format!("lit may skip this test or expect it to fail: {condition}\n");
            }
            if self.script.conditions.iter().any(|it| it == "XFAIL: *") {
                let status = Status::Skipped("it fails, as `XFAIL: *` expects".into());
                return Ok(Outcome { status, marks: Vec::new(), ..outcome });
            }
        }
        Ok(outcome)
    }

    /// Some faults show only in the whole file: those of a `RUN:` line, and what a last `CHECK-NOT` forbids in the next chunk.
    fn reaches_out(&self, range: TextRange) -> bool {
        let (own, prefixes) = (
            self.document.slice(range),
            self.script.commands().flat_map(|it| it.prefixes()).collect_vec(),
        );
        let last = directives(&own, &prefixes)
            .pop()
            .map(|it| own[..it.range.end().into()].lines().next_back().unwrap_or_default());
        self.script.runs.iter().any(|it| range.contains_range(it.range))
            || last.is_some_and(|it| it.contains("-NOT"))
    }

    pub(super) fn test_on(&self, range: TextRange) -> Result<Outcome, Refusal> {
        if self.script.runs.is_empty() {
            return Err("the file has no `RUN:` line".to_owned().into());
        }
        let runs =
            self.script.runs.iter().map(|it| (it, obstacle(self.tools, it, false))).collect_vec();
        let runnable = runs.iter().filter(|(_, obstacle)| obstacle.is_none());
        self.confirm(runnable.flat_map(|(it, _)| it.commands.iter().flatten()))?;
        let (mut runner, mut status) = (Runner::new(self, range)?, Status::Passed);
        let mut may_lack_files = false;
        for (run, obstacle) in runs {
            let shares_files = run.text.contains("%t") || run.text.contains("%T");
            if let Some(obstacle) = obstacle {
                let line = self.document.line_column(run.range.start()).line + 1;
                let why = format!("line {line} is not run; {obstacle}");
                runner.log += &format!("{why}\n");
                may_lack_files |= shares_files;
                status = if status == Status::Passed { Status::Skipped(why) } else { status };
            } else if may_lack_files && shares_files {
                runner.log +=
                    &format!("not run, since it may need an earlier line: {}\n", run.text);
            } else if runner.run(run, run.commands.as_deref().unwrap_or_default())?.is_none() {
                status = Status::Failed;
                break;
            }
        }
        // Where a test passes, what it says is what it is meant to say.
        runner.marks.retain(|it| status == Status::Failed && it.severity == Severity::Error);
        Ok(Outcome { range, status, marks: runner.marks, log: runner.log })
    }
}
