//! Names that two segments define. The parser finds those that one defines twice.

use mlir_analyzer_ir::{Anchor, Block, Code, Diagnostic};

use super::Definition;
use super::index::name_index;
use crate::database::Db;
use crate::inputs::{Hole, Segment};
use crate::interface::{is_definition, name_hash, shields_names};
use crate::parse::{body, hole_op};
use crate::point::{Point, Site};

/// The redefinitions that have one side in `hole`, and the other there too or around it.
#[salsa::tracked(returns(deref))]
pub(crate) fn redefinitions<'db>(db: &'db dyn Db, hole: Hole) -> Vec<Diagnostic<Site>> {
    let index = name_index(db, hole);
    let mut errors = Vec::new();
    if index.is_empty() {
        return errors;
    }
    // Only a name that other segments can see makes another a redefinition. Names such as a loop's
    // `%i` recur in every segment, and must not be compared with each other.
    let mut compare = |visible: &[Definition<'db>], others: &dyn Fn() -> Vec<Definition<'db>>| {
        for other in if visible.is_empty() { Vec::new() } else { others() } {
            errors.extend(visible.iter().filter_map(|&first| clash(db, first, other)));
        }
    };
    for hash in index.contested() {
        compare(&named(db, hole, hash, true), &|| named(db, hole, hash, false));
    }
    for owner in owners(db, hole) {
        let holes = owner.holes(db).iter().filter_map(|&hole| hole_op(db, hole)?.block());
        let open: Vec<_> = holes.flat_map(Block::ancestors).map(Block::region).collect();
        for own in values_of(db, owner) {
            let hash = name_hash(own.value.key());
            compare(&named(db, hole, hash, true), &|| vec![own]);
            if own.value.block().is_some_and(|block| open.contains(&block.region())) {
                compare(&[own], &|| named(db, hole, hash, false));
            }
        }
        for &other in owner.holes(db).iter().chain(&owner.hole(db)).filter(|&&it| it != hole) {
            for hash in index.common(name_index(db, other)) {
                for (first, second) in [(hole, other), (other, hole)] {
                    compare(&named(db, first, hash, true), &|| named(db, second, hash, false));
                }
            }
        }
    }
    errors
}

/// The values in a hole whose names have that hash: those of the segments that have it outermost,
/// or of all.
fn named(db: &dyn Db, hole: Hole, hash: u64, outermost: bool) -> Vec<Definition<'_>> {
    let entries = name_index(db, hole).entries(hash, outermost).into_iter();
    let values = entries.flat_map(|entry| values_of(db, entry.0));
    values.filter(|it| name_hash(it.value.key()) == hash).collect()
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
    body(db, segment)
        .defined_values()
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
