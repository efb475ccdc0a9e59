//! What an edit recomputes, and that the answers do not depend on it.

mod equivalence;
mod program;
mod reuse;

use std::sync::{Arc, LazyLock};

use mlir_analyzer_rewrite::{Catalog, Step, passes};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_syntax::Grain;
use mlir_analyzer_tf::passes::SET;

use crate::{Document, Options};

pub(crate) fn open(text: &str, grain: Grain) -> Document {
    static REGISTRY: LazyLock<Arc<Registry>> = LazyLock::new(Arc::default);
    Document::new(text, REGISTRY.clone(), Options { grain, parallel: false, ..Options::default() })
}

fn steps(pipeline: &str) -> Vec<Step> {
    static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::new(&[passes::SET, SET]));
    CATALOG.parse_pipeline(pipeline).unwrap()
}
