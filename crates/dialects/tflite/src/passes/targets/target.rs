//! What the passes know of a device.

use std::any::Any;

use itertools::Itertools;
use mlir_analyzer_ir::{Op, OpId};
use mlir_analyzer_rewrite::{
    Catalog, Fallible, Greedy, OptionInfo, OptionKind, Patterns, Run, failure,
};

use super::builtin::BUILT_IN;

pub(crate) const CPU: &str = "CPU";
pub(crate) const DEVICES: OptionInfo = OptionInfo::new(
    "device-specs",
    OptionKind::Text,
    "",
    "The devices to use besides the CPU, the preferred one first.",
);

type OfOp<T> = Box<dyn Fn(Op<'_>) -> T + Send + Sync>;
type OfTransfer = Box<dyn Fn(&str, u64) -> f32 + Send + Sync>;

/// A device. [`Catalog::extend_with`] adds one, in place of any other of its name.
///
/// Costs have no unit, but are compared between devices: a float addition on the CPU costs 1.
pub struct Target {
    /// As `device-specs` and `tac.device` spell it, in either case.
    pub name: String,
    pub supports: OfOp<bool>,
    /// The cost of running an op once.
    pub cost: OfOp<f32>,
    /// The cost of taking over that many bytes from the other device of that name.
    pub switching_cost: OfTransfer,
    /// Rewrites of ops into those that it runs better.
    pub transformations: Vec<&'static Patterns>,
    /// What those get from [`Match::state`](mlir_analyzer_rewrite::Match::state).
    pub state: Box<dyn Any + Send + Sync>,
}

impl Target {
    /// One with no transformations, to which switching costs 5 for each byte and 10 more.
    pub fn new(
        name: impl Into<String>,
        supports: impl Fn(Op<'_>) -> bool + Send + Sync + 'static,
        cost: impl Fn(Op<'_>) -> f32 + Send + Sync + 'static,
    ) -> Target {
        Target {
            name: name.into(),
            supports: Box::new(supports),
            cost: Box::new(cost),
            switching_cost: Box::new(|_, bytes| 5.0 * bytes as f32 + 10.0),
            transformations: Vec::new(),
            state: Box::new(()),
        }
    }

    pub(crate) fn transform(&self, run: &mut Run<'_>, function: OpId) -> Fallible {
        let driver = Greedy { state: &*self.state, ..Greedy::new(&self.transformations) };
        driver.apply_in(run, function).map(drop)
    }

    fn all(catalog: &Catalog) -> impl Iterator<Item = &Target> {
        catalog.extensions::<Target>().rev().chain(BUILT_IN.iter())
    }

    pub(crate) fn named<'a>(catalog: &'a Catalog, name: &str) -> Option<&'a Target> {
        Target::all(catalog).find(|target| target.name.eq_ignore_ascii_case(name))
    }

    /// The same, or else an error at `at`.
    pub(crate) fn required<'a>(catalog: &'a Catalog, name: &str, at: OpId) -> Fallible<&'a Target> {
        Target::named(catalog, name).ok_or_else(|| {
            let known = Target::all(catalog).map(Target::device).sorted().dedup().join(", ");
            failure(at, format!("unknown devices specified: `{name}` is none of {known}"))
        })
    }

    /// Those of the option, and last the CPU unless it is among them.
    pub(crate) fn chosen<'a>(run: &Run<'a>, at: OpId) -> Fallible<Vec<&'a Target>> {
        let names = run.options.list(&DEVICES).into_iter().chain([CPU]);
        let names = names.unique_by(|name| name.to_ascii_uppercase());
        names.map(|name| Target::required(run.catalog, name, at)).collect()
    }

    /// Its name in attributes.
    pub(crate) fn device(&self) -> String {
        self.name.to_ascii_uppercase()
    }
}
