//! Lit tests: the output of a chunk, its verdict, and its `CHECK` lines.

mod built_in;
mod capture;
mod risk;
mod runner;
mod update;
mod variables;
mod verdict;

use std::path::Path;

use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_driver::lit::{RunLine, Script};
use mlir_analyzer_rewrite::Catalog;
use mlir_analyzer_syntax::{TextRange, TextSize};

use self::built_in::Passes;
pub(crate) use self::runner::Obstacle;
use self::runner::{Runner, obstacle};
pub(crate) use self::variables::{rename_variable, variable_at};
pub use self::verdict::{Outcome, Status};
use crate::lenses::{Lens, LensKind};
use crate::tools::{Mark, Refusal, Tools, how_to_name};

const MOST_RUNS: usize = 8;

/// A chunk; or the whole file, if its `RUN:` lines do not split it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    pub name: String,
    pub range: TextRange,
}

/// A file with its `RUN:` lines, and the programs that may run them.
pub struct LitFile<'a> {
    document: &'a Document,
    /// Where it is saved; or only its name.
    path: &'a Path,
    tools: &'a Tools,
    script: Script,
}

impl<'a> LitFile<'a> {
    pub fn new(document: &'a Document, path: &'a Path, tools: &'a Tools) -> LitFile<'a> {
        LitFile { document, path, tools, script: Script::of(document) }
    }

    fn has_ops(&self, range: TextRange) -> bool {
        self.document.ops_near(range).next().is_some()
    }

    fn test_range(&self, offset: TextSize) -> TextRange {
        match self.script.splits_input() {
            true => self.document.chunk_at(offset).range,
            false => self.document.range(),
        }
    }

    pub fn tests(&self) -> Vec<Test> {
        let ranges = match self.script.splits_input() {
            _ if self.script.runs.is_empty() => return Vec::new(),
            true => self.document.chunks().iter().map(|it| it.range).collect(),
            false => vec![self.document.range()],
        };
        let named = self.document.listed_symbols().filter(|it| it.name.is_some());
        let symbols = named.sorted_by_key(|it| it.op_range.start()).collect_vec();
        let has_code =
            |range| self.document.slice(range).lines().any(|it| !crate::text::is_trivia(it));
        let test = |range: TextRange| {
            let [from, to] = [range.start(), range.end()]
                .map(|end| symbols.partition_point(|it| it.op_range.start() < end));
            let first = symbols[from..to].iter().min_by_key(|it| !it.has_code);
            let name = match first.and_then(|it| it.name.as_ref()) {
                _ if !self.script.splits_input() => "the whole file".into(),
                Some(name) => format!("@{name}"),
                None => format!("line {}", self.document.line_column(range.start()).line + 1),
            };
            Test { name, range }
        };
        ranges.into_iter().filter(|&it| self.has_ops(it) || has_code(it)).map(test).collect()
    }

    /// The lines whose output can be shown for a chunk: its own, or else those of the first.
    fn shown_runs(&self, chunk: TextRange) -> Vec<(&RunLine, Passes)> {
        let within = |range: TextRange| {
            let own = self.script.runs.iter().filter(|it| range.contains_range(it.range));
            let runs = own.filter_map(|it| Some((it, Passes::of(it)?)));
            runs.dedup_by(|a, b| a.1 == b.1).take(MOST_RUNS).collect_vec()
        };
        match within(chunk) {
            own if own.is_empty() => within(self.document.chunk_at(TextSize::default()).range),
            own => own,
        }
    }

    /// Only what can run has a lens. In the place of the rest is one that says what is missing.
    pub(crate) fn lenses(&self, catalog: &Catalog) -> impl Iterator<Item = Lens> {
        let obstacles =
            self.script.runs.iter().map(|it| obstacle(self.tools, it, false)).collect_vec();
        let can_test = obstacles.iter().any(Option::is_none);
        let can_update = can_test && self.script.commands().any(|it| it.is_file_check());
        let is_split = self.script.splits_input();
        let chunks = if self.script.runs.is_empty() { Vec::new() } else { self.document.chunks() };
        let chunks = chunks.into_iter().map(|it| it.range).filter(|&it| self.has_ops(it));
        chunks.enumerate().flat_map(move |(number, chunk)| {
            let (mut kinds, mut missing) = (Vec::new(), Vec::new());
            for (index, (run, passes)) in self.shown_runs(chunk).into_iter().enumerate() {
                match obstacle(self.tools, run, true) {
                    Some(obstacle) if passes.steps(catalog).is_err() => missing.push(obstacle),
                    _ => kinds.push(LensKind::Run { index, title: passes.title(catalog) }),
                }
            }
            if is_split || number == 0 {
                kinds.extend(can_test.then_some(LensKind::Test));
                kinds.extend(can_update.then_some(LensKind::UpdateChecks));
                missing.extend(obstacles.iter().flatten().cloned());
            }
            kinds.extend(missing.into_iter().find_map(|it| match it {
                Obstacle::Unnamed(tool) => Some(LensKind::NameTool { tool }),
                Obstacle::NeedsLit(_) => None,
            }));
            kinds.into_iter().map(move |kind| Lens { range: TextRange::empty(chunk.start()), kind })
        })
    }

    /// What the chunk at `offset` prints under its `RUN:` line of that index, with the diagnostics
    /// as comments. The built-in passes stand in for a program that the user has not named.
    pub fn output(
        &self,
        catalog: &Catalog,
        offset: TextSize,
        index: usize,
    ) -> Result<(String, Vec<Mark>), Refusal> {
        let chunk = self.document.chunk_at(offset);
        let run = self.shown_runs(chunk.range).into_iter().nth(index);
        let (run, passes) = run.ok_or_else(|| "there is no such `RUN:` line".to_owned())?;
        if let Some(obstacle) = obstacle(self.tools, run, true) {
            let steps =
                passes.steps(catalog).map_err(|why| format!("{why} of ours; {obstacle}"))?;
            return Ok((passes.run(self.document, chunk, &steps)?, Vec::new()));
        }
        let commands = runner::before_checks(run);
        self.confirm(commands)?;
        let mut runner = Runner::new(self, chunk.range)?;
        let output = runner.run(run, commands)?.unwrap_or_default();
        let log = runner.log.lines().map(|line| format!("// {line}\n")).join("");
        Ok((log + &output, runner.marks))
    }
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Obstacle::Unnamed(name) => f.write_str(&how_to_name(name)),
            Obstacle::NeedsLit(why) => write!(f, "only lit can run this line: {why}"),
        }
    }
}
