//! Running a pipeline on a whole file and printing the result, as `mlir-opt` does.

mod location_limits;
mod location_names;
mod locations;

use std::cell::{LazyCell, RefCell};

use mlir_analyzer_binary::write_bytecode;
use mlir_analyzer_binary::write_tflite;
use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_interpreter::{FunctionVerdict, Tensor, ValidationOptions, validate};
use mlir_analyzer_ir::Anchor;
use mlir_analyzer_ir::{Body, Code};
use mlir_analyzer_rewrite::Step;
use mlir_analyzer_syntax::{PrintOptions, TextRange, print_module};

use self::location_limits::oversized_location;
use self::locations::Locations;
use crate::Diagnostic;
use crate::Extracted;
use crate::diagnostics::with_line;
use crate::resources::resources;
use crate::resources::{resource_section, with_blobs};

/// The form of the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Emit {
    #[default]
    Text,
    Bytecode,
    Tflite,
}

/// What is asked of [`optimize`].
#[derive(Default)]
pub struct Optimization<'a> {
    pub steps: &'a [Step],
    pub print: PrintOptions,
    /// A binary file has room for one chunk.
    pub emit: Emit,
    /// Whether large constants go to [`Optimized::extracted`].
    pub extracts_weights: bool,
    /// The file's name in the locations of ops that have none.
    pub path: &'a str,
    /// Whether a chunk on which a pass fails is printed as it was, rather than left empty.
    pub keeps_failed_chunks: bool,
    /// Whether a chunk must be one op, which is printed with no module around it.
    pub has_no_implicit_module: bool,
    /// Whether values are named after their locations.
    pub names_after_locations: bool,
    /// Whether the printed text is read back, and must print the same.
    pub verifies_round_trip: bool,
    /// The line between the printed chunks, in place of `// -----`.
    pub separator: Option<&'a str>,
    /// Whether each function is run before and after the passes.
    pub validates: bool,
    /// The first arguments of the entry point, on which it is compared too.
    pub inputs: &'a [Tensor],
    /// Told of each stage. Each pass is then through with all functions before the next starts,
    /// which is slower.
    pub observer: Option<&'a mut dyn FnMut(Stage<'_>)>,
}

#[derive(Debug, Default)]
pub struct Optimized {
    /// A chunk that has an error is empty.
    pub text: String,
    /// In place of the text, if a binary file is asked for.
    pub bytes: Vec<u8>,
    pub extracted: Extracted,
    /// Only those that upstream would give too.
    pub diagnostics: Vec<Diagnostic>,
    /// For the functions of the chunks that have no error.
    pub verdicts: Vec<FunctionVerdict>,
}

/// What [`optimize`] has just finished.
#[derive(Clone, Copy)]
pub enum Stage<'a> {
    Loading,
    /// Nothing: this pass is about to start.
    Waiting {
        step: &'a Step,
        body: &'a Body,
    },
    Pass {
        step: &'a Step,
        body: &'a Body,
        has_failed: bool,
    },
    Printing,
}

pub fn optimize(document: &Document, mut asked: Optimization<'_>) -> Optimized {
    let mut result = Optimized { diagnostics: document.load_diagnostics(), ..Optimized::default() };
    result.diagnostics.retain(Diagnostic::is_error);
    for (index, (chunk, is_loaded)) in
        document.loaded_chunks(&result.diagnostics).into_iter().enumerate()
    {
        let is_before_parts =
            || document.part_heading(document.chunk_at(chunk.range.end())).is_some();
        if index == 0
            && document.part_heading(chunk).is_none()
            && is_before_parts()
            && document.code_range(chunk).is_none()
        {
            continue;
        }
        match document.part_heading(chunk) {
            Some(heading) => result.text.extend([heading, "\n"]),
            None if index > 0 => result.text.extend([asked.separator.unwrap_or("// -----"), "\n"]),
            None => {}
        }
        if is_loaded {
            asked.add_chunk(document, chunk, &mut result);
        }
    }
    result
}

