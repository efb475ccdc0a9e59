//! Building ops in a pattern. Each takes the origin and the location of the op that builds it.

use mlir_analyzer_ir::{
    Attr, Body, Dense, Dict, Name, NewOp, OpId, Place, Region, RegionId, Substitution, Type, Value,
};
use mlir_analyzer_schema::Literals;
use mlir_analyzer_semantics::shape::Fact;

use crate::{Conventions, Match, Matched, OrMiss, Snapshot, Val};

/// An op that is being built. It is staged by the method that gives it its result types.
#[must_use]
pub struct Building<'a> {
    source: Match<'a>,
    operands: Vec<Val<'a>>,
    new: NewOp,
}

impl<'a> Match<'a> {
    /// Starts an op. Ops go before the pattern's root, in the order in which they are finished.
    pub fn build(self, name: &str, operands: impl IntoIterator<Item = Val<'a>>) -> Building<'a> {
        let operands: Vec<_> = operands.into_iter().collect();
        let new = NewOp::new(name).operands(operands.iter().map(|operand| operand.id));
        Building { source: self, operands, new }
    }

    /// Starts an op with the name and the attributes of this one.
    pub fn rebuild(self, operands: impl IntoIterator<Item = Val<'a>>) -> Building<'a> {
        self.build(self.name(), operands).attrs_of(self)
    }

    /// A constant, in the op of that name.
    pub fn constant(self, name: &str, value: impl Into<Attr>) -> Val<'a> {
        let value = value.into();
        let ty = value.value_type().unwrap_or_else(Type::none);
        let constant = self.build(name, []).attr("value", value.clone()).value(ty);
        self.draft.staged.borrow_mut().constants.push((constant.id, value));
        constant
    }

    /// The op in which `dialect` keeps a constant of that value and type.
    pub fn constant_op(self, dialect: &str, value: &Attr, ty: Type) -> &'static str {
        (Conventions::of(dialect, self.registry()).constant)(value, ty)
    }

    /// Sizes or indices as the elements of a constant. If those are `i32` and one does not fit, the
    /// pattern misses whatever it returns, so builders that cannot fail may use this.
    pub fn indices(self, ty: Type, values: impl IntoIterator<Item = i64>) -> Dense {
        let is_narrow = ty.element().is_int(32);
        let check = |&value: &i64| {
            if is_narrow && i32::try_from(value).is_err() {
                self.draft.staged.borrow_mut().overflow.get_or_insert(value);
            }
        };
        Dense::from_ints(ty, values.into_iter().inspect(check))
    }

    /// The same for a tensor of rank 1, of integers of that width.
    pub fn index_list(self, width: u32, values: impl IntoIterator<Item = i64>) -> Dense {
        let values: Vec<_> = values.into_iter().collect();
        self.indices(Type::tensor([values.len() as i64], Type::int(width)), values)
    }

    /// The same for a tensor of rank 0, of any numbers.
    pub fn number(self, element: Type, value: f64) -> Dense {
        match element.is_int(32) {
            true => self.indices(Type::tensor([], element), [value as i64]),
            false => Dense::scalar(element, value),
        }
    }

    /// An attribute from its text, such as `#tfl<mirror_pad_attr REFLECT>`.
    pub fn parse_attr(self, text: &str) -> Matched<Attr> {
        Literals::attr(self.registry(), text, None).or_unrelated()
    }

    pub fn parse_type(self, text: &str) -> Matched<Type> {
        self.registry().ty(text).or_unrelated()
    }

    /// Says where the ops that are built from now on go.
    pub fn insert_at(self, place: Place) {
        self.draft.staged.borrow_mut().place = place;
    }

