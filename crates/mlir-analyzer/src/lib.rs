//! An incremental analyzer for textual MLIR.
//!
//! A [`File`] holds a text and remembers what it has computed. After an [edit](File::edit), a
//! query recomputes only what the edit has changed.
//!
//! ```
//! use mlir_analyzer::File;
//!
//! let text = "\
//! func.func @twice(%input: tensor<4xf32>) -> tensor<4xf32> {
//!   %sum = arith.addf %input, %inptu : tensor<4xf32>
//!   return %sum : tensor<4xf32>
//! }";
//! let mut file = File::new(text)?;
//!
//! let error = file.diagnostics().remove(0);
//! assert_eq!(error.message, "`%inptu` is not defined");
//! assert_eq!(file.position(error.range.start), Some((2, 29)));
//!
//! file.edit(error.range, "%input")?;
//! assert!(file.diagnostics().is_empty());
//! # Ok::<(), mlir_analyzer::Error>(())
//! ```
//!
//! Ranges count bytes from 0; lines and columns count from 1, columns in characters.

mod bundled;
mod deadness;
mod diagnostic;
mod error;
mod file;
mod pass;
mod settings;
mod shapes;
mod target;
mod validation;

/// For the command line and for tests. It is no part of the API that stays.
#[doc(hidden)]
pub use self::bundled::bundled;
pub use self::deadness::Liveness;
pub use self::diagnostic::{Diagnostic, Label, Severity};
pub use self::error::Error;
pub use self::file::File;
pub use self::pass::{Miss, Op, Pass, Value};
pub use self::settings::Settings;
pub use self::shapes::ValueShape;
pub use self::target::{Target, TargetOp};
pub use self::validation::{Validation, Verdict};
