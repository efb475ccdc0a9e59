//! Editor features as plain data. Knows no LSP.

mod assists;
mod completion;
mod dumps;
mod format;
mod graph;
mod guard;
mod history;
mod hover;
mod inlay;
mod lenses;
mod lit;
mod navigation;
mod places;
mod preview;
mod ranges;
mod renumber;
mod reprint;
mod semantic;
mod signature;
mod slice;
mod text;
mod tools;
mod trial;

pub use self::assists::{Assist, AssistKind, assist_edits, assists};
pub use self::completion::{Completion, CompletionKind, Completions, completions};
pub use self::dumps::{Comparison, Dump, change_title, compare_dump, dumps};
pub use self::format::format;
pub use self::graph::{
    Change, Graph, GraphEdge, GraphNode, GraphNotes, GraphScope, Layer, LayerKind, MOST_NODES,
    NodeKind, PlacedNode, graph, preview_graph,
};
pub use self::history::{Event, has_history, history};
pub use self::hover::{Hover, HoverSection, hover};
pub use self::inlay::{InlayHint, InlayKind, inlay_hints};
pub use self::lenses::{Lens, LensKind, lenses};
pub use self::lit::{LitFile, Outcome, Status, Test};
pub use self::navigation::*;
pub use self::places::{find_place, function_path, place_in_function};
pub use self::preview::{PassChoice, Preview, passes_at, preview, preview_range};
pub use self::ranges::{Ranges, ranges};
pub use self::renumber::{renumbered_like, with_digests};
pub use self::semantic::{MOST_HIGHLIGHTED_BYTES, SemanticToken, TokenKind, semantic_tokens};
pub use self::signature::{Signature, signature_help};
pub use self::slice::{can_slice, slice};
pub use self::text::{Edit, apply_edits, matches_loosely, unified_diff};
pub use self::tools::{
    Mark, Refusal, ToolPreview, Tools, end_process_group, how_to_name, tool_passes, tool_steps,
};
pub use self::trial::Trial;
pub use mlir_analyzer_analysis::search::Pattern;
pub use mlir_analyzer_db::{Document, LineColumn, Options, unless_cancelled};
pub use mlir_analyzer_driver::Diagnostic;
pub use mlir_analyzer_interpreter::{FunctionVerdict, Verdict};
pub use mlir_analyzer_ir::Name;
pub use mlir_analyzer_ir::{Cancellation, Code, Severity, count};
pub use mlir_analyzer_rewrite::{Catalog, PassInfo, Step};
pub use mlir_analyzer_semantics::Registry;
pub use mlir_analyzer_syntax::{PrintOptions, TextRange, TextSize};
