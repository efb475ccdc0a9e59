//! Verifying a segment, with what it needs from the others.

use std::cell::Cell;

use mlir_analyzer_analysis as analysis;
use mlir_analyzer_ir::{Diagnostic, Name, Op, Value};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::verify::{Header, Lookup, Surroundings};

use crate::database::Db;
use crate::inputs::{Hole, Segment};
use crate::link::{Links, links, resolve};
use crate::parse::{body, hole_context, hole_op};
use crate::point::Point;
use crate::symbols::{Scope, outer_table, scope_of, table_of};

/// Also tells whether a rule has read more of other segments than their exports.
pub(crate) fn verify(db: &dyn Db, segment: Segment) -> (Vec<Diagnostic>, bool) {
    let (links, hole) = (links(db, segment), segment.hole(db));
    let parent_name =
        hole.map_or_else(|| "builtin.module".into(), |hole| hole_context(db, hole).parent_name);
    let is_excused = |op: Op<'_>| {
        op.operand_ids().iter().any(|operand| links.faulty.binary_search(operand).is_ok())
    };
    let surroundings =
        Outside { db, segment, hole, links, parent_name, looks_far: Cell::new(false) };
    let errors = analysis::verify(body(db, segment), db.registry(), &surroundings, is_excused);
    (errors, surroundings.looks_far.get())
}

/// The ops around a hole, innermost first.
#[salsa::tracked(returns(deref))]
fn headers_around(db: &dyn Db, hole: Hole) -> Vec<Header> {
    let start = hole_op(db, hole).map(|op| Point { segment: hole.owner(db).0, op });
    start.map_or(Vec::new(), |point| point.headers_around(db))
}

struct Outside<'db> {
    db: &'db dyn Db,
    segment: Segment,
    hole: Option<Hole>,
    links: &'db Links,
    parent_name: Name,
    looks_far: Cell<bool>,
}

impl Surroundings for Outside<'_> {
    fn producer(&self, import: Value<'_>) -> Option<Op<'_>> {
        resolve(self.db, self.segment, body(self.db, self.segment).value(import.id()))?
            .value
            .producer()
    }

    fn parent_name(&self) -> Name {
        self.parent_name
    }

    fn ancestors(&self) -> &[Header] {
        let all = self.hole.map_or(&[][..], |hole| headers_around(self.db, hole));
        // The attributes of all other ops around a hole are among the exports.
        let is_function = |it: &Header| {
            self.db.registry().info(it.name).is_some_and(|it| it.has(Trait::Function))
        };
        self.looks_far.update(|so_far| so_far || all.iter().any(is_function));
        all
    }

    fn is_partial(&self) -> bool {
        self.hole.is_some()
    }

    fn symbol(&self, from: Op<'_>, name: &str) -> Lookup {
        match scope_of(self.db, self.segment, from) {
            Scope::Table(table) => table.lookup(self.db, name),
            Scope::Outside => {
                match self.links.symbols.binary_search_by_key(&name, |(name, _)| name) {
                    Ok(at) => self.links.symbols[at].1.clone(),
                    // An op may name a symbol by a string, which the links do not take for one.
                    Err(_) => {
                        self.looks_far.set(true);
                        let table = outer_table(self.db, self.segment);
                        table.map_or(Lookup::Unknown, |table| table.lookup(self.db, name))
                    }
                }
            }
            Scope::Unknown => Lookup::Unknown,
        }
    }

    fn symbols(&self, from: Op<'_>) -> Vec<(&str, &Header)> {
        self.looks_far.set(true);
        let table = table_of(self.db, self.segment, from).and_then(|id| id.table(self.db));
        let symbols = table.into_iter().flat_map(|table| &table.symbols);
        symbols.map(|(name, symbol)| (name.as_str(), &symbol.header)).collect()
    }
}
