//! Writing a test's directives anew from its output.

use std::collections::BTreeMap;

use itertools::Itertools;
use mlir_analyzer_driver::lit::{Command, RunLine, directives, lines_of};
use mlir_analyzer_syntax::{TextRange, TextSize, comment_start};

use super::capture::{Block, Matching, blocks};
use super::runner::{Runner, before_checks, obstacle};
use super::{LitFile, Status};
use crate::text::{Edit, apply_edits, indentation, is_trivia, line_edits, size, with_line_ends};
use crate::tools::{Mark, Refusal};

/// What one call of FileCheck reads.
struct Checked<'a> {
    check: &'a Command,
    output: String,
}

fn failed(what: &str, marks: Vec<Mark>) -> Refusal {
    let first = marks.first().and_then(|it| it.message.lines().next()).unwrap_or_default();
    Refusal::Failed { reason: format!("{what}: {first}"), marks }
}

/// A line without the directive that starts at `at`; `None` if nothing else is on it.
fn without_directive(line: &str, at: usize) -> Option<&str> {
    let rest = line[..at].trim_end();
    let code =
        comment_start(rest).filter(|&start| rest[start..].trim_matches(['/', ' ']).is_empty());
    Some(code.map_or(rest, |start| rest[..start].trim_end())).filter(|it| !it.is_empty())
}

