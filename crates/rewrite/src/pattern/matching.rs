//! Reading an op in a pattern. What is not there is [`Miss::Unrelated`](crate::Miss).

use std::any::Any;

use mlir_analyzer_ir::{Attr, Op, OpId, Type, Value, ValueId};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;

use super::draft::Draft;
use crate::{Matched, OpNames, Options, OrMiss, Val};

/// An op that a pattern looks at, and the means to rewrite it.
#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub op: Op<'a>,
    pub(super) draft: &'a Draft<'a>,
}

impl<'a> Match<'a> {
    pub fn registry(self) -> &'a Registry {
        self.draft.registry
    }

    pub fn options(self) -> &'a Options {
        self.draft.options
    }

    /// Whether a lowering may take upstream's shorter form, where it has a safe one too. A rewrite
    /// that has none calls [`Match::inexact`].
    pub fn has_fast_math(self) -> bool {
        self.draft.has_fast_math
    }

    /// What the pass gave its driver for its patterns.
    pub fn state<T: Any>(self) -> Matched<&'a T> {
        self.draft.state.downcast_ref().or_unrelated()
    }

    /// Another op of the body.
    pub fn at(self, op: OpId) -> Match<'a> {
        Match { op: self.draft.body.op(op), ..self }
    }

    /// A value of the body.
    pub fn val(self, value: ValueId) -> Val<'a> {
        Val { id: value, ty: self.draft.body.value(value).ty(), draft: self.draft }
    }

    pub fn vals(self, values: impl IntoIterator<Item = Value<'a>>) -> Vec<Val<'a>> {
        values.into_iter().map(|value| self.val(value.id())).collect()
    }

    pub fn id(self) -> OpId {
        self.op.id()
    }

    pub fn name(self) -> &'static str {
        self.op.name().as_str()
    }

    /// Whether the op was parsed in full, and has one of these names.
    pub fn is(self, names: impl OpNames) -> bool {
        names.includes(self.name()) && self.op.is_exact()
    }

    pub fn has(self, wanted: Trait) -> bool {
        self.registry().has_trait(self.op, wanted)
    }

    /// The operands, if there are that many.
    pub fn operands<const COUNT: usize>(self) -> Matched<[Val<'a>; COUNT]> {
        let ids: [_; COUNT] = self.op.operand_ids().try_into().ok().or_unrelated()?;
        Ok(ids.map(|id| self.val(id)))
    }

    pub fn operand(self, index: usize) -> Matched<Val<'a>> {
        self.op.operand_ids().get(index).map(|&id| self.val(id)).or_unrelated()
    }

    pub fn all_operands(self) -> Vec<Val<'a>> {
        self.vals(self.op.operands())
    }

    /// The values that the definition's operand of that name stands for.
    pub fn operands_named(self, name: &str) -> Matched<Vec<Val<'a>>> {
        let def = self.registry().info_of(self.op).or_unrelated()?.def();
        Ok(self.vals(def.operands_named(self.op, name).or_unrelated()?))
    }

    /// The result, if there is just one.
    pub fn result(self) -> Matched<Val<'a>> {
        self.results().map(|[result]| result)
    }

    /// The results, if there are that many.
    pub fn results<const COUNT: usize>(self) -> Matched<[Val<'a>; COUNT]> {
        let ids: [_; COUNT] = self.op.result_ids().try_into().ok().or_unrelated()?;
        Ok(ids.map(|id| self.val(id)))
    }

    pub fn all_results(self) -> Vec<Val<'a>> {
        self.vals(self.op.results())
    }

    /// The type of the one result.
    pub fn ty(self) -> Matched<Type> {
        self.result().map(Val::ty)
    }

    pub fn has_one_use(self) -> bool {
        self.op.results().map(|result| result.uses().len()).sum::<usize>() == 1
    }

    /// The op around this one.
    pub fn parent(self) -> Matched<Match<'a>> {
        Ok(self.at(self.op.parent().or_unrelated()?.id()))
    }

    /// An attribute, or its default.
    pub fn attr(self, name: &str) -> Matched<&'a Attr> {
        self.registry().attr(self.op, name).or_unrelated()
    }

    /// Whether a unit attribute is there, or a boolean one is true.
    pub fn flag(self, name: &str) -> bool {
        self.attr(name).is_ok_and(|attr| attr.is_unit() || attr.as_bool() == Some(true))
    }

    pub fn int(self, name: &str) -> Matched<i64> {
        self.attr(name)?.as_int().or_unrelated()
    }

    /// A list of integers, in any of its spellings.
    pub fn ints(self, name: &str) -> Matched<Vec<i64>> {
        self.attr(name)?.as_ints().or_unrelated()
    }

    pub fn float(self, name: &str) -> Matched<f64> {
        self.attr(name)?.as_float().or_unrelated()
    }

    /// A string, or the case of an enumeration.
    pub fn text(self, name: &str) -> Matched<&'a str> {
        self.attr(name)?.as_case().or_unrelated()
    }
}