impl Optimization<'_> {
    fn finished(&mut self, stage: Stage<'_>) {
        if let Some(observer) = &mut self.observer {
            observer(stage);
        }
    }

    fn needs_locations(&self) -> bool {
        self.print.debug_info || self.emit != Emit::Text
    }

    fn add_chunk(&mut self, document: &Document, chunk: Chunk, result: &mut Optimized) {
        if self.needs_locations()
            && let Some(error) = oversized_location(document, chunk)
        {
            return result.diagnostics.push(error);
        }
        let mut rewrite = document.start_rewrite(chunk);
        self.finished(Stage::Loading);
        if self.has_no_implicit_module && rewrite.body.top().ops().count() != 1 {
            let second = rewrite.body.top().ops().nth(1);
            let at = second.and_then(|op| document.origin_range(op.origin()));
            let at = TextRange::empty(at.unwrap_or(chunk.range).start());
            let message = "with `--no-implicit-module` there must be exactly one outermost op";
            return result.diagnostics.push(Diagnostic::new(Code::Syntax, at, message));
        }
        for steps in self.steps.chunks(if self.observer.is_some() { 1 } else { usize::MAX }) {
            self.finished(Stage::Waiting { step: &steps[0], body: &rewrite.body });
            rewrite.apply(steps);
            let (body, has_failed) = (&rewrite.body, rewrite.has_failed());
            self.finished(Stage::Pass { step: &steps[steps.len() - 1], body, has_failed });
            if has_failed {
                break;
            }
        }
        let (has_failed, original) = (rewrite.has_failed(), || document.start_rewrite(chunk).body);
        result.diagnostics.extend(rewrite.diagnostics);
        if has_failed {
            if self.keeps_failed_chunks {
                self.print(document, chunk, original(), result);
            }
            return;
        }
        let after = self.validates.then(|| rewrite.body.clone());
        self.print(document, chunk, rewrite.body, result);
        if let Some(after) = after {
            let mut before = document.start_rewrite(chunk);
            before.apply(&self.steps.iter().filter_map(Step::baseline).collect::<Vec<_>>());
            let before = if before.has_failed() { original() } else { before.body };
            let [before, after] = [before, after].map(|it| with_blobs(document, chunk, it));
            let is_exact = self.steps.iter().all(|step| step.info().is_exact);
            let options =
                ValidationOptions { is_exact, inputs: self.inputs.to_vec(), ..Default::default() };
            result.verdicts.extend(validate(&before, &after, document.registry(), &options));
        }
    }

    fn print(&mut self, document: &Document, chunk: Chunk, mut body: Body, result: &mut Optimized) {
        if self.needs_locations() {
            Locations::new(document, chunk, self.path).complete(&mut body);
        }
        if self.extracts_weights || self.emit == Emit::Tflite {
            body = with_blobs(document, chunk, body);
        }
        if self.extracts_weights {
            result.extracted.take_from(&mut body);
        }
        if self.emit != Emit::Text {
            let written = match self.emit {
                Emit::Tflite => write_tflite(&body, document.registry()),
                _ => write_bytecode(
                    &body,
                    document.registry(),
                    &resources(document, chunk, |_| true, true),
                )
                .map_err(|it| vec![*it]),
            };
            match written {
                Ok(bytes) => result.bytes = bytes,
                Err(faults) => result
                    .diagnostics
                    .extend(faults.iter().map(|it| placed(document, chunk, &body, it))),
            }
            return self.finished(Stage::Printing);
        }
        let printed = match self.text_of(document, chunk, body) {
            Ok(printed) => printed,
            Err(error) => return result.diagnostics.push(*error),
        };
        let text = &mut result.text;
        // A file's one chunk may be too large to copy.
        if text.is_empty() {
            *text = printed
        } else {
            text.push_str(&printed)
        }
        text.extend((!self.print.local_scope).then_some('\n'));
        self.finished(Stage::Printing);
    }

    fn text_of(
        &self,
        document: &Document,
        chunk: Chunk,
        mut body: Body,
    ) -> Result<String, Box<Diagnostic>> {
        if self.verifies_round_trip {
            verify_round_trip(document, chunk, &body)?;
        }
        let mut options = self.print;
        if self.names_after_locations {
            location_names::name_after_locations(document, chunk, &mut body);
            options.keep_names = true;
        }
        if !self.has_no_implicit_module {
            return print_chunk(document, chunk, &body, options);
        }
        let printed = mlir_analyzer_syntax::print_ops(&body, document.registry(), options);
        Ok(printed.text
            + &resource_section(document, chunk, &printed.resources, options.resource_limit))
    }
}

