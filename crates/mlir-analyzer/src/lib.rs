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
//! From a file one gets to its [`Function`]s, [`Op`]s and [`Value`]s. A [`Query`], a [`Lint`] and a
//! [`Pass`] of one's own are memoized like the bundled ones, and [`main`] is the command line and
//! the language server with them.
//!
//! Ranges count bytes from 0; lines and columns count from 1, columns in characters.

mod array;
mod bundled;
mod cli;
mod deadness;
mod diagnostic;
mod error;
mod file;
mod lint;
mod model;
mod pass;
mod query;
mod running;
mod settings;
mod shapes;
mod target;
mod validation;

pub use self::array::Array;
/// For tests. It is no part of the API that stays.
#[doc(hidden)]
pub use self::bundled::bundled;
pub use self::cli::{main, main_with};
pub use self::deadness::Liveness;
pub use self::diagnostic::{Diagnostic, Fix, Label, Severity};
pub use self::error::Error;
pub use self::file::File;
pub use self::lint::{Finding, Lint};
pub use self::model::{
    Attribute, Block, BlockId, Function, Op, OpId, Region, RegionId, SourceLine, Summary, Total,
    Type, Value, ValueId,
};
pub use self::pass::{Miss, Pass};
pub use self::query::{Match, Pattern, Query};
pub use self::running::Cancellation;
pub use self::settings::Settings;
pub use self::shapes::ValueShape;
pub use self::target::Target;
pub use self::validation::{Validation, Verdict};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
