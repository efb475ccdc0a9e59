//! The ops that match a pattern, memoized for each segment.

use mlir_analyzer_analysis::deadness::Length;
use mlir_analyzer_analysis::search::{Pattern, Property, Test};
use mlir_analyzer_ir::{Form, Op, OpId, ValueId};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::shape::Fact;

use crate::database::Db;
use crate::deadness::live_when;
use crate::inputs::Segment;
use crate::link::{Definition, definition};
use crate::log::Kept;
use crate::parse::body;
use crate::shapes::shown_facts;
use crate::watchlist::Watchlist;
use crate::{Document, FileOp, FileValue};

/// An op that matches a pattern.
#[derive(Clone)]
pub struct Found<'a> {
    pub op: FileOp<'a>,
    /// Each with its name, without the `$`.
    pub captures: Vec<(&'a str, FileValue<'a>)>,
}

#[salsa::interned]
struct Sought<'db> {
    pattern: Pattern,
}

/// An op that matches, if the conditions hold that need the whole file.
#[derive(Debug, PartialEq, Eq)]
struct Candidate {
    op: OpId,
    /// The value of each part of the pattern that [`is_noted`], in their order.
    values: Vec<Option<(Segment, ValueId)>>,
}

#[derive(Debug, Default, PartialEq, Eq)]
struct Candidates {
    all: Vec<Candidate>,
    /// Whether they rest on more than the segment, so that any edit may change them.
    looks_far: bool,
}

/// These would tie a segment's answer to every edit.
fn is_deferred(property: Property) -> bool {
    matches!(property, Property::Uses | Property::Location)
}

fn is_noted(part: &Pattern) -> bool {
    part.capture.is_some() || part.facts.iter().any(|it| is_deferred(it.0))
}

struct Matcher<'db> {
    db: &'db dyn Db,
    values: Vec<Option<(Segment, ValueId)>>,
    captures: Vec<(&'db str, (Segment, ValueId))>,
    looks_far: bool,
}

impl<'db> Matcher<'db> {
    fn operands(&mut self, pattern: &'db Pattern, segment: Segment, op: Op<'db>) -> bool {
        pattern.operands.iter().zip(op.operands()).all(|(part, value)| {
            if *part == Pattern::default() {
                return true;
            }
            self.looks_far |=
                value.block().is_none() || value.producer().is_some_and(|it| !is_searched(it));
            definition(self.db, segment, value).is_some_and(|it| self.value(part, it))
        })
    }

    fn value(&mut self, pattern: &'db Pattern, it: Definition<'db>) -> bool {
        let (place, producer) =
            ((it.segment, it.value.id()), it.value.producer().filter(|op| is_searched(*op)));
        if !pattern.names.is_empty()
            && !producer.is_some_and(|op| pattern.admits(op, self.db.registry()))
        {
            return false;
        }
        if let Some(name) = pattern.capture.as_deref() {
            if self.captures.iter().any(|&(other, earlier)| other == name && earlier != place) {
                return false;
            }
            self.captures.push((name, place));
        }
        self.values.extend(is_noted(pattern).then_some(Some(place)));
        producer.is_none_or(|op| self.operands(pattern, it.segment, op))
            && pattern.facts.iter().all(|(property, test)| self.holds(*property, test, it))
    }

    fn holds(
        &mut self,
        property: Property,
        test: &Test,
        Definition { segment, value }: Definition<'db>,
    ) -> bool {
        let db = self.db;
        let mut inferred = || {
            if Fact::is_static_type(value.ty()) {
                return Some(value.ty()).filter(|ty| !ty.is_unknown());
            }
            self.looks_far = true;
            Some(shown_facts(db, segment).of(value).refined_type()).filter(|ty| !ty.is_unknown())
        };
        match property {
            Property::Type => inferred().is_some_and(|ty| test.of_texts([ty.to_string()])),
            Property::Element => {
                inferred().is_some_and(|ty| test.of_texts([ty.element().to_string()]))
            }
            Property::Rank => {
                inferred().and_then(|ty| ty.rank()).is_some_and(|rank| test.of_number(rank as f64))
            }
            Property::Dynamic => inferred()
                .is_some_and(|ty| test.of_flag(ty.is_shaped() && ty.static_shape().is_none())),
            Property::Constant => test.of_flag(
                value.producer().is_some_and(|op| db.registry().has_trait(op, Trait::ConstantLike)),
            ),
            Property::Dead | Property::Live => {
                self.looks_far = true;
                let predicate =
                    live_when(db, segment, value, Length::Full).unwrap_or("#true".into());
                if property == Property::Dead {
                    test.of_flag(predicate == "#false")
                } else {
                    test.of_texts([predicate])
                }
            }
            Property::Uses | Property::Location => true,
        }
    }
}

