//! The size of a function, from its inferred shapes.

use std::collections::BTreeMap;

use mlir_analyzer_ir::{Block, Dense, Name, Op, Region, Type, Value, index_of};
use mlir_analyzer_semantics::shape::{Fact, Flow};
use mlir_analyzer_semantics::types::is_resource;
use mlir_analyzer_tensor::Dim;

/// A sum, of which some terms may be unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Total {
    pub known: u64,
    /// Whether terms are missing from `known`.
    pub is_partial: bool,
}

impl Total {
    /// Gives the part of `term` that is known.
    fn add(&mut self, term: Dim) -> u64 {
        let term = term.size().and_then(|term| u64::try_from(term).ok());
        self.is_partial |= term.is_none();
        self.known = self.known.saturating_add(term.unwrap_or(0));
        term.unwrap_or(0)
    }
}

/// Each op of the function's text counts once, be it in a loop or a branch. Callees do not count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub ops: BTreeMap<Name, usize>,
    /// The elements of its variables, and of its constants but for scalars and plain integers.
    pub parameters: Total,
    /// The most bytes of tensors, but for parameters, that are live at once in the order of the text.
    pub peak_bytes: Total,
}

pub(super) struct Known<'a>(pub(super) &'a dyn Fn(Value<'_>) -> Fact);

impl Flow for Known<'_> {
    fn fact(&self, value: Value<'_>) -> Fact {
        self.0(value)
    }
}

/// `function` must have no holes, and `fact` gives what is known of its values.
pub fn summarize(function: Op<'_>, fact: &dyn Fn(Value<'_>) -> Fact) -> Summary {
    let mut summary = Summary::default();
    let mut last_uses = vec![0; function.body().value_capacity()];
    let ops: Vec<_> = function.walk().collect();
    for (position, op) in ops.iter().enumerate() {
        op.operand_ids().iter().for_each(|&operand| last_uses[index_of(operand)] = position);
    }
    let (mut live, mut freed) = (Total::default(), vec![0u64; ops.len()]);
    for (position, &op) in ops.iter().enumerate() {
        let arguments = op.regions().flat_map(Region::blocks).flat_map(Block::arguments);
        for value in op.results().chain(arguments) {
            let fact = fact(value);
            let is_source = op.operand_ids().is_empty() && op.regions().len() == 0;
            // What is only stored in a variable is counted as that.
            let stores = |user: Op<'_>| {
                user.result_ids().is_empty()
                    && user.operand_types().next().is_some_and(|ty| is_resource(ty.element()))
            };
            let is_constant =
                is_source && op.attr("value").is_some() && !value.sole_user().is_some_and(stores);
            if let Some(count) = parameters(&fact, is_constant) {
                // Any other handle is a copy of one that is counted where it comes from.
                if is_source || op == function {
                    summary.parameters.add(count);
                }
            } else if let Some(size) = element_bytes(value.ty()) {
                let end = &mut freed[last_uses[index_of(value.id())].max(position)];
                *end = end.saturating_add(live.add(fact.shape().element_count() * size as i64));
            }
        }
        summary.peak_bytes = Total { known: summary.peak_bytes.known.max(live.known), ..live };
        live.known = live.known.saturating_sub(freed[position]);
        if op != function {
            *summary.ops.entry(op.name()).or_default() += 1;
        }
    }
    summary
}

/// The number of parameters, if the value is a variable or a constant that holds some.
fn parameters(fact: &Fact, is_constant: bool) -> Option<Dim> {
    let element = fact.base_type().element();
    if is_resource(element) {
        return Some(
            fact.parts().first().map_or(Dim::UNKNOWN, |held| held.shape().element_count()),
        );
    }
    let is_weight = is_constant && !element.is_integer() && !element.is_index();
    (is_weight && fact.shape().rank() > Some(0)).then(|| fact.shape().element_count())
}

/// `None` unless `ty` is a tensor of numbers.
fn element_bytes(ty: Type) -> Option<usize> {
    let storage =
        ty.element().as_dialect().and_then(|quantized| quantized.param("storage")?.as_type());
    Dense::element_bytes(storage.unwrap_or(ty.element())).filter(|_| ty.is_tensor())
}
