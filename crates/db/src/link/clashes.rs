//! Names that two segments define. The parser finds those that one defines twice.

use mlir_analyzer_ir::{Anchor, Block, Code, Diagnostic, Op, Value};

use super::index::name_index;
use super::{Definition, Point, Site};
use crate::database::Db;
use crate::inputs::{Hole, Segment};
use crate::interface::{is_definition, name_hash, shields_names};
use crate::parse::{body, hole_op};

/// The redefinitions that have one side in `hole`, and the other there too or around it.
#[salsa::tracked(returns(deref))]
pub(crate) fn redefinitions(db: &dyn Db, hole: Hole) -> Vec<Diagnostic<Site>> {
    let index = name_index(db, hole);
    let mut errors = Vec::new();
    if index.len() == 0 {
        return errors;
    }
    let in_hole = |hole, hash| -> Vec<_> {
        let entries = name_index(db, hole).entries(hash).iter();
        entries
            .flat_map(|entry| values_of(db, entry.0).filter(|it| name_hash(it.value.key()) == hash))
            .collect()
    };
    let mut compare =
        |hash, others: &[Definition<'_>]| {
            for ours in in_hole(hole, hash) {
                errors.extend(others.iter().filter_map(|&other| {
                    clash(db, ours, other).or_else(|| clash(db, other, ours))
                }));
            }
        };
    index.contested.iter().for_each(|&hash| compare(hash, &in_hole(hole, hash)));
    for owner in owners(db, hole) {
        values_of(db, owner).for_each(|other| compare(name_hash(other.value.key()), &[other]));
        for &other in owner.holes(db).iter().chain(&owner.hole(db)).filter(|&&other| other != hole)
        {
            let (few, many) = match name_index(db, other) {
                theirs if theirs.len() < index.len() => (theirs, index),
                theirs => (index, theirs),
            };
            few.hashes()
                .filter(|&hash| !many.entries(hash).is_empty())
                .for_each(|hash| compare(hash, &in_hole(other, hash)));
        }
    }
    errors
}

/// The segments around a hole whose names it cannot repeat.
fn owners(db: &dyn Db, hole: Hole) -> Vec<Segment> {
    let mut segments = vec![hole.owner(db).0];
    let Some(op) = hole_op(db, hole) else { return segments };
    for point in (Point { segment: segments[0], op }).ancestors(db) {
        segments.extend((!segments.contains(&point.segment)).then_some(point.segment));
        if shields_names(db, point.op) {
            break;
        }
    }
    segments
}

fn values_of(db: &dyn Db, segment: Segment) -> impl Iterator<Item = Definition<'_>> {
    let arguments = |op: Op<'_>| {
        op.regions()
            .flat_map(|it| it.blocks())
            .flat_map(Block::arguments)
            .map(Value::id)
            .collect::<Vec<_>>()
    };
    let body = body(db, segment);
    let ids = body.walk().flat_map(move |op| op.result_ids().iter().copied().chain(arguments(op)));
    ids.map(|id| body.value(id))
        .filter(|&value| is_definition(value))
        .map(move |value| Definition { segment, value })
}

/// The error, if `second` is defined where `first` is already in scope.
fn clash<'db>(
    db: &'db dyn Db,
    first: Definition<'db>,
    second: Definition<'db>,
) -> Option<Diagnostic<Site>> {
    // A group is reported once, by its first value.
    let key = first.value.key();
    if first.segment == second.segment || key != second.value.key() || key.contains('#') {
        return None;
    }
    let (earlier, mut later) = (first.spot(db)?, second.spot(db)?);
    while !later.shares_region(earlier) {
        later = later.parent().filter(|parent| !shields_names(db, parent.op))?.spot(db)?;
    }
    let position = |block: Block<'_>| block.scope().position(|other| other.id() == block.id());
    if (position(earlier.block), earlier.order) >= (position(later.block), later.order) {
        return None;
    }
    let site =
        |it: Definition<'_>| Site { segment: it.segment, anchor: Anchor::Value(it.value.id()) };
    let error =
        Diagnostic::new(Code::Redefinition, site(second), format!("`%{key}` is defined twice"));
    Some(error.label(site(first), "first defined here"))
}
