//! Read-only views of the entities in a body.

use std::iter::successors;

use super::{BlockId, Body, Def, Form, OpData, OpId, Origin, RareParts, RegionId, Use, ValueId};
use crate::Loose;
use crate::{Attr, Dict, Name, Type};

macro_rules! handle {
    ($name:ident, $id:ty) => {
        #[derive(Clone, Copy)]
        pub struct $name<'a> {
            pub(super) body: &'a Body,
            pub(super) id: $id,
        }

        impl<'a> $name<'a> {
            pub fn id(self) -> $id {
                self.id
            }

            pub fn body(self) -> &'a Body {
                self.body
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.id == other.id && std::ptr::eq(self.body, other.body)
            }
        }

        impl Eq for $name<'_> {}

        impl std::fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.id.fmt(f)
            }
        }
    };
}

handle!(Op, OpId);
handle!(Value, ValueId);
handle!(Block, BlockId);
handle!(Region, RegionId);

/// A list of handles or types, which can be read from either end.
pub trait List<T>: ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone {}

impl<T, I: ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone> List<T> for I {}

impl<'a> Op<'a> {
    #[inline]
    fn data(self) -> &'a OpData {
        &self.body.ops[self.id]
    }

    #[inline]
    fn rare(self) -> Option<&'a RareParts> {
        self.data().rare.as_deref()
    }

    #[inline]
    pub fn name(self) -> Name {
        self.data().name
    }

    #[inline]
    pub fn is(self, name: &str) -> bool {
        self.name() == name
    }

    #[inline]
    pub fn operand_ids(self) -> &'a [ValueId] {
        &self.data().operands
    }

    #[inline]
    pub fn operands(self) -> impl List<Value<'a>> {
        self.operand_ids().iter().map(move |&id| self.body.value(id))
    }

    #[inline]
    pub fn operand(self, index: usize) -> Option<Value<'a>> {
        self.operand_ids().get(index).map(|&id| self.body.value(id))
    }

    pub fn operand_types(self) -> impl List<Type> {
        self.operands().map(Value::ty)
    }

    #[inline]
    pub fn result_ids(self) -> &'a [ValueId] {
        &self.data().results
    }

    #[inline]
    pub fn results(self) -> impl List<Value<'a>> {
        self.result_ids().iter().map(move |&id| self.body.value(id))
    }

    #[inline]
    pub fn result(self, index: usize) -> Option<Value<'a>> {
        self.result_ids().get(index).map(|&id| self.body.value(id))
    }

    pub fn result_types(self) -> impl List<Type> {
        self.results().map(Value::ty)
    }

    /// For an op with a definition, all its attributes, whether in `{}` or in `<{}>`. Defaults
    /// are not filled in.
    #[inline]
    pub fn attrs(self) -> &'a Dict {
        &self.data().attrs
    }

    /// The `<...>` of an op that has no definition.
    #[inline]
    pub fn properties(self) -> Option<&'a Attr> {
        self.rare()?.properties.as_ref()
    }

    /// An attribute or a property, as it is written.
    #[inline]
    pub fn attr(self, name: &str) -> Option<&'a Attr> {
        self.attrs().get(name).or_else(|| self.properties()?.as_dict()?.get(name))
    }

    /// The name under which the op is a symbol.
    pub fn symbol_name(self) -> Option<&'a str> {
        self.attr("sym_name")?.as_str()
    }

    pub fn location(self) -> Option<&'a Attr> {
        self.data().location.as_ref()
    }

    pub fn origin(self) -> Origin {
        self.data().origin
    }

    #[inline]
    pub fn form(self) -> &'a Form {
        self.rare().map_or(&Form::Exact, |rare| &rare.form)
    }

    #[inline]
    pub fn is_exact(self) -> bool {
        matches!(self.form(), Form::Exact)
    }

    #[inline]
    pub fn loose(self) -> Option<&'a Loose> {
        if let Form::Loose(loose) = self.form() { Some(loose) } else { None }
    }

    /// Whether its syntax is not known, but is like that of a function with a body.
    pub fn is_loose_function(self) -> bool {
        self.loose().is_some_and(|it| it.is_function)
    }

    /// The number of the hole that this op stands for.
    #[inline]
    pub fn as_hole(self) -> Option<usize> {
        match *self.form() {
            Form::Hole(index) => Some(index),
            _ => None,
        }
    }

    #[inline]
    pub fn regions(self) -> impl List<Region<'a>> {
        let ids = self.rare().map_or(&[][..], |rare| &rare.regions);
        ids.iter().map(move |&id| self.body.region(id))
    }

    #[inline]
    pub fn region(self, index: usize) -> Option<Region<'a>> {
        self.regions().nth(index)
    }

    /// The first block of a region.
    pub fn entry(self, region: usize) -> Option<Block<'a>> {
        self.region(region)?.entry()
    }

    #[inline]
    pub fn successors(self) -> impl List<Block<'a>> {
        let ids = self.rare().map_or(&[][..], |rare| &rare.successors);
        ids.iter().map(move |&id| self.body.block(id))
    }

    /// `None` for an op that was erased, or is not yet placed.
    #[inline]
    pub fn block(self) -> Option<Block<'a>> {
        self.data().parent.get().map(|id| self.body.block(id))
    }

    /// The op around this one, if the body holds it.
    #[inline]
    pub fn parent(self) -> Option<Op<'a>> {
        self.block()?.parent_op()
    }

    /// This op, and then those around it.
    pub fn ancestors(self) -> impl Iterator<Item = Op<'a>> {
        successors(Some(self), |op| op.parent())
    }

    #[inline]
    pub fn previous(self) -> Option<Op<'a>> {
        self.data().previous.get().map(|id| self.body.op(id))
    }

    #[inline]
    pub fn next(self) -> Option<Op<'a>> {
        self.data().next.get().map(|id| self.body.op(id))
    }

    #[inline]
    pub fn is_unused(self) -> bool {
        self.results().all(Value::is_unused)
    }

    /// This op and every op in it, in the order of the text.
    pub fn walk(self) -> impl Iterator<Item = Op<'a>> {
        std::iter::once(self).chain(Walk::new(self.first_ops().rev().collect()))
    }

    fn first_ops(self) -> impl DoubleEndedIterator<Item = Op<'a>> {
        self.regions().flat_map(Region::blocks).filter_map(Block::first)
    }
}

