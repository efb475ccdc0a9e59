//! What a command passes over, so that its silence is not taken for a verdict.

use std::collections::BTreeSet;

use mlir_analyzer_db::Document;
use mlir_analyzer_ir::{Form, Op};
use mlir_analyzer_rewrite::{Scope, Step};
use mlir_analyzer_schema::Trait;

fn ops(document: &Document) -> impl Iterator<Item = (mlir_analyzer_db::Segment, Op<'_>)> {
    document.segments().flat_map(|it| document.parsed(it).body.walk().map(move |op| (it, op)))
}

/// The dialects of which the file has ops, and of which nothing is known.
pub fn unknown_dialects(document: &Document) -> BTreeSet<&'static str> {
    let registry = document.registry();
    let written = ops(document).filter(|(_, op)| matches!(op.form(), Form::Exact | Form::Loose(_)));
    let unknown = written.filter(|(_, op)| registry.info(op.name()).is_none());
    let names = unknown.map(|(_, op)| op.name()).filter(|name| name.contains('.'));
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
    let registry = document.registry();
    let is_table = |op: Op<'_>| registry.has_trait(op, Trait::SymbolTable);
    let holders = ops(document).filter(|&(segment, op)| {
        op.entry(0).is_some()
            && !is_table(op)
            && !registry.has_trait(op, Trait::Function)
            && document.ancestors(segment, op).skip(1).all(|(_, outer)| is_table(outer))
    });
    holders.map(|(_, op)| op.name().as_str()).collect()
}
