//! A value in a pattern.

use mlir_analyzer_ir::{Attr, Dense, Type, Value, ValueId, index_of};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::require;

use super::draft::Draft;
use crate::{Match, Matched, OpNames, OrMiss};

/// A splat is a few bytes of text, so listing more of its elements would cost out of all proportion.
const MOST_LISTED: usize = 1 << 16;

/// A value of the body, or one that the pattern has built. Of the latter, only the type is known.
#[derive(Clone, Copy)]
pub struct Val<'a> {
    pub(super) id: ValueId,
    pub(super) ty: Type,
    pub(super) draft: &'a Draft<'a>,
}

impl PartialEq for Val<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Val<'_> {}

impl<'a> Val<'a> {
    /// It stays right once the pattern's changes are made.
    pub fn id(self) -> ValueId {
        self.id
    }

    pub fn ty(self) -> Type {
        self.ty
    }

    pub fn element(self) -> Type {
        self.ty.element()
    }

    /// The sizes, with `DYNAMIC` for `?`.
    pub fn shape(self) -> Matched<&'static [i64]> {
        self.ty.shape().or_unrelated()
    }

    pub fn static_shape(self) -> Matched<&'static [i64]> {
        self.ty.static_shape().or_unrelated()
    }

    pub fn rank(self) -> Matched<usize> {
        self.ty.rank().or_unrelated()
    }

    /// The value as the body has it, unless the pattern has built it.
    pub fn value(self) -> Option<Value<'a>> {
        let body = self.draft.body;
        (index_of(self.id) < body.value_capacity()).then(|| body.value(self.id))
    }

    /// The op that gives the value, if that was parsed in full.
    pub fn producer(self) -> Matched<Match<'a>> {
        let op = self.value().and_then(Value::producer).filter(|op| op.is_exact());
        Ok(Match { op: op.or_unrelated()?, draft: self.draft })
    }

    /// The producer, if it has one of these names.
    pub fn made_by(self, names: impl OpNames) -> Matched<Match<'a>> {
        self.producer().ok().filter(|producer| producer.is(names)).or_unrelated()
    }

    /// The op of each use, newest first.
    pub fn users(self) -> impl Iterator<Item = Match<'a>> {
        let users = self.value().into_iter().flat_map(Value::users);
        users.map(move |op| Match { op, draft: self.draft })
    }

    /// The newest user that has one of these names.
    pub fn used_by(self, names: impl OpNames) -> Matched<Match<'a>> {
        self.users().find(|user| user.is(names)).or_unrelated()
    }

    pub fn use_count(self) -> usize {
        self.value().map_or(0, |value| value.uses().len())
    }

    pub fn has_one_use(self) -> bool {
        self.use_count() == 1
    }

    /// The `value` of the constant op that gives this.
    pub fn constant(self) -> Matched<&'a Attr> {
        let producer = self.producer().ok().filter(|producer| producer.has(Trait::ConstantLike));
        producer.and_then(|producer| producer.op.attr("value")).or_unrelated()
    }

    pub fn dense(self) -> Matched<&'a Dense> {
        self.constant()?.as_dense().or_unrelated()
    }

    /// The elements of a constant of integers.
    pub fn ints(self) -> Matched<Vec<i64>> {
        let constant = self.constant()?;
        require!(constant.as_dense().is_none_or(|it| !it.is_splat() || it.len() <= MOST_LISTED));
        constant.as_ints().or_else(|| Some(vec![constant.as_int()?])).or_unrelated()
    }

    /// The integer that all elements of a constant are.
    pub fn int(self) -> Matched<i64> {
        let constant = self.constant()?;
        let splat = constant.as_dense().filter(|dense| dense.is_splat() && !dense.is_empty());
        splat.map_or(constant.as_int(), |dense| Some(dense.int(0)? as i64)).or_unrelated()
    }

    /// The elements of a constant of floats.
    pub fn floats(self) -> Matched<Vec<f64>> {
        self.dense()?.to_floats().or_unrelated()
    }

    /// The real number that all elements of a constant are, whatever their type.
    pub fn splat(self) -> Matched<f64> {
        let constant = self.constant()?;
        let scalar = || constant.as_float().or_else(|| Some(constant.as_int()? as f64));
        constant.as_dense().map_or_else(scalar, Dense::splat_value).or_unrelated()
    }

    pub fn is_splat_of(self, number: f64) -> bool {
        self.splat().is_ok_and(|splat| splat == number)
    }
}
