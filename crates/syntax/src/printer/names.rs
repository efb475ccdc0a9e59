//! What values and blocks are called when printed.

use std::fmt::Write;

use mlir_analyzer_ir::{Block, BlockId, Body, Op, Value, ValueId, index_of};
use mlir_analyzer_schema::ResultNames;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, format_smolstr};

use super::PrintOptions;
use crate::Grammar;

/// A value is `%group`, or `%group#index` if its group has several.
#[derive(Clone, Default)]
struct ValueName {
    group: SmolStr,
    index: u32,
    size: u32,
}

pub(super) struct Names {
    values: Vec<ValueName>,
    blocks: FxHashMap<BlockId, SmolStr>,
}

#[derive(Clone, Copy, Default)]
struct Counters {
    value: usize,
    argument: usize,
    conflict: usize,
}

struct Namer<'a> {
    grammar: &'a dyn Grammar,
    options: PrintOptions,
    names: Names,
    counters: Counters,
    /// The names taken in the region in hand and those around it, also in order.
    taken: FxHashSet<SmolStr>,
    taken_order: Vec<SmolStr>,
    /// The source's names, which no new name may clash with when those are kept.
    reserved: FxHashSet<&'a str>,
    is_taken: &'a dyn Fn(&str) -> bool,
    /// The groups that cannot keep those names, by their first values.
    renamed: FxHashMap<ValueId, SmolStr>,
}

impl Names {
    /// A region is numbered whole before the regions in it, which go on from its last number.
    pub(super) fn new(
        body: &Body,
        grammar: &dyn Grammar,
        options: PrintOptions,
        is_taken: &dyn Fn(&str) -> bool,
    ) -> Names {
        let names = Names {
            values: vec![ValueName::default(); body.value_capacity()],
            blocks: FxHashMap::default(),
        };
        let mut reserved = FxHashSet::default();
        if options.keep_names {
            reserved.extend(body.defined_values().chain(body.imports()).map(group_name));
        }
        let (counters, taken, taken_order, renamed) = Default::default();
        let mut namer = Namer {
            grammar,
            options,
            names,
            counters,
            taken,
            taken_order,
            reserved,
            is_taken,
            renamed,
        };
        if options.keep_names {
            namer.rename_clashing(body);
        }
        let mut pending = vec![(vec![body.top()], Counters::default(), 0)];
        while let Some((blocks, counters, taken)) = pending.pop() {
            // The generic form numbers every value of the module differently.
            if !options.generic {
                namer.counters = counters;
            }
            for name in namer.taken_order.drain(taken..) {
                namer.taken.remove(&name);
            }
            blocks.iter().enumerate().for_each(|(index, &block)| namer.block(block, index));
            let regions = blocks.iter().flat_map(|block| block.ops()).flat_map(Op::regions);
            pending.extend(regions.map(|region| {
                (region.blocks().collect(), namer.counters, namer.taken_order.len())
            }));
        }
        namer.names
    }

    /// Calls blocks by their labels. One that has none, or another's, gets a number that is free.
    pub(super) fn keep_labels(&mut self, body: &Body) {
        for region in body.walk().flat_map(Op::regions) {
            let written: FxHashSet<&str> = region.blocks().map(Block::label).collect();
            let numbers = (0usize..).map(|number| format_smolstr!("bb{number}"));
            let mut free = numbers.filter(|label| !written.contains(label.as_str()));
            let mut seen = FxHashSet::from_iter([""]);
            for block in region.blocks() {
                let kept = seen.insert(block.label()).then(|| block.label().into());
                self.blocks.extend(kept.or_else(|| free.next()).map(|label| (block.id(), label)));
            }
        }
    }

    pub(super) fn write_value(&self, out: &mut String, value: Value<'_>) {
        let name = &self.values[index_of(value.id())];
        out.push('%');
        out.push_str(if name.size == 0 { value.name() } else { &name.group });
        if name.size > 1 {
            let _ = write!(out, "#{}", name.index);
        }
    }

    /// `%a, %b:2 = `, or nothing.
    pub(super) fn write_results(&self, out: &mut String, op: Op<'_>) {
        let names = op.result_ids().iter().map(|&id| &self.values[index_of(id)]);
        for (position, name) in names.filter(|name| name.index == 0).enumerate() {
            out.push_str(if position > 0 { ", %" } else { "%" });
            out.push_str(&name.group);
            if name.size > 1 {
                let _ = write!(out, ":{}", name.size);
            }
        }
        out.push_str(if op.result_ids().is_empty() { "" } else { " = " });
    }

    pub(super) fn write_block(&self, out: &mut String, block: Block<'_>) {
        out.push('^');
        out.push_str(self.blocks.get(&block.id()).map_or(block.label(), SmolStr::as_str));
    }
}

/// The `r` of `r#1`.
pub(super) fn group_name(value: Value<'_>) -> &str {
    value.name().split('#').next().unwrap_or_default()
}

