//! A file, and the queries on it.

use std::fmt;
use std::ops::Range;

use mlir_analyzer_db::{Document, Options};
use mlir_analyzer_driver::{self as driver, Optimization, Optimized};
use mlir_analyzer_ide as ide;
use mlir_analyzer_rewrite::Catalog;
use mlir_analyzer_syntax::{TextRange, TextSize};

use mlir_analyzer_db::Read;

use crate::{Diagnostic, Error, Function, Lint, Op, Settings};

/// A text, and what has been computed about it. The parts between `// -----` lines stand alone.
pub struct File {
    pub(crate) document: Document,
    pub(crate) catalog: Catalog,
}

fn check_size(bytes: usize) -> Result<(), Error> {
    TextSize::try_from(bytes).map(drop).map_err(|_| Error::TooLarge)
}

impl File {
    /// Nothing is parsed until it is asked for.
    pub fn new(text: &str) -> Result<File, Error> {
        File::with_settings(text, &Settings::default())
    }

    pub fn with_settings(text: &str, settings: &Settings) -> Result<File, Error> {
        check_size(text.len())?;
        let document = settings.stored.open(text, Options::default());
        Ok(File { document, catalog: settings.catalog.clone() })
    }

    /// As [`Settings::open`] reads it.
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<File, Error> {
        Settings::default().open(path)
    }

    /// Another text, read with the same dialects and passes.
    pub fn alike(&self, text: &str) -> Result<File, Error> {
        check_size(text.len())?;
        Ok(File { document: self.document.alike(text), catalog: self.catalog.clone() })
    }

    /// It takes the place of any other of its name.
    pub fn add_lint(&mut self, lint: Lint) {
        self.document.add_lint(lint.0);
    }

    /// Those of any dialect, in the order of the text.
    pub fn functions(&self) -> Vec<Function<'_>> {
        Read::Outside.note();
        let all =
            self.document.functions().into_iter().filter_map(|it| self.document.function_op(it));
        let mut all: Vec<_> = all.collect();
        all.sort_by_cached_key(|op| op.range().start());
        all.into_iter().map(|op| Function(Op::of(op))).collect()
    }

    /// The first of that name, which is given without its `@`.
    pub fn function(&self, name: &str) -> Option<Function<'_>> {
        self.functions().into_iter().find(|it| it.name() == name)
    }

    /// All of them, at any depth, in the order of the text.
    pub fn ops(&self) -> impl Iterator<Item = Op<'_>> {
        Read::Outside.note();
        let outermost =
            self.document.chunks().into_iter().flat_map(|it| self.document.top(it).ops());
        outermost.flat_map(|op| Op::of(op).walk())
    }

    /// The innermost op whose text has that offset.
    pub fn op_at(&self, offset: usize) -> Option<Op<'_>> {
        Read::Outside.note();
        self.document.op_at(self.offset(offset)?).map(Op::of)
    }

    pub fn text(&self) -> String {
        Read::Outside.note();
        self.document.text()
    }

    fn offset(&self, offset: usize) -> Option<TextSize> {
        TextSize::try_from(offset).ok().filter(|&offset| self.document.is_char_boundary(offset))
    }

    /// Replaces a range of the text.
    pub fn edit(&mut self, range: Range<usize>, replacement: &str) -> Result<(), Error> {
        let ends = self
            .offset(range.start)
            .zip(self.offset(range.end))
            .filter(|(start, end)| start <= end);
        let (start, end) = ends.ok_or_else(|| Error::InvalidRange(range.clone()))?;
        check_size(usize::from(self.document.len()) - range.len() + replacement.len())?;
        self.document.edit(TextRange::new(start, end), replacement);
        Ok(())
    }

    /// Replaces the whole text. What it has in common with the old one is not computed again.
    pub fn set_text(&mut self, text: &str) -> Result<(), Error> {
        check_size(text.len())?;
        self.document.set_text(text);
        Ok(())
    }

    /// The line and the column of an offset, if a character starts there or the text ends there.
    pub fn position(&self, offset: usize) -> Option<(usize, usize)> {
        Some(self.document.position(self.offset(offset)?))
    }

    /// Every error, warning and hint, in the order of the text.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        Read::Outside.note();
        Diagnostic::all(driver::diagnostics(&self.document))
    }

    /// The file as MLIR prints it after a pipeline such as `tf-broadcast-fold,tf-fused-kernel-matcher`.
    /// The file itself stays as it is.
    pub fn run_passes(&self, pipeline: &str) -> Result<String, Error> {
        Ok(self.optimize(pipeline, false)?.text)
    }

    /// The dataflow graph of a function and its callees, as an HTML page that needs no network.
    /// Without a name it is of `@main`, or else of the first function.
    pub fn graph_page(&self, function: Option<&str>) -> Result<String, Error> {
        Read::Outside.note();
        let (document, found) = (&self.document, driver::diagnostics(&self.document));
        let graph =
            |place| ide::graph(document, place, ide::GraphScope::Program, ide::MOST_NODES, &found);
        let drawn = ide::find_place(document, function, None).and_then(graph);
        Ok(drawn.map_err(Error::InvalidArgument)?.into_html(document))
    }

    pub(crate) fn optimize(&self, pipeline: &str, validates: bool) -> Result<Optimized, Error> {
        Read::Outside.note();
        let steps = &self.catalog.parse_pipeline(pipeline).map_err(Error::InvalidArgument)?;
        let asked = Optimization { steps, validates, ..Optimization::default() };
        let mut result = driver::optimize(&self.document, asked);
        result.diagnostics.retain(ide::Diagnostic::is_error);
        match result.diagnostics.is_empty() {
            true => Ok(result),
            false => Err(Error::Diagnostics(Diagnostic::all(result.diagnostics))),
        }
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("File").field("bytes", &self.document.len()).finish_non_exhaustive()
    }
}