/// Both forms of the text must read back as the same ops.
fn verify_round_trip(
    document: &Document,
    chunk: Chunk,
    body: &Body,
) -> Result<(), Box<Diagnostic>> {
    let [custom, generic] =
        [false, true].map(|generic| PrintOptions { generic, ..PrintOptions::default() });
    let wanted = print_unchecked(document, chunk, body, generic)?;
    for text in [&print_unchecked(document, chunk, body, custom)?, &wanted] {
        let read = document.alike(text);
        let own = read.chunk_at(0.into());
        if print_unchecked(&read, own, &read.start_rewrite(own).body, generic)? != wanted {
            let at = TextRange::empty(chunk.range.start());
            let message = "the printed text does not read back as the same ops";
            return Err(Box::new(Diagnostic::new(Code::PassFailed, at, message)));
        }
    }
    Ok(())
}

/// A diagnostic about a body that descends from `chunk`, with its place in the file.
pub(crate) fn placed(
    document: &Document,
    chunk: Chunk,
    body: &Body,
    found: &mlir_analyzer_ir::Diagnostic,
) -> Diagnostic {
    let range = |&at: &Anchor| document.source_range(body, at);
    found.locate(range(&found.at).unwrap_or(TextRange::empty(chunk.range.start())), range)
}

/// A body that descends from `chunk`, as a file of its own: with every alias and resource of the
/// chunk that it may mention.
pub(crate) fn print_unchecked(
    document: &Document,
    chunk: Chunk,
    body: &Body,
    options: PrintOptions,
) -> Result<String, Box<Diagnostic>> {
    let locations = LazyCell::new(|| match oversized_location(document, chunk) {
        Some(error) => Err(Box::new(error)),
        None => Ok(RefCell::new(Locations::new(document, chunk, ""))),
    });
    let location = |alias: &str| locations.as_ref().ok()?.borrow_mut().of_alias(alias);
    let printed = print_module(body, document.registry(), options, &location);
    if let Some(Err(error)) = LazyCell::get(&locations) {
        return Err(error.clone());
    }
    Ok(printed.text
        + &resource_section(document, chunk, &printed.resources, options.resource_limit))
}

/// The same for a valid body. A debug build reads the text back, and verifies it.
pub fn print_chunk(
    document: &Document,
    chunk: Chunk,
    body: &Body,
    options: PrintOptions,
) -> Result<String, Box<Diagnostic>> {
    let text = print_unchecked(document, chunk, body, options)?;
    if cfg!(debug_assertions) && options.elision_limit.is_none() && !document.is_fragment(chunk) {
        let read = document.alike(&text);
        if let Some(error) = read.first_error(read.range()) {
            let message = format!("the result would not load: {}", with_line(&read, &error));
            let at = TextRange::empty(chunk.range.start());
            return Err(Box::new(Diagnostic::new(Code::PassFailed, at, message)));
        }
    }
    Ok(text)
}

/// A body on its way through a pipeline, as a log shows it.
pub fn dump_text(
    document: &Document,
    body: &Body,
    has_failed: bool,
    options: PrintOptions,
) -> String {
    // Only the generic form is sure to read back if the IR is not valid.
    let options = PrintOptions { generic: options.generic || has_failed, ..options };
    let source = body.walk().find_map(|op| document.origin_range(op.origin()));
    let chunk = document.chunk_at(source.unwrap_or_default().start());
    print_unchecked(document, chunk, body, options)
        .unwrap_or_else(|it| format!("// {}\n", it.message))
}
