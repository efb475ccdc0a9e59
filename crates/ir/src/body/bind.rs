//! Finding values by name.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Block, Body, Op, RegionId, Value, ValueId};

impl<'a> Value<'a> {
    /// The name by which uses find it: `%x` and `%x#0` are one value.
    pub fn key(self) -> &'a str {
        let name = self.name();
        name.strip_suffix("#0").unwrap_or(name)
    }
}

impl<'a> Block<'a> {
    /// The blocks that share this one's names: those of its region.
    pub fn scope(self) -> impl Iterator<Item = Block<'a>> {
        let region = self.region();
        region
            .into_iter()
            .flat_map(|region| region.blocks())
            .chain(region.is_none().then_some(self))
    }

    /// Its arguments and the results of its ops, in order.
    pub fn values(self) -> impl Iterator<Item = Value<'a>> {
        self.arguments().chain(self.ops().flat_map(Op::results))
    }

    /// This block, and then those around it.
    pub fn ancestors(self) -> impl Iterator<Item = Block<'a>> {
        std::iter::successors(Some(self), |block| block.parent_op()?.block())
    }
}

/// The names of a body's values, gathered for each region when it is first asked about.
#[derive(Debug, Default)]
pub struct NameTables<'a> {
    tables: FxHashMap<Option<RegionId>, FxHashMap<&'a str, ValueId>>,
}

impl<'a> NameTables<'a> {
    /// The first value with that key in the region of `block`.
    pub fn get(&mut self, block: Block<'a>, key: &str) -> Option<Value<'a>> {
        let table =
            self.tables.entry(block.region().map(|region| region.id())).or_insert_with(|| {
                let mut table = FxHashMap::default();
                for value in
                    block.scope().flat_map(Block::values).filter(|value| !value.name().is_empty())
                {
                    table.entry(value.key()).or_insert(value.id());
                }
                table
            });
        table.get(key).map(|&id| block.body().value(id))
    }
}

impl Body {
    /// The results of every op and the arguments of every block in one, at any depth.
    pub fn defined_values(&self) -> impl Iterator<Item = Value<'_>> {
        self.walk().flat_map(|op| {
            let blocks = op.regions().flat_map(|region| region.blocks());
            op.results().chain(blocks.flat_map(Block::arguments))
        })
    }

    /// Replaces each import by the nearest value of its name, if the body has one. A value whose
    /// type is unknown or guessed takes the type that its use states.
    pub fn bind_imports(&mut self) {
        let mut names = NameTables::default();
        let target = |import: Value<'_>| {
            let block = self.value(import.id()).users().next()?.block()?;
            Some((
                import.id(),
                block.ancestors().find_map(|block| names.get(block, import.key()))?.id(),
            ))
        };
        let bindings: Vec<_> = self.imports().filter_map(target).collect();
        for &(import, value) in &bindings {
            let (stated, own) = (self.value(import), self.value(value));
            let is_surer = own.guessed_from().is_some()
                && !stated.ty().is_unknown()
                && stated.users().any(Op::is_exact);
            if own.ty().is_unknown() || is_surer {
                self.set_type(value, stated.ty());
            }
            self.replace_uses(import, value);
        }
        // Uses stay in the order of the text, wherever that was cut.
        for value in bindings.iter().map(|&(_, value)| value).collect::<rustc_hash::FxHashSet<_>>()
        {
            let uses = &mut self.values[value].uses;
            *uses = uses.iter().sorted_by_key(|usage| (usage.op, usage.operand)).collect();
        }
        self.drop_unused_imports();
    }
}
