//! A pass with its options, and what running it gives.

use std::fmt;
use std::hash::{Hash, Hasher};

use mlir_analyzer_analysis::verify_whole;
use mlir_analyzer_dialects::Registry;
use mlir_analyzer_dialects::verify::Header;
use mlir_analyzer_ir::{Body, Diagnostic, Origin};

use crate::{Catalog, Options, PassInfo, Run, Scope};

#[derive(Clone)]
pub struct Step {
    pass: &'static PassInfo,
    options: Options,
    catalog: Catalog,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// Their anchors are in the body that the pass left. An error means that it failed.
    pub diagnostics: Vec<Diagnostic>,
    /// The ops that a pattern nearly matched, each with the condition that failed.
    pub misses: Vec<(Origin, String)>,
}

impl Outcome {
    pub fn has_failed(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

impl Step {
    pub(crate) fn new(pass: &'static PassInfo, options: Options, catalog: Catalog) -> Step {
        Step { pass, options, catalog }
    }

    pub fn info(&self) -> &'static PassInfo {
        self.pass
    }

    /// The top block of `body` holds one function or a whole file, as the pass's scope says.
    /// `around` has the ops around a function, innermost first.
    pub fn run(&self, body: &mut Body, registry: &Registry, around: &[Header]) -> Outcome {
        let Step { pass, options, catalog } = self;
        let (outcome, reported) = Default::default();
        let mut run = Run { body, registry, pass, options, catalog, around, outcome, reported };
        if let Err(error) = (pass.run)(&mut run) {
            run.outcome.diagnostics.push(*error);
        }
        run.outcome
    }

    /// The errors in the body that [`Step::run`] left.
    pub fn verify(&self, body: &Body, registry: &Registry, around: &[Header]) -> Vec<Diagnostic> {
        let around = (self.pass.scope == Scope::Function).then_some(around);
        let found = verify_whole(body, registry, around).into_iter();
        let errors = found.filter(|diagnostic| diagnostic.is_error());
        errors.map(|error| error.note(format!("this is so after `{}`", self.pass.name))).collect()
    }
}

/// As a pipeline spells it.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.options.spell() {
            options if options.is_empty() => f.write_str(self.pass.name),
            options => write!(f, "{}{{{options}}}", self.pass.name),
        }
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for Step {
    fn eq(&self, other: &Step) -> bool {
        self.pass.name == other.pass.name
            && self.options == other.options
            && self.catalog.is_same(&other.catalog)
    }
}

impl Eq for Step {}

impl Hash for Step {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.pass.name, &self.options).hash(state);
    }
}
