//! Editor features as plain data. Knows no LSP.

mod definition;
mod diagnostics;
mod expectations;
mod hover;
mod input;
mod opt;
mod preview;
mod settings;
mod shapes;
mod silencing;
mod target;

pub use mlir_analyzer_analysis::deadness::Length;
pub use mlir_analyzer_analysis::shapes::{Summary, Total};
pub use mlir_analyzer_db::{Document, LineColumn, Liveness, Options};
pub use mlir_analyzer_dialects::Registry;
pub use mlir_analyzer_ir::{Code, Severity, count};
pub use mlir_analyzer_rewrite::{Catalog, PassInfo, Step};
pub use mlir_analyzer_syntax::{PrintOptions, TextRange, TextSize};

pub use self::definition::definition;
pub use self::diagnostics::{as_configured, diagnostics};
pub use self::expectations::unmet_expectations;
pub use self::hover::{Hover, HoverSection, hover};
pub use self::input::{LARGEST_FILE, NotText, TOO_LARGE, decode};
pub use self::opt::{Optimized, optimize};
pub use self::preview::{NoPreview, Preview, passes_at, preview};
pub use self::settings::{SETTINGS_FILE, Settings, SettingsError};
pub use self::shapes::{ValueShape, assume_shapes, segment_shapes, shape_of, shapes, summaries};
pub use self::silencing::code_named;

/// A diagnostic with its ranges in the file.
pub type Diagnostic = mlir_analyzer_ir::Diagnostic<TextRange>;

/// The line and the column of `offset` as people count them: from 1, and in characters.
pub fn position(document: &Document, offset: TextSize) -> (usize, usize) {
    let LineColumn { line, column } = document.line_column(offset);
    let before = document.line(line).and_then(|(_, text)| text.get(..column));
    (line + 1, before.map_or(column, |text| text.chars().count()) + 1)
}
