//! Passes of one's own.

use std::sync::Arc;

use mlir_analyzer_rewrite::{
    self as rewrite, Catalog, Greedy, Match, OptionInfo, OptionKind, OrMiss, PassInfo, Patterns,
    Scope, Val,
};

use crate::model::{Home, ValueHome};
use crate::{Op, Value};

type Pattern = dyn Fn(Op<'_>) -> Result<(), Miss> + Send + Sync;

/// Patterns that are applied to each function until none matches. Like a bundled pass, it also
/// folds constants and drops dead ops, is memoized for each function, and has its result verified.
///
/// [`Settings::add_pass`](crate::Settings::add_pass) makes it known, as `examples/own_pass.rs` shows.
#[derive(Clone)]
pub struct Pass {
    name: String,
    summary: String,
    scope: Scope,
    options: Vec<[String; 3]>,
    patterns: OwnPatterns,
}

/// Each with the name of its root. [`DISPATCH`] applies them, given them as its state.
#[derive(Clone, Default)]
pub(crate) struct OwnPatterns(pub(crate) Vec<(String, Arc<Pattern>)>, &'static [OptionInfo]);

impl Pass {
    /// `name` is what a pipeline calls it.
    pub fn new(name: &str, summary: &str) -> Pass {
        Pass {
            name: name.into(),
            summary: summary.into(),
            scope: Scope::Function,
            options: Vec::new(),
            patterns: OwnPatterns::default(),
        }
    }

    /// Lets a pipeline say `my-pass{name=value}`, which a pattern reads with [`Op::option`].
    #[must_use]
    pub fn option(mut self, name: &str, default: &str, summary: &str) -> Pass {
        self.options.push([name, default, summary].map(Into::into));
        self
    }

    /// Has it rewrite the whole file at once, so that its patterns can match functions and follow
    /// calls. It is then not memoized for each function.
    #[must_use]
    pub fn module_scope(self) -> Pass {
        Pass { scope: Scope::Module, ..self }
    }

    /// Adds a pattern for the ops whose whole name is `root`. What it builds and replaces takes effect only if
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

    pub(crate) fn add_to(mut self, catalog: &mut Catalog) {
        let option = |[name, default, summary]: [String; 3]| {
            OptionInfo::new(name.leak(), OptionKind::Text, default.leak(), summary.leak())
        };
        self.patterns.1 = self.options.drain(..).map(option).collect::<Vec<_>>().leak();
        let info = PassInfo {
            name: self.name.clone().leak(),
            summary: self.summary.clone().leak(),
            scope: self.scope,
            is_exact: false,
            dialects: &[],
            options: self.patterns.1,
            run: |run| match run.catalog.extensions::<Pass>().rfind(|it| it.name == run.pass.name) {
                Some(pass) => {
                    let apply = if pass.scope == Scope::Module {
                        Greedy::apply_to_all
                    } else {
                        Greedy::apply
                    };
                    apply(Greedy { state: &pass.patterns, ..Greedy::new(&[&DISPATCH]) }, run)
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
        match m.attempt(|| pattern(Op::matched(m)).map_err(|it| it.0)) {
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
pub struct Miss(pub(crate) rewrite::Miss);

impl Miss {
    /// The ops are the ones that the pattern is about, but a condition fails.
    pub fn because(reason: impl Into<String>) -> Miss {
        Miss(rewrite::Miss::Near(reason.into()))
    }
}

/// What a pattern can do. Anywhere else, each of these is a [`Miss`].
impl<'a> Op<'a> {
    fn means(self) -> Result<Match<'a>, Miss> {
        match self.0 {
            Home::Copy(op, Some(means)) => Ok(means.at(op.id())),
            _ => Err(Miss::because("only the pattern of a pass can change an op")),
        }
    }

    /// The value of one of the [pass's options](Pass::option).
    pub fn option(self, name: &str) -> Option<&'a str> {
        let m = self.means().ok()?;
        Some(m.options().text(m.state::<OwnPatterns>().ok()?.1.iter().find(|it| it.name == name)?))
    }

    /// Makes an op before the one at which the pattern started, and gives its results. Types and
    /// attributes are spelled as in MLIR, and one that cannot be read makes the pass fail.
    pub fn build(
        self,
        name: &str,
        operands: &[Value<'a>],
        attributes: &[(&str, &str)],
        result_types: &[&str],
    ) -> Result<Vec<Value<'a>>, Miss> {
        let m = self.means()?;
        let mut new = m.build(name, vals(operands)?);
        for (name, text) in attributes {
            new = new.attr(name, m.parse_attr(text).map_err(|_| unreadable(m, "attribute", text))?);
        }
        let types = result_types
            .iter()
            .map(|text| m.parse_type(text).map_err(|_| unreadable(m, "type", text)));
        let results = new.values(types.collect::<Result<Vec<_>, _>>()?);
        Ok(results.into_iter().map(|it| Value(ValueHome::Built(it))).collect())
    }

    /// Erases the op, and has its users take `values`, one for each result.
    pub fn replace(self, values: &[Value<'a>]) -> Result<(), Miss> {
        let replaced = self.means()?.replace(vals(values)?);
        replaced.because("there must be a new value for each result").map_err(Miss)
    }

    /// Its results must have no uses.
    pub fn erase(self) -> Result<(), Miss> {
        if self.results().iter().any(|it| it.use_count() > 0) {
            return Err(Miss::because("the op's results are still used"));
        }
        self.means()?.erase().map_err(Miss)
    }

    pub fn set_operand(self, index: usize, value: Value<'a>) -> Result<(), Miss> {
        self.operand(index)?;
        self.means()?.set_operand(index, vals(&[value])?[0]).map_err(Miss)
    }

    /// It is a [`Miss`] if the op has that value already, so that the pass comes to an end.
    pub fn set_attribute(self, name: &str, text: &str) -> Result<(), Miss> {
        let m = self.means()?;
        let attr = m.parse_attr(text).map_err(|_| unreadable(m, "attribute", text))?;
        (m.op.attr(name) != Some(&attr))
            .then_some(())
            .or_unrelated()
            .and_then(|()| m.set_attr(name, attr))
            .map_err(Miss)
    }
}

fn unreadable(m: Match<'_>, what: &str, text: &str) -> Miss {
    Miss(m.failure(format!("`{text}` is no {what}")))
}

fn vals<'a>(values: &[Value<'a>]) -> Result<Vec<Val<'a>>, Miss> {
    let all: Option<_> = values.iter().map(|it| it.val()).collect();
    all.ok_or_else(|| Miss::because("a value is not of the code that the pass is rewriting"))
}
