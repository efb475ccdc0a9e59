//! Patterns: functions that read the ops around one, and say what is to become of them.
//!
//! What a pattern builds and changes is only *staged*, and happens if it returns `Ok`. So it reads a
//! body that stands still, and may give up at any point.

mod building;
mod changes;
mod draft;
mod matching;
mod val;

use std::any::Any;
use std::sync::OnceLock;

use itertools::Itertools;
use mlir_analyzer_ir::{Diagnostic, Name, OpId, checkpoint};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::ShapeError;
use rustc_hash::FxHashMap;

use crate::conventions::Fold;
use crate::{Fallible, Run, require};

pub use self::building::Building;
pub(crate) use self::draft::{Draft, Staged};
pub use self::matching::Match;
pub use self::val::Val;

pub type Matched<T = ()> = Result<T, Miss>;

/// Why a pattern does not apply.
#[derive(Debug, Default)]
pub enum Miss {
    /// The ops are not those that the pattern is about.
    #[default]
    Unrelated,
    /// They are, but this condition fails. The user reads it at the op.
    Near(String),
    /// The whole pass fails.
    Failed(Box<Diagnostic>),
}

impl From<Box<Diagnostic>> for Miss {
    fn from(error: Box<Diagnostic>) -> Miss {
        Miss::Failed(error)
    }
}

/// This is how `require!` gives its reason.
impl From<ShapeError> for Miss {
    fn from(reason: ShapeError) -> Miss {
        Miss::Near(reason.message)
    }
}

/// The name of an op, or several.
pub trait OpNames: Copy {
    fn includes(self, name: &str) -> bool;
}

impl OpNames for &str {
    fn includes(self, name: &str) -> bool {
        self == name
    }
}

impl OpNames for &[&str] {
    fn includes(self, name: &str) -> bool {
        self.contains(&name)
    }
}

impl<const COUNT: usize> OpNames for [&str; COUNT] {
    fn includes(self, name: &str) -> bool {
        self.contains(&name)
    }
}

/// Lets a pattern give up with `?` on what is absent.
pub trait OrMiss<T>: Sized {
    fn or_unrelated(self) -> Matched<T>;

    /// Gives up with a reason.
    fn because(self, reason: &str) -> Matched<T> {
        self.or_unrelated().map_err(|miss| match miss {
            Miss::Unrelated => Miss::Near(reason.into()),
            other => other,
        })
    }
}

impl<T> OrMiss<T> for Option<T> {
    fn or_unrelated(self) -> Matched<T> {
        self.ok_or(Miss::Unrelated)
    }
}

impl<T> OrMiss<T> for Matched<T> {
    fn or_unrelated(self) -> Matched<T> {
        self
    }
}

pub(crate) type Rewrite = fn(Match<'_>) -> Matched;

#[derive(Clone, Copy)]
pub struct Pattern {
    /// What a preview calls it.
    pub name: &'static str,
    /// The ops at which it is tried. `tf.*` stands for every op of that dialect, and `*` for any.
    pub roots: &'static [&'static str],
    pub rewrite: Rewrite,
}

/// `pattern!(roots, function)` has the name of its function, and `pattern!("name", roots, closure)`
/// is given one.
#[macro_export]
macro_rules! pattern {
    ($name:literal, $roots:expr, $rewrite:expr $(,)?) => {
        $crate::Pattern { name: $name, roots: $roots, rewrite: $rewrite }
    };
    ($roots:expr, $rewrite:path $(,)?) => {
        $crate::Pattern { name: stringify!($rewrite), roots: $roots, rewrite: $rewrite }
    };
}

/// Lists of patterns, for a `static`. Those of an op are tried in the order in which they are
/// listed, so the ones that match more ops come first.
pub struct Patterns {
    lists: &'static [&'static [Pattern]],
    /// Those in which a root that is a bare mnemonic is meant.
    dialects: &'static [&'static str],
    by_root: OnceLock<FxHashMap<String, Vec<(usize, &'static Pattern)>>>,
}

impl Patterns {
    pub const fn new(lists: &'static [&'static [Pattern]]) -> Patterns {
        Patterns::in_dialects(&[], lists)
    }

    pub const fn in_dialects(
        dialects: &'static [&'static str],
        lists: &'static [&'static [Pattern]],
    ) -> Patterns {
        Patterns { lists, dialects, by_root: OnceLock::new() }
    }

    fn at(&self, name: Name) -> impl Iterator<Item = (&'static str, Rewrite)> {
        let by_root = self.by_root.get_or_init(|| {
            let mut by_root = FxHashMap::<_, Vec<_>>::default();
            for (index, pattern) in self.lists.iter().copied().flatten().enumerate() {
                for &root in pattern.roots {
                    let names = match root.contains(['.', '*']) {
                        true => vec![root.trim_end_matches(".*").into()],
                        false => self.dialects.iter().map(|it| format!("{it}.{root}")).collect(),
                    };
                    names
                        .into_iter()
                        .for_each(|it| by_root.entry(it).or_default().push((index, pattern)));
                }
            }
            by_root
        });
        let of = |root| by_root.get(root).map_or(&[][..], Vec::as_slice).iter();
        let wide = of(name.dialect()).merge_by(of("*"), |a, b| a.0 < b.0);
        of(name.as_str()).merge_by(wide, |a, b| a.0 < b.0).map(|(_, it)| (it.name, it.rewrite))
    }
}

/// Offers `accept` the changes of each pattern that matches at `op`, until it takes one.
pub(crate) fn try_patterns(
    run: &mut Run<'_>,
    op: OpId,
    patterns: &[&Patterns],
    state: &dyn Any,
    mut accept: impl FnMut(&mut Run<'_>, Staged) -> Matched,
) -> Fallible<bool> {
    checkpoint();
    let root = run.body.op(op);
    let is_masked = root.parent().is_some_and(|it| run.registry.has_trait(it, Trait::Masking));
    if !root.is_exact() || root.is_pinned() || is_masked {
        return Ok(false);
    }
    let name = run.body.op(op).name();
    let own = run.registry.info(name).into_iter().flat_map(|info| info.semantics.all());
    let listed = run.catalog.folds().iter().chain(patterns).flat_map(|it| it.at(name));
    for (pattern, rewrite) in own.map(|it: &Fold| ("fold", it.0)).chain(listed) {
        let outcome = run.draft(op, state, rewrite).and_then(|((), staged)| {
            require!(staged.has_changes());
            accept(run, staged)
        });
        match outcome {
            Ok(()) => {
                *run.outcome.applied.entry(pattern).or_default() += 1;
                return Ok(true);
            }
            Err(miss) => run.note_miss(op, miss)?,
        }
    }
    Ok(false)
}
