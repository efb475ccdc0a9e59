//! What the targets share. Each input is plain text, so any file of the right kind is a seed.

mod mutate;

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;
use mlir_analyzer_driver::{Optimization, optimize};
use mlir_analyzer_ide::{Document, Options, PrintOptions};
use mlir_analyzer_syntax::Grain;

pub use self::mutate::{edit, mutate};

/// Cuts even a short text into several segments.
pub const TINY: Grain = Grain::Bytes(90);

pub fn open(text: &str, grain: Grain) -> Document {
    Document::new(
        text,
        mlir_analyzer::bundled().registry().clone(),
        Options { grain, parallel: false, ..Options::default() },
    )
}

/// Choices that depend on the input alone, so that a failure can be repeated.
pub fn choices(text: &str) -> Rng {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    Rng::with_seed(hasher.finish())
}

/// The printed text, or the first error.
pub fn print(document: &Document, generic: bool) -> Result<String, String> {
    let print = PrintOptions { generic, ..PrintOptions::default() };
    let result = optimize(document, Optimization { print, ..Optimization::default() });
    match result.diagnostics.into_iter().find(|it| it.is_error()) {
        Some(error) => Err(error.message),
        None => Ok(result.text),
    }
}
