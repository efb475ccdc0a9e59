//! Passes of one's own.

use std::fmt;
use std::sync::Arc;

use mlir_analyzer_rewrite::{
    self as rewrite, Catalog, Greedy, Match, OrMiss, PassInfo, Patterns, Scope, Val,
};

type Pattern = dyn Fn(Op<'_>) -> Result<(), Miss> + Send + Sync;

/// Patterns that are applied to each function until none matches. Like a bundled pass, it also
/// folds constants and drops dead ops, is memoized for each function, and has its result verified.
///
/// [`Settings::add_pass`](crate::Settings::add_pass) makes it known, as `examples/own_pass.rs` shows.
#[derive(Clone)]
pub struct Pass {
    name: String,
    summary: String,
    patterns: OwnPatterns,
}

/// Each with the name of its root. [`DISPATCH`] applies them, given them as its state.
#[derive(Clone, Default)]
pub(crate) struct OwnPatterns(pub(crate) Vec<(String, Arc<Pattern>)>);

impl Pass {
    /// `name` is what a pipeline calls it.
    pub fn new(name: &str, summary: &str) -> Pass {
        Pass { name: name.into(), summary: summary.into(), patterns: OwnPatterns::default() }
    }

    /// Adds a pattern for the ops named `root`. What it builds and replaces takes effect only if
    /// it returns `Ok`. Its answer must depend on nothing but what it reads through the [`Op`].
    #[must_use]
    pub fn pattern(
        mut self,
        root: &str,
        pattern: impl Fn(Op<'_>) -> Result<(), Miss> + Send + Sync + 'static,
    ) -> Pass {
        self.patterns.0.push((root.into(), Arc::new(pattern)));
        self
    }

    pub(crate) fn add_to(self, catalog: &mut Catalog) {
        let info = PassInfo {
            name: self.name.clone().leak(),
            summary: self.summary.clone().leak(),
            scope: Scope::Function,
            is_exact: false,
            dialects: &[],
            options: &[],
            run: |run| match run.catalog.extensions::<Pass>().rfind(|it| it.name == run.pass.name) {
                Some(pass) => {
                    Greedy { state: &pass.patterns, ..Greedy::new(&[&DISPATCH]) }.apply(run)
                }
                None => Ok(()),
            },
        };
        catalog.add(Box::leak(Box::new(info)));
        catalog.extend_with(self);
    }
}

pub(crate) static DISPATCH: Patterns =
    Patterns::new(&[&[rewrite::pattern!("own_pattern", &["*"], dispatch)]]);

fn dispatch(m: Match<'_>) -> rewrite::Matched {
    let patterns = m.state::<OwnPatterns>()?.0.iter().filter(|(root, _)| m.op.is(root));
    let mut miss = rewrite::Miss::Unrelated;
    for (_, pattern) in patterns {
        match m.attempt(|| pattern(Op(m)).map_err(|it| it.0)) {
            Ok(()) => return Ok(()),
            Err(rewrite::Miss::Unrelated) => {}
            Err(failed @ rewrite::Miss::Failed(_)) => return Err(failed),
            Err(near) => miss = near,
        }
    }
    Err(miss)
}

/// Why a pattern does not apply.
#[derive(Debug)]
pub struct Miss(rewrite::Miss);

impl Miss {
    /// The ops are the ones that the pattern is about, but a condition fails.
    pub fn because(reason: impl Into<String>) -> Miss {
        Miss(rewrite::Miss::Near(reason.into()))
    }
}

/// An op that a pattern looks at. Types and attributes are spelled as in MLIR.
#[derive(Clone, Copy)]
pub struct Op<'a>(Match<'a>);

impl<'a> Op<'a> {
    pub fn name(self) -> &'a str {
        self.0.name()
    }

    pub fn operands(self) -> Vec<Value<'a>> {
        self.0.all_operands().into_iter().map(Value).collect()
    }

    pub fn operand(self, index: usize) -> Result<Value<'a>, Miss> {
        self.0.operand(index).map(Value).map_err(Miss)
    }

    pub fn results(self) -> Vec<Value<'a>> {
        self.0.all_results().into_iter().map(Value).collect()
    }

    /// An attribute, or its default.
    pub fn attribute(self, name: &str) -> Option<String> {
        self.0.attr(name).ok().map(ToString::to_string)
    }

    /// Makes an op before the one at which the pattern started, and gives its results. A type or an
    /// attribute that cannot be read makes the pass fail.
    pub fn build(
        self,
        name: &str,
        operands: &[Value<'a>],
        attributes: &[(&str, &str)],
        result_types: &[&str],
    ) -> Result<Vec<Value<'a>>, Miss> {
        let unreadable =
            |what: &str, text: &str| Miss(self.0.failure(format!("`{text}` is no {what}")));
        let mut new = self.0.build(name, operands.iter().map(|operand| operand.0));
        for (name, text) in attributes {
            new =
                new.attr(name, self.0.parse_attr(text).map_err(|_| unreadable("attribute", text))?);
        }
        let types = result_types
            .iter()
            .map(|text| self.0.parse_type(text).map_err(|_| unreadable("type", text)));
        Ok(new.values(types.collect::<Result<Vec<_>, _>>()?).into_iter().map(Value).collect())
    }

    /// Erases the op, and has its users take `values`, one for each result.
    pub fn replace(self, values: &[Value<'a>]) -> Result<(), Miss> {
        let replaced = self.0.replace(values.iter().map(|value| value.0));
        replaced.because("there must be a new value for each result").map_err(Miss)
    }
}

/// A value that a pattern looks at or has built. Of the latter, only the type is known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value<'a>(Val<'a>);

impl<'a> Value<'a> {
    pub fn ty(self) -> String {
        self.0.ty().to_string()
    }

    /// The op that gives the value, if it has that name.
    pub fn made_by(self, name: &str) -> Result<Op<'a>, Miss> {
        self.0.made_by(name).map(Op).map_err(Miss)
    }

    pub fn use_count(self) -> usize {
        self.0.use_count()
    }

    /// The elements of a constant of integers or floats, in row-major order.
    pub fn numbers(self) -> Result<Vec<f64>, Miss> {
        let ints = || Some(self.0.ints().ok()?.into_iter().map(|value| value as f64).collect());
        let scalar = || Some(vec![self.0.constant().ok()?.as_float()?]);
        self.0.floats().ok().or_else(ints).or_else(scalar).or_unrelated().map_err(Miss)
    }
}

impl fmt::Debug for Op<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.ty())
    }
}
