//! Where code lenses go. What one over a function says is found later, if it comes into sight.

use mlir_analyzer_db::Document;
use mlir_analyzer_rewrite::Catalog;
use mlir_analyzer_syntax::TextRange;

use crate::dumps::dumps;
use crate::lit::LitFile;
use crate::places::path_of;
use crate::tools::Tools;

/// Of each kind. The list is sent again after every edit.
const MOST_LENSES: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lens {
    pub range: TextRange,
    pub kind: LensKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LensKind {
    /// Over a function that has a body, with what [`crate::function_path`] says of it.
    Function {
        path: Option<String>,
    },
    /// Over a chunk of a lit test, for its `RUN:` line of that index.
    Run {
        index: usize,
        title: String,
    },
    /// Over a test that the user's programs can run.
    Test,
    UpdateChecks,
    /// Over a chunk of which more could run, if the user named this program.
    NameTool {
        tool: String,
    },
    /// Over each dump of a log but the first.
    Dump,
}

pub fn lenses(document: &Document, catalog: &Catalog, tools: &Tools) -> Vec<Lens> {
    let dumps = dumps(document)
        .into_iter()
        .skip(1)
        .map(|it| Lens { range: it.header, kind: LensKind::Dump });
    let test = LitFile::new(document, "".as_ref(), tools);
    let runs = test.lenses(catalog);
    let functions = document.listed_symbols().filter(|it| it.has_code);
    let functions = functions
        .map(|it| Lens { range: it.op_range, kind: LensKind::Function { path: path_of(it) } });
    dumps
        .take(MOST_LENSES)
        .chain(runs.take(MOST_LENSES))
        .chain(functions.take(MOST_LENSES))
        .collect()
}