impl LitFile<'_> {
    /// The edits after which the test at `offset` checks for what it prints now.
    pub fn update_checks(&self, offset: TextSize) -> Result<Vec<Edit>, Refusal> {
        let range = self.test_range(offset);
        let old = self.document.slice(range);
        let mut runner = Runner::new(self, range)?;
        let all = self.outputs(&mut runner, &old)?;
        let (own, temporary) = (self.document.alike(&old), runner.folder().to_string_lossy());
        let mut written = Vec::new();
        for (prefix, Checked { check, output }) in choose_prefixes(&all, &old)? {
            let named = crate::renumbered_like(&own, &self.document.alike(output));
            let matching = Matching {
                full_lines: check.has_flag("match-full-lines"),
                strict_blanks: check.has_flag("strict-whitespace"),
            };
            written.push(blocks((output, &named), prefix, matching, &temporary));
        }
        let prefixes = all.iter().flat_map(|it| it.check.prefixes()).collect_vec();
        let new = self.with_blocks(range, &old, &prefixes, written);
        let edits = line_edits(range.start(), &old, &new);
        let edited = self.document.alike(&apply_edits(&self.document.text(), &edits));
        let updated = LitFile::new(&edited, self.path, self.tools);
        let outcome = updated.test(range.start())?;
        if outcome.status == Status::Failed {
            let why = outcome.marks.first().and_then(|it| it.message.lines().next());
            return Err(format!("the test would still fail: {}", why.unwrap_or_default()).into());
        }
        let fails = |it: &LitFile<'_>| {
            it.test_on(it.document.range()).map(|it| it.status == Status::Failed)
        };
        if range != self.document.range() && fails(&updated)? && !fails(self)? {
            return Err("the checks of another chunk rest on these, and would fail"
                .to_owned()
                .into());
        }
        Ok(with_line_ends(self.document, edits))
    }

    /// Those for the prefixes that the test uses, or for all if it has no directive yet.
    fn outputs<'a>(
        &'a self,
        runner: &mut Runner<'_>,
        text: &str,
    ) -> Result<Vec<Checked<'a>>, Refusal> {
        let is_used = |it: &Command| !directives(text, &it.prefixes()).is_empty();
        let has_checks = self.script.commands().any(is_used);
        let wanted = |run: &'a RunLine| run.file_checks().find(|it| !has_checks || is_used(it));
        let last = self.script.runs.iter().rposition(|it| wanted(it).is_some());
        let last = last.ok_or_else(|| "no `RUN:` line calls FileCheck".to_owned())?;
        let is_needed = |it: &&'a RunLine| wanted(it).is_some() || it.text.contains("%t");
        let runs = self.script.runs[..=last].iter().filter(is_needed).collect_vec();
        if let Some(obstacle) = runs.iter().find_map(|it| obstacle(self.tools, it, false)) {
            return Err(obstacle.to_string().into());
        }
        let runnable =
            self.script.runs.iter().filter(|it| obstacle(self.tools, it, false).is_none());
        self.confirm(runnable.flat_map(|it| it.commands.iter().flatten()))?;
        let mut all = Vec::new();
        for run in runs {
            let commands = before_checks(run);
            let Some(output) = runner.run(run, commands)? else {
                return Err(failed(
                    "there is no output to check",
                    std::mem::take(&mut runner.marks),
                ));
            };
            let Some(check) = wanted(run) else { continue };
            let is_plain = commands.last().is_some_and(|it| it.is_piped)
                && check.arguments.iter().any(|it| it == "%s")
                && run.file_checks().count() == 1;
            if !is_plain {
                return Err("only the checks of a line `… | FileCheck %s` can be written"
                    .to_owned()
                    .into());
            }
            if output.trim().is_empty() {
                return Err("the test prints nothing that could be checked".to_owned().into());
            }
            all.push(Checked { check, output });
        }
        Ok(all)
    }

    /// `old` without the directives of `prefixes`, and with each block above its symbol.
    fn with_blocks(
        &self,
        range: TextRange,
        old: &str,
        prefixes: &[&str],
        all: Vec<Vec<Block>>,
    ) -> String {
        let lines = lines_of(old).collect_vec();
        let line_at = |offset: TextSize| lines.partition_point(|it| it.0 <= offset) - 1;
        let stale = directives(old, prefixes).into_iter().map(|it| it.range.start());
        let stale: BTreeMap<_, _> = stale.map(|at| (line_at(at), at)).collect();
        // An `expected-error @+1` stays next to its line.
        let above = |mut line: usize| {
            let announces = |it: &str| is_trivia(it) && it.contains("expected-");
            while line > 0 && announces(lines[line - 1].1) {
                line -= 1;
            }
            line
        };
        let is_code = |it: &(TextSize, &str)| !is_trivia(it.1);
        let first = above(lines.iter().position(is_code).unwrap_or_default());
        let symbols = self.document.listed_symbols().filter(|it| range.contains_range(it.op_range));
        let places =
            symbols.filter_map(|it| Some((it.name?, line_at(it.op_range.start() - range.start()))));
        let places = places.into_group_map();
        let mut added = BTreeMap::<usize, Vec<String>>::new();
        for blocks in all {
            let (mut place, mut seen) = (first, None);
            for Block { symbol, lines } in blocks {
                // Directives must stay in the order of the output.
                let own = symbol.and_then(|it| places.get(it.as_str())).into_iter().flatten();
                if let Some(&line) = own.filter(|&&it| Some(it) > seen).min() {
                    (place, seen) = (above(line).max(place), Some(line));
                }
                added.entry(place).or_default().extend(lines);
            }
        }
        let end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let mut new = String::new();
        for (index, (whole, &(start, line))) in old.split_inclusive('\n').zip(&lines).enumerate() {
            for directive in added.remove(&index).unwrap_or_default() {
                new.extend([indentation(line), &directive, end]);
            }
            match stale.get(&index).map(|&at| without_directive(line, (at - start).into())) {
                None => new += whole,
                Some(Some(rest)) => new
                    .extend([rest, &whole[TextRange::new(size(line.len()), TextSize::of(whole))]]),
                Some(None) => {}
            }
        }
        new
    }
}

/// For each call, a prefix that only calls with the same output have. One that is in use comes first.
fn choose_prefixes<'a>(
    all: &'a [Checked<'a>],
    text: &str,
) -> Result<Vec<(&'a str, &'a Checked<'a>)>, String> {
    let users = |prefix| all.iter().filter(move |it| it.check.prefixes().contains(&prefix));
    let mut chosen: Vec<(&str, &Checked<'_>)> = Vec::new();
    for call in all {
        let is_served = |it: &Checked<'_>| {
            chosen.iter().any(|(prefix, _)| it.check.prefixes().contains(prefix))
        };
        if is_served(call) {
            continue;
        }
        let fits =
            |&prefix: &&'a str| users(prefix).all(|it| it.output == call.output && !is_served(it));
        let fitting = call.check.prefixes().into_iter().filter(fits);
        let prefix = fitting.min_by_key(|it| directives(text, &[it]).is_empty()).ok_or_else(|| {
            let shared = call.check.prefixes().join("`, `");
            format!("`RUN:` lines with different outputs share `{shared}`; give each a prefix of its own")
        })?;
        chosen.push((prefix, call));
    }
    Ok(chosen)
}
