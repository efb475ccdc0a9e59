//! What the editor and the command line share: settings, input, passes over a whole file, running
//! it, and the diagnostics that a person is shown.

mod arrays;
mod cost;
pub mod debug;
mod diagnostics;
mod execute;
mod expectations;
mod folders;
mod input;
pub mod lit;
mod logs;
mod opt;
mod project;
mod reduce;
mod reproducer;
mod resources;
mod rules;
mod settings;
mod shapes;
mod silencing;
mod skipped;
mod tflite;
mod weights;

pub use self::arrays::read_inputs;
pub use self::cost::{Breakdown, Cost, Grouping, OpFlops, breakdown, cost, op_flops};
pub use self::diagnostics::{as_configured, diagnostics, with_line, with_source};
pub use self::execute::{Executed, execute, execute_watching};
pub use self::expectations::{kind_of, unannounced, unmet_as_upstream, unmet_expectations};
pub use self::input::{Contents, NotText, dump_files, is_mlir, read_bytes};
pub use self::logs::unwrapped;
pub use self::opt::{Emit, Optimization, Optimized, Stage, dump_text, optimize, print_chunk};
pub use self::project::{Stamp, read_tablegen};
pub use self::reduce::{Judge, Stopped, count_ops, reduce};
pub use self::reproducer::{reproducer_pipeline, with_pipeline};
pub use self::settings::{SETTINGS_FILE, Settings, SettingsError, SettingsFinder};
pub use self::shapes::{ValueShape, assume_shapes, shapes, summary};
pub use self::silencing::code_named;
pub use self::skipped::{skipped_by_passes, unknown_dialects};
pub use self::tflite::{TfliteTarget, tflite_report};
pub use self::weights::{Extracted, add_npz, arrays_in};
pub use mlir_analyzer_binary::Format as BinaryFormat;
pub use mlir_analyzer_ir::Weights;

/// A diagnostic with its ranges in the file.
pub type Diagnostic = mlir_analyzer_ir::Diagnostic<mlir_analyzer_syntax::TextRange>;
pub use self::folders::mlir_files;
pub use self::resources::resource_elements;
