//! What an edit recomputes, and that the answers do not depend on it.

mod equivalence;
mod program;
mod reuse;

use mlir_analyzer_rewrite::Step;
use mlir_analyzer_syntax::Grain;

use crate::{Document, Options};

pub(crate) fn open(text: &str, grain: Grain) -> Document {
    Document::new(
        text,
        mlir_analyzer::bundled().registry().clone(),
        Options { grain, parallel: false, ..Options::default() },
    )
}

fn steps(pipeline: &str) -> Vec<Step> {
    mlir_analyzer::bundled().parse_pipeline(pipeline).unwrap()
}
