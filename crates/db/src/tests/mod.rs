//! What an edit recomputes, and that the answers do not depend on it.

mod equivalence;
mod program;
mod reuse;

use std::sync::{Arc, LazyLock};

use mlir_analyzer_dialects::Registry;
use mlir_analyzer_syntax::Grain;

use mlir_analyzer_rewrite::{Catalog, Step};

use crate::{Document, Options};

pub(crate) fn open(text: &str, grain: Grain) -> Document {
    static REGISTRY: LazyLock<Arc<Registry>> = LazyLock::new(Arc::default);
    Document::new(text, REGISTRY.clone(), Options { grain, parallel: false, ..Options::default() })
}

fn steps(pipeline: &str) -> Vec<Step> {
    static CATALOG: LazyLock<Catalog> =
        LazyLock::new(|| Catalog::new(&[mlir_analyzer_passes::SET, mlir_analyzer_passes_tf::SET]));
    CATALOG.parse_pipeline(pipeline).unwrap()
}
