//! Running a pipeline on a whole file and printing the result, as `mlir-opt` does.

mod location_limits;
mod locations;

use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_interpreter::{FunctionVerdict, ValidationOptions, validate};
use mlir_analyzer_ir::Body;
use mlir_analyzer_rewrite::Step;
use mlir_analyzer_syntax::{PrintOptions, print_module};

use self::location_limits::oversized_location;
use self::locations::Locations;
use crate::Diagnostic;
use crate::resources::{resource_section, with_blobs};

/// What is asked of [`optimize`].
#[derive(Default)]
pub struct Optimization<'a> {
    pub steps: &'a [Step],
    pub print: PrintOptions,
    /// The file's name in the locations of ops that have none.
    pub path: &'a str,
    /// Whether a chunk on which a pass fails is printed as it was, rather than left empty.
    pub keeps_failed_chunks: bool,
    /// Whether each function is run before and after the passes.
    pub validates: bool,
    /// Told of each stage. Each pass is then through with all functions before the next starts,
    /// which is slower.
    pub observer: Option<&'a mut dyn FnMut(Stage<'_>)>,
}

#[derive(Debug, Default)]
pub struct Optimized {
    /// A chunk that has an error is empty.
    pub text: String,
    /// Only those that upstream would give too.
    pub diagnostics: Vec<Diagnostic>,
    /// For the functions of the chunks that have no error.
    pub verdicts: Vec<FunctionVerdict>,
}

/// What [`optimize`] has just finished.
#[derive(Clone, Copy)]
pub enum Stage<'a> {
    Loading,
    Pass { step: &'a Step, body: &'a Body, has_failed: bool },
    Printing,
}

pub fn optimize(document: &Document, mut asked: Optimization<'_>) -> Optimized {
    let mut result = Optimized { diagnostics: document.load_diagnostics(), ..Optimized::default() };
    result.diagnostics.retain(Diagnostic::is_error);
    for (index, (chunk, is_loaded)) in
        document.loaded_chunks(&result.diagnostics).into_iter().enumerate()
    {
        result.text.push_str(if index > 0 { "// -----\n" } else { "" });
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

    fn add_chunk(&mut self, document: &Document, chunk: Chunk, result: &mut Optimized) {
        if self.print.debug_info
            && let Some(error) = oversized_location(document, chunk)
        {
            return result.diagnostics.push(error);
        }
        let mut rewrite = document.start_rewrite(chunk);
        self.finished(Stage::Loading);
        for steps in self.steps.chunks(if self.observer.is_some() { 1 } else { usize::MAX }) {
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
                self.print(document, chunk, original(), &mut result.text);
            }
            return;
        }
        let after = self.validates.then(|| rewrite.body.clone());
        self.print(document, chunk, rewrite.body, &mut result.text);
        if let Some(after) = after {
            let [before, after] = [original(), after].map(|it| with_blobs(document, chunk, it));
            let options = ValidationOptions::default();
            result.verdicts.extend(validate(&before, &after, document.registry(), &options));
        }
    }

    fn print(&mut self, document: &Document, chunk: Chunk, mut body: Body, text: &mut String) {
        if self.print.debug_info {
            Locations::new(document, chunk, self.path).complete(&mut body);
        }
        let printed = print_module(&body, document.registry(), self.print);
        // A file's one chunk may be too large to copy.
        if text.is_empty() {
            *text = printed.text
        } else {
            text.push_str(&printed.text)
        }
        text.push_str(&resource_section(document, chunk, &printed.resources));
        text.extend((!self.print.local_scope).then_some('\n'));
        self.finished(Stage::Printing);
    }
}

/// An entry of the log that `--mlir-print-ir-after-all` writes.
pub fn dump_after(
    document: &Document,
    step: &Step,
    body: &Body,
    has_failed: bool,
    options: PrintOptions,
) -> String {
    // Only the generic form is sure to read back if the IR is not valid.
    let options = PrintOptions { generic: options.generic || has_failed, ..options };
    let text = print_module(body, document.registry(), options).text;
    let (name, failure) = (step.info().name, if has_failed { " Failed" } else { "" });
    format!("// -----// IR Dump After {name}{failure} ({name}) //----- //\n{text}\n")
}
