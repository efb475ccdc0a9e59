//! Previews of the passes of the user's program, in the user's own text.

use std::ops::Range;
use std::path::PathBuf;

use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_ir::{Attr, Body, Mapping, Op, Place, Severity};
use mlir_analyzer_syntax::{TextRange, TextSize};
use rustc_hash::FxHashSet;

use super::excerpt::Excerpt;
use super::lineage::{headings, inherit};
use super::passes::flag_for;
use super::{Ending, Invocation, Mark, Refusal, Tools, failure_mark, marks_in};
use crate::preview::{LONGEST_PREVIEWED, Preview, function_at};
use crate::reprint::{Original, Style};
use crate::text::{line_edits, with_line_ends};
use crate::trial::Trial;

/// Aliases are spelled out, since the program numbers them anew each time.
const FLAGS: [&str; 2] = ["--allow-unregistered-dialect", "--mlir-print-local-scope"];
const STANDARD_INPUT: &str = "<stdin>";

/// A program's output after each of some steps, the first of which runs no pass.
pub struct ToolPreview<'a> {
    document: &'a Document,
    tools: &'a Tools,
    name: &'a str,
    program: PathBuf,
    offset: TextSize,
    steps: &'a [String],
    shown: Range<usize>,
    /// Whether the function at `offset` can be shown alone.
    is_local: bool,
    excerpt: Excerpt,
    outputs: Vec<String>,
    marks: Vec<Mark>,
}

/// The names of the symbols around an op, and its own.
fn path_of(op: Op<'_>) -> Vec<&str> {
    let mut path = op.ancestors().filter_map(Op::symbol_name).collect_vec();
    path.reverse();
    path
}

fn copy_of<'a>(ops: impl Iterator<Item = Op<'a>>) -> Body {
    let (mut body, mut mapping) = (Body::default(), Mapping::default());
    let end = Place::End(body.top().id());
    ops.for_each(|op| _ = body.copy_op(op, end, &mut mapping));
    body.bind_imports();
    body
}

/// The module that is all of a body.
fn wrapper(body: &Body) -> Option<Op<'_>> {
    body.top().ops().exactly_one().ok().filter(|it| it.is("builtin.module"))
}

