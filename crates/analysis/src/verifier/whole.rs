//! Verifying a body that has no holes and was not read from text, such as a pass leaves.

use mlir_analyzer_ir::{
    Anchor, Block, Body, Code, Def, Diagnostic, Dominance, Name, Op, OpId, RegionId, Value,
    index_of,
};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::verify::{Check, Fault, Header, Lookup, Surroundings};
use mlir_analyzer_semantics::{Registry, Symbols};
use rustc_hash::FxHashMap;

use super::{known_op, verify};

/// `around` has the ops around the body if that is one function of a module, whose symbols are then
/// not checked. It is `None` if the body is a whole file.
pub fn verify_whole(
    body: &Body,
    registry: &Registry,
    around: Option<&[Header]>,
) -> Vec<Diagnostic> {
    let mut found = Scopes::new(body, registry).faults();
    if found.is_empty() {
        let whole = Whole::new(body, registry, around, &mut found);
        found.extend(verify(body, registry, &whole, |_| false));
    }
    found
}

/// Checks one op of such a body, but neither its symbols nor the ops in it.
pub fn verify_op(op: Op<'_>, registry: &Registry) -> Result<(), Box<Diagnostic>> {
    let Some(info) = registry.info_of(op) else { return Ok(()) };
    let surroundings = &Whole { around: Some(&[]), ..Whole::default() };
    match known_op(&Check { op, def: info.def(), registry, surroundings }, info, false) {
        Err(Fault::Error(error)) => Err(error),
        _ => Ok(()),
    }
}

#[derive(Default)]
struct Whole<'a> {
    around: Option<&'a [Header]>,
    symbols: Symbols,
    headers: FxHashMap<OpId, Header>,
}

impl<'a> Whole<'a> {
    fn new(
        body: &'a Body,
        registry: &'a Registry,
        around: Option<&'a [Header]>,
        found: &mut Vec<Diagnostic>,
    ) -> Whole<'a> {
        let symbols = Symbols::of(body, registry);
        found.extend(symbols.repeated.iter().map(|&op| {
            let name = body.op(op).symbol_name().unwrap_or_default();
            Diagnostic::new(Code::Redefinition, body.op(op), format!("`@{name}` is defined twice"))
        }));
        let named = body.walk().filter(|op| op.symbol_name().is_some());
        Whole { around, symbols, headers: named.map(|op| (op.id(), Header::of(op))).collect() }
    }

    /// `None` if it is not known which table that is, or what it has.
    fn table_of(&self, from: Op<'_>) -> Option<Option<OpId>> {
        self.symbols.holder(from).filter(|holder| holder.is_some() || self.around.is_none())
    }
}

impl Surroundings for Whole<'_> {
    fn producer(&self, _: Value<'_>) -> Option<Op<'_>> {
        None
    }

    fn parent_name(&self) -> Name {
        self.ancestors().first().map_or_else(|| "builtin.module".into(), |parent| parent.name)
    }

    fn ancestors(&self) -> &[Header] {
        self.around.unwrap_or_default()
    }

    fn is_partial(&self) -> bool {
        self.around.is_some()
    }

    fn symbol(&self, from: Op<'_>, name: &str) -> Lookup {
        let Some(table) = self.table_of(from) else { return Lookup::Unknown };
        let header = self.symbols.member(table, name).and_then(|op| self.headers.get(&op));
        header.cloned().map_or(Lookup::Missing(None), Lookup::Found)
    }

    fn symbols(&self, from: Op<'_>) -> Vec<(&str, &Header)> {
        let members = self.table_of(from).into_iter().flat_map(|it| self.symbols.members(it));
        members.map(|(name, op)| (name, &self.headers[&op])).collect()
    }
}

/// Checks that each definition reaches its uses.
struct Scopes<'a> {
    body: &'a Body,
    registry: &'a Registry,
    /// Each op's place in the order of the text, from 1; 0 for one that is in no block.
    order: Vec<u32>,
    dominance: FxHashMap<RegionId, Dominance>,
}

impl<'a> Scopes<'a> {
    fn new(body: &'a Body, registry: &'a Registry) -> Scopes<'a> {
        let mut order = vec![0; body.op_capacity()];
        body.walk().zip(1..).for_each(|(op, place)| order[index_of(op.id())] = place);
        Scopes { body, registry, order, dominance: FxHashMap::default() }
    }

    fn faults(mut self) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for op in self.body.walk() {
            let is_spelled = |bound: &Value<'_>| op.operands().any(|it| it.key() == bound.key());
            if let Some(lost) = op.bound_names().find(|bound| !is_spelled(bound)) {
                let (name, op_name) = (lost.name(), op.name());
                let message =
                    format!("`%{name}` is replaced, though `{op_name}` may bind that name");
                found.push(Diagnostic::new(Code::PassFailed, op, message));
            }
            // Unknown syntax may bind a name that a later op defines anew.
            let is_lost = |value: Value<'_>| {
                !self.reaches(value, op) && (op.is_exact() || !value.is_pinned())
            };
            if let Some(index) = op.operands().position(is_lost) {
                let message = format!(
                    "the definition of operand {index} of `{}` does not reach it",
                    op.name()
                );
                found.push(Diagnostic::new(Code::Dominance, Anchor::Op(op.id()), message));
            }
        }
        found
    }

    fn reaches(&mut self, value: Value<'_>, user: Op<'_>) -> bool {
        let Some(home) = value.block() else { return value.def() == Def::Import };
        for op in user.ancestors() {
            let Some(block) = op.block() else { break };
            if block.region() == home.region() {
                return self.is_unordered(home) || self.dominates(value, home, op, block);
            }
            if op.parent().is_some_and(|it| self.registry.has_trait(it, Trait::IsolatedFromAbove)) {
                break;
            }
        }
        false
    }

    fn is_unordered(&self, block: Block<'_>) -> bool {
        let info = block.parent_op().and_then(|parent| self.registry.info_of(parent));
        info.is_none_or(|info| info.has(Trait::GraphRegions))
    }

    fn dominates(
        &mut self,
        value: Value<'_>,
        home: Block<'_>,
        user: Op<'_>,
        block: Block<'_>,
    ) -> bool {
        match home.region() {
            Some(region) if home != block => {
                let tree =
                    self.dominance.entry(region.id()).or_insert_with(|| Dominance::new(region));
                tree.dominates(home.id(), block.id())
            }
            _ => {
                let place = |op: Op<'_>| self.order[index_of(op.id())];
                value.producer().is_none_or(|producer| place(producer) < place(user))
            }
        }
    }
}
