//! Shape inference over one body, which may be a segment of a file. What lies outside it (holes
//! and callees) is asked of an [`Environment`].

mod calls;
mod conflict;
mod cost;
mod engine;
mod exported;
mod loops;
mod module;
mod summary;
#[cfg(test)]
mod tests;

use mlir_analyzer_ir::{Attr, Op, OpId, Value, ValueId};
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_tensor::Axis;
use rustc_hash::FxHashMap;

pub use self::calls::{Call, CallGraph, Reach, is_entry_point, is_static, references};
pub use self::conflict::Conflict;
pub use self::cost::{Amount, Plan, Program, Work, plan};
pub use self::engine::Engine;
pub use self::loops::Counting;
pub use self::module::infer_module;
pub use self::summary::{Summary, Total, summarize};

/// What inference needs from beyond its body.
pub trait Environment {
    /// Infers the ops that `hole` stands for, inside `loops` loops, and gives the facts of the
    /// imports that they define. In a loop it is called for each round; the last call counts.
    fn hole(&mut self, hole: Op<'_>, facts: &Facts, loops: u32) -> Vec<(ValueId, Fact)>;

    /// The results of the function that `op` refers to as `callee`, for these arguments.
    fn call(&mut self, op: Op<'_>, callee: &Attr, arguments: Vec<Fact>) -> Option<Vec<Fact>>;
}

/// The facts of a body's values, kept only where they say more than the written type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts(FxHashMap<ValueId, Fact>);

impl Facts {
    pub fn of(&self, value: Value<'_>) -> Fact {
        self.get(value.id()).cloned().unwrap_or_else(|| Fact::of(value.ty()))
    }

    pub fn get(&self, value: ValueId) -> Option<&Fact> {
        self.0.get(&value)
    }

    /// `fact` must be in terms of the value's own type.
    pub fn set(&mut self, value: ValueId, fact: Fact) {
        if !fact.is_plain() {
            self.0.insert(value, fact);
        } else if !self.0.is_empty() {
            self.forget(value);
        }
    }

    fn forget(&mut self, value: ValueId) {
        self.0.remove(&value);
    }
}

impl Extend<(ValueId, Fact)> for Facts {
    fn extend<I: IntoIterator<Item = (ValueId, Fact)>>(&mut self, facts: I) {
        facts.into_iter().for_each(|(value, fact)| self.set(value, fact));
    }
}

/// Gathers the facts of different parts of one body.
impl FromIterator<Facts> for Facts {
    fn from_iter<I: IntoIterator<Item = Facts>>(parts: I) -> Facts {
        Facts(parts.into_iter().flat_map(|part| part.0).collect())
    }
}

/// All that one run of the [`Engine`] found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inference {
    pub facts: Facts,
    /// In the order of the ops' ids, as are the calls.
    pub conflicts: Vec<Conflict>,
    pub calls: Vec<(OpId, Call)>,
    /// What the function returns, free of the names of its values; `None` if that is not known.
    pub results: Option<Vec<Fact>>,
}

/// The facts from which a function is inferred to be shown: `given` where there are such, and an
/// identity for every size that is still dynamic.
pub fn entry_facts(function: Op<'_>, given: &[Fact]) -> Vec<Fact> {
    let names = exported::Names::of(function);
    let identify = |(index, argument): (usize, Value<'_>)| {
        let ty = argument.ty();
        let fact = given.get(index).map_or(Fact::of(ty), |fact| fact.as_type(ty));
        if let Some(size) =
            exported::passed_size(function, index).filter(|_| fact.values().is_none())
        {
            return fact.with_values(Some(vec![size]));
        }
        if ty.static_shape().is_some()
            || ty.rank().or(fact.shape().rank()).is_none()
            || argument.name().is_empty()
        {
            return fact;
        }
        let value = argument.name().into();
        let shape = fact.shape().map(|axis, dim| match names.size(argument, axis) {
            _ if dim.is_static() || dim.is_named() => dim,
            Some(named) => named.with_bound(dim.bound()),
            None => dim.with_identity(Some(Axis { value, index: axis as u32 })),
        });
        fact.with_shape(shape)
    };
    function
        .entry(0)
        .into_iter()
        .flat_map(|block| block.arguments())
        .enumerate()
        .map(identify)
        .collect()
}
