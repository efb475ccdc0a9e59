//! What an edit recomputes, and that the answers do not depend on it.

mod equivalence;
mod program;
mod reuse;

use std::sync::{Arc, LazyLock};

use mlir_analyzer_dialects::Registry;
use mlir_analyzer_syntax::Grain;

use crate::{Document, Options};

pub(crate) fn open(text: &str, grain: Grain) -> Document {
    static REGISTRY: LazyLock<Arc<Registry>> = LazyLock::new(Arc::default);
    Document::new(text, REGISTRY.clone(), Options { grain, parallel: false, ..Options::default() })
}
