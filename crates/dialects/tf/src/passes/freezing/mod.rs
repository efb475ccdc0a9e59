//! Variables that are only read become constants.
//!
//! All the values that carry one variable's handle are found (`Web`), its reads are replaced, and
//! those values are struck from every op and signature (`removal`).

mod checkpoint;
pub(crate) mod globals;
mod removal;
mod seeded;
pub(crate) mod variables;

use mlir_analyzer_ir::{Attr, Body, NewOp, Op, OpId, Place, Value, ValueId};
use mlir_analyzer_rewrite::{Fallible, insert_value};
use rustc_hash::FxHashSet;

use super::handles::Handles;
use super::ops::replace_compatible;
use crate::names::tf;

/// The values that carry the handle of a variable which nothing writes.
struct Web {
    values: Vec<ValueId>,
    reads: Vec<OpId>,
}

/// The op that keeps a variable from being frozen, and why.
struct Obstacle(OpId, String);

impl Web {
    /// `roots` are the handles that are known to be the variable's.
    fn of(body: &Body, handles: &Handles, roots: &[ValueId]) -> Result<Web, Obstacle> {
        let is_root: FxHashSet<_> = roots.iter().copied().collect();
        let mut web = Web { values: Vec::new(), reads: Vec::new() };
        for value in handles.connected(roots).map(|id| body.value(id)) {
            web.values.push(value.id());
            if !is_root.contains(&value.id()) {
                check_source(handles, value)?;
            }
            for usage in value.uses().rev().filter(|&usage| !handles.is_passed_by(usage)) {
                let user = body.op(usage.op);
                if !user.is(tf::READ_VARIABLE_OP) || user.result_ids().len() != 1 {
                    return Err(Obstacle(usage.op, format!("`{}` may write it", user.name())));
                }
                web.reads.push(usage.op);
            }
        }
        Ok(web)
    }
}

/// Whether `value` can be nothing but what is passed to it.
fn check_source(handles: &Handles, value: Value<'_>) -> Result<(), Obstacle> {
    let Some(owner) = owner(value) else { return Ok(()) };
    let is_entry = owner.attr("tf_saved_model.exported_names").is_some();
    let reason = if !handles.is_received(value.id()) {
        "it shares a function, a branch or a loop with another resource; `inline` may part them"
    } else if is_entry || handles.escaped.contains(&owner.id()) {
        "it is passed to a function that is also run in another way"
    } else {
        return Ok(());
    };
    Err(Obstacle(owner.id(), reason.into()))
}

/// The op that gives `value` as a result, or as an argument of a region.
fn owner(value: Value<'_>) -> Option<Op<'_>> {
    value.producer().or_else(|| value.block()?.parent_op())
}

/// Gives each read a constant of its own. A variable that is never read needs no value.
fn freeze(body: &mut Body, variables: Vec<(Web, Option<Attr>)>) -> Fallible {
    let mut doomed = Vec::new();
    for (web, value) in variables {
        let typed = value.and_then(|value| Some((value.value_type()?, value)));
        for (&read, (ty, value)) in web.reads.iter().zip(typed.iter().cycle()) {
            let new = NewOp::new(tf::CONST).attr("value", value.clone()).results([*ty]);
            let constant = insert_value(body, read, Place::Before(read), new);
            replace_compatible(body, body.op(read).result_ids()[0], constant);
            body.erase(read);
        }
        doomed.extend(web.values);
    }
    removal::remove(body, &doomed)
}
