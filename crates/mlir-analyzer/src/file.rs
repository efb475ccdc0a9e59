//! A file, and the queries on it.

use std::fmt;
use std::ops::Range;

use mlir_analyzer_db::{Document, Options};
use mlir_analyzer_driver::{self as driver, Optimization, Optimized};
use mlir_analyzer_ide as ide;
use mlir_analyzer_rewrite::Catalog;
use mlir_analyzer_syntax::{TextRange, TextSize};

use crate::{Diagnostic, Error, Settings};

/// A text, and what has been computed about it. The parts between `// -----` lines stand alone.
pub struct File {
    pub(crate) document: Document,
    catalog: Catalog,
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

    pub fn text(&self) -> String {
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
        Diagnostic::all(driver::diagnostics(&self.document))
    }

    /// The file as MLIR prints it after a pipeline such as `tf-broadcast-fold,tf-fused-kernel-matcher`.
    /// The file itself stays as it is.
    pub fn run_passes(&self, pipeline: &str) -> Result<String, Error> {
        Ok(self.optimize(pipeline, false)?.text)
    }

    pub(crate) fn optimize(&self, pipeline: &str, validates: bool) -> Result<Optimized, Error> {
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