/// Visits ops with a stack of its own, so that no nesting is too deep.
struct Walk<'a> {
    pending: Vec<Op<'a>>,
}

impl<'a> Walk<'a> {
    fn new(pending: Vec<Op<'a>>) -> Walk<'a> {
        Walk { pending }
    }
}

impl<'a> Iterator for Walk<'a> {
    type Item = Op<'a>;

    #[inline]
    fn next(&mut self) -> Option<Op<'a>> {
        let op = self.pending.pop()?;
        self.pending.extend(op.next());
        if op.rare().is_some() {
            self.pending.extend(op.first_ops().rev());
        }
        Some(op)
    }
}

impl<'a> Value<'a> {
    #[inline]
    pub fn ty(self) -> Type {
        self.body.values[self.id].ty
    }

    #[inline]
    pub fn def(self) -> Def {
        self.body.values[self.id].def
    }

    /// As a use spells it, without the `%`: `x`, or `3#1` in a group. Empty if it has no name.
    #[inline]
    pub fn name(self) -> &'a str {
        &self.body.values[self.id].name
    }

    /// The op of which this is a result.
    #[inline]
    pub fn producer(self) -> Option<Op<'a>> {
        match self.def() {
            Def::Result(op, _) => Some(self.body.op(op)),
            _ => None,
        }
    }

    /// Which result or block argument this is.
    pub fn position(self) -> Option<usize> {
        match self.def() {
            Def::Result(_, index) | Def::Argument(_, index) => Some(index as usize),
            Def::Import => None,
        }
    }

    /// The block in which it is defined.
    #[inline]
    pub fn block(self) -> Option<Block<'a>> {
        match self.def() {
            Def::Result(op, _) => self.body.op(op).block(),
            Def::Argument(block, _) => Some(self.body.block(block)),
            Def::Import => None,
        }
    }

    /// The loose op whose text its type was guessed from, if it has no type that is stated.
    pub fn guessed_from(self) -> Option<Op<'a>> {
        match self.producer() {
            Some(op) if *op.form() == Form::Binder => op.parent(),
            Some(op) => Some(op).filter(|op| !op.is_exact()),
            None => self
                .block()
                .filter(|it| it.is_entry())?
                .parent_op()
                .filter(|op| op.is_loose_function()),
        }
    }

    /// Whether it is defined in a region of `op`, at any depth.
    pub fn is_inside(self, op: Op<'_>) -> bool {
        let owner = self.block().and_then(Block::parent_op);
        owner.is_some_and(|owner| owner.ancestors().any(|it| it == op))
    }

    /// The location written after a block argument.
    pub fn location(self) -> Option<&'a Attr> {
        let Def::Argument(block, index) = self.def() else { return None };
        self.body.blocks[block].argument_locations.get(index as usize)?.as_ref()
    }

    /// Its uses in this body, newest first, as in MLIR.
    #[inline]
    pub fn uses(self) -> impl List<Use> {
        self.body.values[self.id].uses.iter().rev()
    }

    /// The op of each use.
    pub fn users(self) -> impl List<Op<'a>> {
        self.uses().map(move |usage| self.body.op(usage.op))
    }

    #[inline]
    pub fn is_unused(self) -> bool {
        self.uses().len() == 0
    }

    /// The op that has the value's only use.
    pub fn sole_user(self) -> Option<Op<'a>> {
        self.users().next().filter(|_| self.uses().len() == 1)
    }
}

