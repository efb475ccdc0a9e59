//! What a command passes over, so that its silence is not taken for a verdict.

use std::collections::BTreeSet;

use mlir_analyzer_db::{Document, FileOp};
use mlir_analyzer_rewrite::{Scope, Step};
use mlir_analyzer_schema::Trait;

/// The dialects of which the file has ops, and of which nothing is known.
pub fn unknown_dialects(document: &Document) -> BTreeSet<&'static str> {
    let registry = document.registry();
    let names = document.op_names().map(|(name, _)| name).filter(|name| name.contains('.'));
    names.map(|name| name.dialect()).filter(|dialect| !registry.has_dialect(dialect)).collect()
}

/// The names of the ops that hold code outside every known function, where passes over functions
/// do not reach.
pub fn skipped_by_passes(document: &Document, steps: &[Step]) -> BTreeSet<&'static str> {
    if steps.iter().all(|step| step.info().scope != Scope::Function) {
        return BTreeSet::new();
    }
    let is_table = |op: FileOp<'_>| op.has_trait(Trait::SymbolTable);
    let holders = document.ops_near(document.range()).filter(|&op| {
        op.entry(0).is_some()
            && !is_table(op)
            && !op.is_function()
            && op.ancestors().skip(1).all(is_table)
    });
    holders.map(|op| op.name().as_str()).collect()
}
