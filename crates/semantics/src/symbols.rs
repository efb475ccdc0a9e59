//! What a symbol reference stands for, in a body that has no holes.

use mlir_analyzer_ir::{Attr, Body, Op, OpId};
use mlir_analyzer_schema::Trait;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::Registry;

type Table = FxHashMap<SmolStr, OpId>;

/// The symbol tables of a body. A reference is looked up in the nearest one around it, and in no
/// other.
#[derive(Debug, Default)]
pub struct Symbols {
    /// That of the module which the body only implies.
    outermost: Table,
    /// `None` for an op that is not known, and so may or may not be a table.
    inner: FxHashMap<OpId, Option<Table>>,
    /// The symbols whose names were taken in their table.
    pub repeated: Vec<OpId>,
}

impl Symbols {
    pub fn of(body: &Body, registry: &Registry) -> Symbols {
        let mut symbols = Symbols::default();
        for op in body.walk() {
            if op.regions().len() > 0 {
                match registry.info_of(op).map(|info| info.has(Trait::SymbolTable)) {
                    Some(true) => _ = symbols.inner.insert(op.id(), Some(Table::default())),
                    Some(false) => {}
                    None => _ = symbols.inner.insert(op.id(), None),
                }
            }
            symbols.enter(op);
        }
        symbols
    }

    /// Takes note of a symbol that is new, or has a new name. A loose op only mentions its
    /// `sym_name`, if it has results.
    pub fn enter(&mut self, op: Op<'_>) {
        let is_definition = op.is_exact() || op.result_ids().is_empty();
        let Some(name) = op.symbol_name().filter(|_| is_definition) else { return };
        let table = match op.parent() {
            Some(parent) => self.inner.get_mut(&parent.id()).and_then(Option::as_mut),
            None => Some(&mut self.outermost),
        };
        let Some(table) = table else { return };
        match table.get(name).map(|&first| op.body().op(first)) {
            Some(first) if first == op || !op.is_exact() => {}
            Some(first) if first.is_exact() && first.block().is_some() => {
                self.repeated.push(op.id());
            }
            _ => _ = table.insert(name.into(), op.id()),
        }
    }

    /// The op that is the table of `from`; `None` inside for the outermost, and outside if it is
    /// not known which that is.
    pub fn holder(&self, from: Op<'_>) -> Option<Option<OpId>> {
        let mut around = from.ancestors().filter_map(|op| Some((op, self.inner.get(&op.id())?)));
        match around.find(|(op, table)| table.is_some() || *op != from) {
            Some((op, table)) => table.as_ref().map(|_| Some(op.id())),
            None => Some(None),
        }
    }

    fn table(&self, holder: Option<OpId>) -> Option<&Table> {
        holder.map_or(Some(&self.outermost), |op| self.inner.get(&op)?.as_ref())
    }

    /// The symbol of that name in the table that `holder` is.
    pub fn member(&self, holder: Option<OpId>, name: &str) -> Option<OpId> {
        self.table(holder)?.get(name).copied()
    }

    /// In no particular order.
    pub fn members(&self, holder: Option<OpId>) -> impl Iterator<Item = (&str, OpId)> {
        self.table(holder).into_iter().flatten().map(|(name, &op)| (name.as_str(), op))
    }

    /// The symbol that `reference`, an attribute of `from`, stands for.
    pub fn resolve<'a>(&self, from: Op<'a>, reference: &Attr) -> Option<Op<'a>> {
        let mut path = reference.as_symbol_path()?.iter();
        let found =
            path.try_fold(self.holder(from)?, |at, name| self.member(at, name).map(Some))?;
        Some(from.body().op(found?))
    }
}
