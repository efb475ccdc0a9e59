//! A pass with its options, and what running it gives.

use std::hash::{Hash, Hasher};

use mlir_analyzer_dialects::Registry;
use mlir_analyzer_ir::{Body, Diagnostic, Origin};

use crate::options::Options;
use crate::pipeline::unknown;
use crate::{PassInfo, find, passes};

#[derive(Clone, Debug)]
pub struct Step {
    pass: &'static PassInfo,
    options: Options,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub changed: bool,
    /// Their anchors are in the body that the pass left. An error means that it failed.
    pub diagnostics: Vec<Diagnostic>,
    /// The ops that a pattern nearly matched, each with the condition that failed.
    pub misses: Vec<(Origin, String)>,
}

/// What a running pass works with.
pub(crate) struct Run<'a> {
    pub(crate) body: &'a mut Body,
    pub(crate) registry: &'a Registry,
    pub(crate) options: &'a Options,
    pub(crate) outcome: Outcome,
}

impl Step {
    /// `options` is spelled `a=1 b=x,y`.
    pub fn new(name: &str, options: &str) -> Result<Step, String> {
        let names = passes().iter().map(|pass| pass.name);
        let pass = find(name).ok_or_else(|| unknown(name, "pass", names))?;
        Ok(Step { pass, options: Options::parse(pass, options)? })
    }

    pub fn info(&self) -> &'static PassInfo {
        self.pass
    }

    /// The top block of `body` holds one function or a whole file, as the pass's scope says.
    pub fn run(&self, body: &mut Body, registry: &Registry) -> Outcome {
        let mut run = Run { body, registry, options: &self.options, outcome: Outcome::default() };
        (self.pass.run)(&mut run);
        run.outcome
    }

    fn key(&self) -> (&str, &Options) {
        (self.pass.name, &self.options)
    }
}

impl PartialEq for Step {
    fn eq(&self, other: &Step) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Step {}

impl Hash for Step {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
