//! Deciding who keeps a name after ops have come from other functions.

use itertools::Itertools;
use mlir_analyzer_ir::{Body, Form, Op, Origin, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The `r` of `r#1`.
fn group(value: Value<'_>) -> &str {
    value.name().split('#').next().unwrap_or_default()
}

/// The function or other symbol that holds an op.
pub(super) fn home(op: Op<'_>) -> Option<Origin> {
    op.ancestors().skip(1).find(|it| it.symbol_name().is_some()).map(Op::origin)
}

/// Takes their names from the ops that have come from another function, where the function that
/// they are now in has those names. Its own values then keep theirs, and so their lines.
pub(super) fn unname_guests(changed: &mut Body, original: &Body) {
    let homes: FxHashMap<_, _> = original.walk().map(|op| (op.origin(), home(op))).collect();
    let named = original.walk().flat_map(|op| op.results().map(move |it| (home(op), group(it))));
    let taken: FxHashSet<_> = named.collect();
    let must_yield = |op: &Op<'_>| {
        let now = home(*op);
        *op.form() != Form::Binder
            && !op.is_pinned()
            && homes.get(&op.origin()).is_some_and(|&before| before != now)
            && op.results().any(|it| taken.contains(&(now, group(it))))
    };
    let guests = changed.walk().filter(must_yield).flat_map(Op::result_ids).copied().collect_vec();
    guests.into_iter().for_each(|value| changed.set_name(value, ""));
}