impl<'a> ToolPreview<'a> {
    /// Runs the program `name` on the function at `offset`; or on its chunk, if the steps reach
    /// beyond the function.
    pub fn run(
        document: &'a Document,
        (tools, name): (&'a Tools, &'a str),
        offset: TextSize,
        steps: &'a [String],
        shown: Range<usize>,
    ) -> Result<ToolPreview<'a>, Refusal> {
        let chunk = document.chunk_at(offset).range;
        let function = function_at(document, offset).map(|(_, range)| range);
        let mut it = ToolPreview {
            program: tools.program(name)?,
            excerpt: Excerpt::new(document, chunk, function),
            is_local: function.is_some(),
            steps: &steps[..shown.end],
            outputs: Vec::new(),
            marks: Vec::new(),
            document,
            tools,
            name,
            offset,
            shown,
        };
        it.run_steps()?;
        if it.is_local && !it.stays_local() {
            (it.is_local, it.excerpt) = (false, Excerpt::new(document, chunk, None));
            it.run_steps()?;
        }
        Ok(it)
    }

    fn invocation(&self, steps: &[String]) -> Invocation {
        let flags = FLAGS.into_iter().map(String::from);
        let arguments = steps.iter().map(|it| flag_for(it)).chain(flags).collect();
        Invocation { program: self.program.clone(), arguments, merges_errors: false }
    }

    /// What has been run for the steps that are shown.
    pub fn commands(&self) -> Vec<String> {
        self.steps[self.shown.clone()].chunks(1).map(|it| self.invocation(it).to_string()).collect()
    }

    fn range(&self) -> TextRange {
        let function = function_at(self.document, self.offset).filter(|_| self.is_local);
        function.map_or(self.document.chunk_at(self.offset).range, |(_, range)| range)
    }

    /// Each step reads what the last one prints with locations, so that its diagnostics are still
    /// about the file's lines.
    fn run_steps(&mut self) -> Result<(), Refusal> {
        if self.excerpt.text.len() > LONGEST_PREVIEWED as usize {
            return Err(format!("a preview covers at most {} MB", LONGEST_PREVIEWED >> 20).into());
        }
        (self.outputs, self.marks) = (Vec::new(), Vec::new());
        let mut input = self.excerpt.text.clone();
        for index in 0..=self.steps.len() {
            let mut invocation = self.invocation(&self.steps[index.saturating_sub(1)..index]);
            let (output, marks) = self.call(&invocation, &input)?;
            self.outputs.push(output);
            self.marks.extend(marks.into_iter().filter(|_| index > self.shown.start));
            if index > 0 && index < self.steps.len() {
                invocation.arguments.retain(|it| it != FLAGS[1]);
                invocation.arguments.push("--mlir-print-debuginfo".into());
                input = self.call(&invocation, &input)?.0;
            }
        }
        Ok(())
    }

    fn call(&self, invocation: &Invocation, input: &str) -> Result<(String, Vec<Mark>), Refusal> {
        let finished = self.tools.run_memoized(invocation, input)?;
        let (document, said) = (self.document, (self.name, finished.errors.as_str()));
        let line_of = |line| self.excerpt.lines.get(line).copied();
        let mut marks = marks_in(document, said, STANDARD_INPUT, line_of);
        if finished.ending == Ending::Exited(0) {
            return Ok((String::from_utf8_lossy(&finished.output).into_owned(), marks));
        }
        marks.retain(|it| it.severity == Severity::Error);
        if marks.is_empty() || !matches!(finished.ending, Ending::Exited(_)) {
            let at = function_at(document, self.offset).map_or(self.offset, |(_, it)| it.start());
            marks.insert(0, failure_mark(document, said, &finished.ending, at));
        }
        let line = document.line_column(marks[0].range.start()).line + 1;
        let words = marks[0].message.lines().take(2).join(": ");
        Err(Refusal::Failed { reason: format!("line {line}: {words} ({invocation})"), marks })
    }

    fn read(&self, output: &str) -> Option<Body> {
        self.document.alike("").parse_at(TextSize::default(), output)
    }

    fn function_in<'b>(&self, body: &'b Body) -> Option<Op<'b>> {
        let (function, _) = function_at(self.document, self.offset)?;
        let path = self.document.function_op(function)?.listed().path;
        let is_meant = |op: &Op<'_>| {
            op.symbol_name().is_some() && op.entry(0).is_some() && path_of(*op).iter().eq(&path)
        };
        body.walk().filter(is_meant).exactly_one().ok()
    }

    /// Whether the function would fit into the file as it is after each step, and has not been
    /// changed in the belief that it has no more callers.
    fn stays_local(&self) -> bool {
        let outline = |output: &String| {
            let body = self.read(output)?;
            let function = self.function_in(&body)?;
            let mut headings = headings(&body, self.document.registry());
            let own = headings.remove(&function.id())?;
            let around = function.ancestors().filter_map(Op::block).flat_map(|it| it.ops());
            let others: FxHashSet<_> = around.filter_map(|it| headings.remove(&it.id())).collect();
            Some((function.symbol_name()?.to_owned(), own, others))
        };
        let Some((name, own, others)) = outline(&self.outputs[0]) else { return false };
        let is_used = self.excerpt.hides_use_of(self.document, &name);
        let is_private = own.contains("private") || own.contains("internal");
        let fits = |output| {
            outline(output).is_some_and(|(_, new, around)| {
                // What it calls was sent, and may call it in turn.
                (new == own || !is_used && others.len() < 2) && around.is_subset(&others)
            })
        };
        !(is_used && is_private) && self.outputs[1..].iter().all(fits)
    }

    /// The part of an output that stands for the text of `source`.
    fn subject_in(&self, output: &str, source: &Body) -> Option<Body> {
        let body = self.read(output)?;
        if self.is_local {
            return Some(copy_of(self.function_in(&body).into_iter()));
        }
        let is_implicit = |it: &Op<'_>| wrapper(source).is_none() && it.attrs().is_empty();
        match wrapper(&body).filter(is_implicit) {
            Some(module) => Some(copy_of(module.entry(0).into_iter().flat_map(|it| it.ops()))),
            None => Some(body),
        }
    }

    /// The text of `original` after each number of steps. The program confirms that it reads a
    /// text as it does its own output.
    fn in_own_words(&self, original: &Original<'_>, source: &Body) -> Option<[String; 2]> {
        let mut stages: Vec<Body> = Vec::new();
        for output in &self.outputs {
            let mut body = self.subject_in(output, source)?;
            inherit(stages.last().unwrap_or(source), &mut body, self.document.registry());
            stages.push(body);
        }
        let meaning = |output: &str| {
            let body = self.subject_in(output, source)?;
            let options =
                mlir_analyzer_syntax::PrintOptions { local_scope: true, ..Default::default() };
            Some(mlir_analyzer_syntax::print_ops(&body, self.document.registry(), options).text)
        };
        let side = |stage: usize| {
            let wanted = meaning(&self.outputs[stage]);
            if stage == 0 || wanted == meaning(&self.outputs[0]) {
                return Some(original.text.clone());
            }
            let is_faithful = |text: &String| {
                // The program numbers `distinct[0]` anew, and the rest of the file has its own numbers.
                let numbered = |text: &str| {
                    text.lines()
                        .filter(|it| it.contains("distinct["))
                        .map(|it| it.trim().to_owned())
                        .collect()
                };
                let [new, old]: [FxHashSet<_>; 2] = [numbered(text), numbered(&original.text)];
                if !new.is_subset(&old) {
                    return false;
                }
                let input = self.excerpt.with(self.document, original.range, text);
                self.call(&self.invocation(&[]), &input).is_ok_and(|(it, _)| meaning(&it) == wanted)
            };
            let styles = [Style::Kept, Style::Custom].into_iter();
            styles
                .map(|it| original.reprint_foreign(&stages[0], &stages[stage], it))
                .find(is_faithful)
        };
        Some([side(self.shown.start)?, side(self.shown.end)?])
    }

    pub fn preview(&self) -> Preview {
        let document = self.document;
        let function =
            function_at(document, self.offset).filter(|_| self.is_local).map(|(it, _)| it);
        let source = match function {
            Some(function) => document.function_body(function).clone(),
            None => document.start_rewrite(document.chunk_at(self.offset)).body,
        };
        let original = Original::new(document, self.range(), &source);
        let mut remarks = self.marks.iter().map(|it| (it.range, it.message.clone())).collect_vec();
        let (edits, [before, after]) = match self.in_own_words(&original, &source) {
            Some(sides) => (line_edits(original.range.start(), &original.text, &sides[1]), sides),
            None => {
                let why = "this is the program's own text, which cannot be applied to the file";
                remarks.insert(0, (TextRange::empty(original.range.start()), why.into()));
                let [before, after] =
                    [self.shown.start, self.shown.end].map(|it| &self.outputs[it]);
                let after = crate::renumbered_like(&document.alike(before), &document.alike(after));
                (Vec::new(), [before.clone(), after])
            }
        };
        let name = function.and_then(|it| document.function_op(it)?.symbol_name());
        Preview {
            subject: name.map_or("module".into(), |name| Attr::symbol(name).to_string()),
            range: original.range,
            before,
            after,
            edits: with_line_ends(document, edits),
            remarks,
            patterns: Default::default(),
        }
    }

    pub fn trial(&self) -> Trial {
        let sides = [self.shown.start, self.shown.end].map(|it| self.read(&self.outputs[it]));
        Trial::of_sides(self.document, self.offset, sides)
    }
}
