//! A pass with its options, and what running it gives.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};

use mlir_analyzer_analysis::verify_whole;
use mlir_analyzer_ir::{Body, Diagnostic, Name, Op, OpId, Origin};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::verify::Header;

use crate::OptionInfo;
use crate::{Catalog, Options, PassInfo, Run, Scope, children};

#[derive(Clone)]
pub struct Step {
    pass: &'static PassInfo,
    options: Options,
    catalog: Catalog,
    /// The ops from the outermost module down to those on which it runs; `None` for any op.
    pub(crate) nesting: Vec<Option<Name>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// Their anchors are in the body that the pass left. An error means that it failed.
    pub diagnostics: Vec<Diagnostic>,
    /// The ops that a pattern nearly matched, each with the condition that failed.
    pub misses: Vec<(Origin, String)>,
    /// How often each pattern has matched, by its name.
    pub applied: BTreeMap<&'static str, usize>,
}

impl Outcome {
    pub fn has_failed(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

impl Step {
    pub(crate) fn new(pass: &'static PassInfo, options: Options, catalog: Catalog) -> Step {
        Step { pass, options, catalog, nesting: Vec::new() }
    }

    pub fn info(&self) -> &'static PassInfo {
        self.pass
    }

    /// As a pipeline spells it within the file's own module.
    pub fn nested(&self) -> String {
        self.nesting.iter().rev().fold(self.to_string(), |inner, op| {
            format!("{}({inner})", op.map_or("any", Name::as_str))
        })
    }

    /// What the original program needs before it can be compared with this step's result.
    pub fn baseline(&self) -> Option<Step> {
        let flag = self.pass.options.iter().find(|it| it.name == OptionInfo::BASELINE.name)?;
        let options = format!("{} {}=true", self.options.spell(), flag.name);
        Some(Step { options: Options::parse(self.pass, &options).ok()?, ..self.clone() })
    }

    /// The top block of `body` holds one function or a whole file, as the pass's scope says.
    /// `around` has the ops around a function, innermost first, up to the file's module.
    pub fn run(&self, body: &mut Body, registry: &Registry, around: &[Header]) -> Outcome {
        let Step { pass, options, catalog, .. } = self;
        let (check, outcome, reported) = Default::default();
        let mut run =
            Run { body, registry, pass, options, catalog, around, check, outcome, reported };
        let result = match pass.scope {
            Scope::Function if !self.reaches(run.body, around) => Ok(()),
            Scope::Module if !self.nesting.is_empty() => {
                let modules = self.nested_modules(run.body);
                modules.into_iter().try_for_each(|module| run.within(module, pass.run))
            }
            _ => (pass.run)(&mut run),
        };
        run.outcome.diagnostics.extend(result.err().map(|error| *error));
        run.outcome
    }

    /// Whether `function` is, or is in, an op that the nesting names.
    fn reaches(&self, function: &Body, around: &[Header]) -> bool {
        let outer = around.iter().rev().skip(1).map(|header| header.name);
        let mut path = outer.chain(function.top().first().map(Op::name));
        self.nesting.iter().all(|wanted| path.next().is_some_and(|it| admits(*wanted, it)))
    }

    fn nested_modules(&self, file: &Body) -> Vec<OpId> {
        let mut level: Vec<_> = file.top().ops().map(Op::id).collect();
        let inside =
            |ops: Vec<OpId>| ops.into_iter().flat_map(|op| children(file.op(op))).collect();
        let is_root = matches!(level[..], [only] if file.op(only).is("builtin.module"));
        for (depth, &wanted) in self.nesting.iter().enumerate() {
            if depth > 0 || is_root {
                level = inside(level);
            }
            level.retain(|&op| admits(wanted, file.op(op).name()));
        }
        level.retain(|&op| file.op(op).is("builtin.module"));
        level
    }

    /// The errors in the body that [`Step::run`] left.
    pub fn verify(&self, body: &Body, registry: &Registry, around: &[Header]) -> Vec<Diagnostic> {
        let around = (self.pass.scope == Scope::Function).then_some(around);
        let found = verify_whole(body, registry, around).into_iter();
        let errors = found.filter(|diagnostic| diagnostic.is_error());
        errors.map(|error| error.note(format!("this is so after `{}`", self.pass.name))).collect()
    }
}

fn admits(wanted: Option<Name>, name: Name) -> bool {
    wanted.is_none_or(|wanted| wanted == name)
}

/// As a pipeline spells it, without its nesting.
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
            && self.nesting == other.nesting
            && self.catalog.is_same(&other.catalog)
    }
}

impl Eq for Step {}

impl Hash for Step {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.pass.name, &self.options).hash(state);
    }
}
