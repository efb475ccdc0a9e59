//! What a rule can ask about its op, and how it answers.

use std::ops::Range;

use mlir_analyzer_ir::{Attr, Op};
use mlir_analyzer_schema::OpDef;
use mlir_analyzer_tensor::{Dim, Shape, ShapeError, Source};

use super::array::count;
use super::fact::{Fact, MAX_VALUES};
use super::flow::Flow;
use super::{Known, Outcome, Products, Rule, Stop};
use crate::lists::listed_ints;

/// An operand or result that the op lacks is unknown, so a rule need not check the op's arity.
pub struct Context<'a> {
    op: Op<'a>,
    def: Option<&'a OpDef>,
    pub(super) flow: &'a mut dyn Flow,
    results: Vec<Fact>,
}

impl<'a> Context<'a> {
    /// The facts that `rule` gives the results of `op`. Each is the meet of the written type and
    /// the rule's answers.
    pub fn run(
        rule: Rule,
        op: Op<'a>,
        def: Option<&'a OpDef>,
        flow: &'a mut dyn Flow,
    ) -> Result<Vec<Fact>, ShapeError> {
        let mut cx = Context { op, def, flow, results: op.result_types().map(Fact::of).collect() };
        match rule(&mut cx) {
            Ok(()) | Err(Stop::Unknown) => Ok(cx.results),
            Err(Stop::Conflict(error)) => Err(error),
        }
    }

    /// The multiply-adds of an op whose results `flow` knows too.
    pub fn measure(products: Products, op: Op<'a>, def: &'a OpDef, flow: &'a mut dyn Flow) -> Dim {
        let results = op.results().map(|result| flow.fact(result)).collect();
        products(&Context { op, def: Some(def), flow, results }).unwrap_or(Dim::UNKNOWN)
    }

