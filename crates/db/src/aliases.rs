//! The aliases of a chunk.

use std::cell::RefCell;

use mlir_analyzer_ir::{Code, Diagnostic};
use mlir_analyzer_syntax::{Alias, AliasSource, AliasTable, Aliases, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use crate::database::Db;
use crate::inputs::Segment;
use crate::parse::parse;

#[salsa::tracked(returns(deref))]
fn alias_sources(db: &dyn Db, segment: Segment) -> Vec<AliasSource> {
    mlir_analyzer_syntax::alias_sources(&segment.content(db).text)
}

#[salsa::tracked]
fn alias_table(db: &dyn Db, root: Segment) -> AliasTable {
    AliasTable::new(
        root.descendants(db).into_iter().flat_map(|segment| alias_sources(db, segment)),
        db.registry(),
    )
}

/// The segment that first defines each alias.
#[salsa::tracked]
pub(crate) fn alias_owners(db: &dyn Db, root: Segment) -> FxHashMap<SmolStr, Segment> {
    let segments = root.descendants(db).into_iter().rev();
    segments
        .flat_map(|segment| {
            alias_sources(db, segment).iter().map(move |it| (it.name.clone(), segment))
        })
        .collect()
}

/// One alias, so that changing it disturbs only the segments that use it.
#[salsa::tracked(returns(clone))]
pub(crate) fn alias(db: &dyn Db, root: Segment, name: SmolStr) -> Option<Alias> {
    alias_table(db, root).get(&name)
}

pub(crate) struct SegmentAliases<'db> {
    db: &'db dyn Db,
    segment: Segment,
    seen: RefCell<FxHashMap<SmolStr, Option<Alias>>>,
}

impl SegmentAliases<'_> {
    pub(crate) fn new(db: &dyn Db, segment: Segment) -> SegmentAliases<'_> {
        SegmentAliases { db, segment, seen: RefCell::default() }
    }
}

impl Aliases for SegmentAliases<'_> {
    fn get(&self, name: &str) -> Option<Alias> {
        let mut seen = self.seen.borrow_mut();
        seen.entry(name.into())
            .or_insert_with(|| alias(self.db, self.segment.root(self.db), name.into()))
            .clone()
    }
}

/// The aliases that a segment defines again, and those of locations that nothing defines.
#[salsa::tracked(returns(deref))]
pub(crate) fn alias_errors(db: &dyn Db, segment: Segment) -> Vec<Diagnostic<TextRange>> {
    let parsed = parse(db, segment);
    let (owners, text) = (alias_owners(db, segment.root(db)), &segment.content(db).text);
    let mut seen = FxHashSet::default();
    let mut is_repeated =
        |name| !seen.insert(name) || owners.get(name).is_some_and(|&owner| owner != segment);
    let repeated = parsed.aliases.iter().filter(|alias| is_repeated(&alias.name));
    let repeated = repeated.map(|it| {
        Diagnostic::new(Code::Redefinition, it.range, format!("`{}` is defined twice", it.name))
    });
    let undefined =
        parsed.location_aliases.iter().filter(|&&range| !owners.contains_key(&text[range]));
    let error = |&range| {
        Diagnostic::new(
            Code::UndefinedAlias,
            range,
            format!("the alias `{}` is not defined", &text[range]),
        )
    };
    repeated.chain(undefined.map(error)).collect()
}