    /// A region of one block, which takes the ops that `fill` builds from its arguments.
    pub fn region(
        self,
        arguments: &[Type],
        fill: impl FnOnce(&[Val<'a>]) -> Matched,
    ) -> Matched<RegionId> {
        let mut staged = self.draft.staged.borrow_mut();
        let region = staged.add_region();
        let (block, ids) = staged.add_block(region, arguments);
        let outside = std::mem::replace(&mut staged.place, Place::End(block));
        drop(staged);
        let argument = |(id, &ty)| Val { id, ty, draft: self.draft };
        let filled = fill(&ids.into_iter().zip(arguments).map(argument).collect::<Vec<_>>());
        self.insert_at(outside);
        filled.map(|()| region)
    }

    /// A region that takes the blocks of `old`, which is left empty.
    pub fn moved(self, old: Region<'_>) -> RegionId {
        let (old, new) = (old.id(), self.draft.staged.borrow_mut().add_region());
        self.then(move |rewriter| rewriter.body.move_blocks(old, new));
        new
    }

    pub fn copied(self, old: Region<'_>) -> RegionId {
        let (old, new) = (old.id(), self.draft.staged.borrow_mut().add_region());
        self.then(move |it| it.body.duplicate_blocks(old, new, &mut Substitution::default()));
        new
    }
}

impl<'a> Building<'a> {
    pub fn attr(mut self, name: &str, value: impl Into<Attr>) -> Building<'a> {
        self.new.attrs.set(name, value);
        self
    }

    pub fn attrs(mut self, attrs: &Dict) -> Building<'a> {
        self.new.attrs.extend(attrs.clone());
        self
    }

    /// All the attributes that `other` has written.
    pub fn attrs_of(self, other: Match<'_>) -> Building<'a> {
        let properties = other.op.properties().and_then(Attr::as_dict).cloned().unwrap_or_default();
        self.attrs(other.op.attrs()).attrs(&properties)
    }

    /// Those of the named attributes that `other` has, or has a default for.
    pub fn copy(mut self, other: Match<'_>, names: &str) -> Building<'a> {
        let found = |name| Some((Name::new(name), other.attr(name).ok()?.clone()));
        self.new.attrs.extend(names.split_whitespace().filter_map(found));
        self
    }

    pub fn without(mut self, name: &str) -> Building<'a> {
        self.new.attrs.remove(name);
        self
    }

    pub fn region(mut self, region: RegionId) -> Building<'a> {
        self.new.regions.push(region);
        self
    }

    /// Stages the op with results of these types.
    pub fn finish(self, types: impl IntoIterator<Item = Type>) -> (OpId, Vec<Val<'a>>) {
        let (draft, new) = (self.source.draft, self.new.results(types));
        let types = new.result_types.clone();
        let (op, ids) = draft.staged.borrow_mut().add_op(self.source.id(), new);
        (op, ids.into_iter().zip(types).map(|(id, ty)| Val { id, ty, draft }).collect())
    }

    pub fn values(self, types: impl IntoIterator<Item = Type>) -> Vec<Val<'a>> {
        self.finish(types).1
    }

    /// Stages an op with one result.
    pub fn value(self, ty: Type) -> Val<'a> {
        self.values([ty])[0]
    }

    /// Stages an op with no results.
    pub fn emit(self) {
        self.finish([]);
    }

    /// Stages an op whose one result has the elements of its first operand, and the shape that its
    /// rule infers.
    pub fn inferred(self) -> Val<'a> {
        let element = self.operands.first().map_or_else(Type::f32, |first| first.element());
        self.inferred_as(element)
    }

    pub fn inferred_as(self, element: Type) -> Val<'a> {
        let ty = self.infer(Type::unranked_tensor(element));
        self.value(ty)
    }

    /// What the op's shape rule makes of a result of type `unranked`.
    fn infer(&self, unranked: Type) -> Type {
        let mut scratch = Body::default();
        let mut new = NewOp::new(self.new.name).results([unranked]);
        new.attrs = self.new.attrs.clone();
        new.operands = self.operands.iter().map(|it| scratch.add_import("", it.ty)).collect();
        let op = scratch.insert(Place::End(scratch.top().id()), new);
        let staged = self.source.draft.staged.borrow();
        // The scratch body numbers the operands from 0.
        let fact = |value: Value<'_>| {
            let operand = self.operands.get(mlir_analyzer_ir::index_of(value.id()));
            let constant = operand.and_then(|operand| {
                let built =
                    || staged.constants.iter().rfind(|it| it.0 == operand.id).map(|it| &it.1);
                operand.constant().ok().or_else(built)
            });
            constant.map_or(Fact::of(value.ty()), |it| Fact::constant(it).as_type(value.ty()))
        };
        match Snapshot::new(fact).infer(scratch.op(op), self.source.registry()).as_deref() {
            Ok([fact]) => fact.refined_type(),
            _ => unranked,
        }
    }

    /// Stages the op with the result types of `old`, in place of which it comes.
    pub fn replacing(self, old: Match<'a>) -> Matched {
        old.replace(self.values(old.op.result_types()))
    }
}