impl<'a> Block<'a> {
    #[inline]
    pub fn argument_ids(self) -> &'a [ValueId] {
        &self.body.blocks[self.id].arguments
    }

    pub fn arguments(self) -> impl List<Value<'a>> {
        self.argument_ids().iter().map(move |&id| self.body.value(id))
    }

    pub fn argument(self, index: usize) -> Option<Value<'a>> {
        self.argument_ids().get(index).map(|&id| self.body.value(id))
    }

    pub fn argument_types(self) -> impl List<Type> {
        self.arguments().map(Value::ty)
    }

    /// Without the `^`. Empty if it has none.
    pub fn label(self) -> &'a str {
        &self.body.blocks[self.id].label
    }

    #[inline]
    pub fn first(self) -> Option<Op<'a>> {
        self.body.blocks[self.id].first.map(|id| self.body.op(id))
    }

    /// The last op: the terminator, where the block needs one.
    #[inline]
    pub fn last(self) -> Option<Op<'a>> {
        self.body.blocks[self.id].last.map(|id| self.body.op(id))
    }

    /// Where its last op may branch to.
    pub fn successors(self) -> impl Iterator<Item = Block<'a>> {
        self.last().into_iter().flat_map(Op::successors)
    }

    /// How often ops name it as a successor.
    pub fn incoming_count(self) -> usize {
        self.body.blocks[self.id].incoming as usize
    }

    pub fn ops(self) -> impl Iterator<Item = Op<'a>> + Clone {
        successors(self.first(), |op| op.next())
    }

    /// Every op at any depth, in the order of the text.
    pub fn walk(self) -> impl Iterator<Item = Op<'a>> {
        Walk::new(self.first().into_iter().collect())
    }

    #[inline]
    pub fn region(self) -> Option<Region<'a>> {
        self.body.blocks[self.id].parent.map(|id| self.body.region(id))
    }

    pub fn parent_op(self) -> Option<Op<'a>> {
        self.region()?.parent()
    }

    pub fn is_entry(self) -> bool {
        self.region().is_none_or(|region| region.entry() == Some(self))
    }
}

impl<'a> Region<'a> {
    #[inline]
    pub fn blocks(self) -> impl List<Block<'a>> {
        self.body.regions[self.id].blocks.iter().map(move |&id| self.body.block(id))
    }

    pub fn entry(self) -> Option<Block<'a>> {
        self.blocks().next()
    }

    pub fn is_empty(self) -> bool {
        self.blocks().len() == 0
    }

    #[inline]
    pub fn parent(self) -> Option<Op<'a>> {
        self.body.regions[self.id].parent.map(|id| self.body.op(id))
    }
}
