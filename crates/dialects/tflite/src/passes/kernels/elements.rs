//! The element types that each kernel takes, from the table in `elements.txt`.

use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_ir::{Op, Type};
use mlir_analyzer_schema::{OpDef, ValueDef};
use mlir_analyzer_semantics::types::Uniform;
use rustc_hash::FxHashMap;

/// For each op's mnemonic, the clauses of its line.
static TABLE: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("elements.txt").lines().filter(|line| !line.starts_with('#'));
    let rows = lines.filter_map(|line| line.split_once(": "));
    rows.flat_map(|(ops, clauses)| ops.split(' ').map(move |op| (op, clauses))).collect()
});

pub(super) fn check(op: Op<'_>, def: &OpDef) -> Result<(), String> {
    let Some(clauses) = TABLE.get(op.name().mnemonic()) else { return Ok(()) };
    let operands = named(&def.operands, op.operand_types());
    for (name, ty) in operands.chain(named(&def.results, op.result_types())) {
        let allowed = types_of(clauses, name);
        if allowed == "any" || ty.is_none() || ty.is_opaque() {
            continue;
        }
        let given = spell(ty.element());
        if !allowed.split(' ').contains(&given.as_str()) {
            let allowed = allowed.replace(' ', ", ");
            return Err(format!("its `{name}` has {given} elements, and not one of: {allowed}"));
        }
    }
    Ok(())
}

/// In this dialect, only the last operand or result is ever a list.
fn named(
    defs: &[ValueDef],
    types: impl Iterator<Item = Type>,
) -> impl Iterator<Item = (&'static str, Type)> {
    let name = |index: usize| defs.get(index).or(defs.last()).map_or("", |def| def.name.as_str());
    types.enumerate().map(move |(index, ty)| (name(index), ty))
}

fn types_of<'a>(clauses: &'a str, name: &str) -> &'a str {
    let mut clauses = clauses.split("; ");
    let general = clauses.next().unwrap_or_default();
    let mut particular = clauses.filter_map(|clause| clause.split_once(' '));
    particular.find(|(names, _)| names.split(',').contains(&name)).map_or(general, |it| it.1)
}

/// As the table spells it.
fn spell(element: Type) -> String {
    match (Uniform::of(element), element.as_dialect()) {
        (Some(Uniform { storage, .. }), _) => {
            let sign = if storage.is_unsigned() { 'u' } else { 'i' };
            format!("q{sign}{}", storage.width().unwrap_or_default())
        }
        (None, Some(value)) => value.name().mnemonic().to_owned(),
        (None, None) => element.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use mlir_analyzer_ir::Name;

    use super::*;

    #[test]
    fn the_table_names_only_ops_and_values_that_exist() {
        let catalog = mlir_analyzer_rewrite::Catalog::new(&[crate::FAMILY]);
        for (op, clauses) in TABLE.iter() {
            let info = catalog.registry().info(Name::new(&format!("tfl.{op}")));
            let def = info.unwrap_or_else(|| panic!("no op `{op}`")).def();
            let names = clauses.split("; ").skip(1).filter_map(|clause| clause.split_once(' '));
            for name in names.flat_map(|(names, _)| names.split(',')) {
                let mut values = def.operands.iter().chain(&def.results);
                assert!(values.any(|value| value.name == name), "`{op}` has no `{name}`");
            }
        }
    }
}
