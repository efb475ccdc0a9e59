//! Editor features as plain data. Knows no LSP.

mod assists;
mod completion;
mod diagnostics;
mod dumps;
mod execute;
mod expectations;
mod format;
mod graph;
mod hover;
mod inlay;
mod input;
mod lenses;
mod lit;
mod location_limits;
mod navigation;
mod opt;
mod preview;
mod renumber;
mod reprint;
mod semantic;
mod settings;
mod shapes;
mod signature;
mod silencing;
mod slice;
mod target;
mod text;
mod tflite;
mod trial;

pub use mlir_analyzer_analysis::deadness::Length;
pub use mlir_analyzer_analysis::shapes::{Summary, Total};
pub use mlir_analyzer_db::{Document, LineColumn, Liveness, Options};
pub use mlir_analyzer_dialects::Registry;
pub use mlir_analyzer_interpreter::{FunctionVerdict, Verdict};
pub use mlir_analyzer_ir::{Code, Severity, count};
pub use mlir_analyzer_rewrite::{Catalog, PassInfo, Step};
pub use mlir_analyzer_syntax::{PrintOptions, TextRange, TextSize};

pub use self::assists::{Assist, AssistKind, assist_edits, assists};
pub use self::completion::{Completion, CompletionKind, Completions, completions};
pub use self::diagnostics::{as_configured, diagnostics};
pub use self::dumps::{Comparison, Dump, compare_dump, dumps};
pub use self::execute::{Executed, execute, validate_passes};
pub use self::expectations::unmet_expectations;
pub use self::format::format;
pub use self::graph::{Graph, GraphEdge, GraphNode, GraphScope, NodeKind, graph};
pub use self::hover::{Hover, HoverSection, hover};
pub use self::inlay::{InlayHint, InlayKind, inlay_hints};
pub use self::input::{LARGEST_FILE, NotText, TOO_LARGE, decode};
pub use self::lenses::{Lens, LensKind, lenses};
pub use self::lit::run_lit;
pub use self::navigation::*;
pub use self::opt::{Optimized, Stage, dump_after, optimize, optimize_in_stages};
pub use self::preview::{PassChoice, Preview, passes_at, preview};
pub use self::renumber::renumbered_like;
pub use self::semantic::{MOST_HIGHLIGHTED_BYTES, SemanticToken, TokenKind, semantic_tokens};
pub use self::settings::{SETTINGS_FILE, Settings, SettingsError};
pub use self::shapes::{ValueShape, assume_shapes, shapes, summaries};
pub use self::signature::{Signature, signature_help};
pub use self::silencing::code_named;
pub use self::slice::{can_slice, slice};
pub use self::target::find_place;
pub use self::text::{Edit, apply_edits, unified_diff, whole_file};
pub use self::tflite::{TfliteTarget, tflite_report};
pub use self::trial::Trial;

/// A diagnostic with its ranges in the file.
pub type Diagnostic = mlir_analyzer_ir::Diagnostic<TextRange>;

/// The line and the column of `offset` as people count them: from 1, and in characters.
pub fn position(document: &Document, offset: TextSize) -> (usize, usize) {
    document.position(offset)
}
