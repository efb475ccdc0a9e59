//! TensorFlow's resources: which handles may be one (`aliases`), what each op reads and writes
//! (`accesses`), and which ops must therefore stay in order (`order`).
//!
//! As in TensorFlow, the arguments of a function are taken to differ from each other and from the
//! variables that it names, unless `tf._resource_arg_unique_id` says otherwise.

mod accesses;
mod aliases;
mod calls;
mod order;
#[cfg(test)]
mod tests;

use mlir_analyzer_ir::{Attr, Body, OpId, ValueId};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_upstream::names::func;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::accesses::{Access, must_execute};
pub(super) use self::calls::{Callees, Invocation, Manner, endings};
pub(super) use self::order::predecessors;

/// Some state outside the values of a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Resource {
    /// What a function is given.
    Argument(ValueId),
    /// What every handle with this container, name and device stands for.
    Shared([Attr; 3]),
    /// What one op makes for itself.
    Made(ValueId),
    /// Any of the above.
    Unknown,
    /// The seeds of the random ops that have no handle.
    Randomness,
    /// All state, even that which no handle stands for.
    World,
}

type Targets = SmallVec<[Resource; 1]>;

/// The answers are about the body as it was given, and the values told to [`Resources::inherit`].
#[derive(Default)]
pub(super) struct Resources {
    callees: Callees,
    targets: FxHashMap<ValueId, Targets>,
    /// What each function accesses; `None` while it is being analysed.
    summaries: FxHashMap<OpId, Option<Vec<Access>>>,
}

impl Resources {
    pub(super) fn of(body: &Body, registry: &Registry) -> Resources {
        let mut resources =
            Resources { callees: Callees::of(body, registry), ..Resources::default() };
        for function in body.walk().filter(|op| op.is(func::FUNC)) {
            resources.analyse(function, registry);
        }
        resources
    }

    /// All that `handle` may stand for.
    pub(super) fn targets(&self, handle: ValueId) -> &[Resource] {
        self.targets.get(&handle).map_or(&[Resource::Unknown], |targets| targets)
    }

    /// Takes note of a new value, which may be any of `sources`.
    pub(super) fn inherit(&mut self, value: ValueId, sources: &[ValueId]) {
        let targets = aliases::union(sources.iter().flat_map(|&it| self.targets(it)).cloned());
        self.targets.insert(value, targets);
    }
}