fn is_searched(op: Op<'_>) -> bool {
    op.as_hole().is_none() && *op.form() != Form::Binder
}

#[salsa::tracked]
fn candidates<'db>(db: &'db dyn Db, segment: Segment, sought: Sought<'db>) -> Candidates {
    let (pattern, mut all) = (sought.pattern(db), Vec::new());
    let mut matcher = Matcher { db, values: Vec::new(), captures: Vec::new(), looks_far: false };
    let needs_value =
        pattern.capture.is_some() || pattern.facts.iter().any(|it| it.0 != Property::Location);
    for op in
        body(db, segment).walk().filter(|&op| pattern.admits(op, db.registry()) && is_searched(op))
    {
        // What is asked of the op's value may hold of any of its results.
        let results = op.results().filter(|_| needs_value).map(Some);
        for result in results.chain((!needs_value).then_some(None)) {
            matcher.captures.clear();
            matcher.values =
                Vec::from_iter((result.is_none() && is_noted(pattern)).then_some(None));
            let is_match = match result {
                Some(value) => matcher.value(pattern, Definition { segment, value }),
                None => matcher.operands(pattern, segment, op),
            };
            all.extend(
                is_match.then(|| Candidate {
                    op: op.id(),
                    values: std::mem::take(&mut matcher.values),
                }),
            );
        }
    }
    Candidates { all, looks_far: matcher.looks_far }
}

#[salsa::tracked(no_eq)]
fn watchlist<'db>(_db: &'db dyn Db, _sought: Sought<'db>) -> Kept<Watchlist> {
    Kept::default()
}

impl Document {
    /// What `convert` makes of each op that matches, in the order of the text.
    pub fn search<'a, T>(
        &'a self,
        pattern: &Pattern,
        mut convert: impl FnMut(Found<'a>) -> T,
    ) -> Vec<T> {
        let (db, sought) = (self.db(), Sought::new(self.db(), pattern.clone()));
        let noted: Vec<_> =
            sought.pattern(db).parts().into_iter().filter(|it| is_noted(it)).collect();
        let is_listed =
            |db: &dyn Db, segment, _| *candidates(db, segment, sought) != Candidates::default();
        // Runs of candidates between which lies no other, each with where it starts.
        let mut runs = Vec::new();
        for segment in self.watched(watchlist(db, sought), is_listed) {
            let all = &candidates(db, segment, sought).all[..];
            if segment.holes(db).is_empty() {
                runs.extend(
                    (!all.is_empty()).then(|| (self.extent(segment).start(), segment, all)),
                );
            } else {
                let start =
                    |op| self.handle(segment, body(db, segment).op(op)).name_range().start();
                runs.extend(
                    all.chunk_by(|a, b| a.op == b.op).map(|run| (start(run[0].op), segment, run)),
                );
            }
        }
        runs.sort_by_key(|run| run.0);
        let mut found = Vec::with_capacity(runs.iter().map(|run| run.2.len()).sum());
        for (_, segment, run) in runs {
            let own = body(db, segment);
            for of_one_op in run.chunk_by(|a, b| a.op == b.op) {
                let op = self.handle(segment, own.op(of_one_op[0].op));
                let captures = of_one_op.iter().find_map(|it| self.confirmed(&noted, op, it));
                found.extend(captures.map(|captures| convert(Found { op, captures })));
            }
        }
        found
    }

    /// Its captures, if the deferred conditions hold.
    fn confirmed<'a>(
        &'a self,
        noted: &[&'a Pattern],
        op: FileOp<'a>,
        candidate: &Candidate,
    ) -> Option<Vec<(&'a str, FileValue<'a>)>> {
        let mut captures: Vec<(&str, _)> = Vec::new();
        for (part, place) in noted.iter().zip(&candidate.values) {
            let value =
                place.map(|(segment, id)| self.handle(segment, body(self.db(), segment).value(id)));
            holds_in_file(part, op, value).then_some(())?;
            let name =
                part.capture.as_deref().filter(|name| captures.iter().all(|it| it.0 != *name));
            captures.extend(name.zip(value));
        }
        Some(captures)
    }
}

/// Without a value, the part is the root.
fn holds_in_file(part: &Pattern, root: FileOp<'_>, value: Option<FileValue<'_>>) -> bool {
    part.facts.iter().all(|(property, test)| match property {
        Property::Uses => value.is_some_and(|it| test.of_number(it.uses().len() as f64)),
        Property::Location => {
            let op = value.map_or(Some(root), FileValue::producer);
            test.of_texts(op.into_iter().flat_map(FileOp::location_texts))
        }
        _ => true,
    })
}
