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

use mlir_analyzer_ir::{Diagnostic, Name, OpId};
use mlir_analyzer_schema::Trait;
use rustc_hash::FxHashMap;

use crate::{Fallible, Run};

pub use self::building::{Building, constant_op};
pub(crate) use self::draft::{Draft, Staged};
pub use self::matching::Match;
pub use self::val::Val;

pub type Matched<T = ()> = Result<T, Miss>;

/// Why a pattern does not apply.
#[derive(Debug)]
pub enum Miss {
    /// The ops are not those that the pattern is about.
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

/// Ends the match unless the condition holds: with a reason if one is given, and else silently.
#[macro_export]
macro_rules! require {
    ($condition:expr $(,)?) => {
        match $condition {
            true => {}
            false => return Err($crate::Miss::Unrelated),
        }
    };
    ($condition:expr, $($reason:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::Miss::Near(format!($($reason)+))),
        }
    };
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

type Rewrite = fn(Match<'_>) -> Matched;

#[derive(Clone, Copy)]
pub struct Pattern {
    roots: &'static str,
    rewrite: Rewrite,
}

/// `roots` names the ops at which it is tried, with spaces between them. `tf.*` stands for every op
/// of that dialect, and `*` for any.
pub const fn pattern(roots: &'static str, rewrite: Rewrite) -> Pattern {
    Pattern { roots, rewrite }
}

/// Lists of patterns, for a `static`. Those of an op are tried in the order in which they are
/// listed, so the ones that match more ops come first.
pub struct Patterns {
    lists: &'static [&'static [Pattern]],
    by_root: OnceLock<FxHashMap<&'static str, Vec<(usize, Rewrite)>>>,
}

impl Patterns {
    pub const fn new(lists: &'static [&'static [Pattern]]) -> Patterns {
        Patterns { lists, by_root: OnceLock::new() }
    }

    fn at(&self, name: Name) -> impl Iterator<Item = Rewrite> {
        let by_root = self.by_root.get_or_init(|| {
            let mut by_root = FxHashMap::<_, Vec<_>>::default();
            for (index, pattern) in self.lists.iter().copied().flatten().enumerate() {
                for root in pattern.roots.split_whitespace() {
                    let root = root.strip_suffix(".*").unwrap_or(root);
                    by_root.entry(root).or_default().push((index, pattern.rewrite));
                }
            }
            by_root
        });
        let of = |root| by_root.get(root).map_or(&[][..], Vec::as_slice);
        let is_earlier = |a: &&(usize, Rewrite), b: &&(usize, Rewrite)| a.0 < b.0;
        let wide = itertools::Itertools::merge_by(of(name.dialect()).iter(), of("*"), is_earlier);
        itertools::Itertools::merge_by(of(name.as_str()).iter(), wide, is_earlier).map(|it| it.1)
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
    let root = run.body.op(op);
    let is_masked = root.parent().is_some_and(|it| run.registry.has_trait(it, Trait::Masking));
    if !root.is_exact() || root.is_pinned() || is_masked {
        return Ok(false);
    }
    let name = run.body.op(op).name();
    for rewrite in run.catalog.folds().iter().chain(patterns).flat_map(|it| it.at(name)) {
        let outcome = run.draft(op, state, rewrite).and_then(|((), staged)| {
            require!(staged.has_changes());
            accept(run, staged)
        });
        match outcome {
            Ok(()) => return Ok(true),
            Err(miss) => run.note_miss(op, miss)?,
        }
    }
    Ok(false)
}