    pub fn op(&self) -> Op<'a> {
        self.op
    }

    pub fn def(&self) -> Outcome<&'a OpDef> {
        self.def.known()
    }

    pub fn operand_count(&self) -> usize {
        self.op.operand_ids().len()
    }

    pub fn result_count(&self) -> usize {
        self.results.len()
    }

    /// The operands that the definition calls `name`.
    pub fn group(&self, name: &str) -> Outcome<Range<usize>> {
        let def = self.def()?;
        let index = def.operands.iter().position(|operand| operand.name == name).known()?;
        Ok(def.operand_groups(self.op).known()?[index].clone())
    }

    /// All that is known of an operand.
    pub fn fact(&self, operand: usize) -> Fact {
        self.op.operand(operand).map_or_else(Fact::unknown, |value| self.flow.fact(value))
    }

    /// The facts of the operands from `first` on.
    pub fn facts_from(&self, first: usize) -> Vec<Fact> {
        (first..self.operand_count()).map(|operand| self.fact(operand)).collect()
    }

    /// The shape of an operand; unranked if it is not shaped.
    pub fn shape(&self, operand: usize) -> Shape {
        traced(&self.fact(operand).shape(), operand)
    }

    pub fn shapes(&self, operands: Range<usize>) -> Vec<Shape> {
        operands.map(|operand| self.shape(operand)).collect()
    }

    /// The elements of a small integer operand, each of which may be unknown. Their number is not.
    pub fn values(&self, operand: usize) -> Outcome<Vec<Dim>> {
        let fact = self.fact(operand);
        let Some(values) = fact.values() else {
            let ty = fact.base_type();
            let is_scalar = ty.is_integer() || ty.is_index() || ty.is("shape.size");
            let count = if is_scalar { Some(1) } else { fact.shape().element_count().size() };
            let count = count.filter(|count| (0..=MAX_VALUES as i64).contains(count)).known()?;
            return Ok(vec![Dim::UNKNOWN; count as usize]);
        };
        let trace = |(index, value): (usize, &Dim)| {
            let here = Source::OperandElement { operand: operand as u32, index: index as u32 };
            value.with_source(value.source().or(Some(here)))
        };
        Ok(values.iter().enumerate().map(trace).collect())
    }

    /// The only element of an operand.
    pub fn value(&self, operand: usize) -> Dim {
        match self.values(operand).as_deref() {
            Ok(&[value]) => value,
            _ => Dim::UNKNOWN,
        }
    }

    /// The elements of an operand, if all are known.
    pub fn ints(&self, operand: usize) -> Outcome<Vec<i64>> {
        self.values(operand)?.into_iter().map(|value| value.size().known()).collect()
    }

    pub fn int(&self, operand: usize) -> Outcome<i64> {
        self.value(operand).size().known()
    }

    /// The shape that an operand's elements spell, where a negative one is an unknown size.
    pub fn shape_from(&self, operand: usize) -> Shape {
        self.values(operand)
            .map_or(Shape::UNRANKED, |values| values.into_iter().map(count).collect())
    }

    /// An attribute, or its default.
    pub fn attr(&self, name: &str) -> Outcome<&'a Attr> {
        self.def.map_or_else(|| self.op.attr(name), |def| def.attr_of(self.op, name)).known()
    }

    pub fn attr_int(&self, name: &str) -> Outcome<i64> {
        self.attr(name)?.as_int().known()
    }

    pub fn attr_ints(&self, name: &str) -> Outcome<Vec<i64>> {
        listed_ints(self.attr(name)?).known()
    }

    /// A string, or the case of an enumeration.
    pub fn attr_str(&self, name: &str) -> Outcome<&'a str> {
        self.attr(name)?.as_case().known()
    }

    /// Whether a boolean attribute is true, or a unit attribute is there.
    pub fn flag(&self, name: &str) -> bool {
        self.attr(name).is_ok_and(|attr| attr.is_unit() || attr.as_bool() == Some(true))
    }

    /// What is known of a result so far, which at first is its written type.
    pub fn result(&self, result: usize) -> Fact {
        self.results.get(result).cloned().unwrap_or_else(Fact::unknown)
    }

    /// Says that a result has this shape, in which a negative size is unknown.
    pub fn set(&mut self, result: usize, shape: impl Into<Shape>) -> Outcome {
        if let Some(known) = self.results.get_mut(result).filter(|r| r.base_type().is_shaped()) {
            let shape = shape.into().map(|_, size| count(size));
            *known = known.clone().with_shape(known.shape().meet(&shape, RESULT)?);
        }
        Ok(())
    }

    /// As [`Context::set`], for a shape that is only customary: a written type may say otherwise.
    pub fn suggest(&mut self, result: usize, shape: impl Into<Shape>) {
        _ = self.set(result, shape);
    }

    /// Says that every result has this shape.
    pub fn set_all(&mut self, shape: impl Into<Shape>) -> Outcome {
        let shape = shape.into();
        (0..self.result_count()).try_for_each(|result| self.set(result, shape.clone()))
    }

    /// [`Context::set`] for each result in turn.
    pub fn set_each(&mut self, shapes: impl IntoIterator<Item = Shape>) -> Outcome {
        (0..self.result_count()).zip(shapes).try_for_each(|(result, shape)| self.set(result, shape))
    }

    /// Says that `fact` holds for a result: its shape, its parts and its elements.
    pub fn set_fact(&mut self, result: usize, fact: &Fact) -> Outcome {
        if let Some(known) = self.results.get_mut(result) {
            *known = known.meet(fact, RESULT)?;
        }
        Ok(())
    }

    /// [`Context::set_fact`] for each result in turn.
    pub fn set_facts(&mut self, facts: &[Fact]) -> Outcome {
        facts.iter().enumerate().try_for_each(|(result, fact)| self.set_fact(result, fact))
    }

    /// Says that a result is an operand's value, so that its sizes are traced there.
    pub fn forward(&mut self, operand: usize, result: usize) -> Outcome {
        self.set(result, self.shape(operand))?;
        self.set_fact(result, &self.fact(operand))
    }

    /// Gives a tuple's members, or the subtypes of a resource or variant.
    pub fn set_parts(&mut self, result: usize, parts: Vec<Fact>) -> Outcome {
        self.set_fact(result, &Fact::of(self.result(result).base_type()).with_parts(parts))
    }

    /// Gives the elements of a result, which are kept if it is a small integer tensor.
    pub fn set_values(&mut self, result: usize, values: Vec<Dim>) -> Outcome {
        if let Some(known) = self.results.get_mut(result) {
            *known = known.clone().with_values(Some(values));
        }
        Ok(())
    }
}

const RESULT: &str = "the result's written and inferred shapes";

/// Marks the sizes that have no source yet as those of an operand.
pub(super) fn traced(shape: &Shape, operand: usize) -> Shape {
    shape.map(|axis, dim| {
        let here = Source::Operand { operand: operand as u32, axis: axis as u32 };
        dim.with_source(dim.source().or(Some(here)))
    })
}
