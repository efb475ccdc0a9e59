//! Queries of one's own, and the search for ops by their structure.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mlir_analyzer_db::{Found, QueryKey, Read};
use mlir_analyzer_ide as ide;

use crate::model::Home;
use crate::{Error, File, Function, Op, Value};

/// A function of a function, which runs again only when something that it has read has changed.
///
/// An answer that rests on the function's own ops outlives any edit elsewhere. One that rests on
/// inferred shapes stands while those do, and one that rests on positions while the function stays
/// where it is. One that has looked at callers, callees, source locations or the rest of the file is
/// computed again after each edit.
///
/// ```
/// use mlir_analyzer::{File, Query};
///
/// let size = Query::new(|function| function.ops().count());
/// let mut file = File::new("func.func @a() { return }\nfunc.func @b() { return }")?;
/// let sizes = |file: &File| file.functions().into_iter().map(|it| *size.get(it)).collect::<Vec<_>>();
/// assert_eq!((sizes(&file), size.executions()), (vec![1, 1], 2));
///
/// file.edit(16..16, "%0 = arith.constant 0 : i32\n")?;
/// assert_eq!((sizes(&file), size.executions()), (vec![2, 1], 3));
/// # Ok::<(), mlir_analyzer::Error>(())
/// ```
pub struct Query<T> {
    key: QueryKey,
    compute: Box<dyn Fn(Function<'_>) -> T + Send + Sync>,
    executions: AtomicUsize,
}

impl<T: Send + Sync + 'static> Query<T> {
    /// The answer of `compute` must depend on nothing but what it reads through the [`Function`].
    pub fn new(compute: impl Fn(Function<'_>) -> T + Send + Sync + 'static) -> Query<T> {
        Query {
            key: QueryKey::default(),
            compute: Box::new(compute),
            executions: AtomicUsize::new(0),
        }
    }

    pub fn get(&self, function: Function<'_>) -> Arc<T> {
        let compute = || {
            self.executions.fetch_add(1, Ordering::Relaxed);
            (self.compute)(function)
        };
        match function.op().in_file() {
            Some(op) => op.document().memoized(&self.key, op, compute),
            None => Arc::new(compute()),
        }
    }

    /// How often it has run, rather than remembered.
    pub fn executions(&self) -> usize {
        self.executions.load(Ordering::Relaxed)
    }
}

impl<T> fmt::Debug for Query<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").field("executions", &self.executions).finish_non_exhaustive()
    }
}

/// Describes ops by their structure, such as `tf.Relu(tf.BiasAdd($x, *)) [rank = 4]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern(pub(crate) ide::Pattern);

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Pattern, Error> {
        text.parse()
            .map(Pattern)
            .map_err(|it| Error::InvalidPattern { column: it.column, message: it.message })
    }
}

/// An op that fits a [`Pattern`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Match<'a> {
    pub op: Op<'a>,
    /// The value that each `$name` stands for, by the name alone.
    pub captures: Vec<(&'a str, Value<'a>)>,
}

impl File {
    /// The ops that fit a pattern, in the order of the text. After an edit, only what that has
    /// changed is searched again.
    pub fn matches(&self, pattern: &Pattern) -> Vec<Match<'_>> {
        Read::Outside.note();
        self.document.search(&pattern.0, |Found { op, captures }| {
            let captures =
                captures.into_iter().map(|(name, value)| (name, Value::of(Home::File(value))));
            Match { op: Op::of(op), captures: captures.collect() }
        })
    }

    /// The same from the text of a pattern, and without the captures.
    pub fn query(&self, pattern: &str) -> Result<Vec<Op<'_>>, Error> {
        Read::Outside.note();
        Ok(self.document.search(&pattern.parse::<Pattern>()?.0, |it| Op::of(it.op)))
    }
}
