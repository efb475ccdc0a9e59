//! What a command passes over, so that its silence is not taken for a verdict.

use std::collections::BTreeSet;

use mlir_analyzer_db::{Document, FileOp};
use mlir_analyzer_ir::Form;
use mlir_analyzer_rewrite::{Scope, Step};
use mlir_analyzer_schema::Trait;

/// The dialects of which the file has ops, and of which nothing is known.
pub fn unknown_dialects(document: &Document) -> BTreeSet<&'static str> {
    let registry = document.registry();
    let written = document
        .ops_near(document.range())
        .filter(|op| matches!(op.form(), Form::Exact | Form::Loose(_)));
    let unknown = written.filter(|op| registry.info(op.name()).is_none());
    let names = unknown.map(|op| op.name()).filter(|name| name.contains('.'));
    let mut dialects: BTreeSet<_> = names.map(|name| name.dialect()).collect();
    registry.dialect_names().for_each(|known| _ = dialects.remove(known));
    dialects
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
            && !op.has_trait(Trait::Function)
            && op.ancestors().skip(1).all(is_table)
    });
    holders.map(|op| op.name().as_str()).collect()
}