impl Namer<'_> {
    fn rename_clashing(&mut self, body: &Body) {
        let mut suffixes = 1usize..;
        for value in super::unique::clashing(body, self.grammar) {
            let name = group_name(body.value(value));
            let stem = if name.starts_with(|it: char| it.is_ascii_digit()) { "v" } else { name };
            let mut fresh = suffixes.by_ref().map(|suffix| format_smolstr!("{stem}_{suffix}"));
            let fresh = fresh.find(|name| !self.is_reserved(name)).unwrap_or_default();
            self.taken.insert(fresh.clone());
            self.renamed.insert(value, fresh);
        }
    }

    fn is_reserved(&self, name: &str) -> bool {
        self.reserved.contains(name) || (self.is_taken)(name)
    }

    fn kept_name(&self, value: Value<'_>) -> SmolStr {
        self.renamed.get(&value.id()).cloned().unwrap_or_else(|| group_name(value).into())
    }

    fn block(&mut self, block: Block<'_>, index: usize) {
        self.names.blocks.insert(block.id(), format_smolstr!("bb{index}"));
        let hook = block
            .parent_op()
            .and_then(|op| Some((op, self.grammar.op(op.name())?.hooks.name_argument?)));
        for argument in block.arguments() {
            let asked = hook
                .filter(|_| index == 0 && !self.options.generic)
                .and_then(|(op, name)| name(op, argument));
            let group = match asked {
                _ if self.options.keep_names && !argument.name().is_empty() => {
                    self.kept_name(argument)
                }
                Some(name) => self.unique(name),
                None if index > 0 => self.number(),
                None => {
                    self.counters.argument += 1;
                    self.unique(&format_smolstr!("arg{}", self.counters.argument - 1))
                }
            };
            self.names.values[index_of(argument.id())] = ValueName { group, index: 0, size: 1 };
        }
        block.ops().filter(|op| !op.result_ids().is_empty()).for_each(|op| self.results(op));
    }

    fn results(&mut self, op: Op<'_>) {
        let results = op.result_ids();
        let mut groups = self.kept_groups(op).unwrap_or_else(|| {
            let asked = if self.options.generic { Vec::new() } else { self.asked_names(op) };
            let asked = asked
                .into_iter()
                .filter(|(first, name)| *first < results.len() && !name.is_empty());
            asked.map(|(first, name)| (first, self.unique(&sanitized(&name)))).collect()
        });
        if groups.first().is_none_or(|&(first, _)| first > 0) {
            groups.insert(0, (0, self.number()));
        }
        for (position, (first, group)) in groups.iter().enumerate() {
            let members =
                &results[*first..groups.get(position + 1).map_or(results.len(), |next| next.0)];
            for (index, &value) in members.iter().enumerate() {
                let (index, size) = (index as u32, members.len() as u32);
                self.names.values[index_of(value)] =
                    ValueName { group: group.clone(), index, size };
            }
        }
    }

    fn kept_groups(&self, op: Op<'_>) -> Option<Vec<(usize, SmolStr)>> {
        if !self.options.keep_names || op.results().any(|result| result.name().is_empty()) {
            return None;
        }
        let mut firsts: Vec<_> = op.results().enumerate().collect();
        firsts.dedup_by(|next, first| group_name(next.1) == group_name(first.1));
        Some(firsts.into_iter().map(|(index, first)| (index, self.kept_name(first))).collect())
    }

    fn asked_names(&self, op: Op<'_>) -> Vec<(usize, String)> {
        let Some(syntax) = self.grammar.op(op.name()) else { return Vec::new() };
        match (syntax.hooks.name_results, &syntax.def.result_names) {
            (Some(name), _) => name(op),
            (None, ResultNames::Numbered) => Vec::new(),
            (None, ResultNames::Fixed(name)) => vec![(0, name.to_string())],
            (None, ResultNames::Declared) => {
                let groups = syntax.def.result_groups(op).unwrap_or_default();
                let named =
                    groups.iter().zip(&syntax.def.results).filter(|(group, _)| !group.is_empty());
                named.map(|(group, def)| (group.start, def.name.to_string())).collect()
            }
        }
    }

    fn number(&mut self) -> SmolStr {
        loop {
            let name = format_smolstr!("{}", self.counters.value);
            self.counters.value += 1;
            if !self.is_reserved(&name) {
                return name;
            }
        }
    }

    fn unique(&mut self, wanted: &str) -> SmolStr {
        let mut name = SmolStr::new(wanted);
        while self.is_reserved(&name) || !self.taken.insert(name.clone()) {
            name = format_smolstr!("{wanted}_{}", self.counters.conflict);
            self.counters.conflict += 1;
        }
        self.taken_order.push(name.clone());
        name
    }
}

/// A name that can follow a `%`, and is not a number.
fn sanitized(name: &str) -> String {
    let mut clean =
        String::from(if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" });
    for byte in name.bytes() {
        match byte {
            b' ' => clean.push('_'),
            _ if byte.is_ascii_alphanumeric() || b"$._-".contains(&byte) => clean.push(byte.into()),
            _ => clean.push_str(&format!("{byte:X}")),
        }
    }
    clean
}
