//! The inference of one segment in one context.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use mlir_analyzer_analysis::shapes::{Conflict, Engine, Environment, Facts, Inference, is_static};
use mlir_analyzer_ir::{Attr, Op, Type, ValueId, with_stack};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::shape::Fact;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::chain::Chain;
use super::program::{Reference, callee};
use crate::Function;
use crate::database::Db;
use crate::inputs::{Hole, Segment};
use crate::link::{Finder, links, resolve};
use crate::parse::{body, hole_op};
use crate::point::position;

#[salsa::interned(debug)]
pub(super) struct Context<'db> {
    #[returns(copy)]
    pub(super) segment: Segment,
    pub(super) start: Start,
}

/// What is inferred of a segment, and from which facts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Start {
    /// A function that starts in it, with its arguments.
    Function(Function, Vec<Fact>),
    /// Its outermost ops, which lie within so many loops of a function.
    Block { function: Option<Function>, loops: u32, given: Vec<(Need, Fact)> },
}

impl Start {
    pub(super) const OUTERMOST: Start =
        Start::Block { function: None, loops: 0, given: Vec::new() };
}

/// A value of another segment, with the type that its use states.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Need {
    pub(super) source: Segment,
    pub(super) key: SmolStr,
    pub(super) ty: Type,
}

/// The imports that have a definition, and what each stands for.
fn imports(db: &dyn Db, segment: Segment) -> impl Iterator<Item = (ValueId, Need)> {
    let body = body(db, segment);
    links(db, segment).sources.iter().map(move |&(import, source)| {
        let value = body.value(import);
        (import, Need { source, key: value.key().into(), ty: value.ty() })
    })
}

/// What a segment and those in its holes need from outside them.
#[salsa::tracked(returns(deref))]
pub(super) fn needs(db: &dyn Db, segment: Segment) -> Vec<Need> {
    let is_isolated = |op: Op<'_>| {
        db.registry().info(op.name()).is_some_and(|it| it.has(Trait::IsolatedFromAbove))
    };
    let is_open =
        |&&hole: &&Hole| hole_op(db, hole).is_some_and(|op| !op.ancestors().any(is_isolated));
    let children = segment.holes(db).iter().filter(is_open).flat_map(|hole| hole.segments(db));
    let mut inside: FxHashSet<_> = children.clone().copied().collect();
    inside.insert(segment);
    let all = imports(db, segment)
        .map(|(_, need)| need)
        .chain(children.flat_map(|&child| needs(db, child)).cloned());
    let mut seen = FxHashSet::default();
    all.filter(|need| !inside.contains(&need.source) && seen.insert(need.clone())).collect()
}

/// The context in which a segment of a function will be run if all that it needs are constants, or
/// values of which no more is known than their types. `None` if that is unlikely.
pub(super) fn likely_context(db: &dyn Db, segment: Segment) -> Option<Context<'_>> {
    let (body, hole) = (body(db, segment), segment.hole(db)?);
    let function = Function::of(db, hole.owner(db).0, hole_op(db, hole)?.parent()?.id())?;
    if !segment.holes(db).is_empty() || !body.walk().all(is_static) {
        return None;
    }
    let (mut seen, mut given) = (FxHashSet::default(), Vec::new());
    for (import, need) in
        imports(db, segment).filter(|(_, it)| it.source != segment && seen.insert(it.clone()))
    {
        let producer = (!Fact::is_final_type(need.ty) || need.ty.element_count() == Some(1))
            .then(|| resolve(db, segment, body.value(import))?.value.producer())
            .flatten();
        let constant = producer.filter(|&op| db.registry().has_trait(op, Trait::ConstantLike));
        let fact =
            constant.and_then(|op| op.attr("value")).map(|it| Fact::constant(it).as_type(need.ty));
        given.extend(fact.filter(|fact| !fact.is_plain()).map(|fact| (need, fact)));
    }
    Some(Context::new(db, segment, Start::Block { function: Some(function), loops: 0, given }))
}

/// What others need of an inference. It covers the segments in the holes, and is free of the ids
/// of values, so most edits leave it as it was.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Run {
    /// The facts of the outermost values, by their keys.
    pub(super) exports: FxHashMap<SmolStr, Fact>,
    results: Option<Vec<Fact>>,
    pub(super) conflicts: Vec<(Segment, Conflict)>,
    /// Each distinct call of the segment itself, with its arguments.
    calls: Vec<(Reference, Vec<Fact>)>,
    /// Whether it rests on what another function gives.
    pub(super) follows_calls: bool,
    /// As each hole was last run.
    pub(super) holes: Vec<Chain>,
}

impl Run {
    /// With those in its holes.
    pub(super) fn all_calls(&self) -> Vec<(Reference, Vec<Fact>)> {
        let inner = self.holes.iter().flat_map(|chain| chain.steps.iter().flatten());
        self.calls
            .iter()
            .cloned()
            .chain(inner.flat_map(|step| step.run.all_calls()))
            .unique()
            .collect()
    }
}

#[salsa::tracked]
pub(super) fn run<'db>(db: &'db dyn Db, context: Context<'db>) -> Arc<Run> {
    let (segment, start) = (context.segment(db), context.start(db));
    let _span = tracing::info_span!("shapes", segment = segment.number(db)).entered();
    let (Inference { facts, conflicts, calls, results }, holes, follows_calls) =
        infer(db, segment, start);
    let body = body(db, segment);
    let mut exports = FxHashMap::default();
    for value in body.top().values().filter(|_| matches!(start, Start::Block { .. })) {
        if let Some(fact) = facts.get(value.id()) {
            exports.entry(value.key().into()).or_insert_with(|| fact.clone());
        }
    }
    let restless = holes.iter().flat_map(|it| it.restless.iter().flat_map(|&at| &it.steps[at]));
    let follows_calls = follows_calls || restless.clone().any(|step| step.run.follows_calls);
    let conflicts = conflicts.into_iter().map(|conflict| (segment, conflict));
    let conflicts =
        conflicts.chain(restless.flat_map(|it| it.run.conflicts.iter().cloned())).collect();
    let calls = calls.into_iter().filter_map(|(op, call)| {
        Some((Reference::new(db, segment, body.op(op), &call.callee)?, call.arguments))
    });
    Arc::new(Run {
        exports,
        results,
        conflicts,
        calls: calls.unique().collect(),
        follows_calls,
        holes,
    })
}

/// Also gives the chains of the holes, and whether a call was followed.
pub(super) fn infer(db: &dyn Db, segment: Segment, start: &Start) -> (Inference, Vec<Chain>, bool) {
    let (function, loops, given) = match start {
        Start::Function(function, _) => (Some(*function), 0, &[][..]),
        Start::Block { function, loops, given } => (*function, *loops, &given[..]),
    };
    let given: FxHashMap<_, _> = given.iter().map(|(need, fact)| (need, fact)).collect();
    let mut facts = Facts::default();
    if !given.is_empty() {
        let known = |(import, need)| Some((import, (*given.get(&need)?).clone()));
        facts.extend(imports(db, segment).filter_map(known));
    }
    let holes = vec![Chain::default(); segment.holes(db).len()];
    let mut driver = Driver { db, segment, function, given, holes, follows_calls: false };
    let engine = Engine::new(db.registry(), &mut driver, facts, loops);
    let inference = match start {
        Start::Function(function, arguments) => {
            function.op(db).map(|op| engine.infer_function(op, arguments)).unwrap_or_default()
        }
        Start::Block { .. } => engine.infer_block(body(db, segment).top()),
    };
    (inference, driver.holes, driver.follows_calls)
}

/// Answers the engine with other queries.
struct Driver<'db, 'a> {
    db: &'db dyn Db,
    segment: Segment,
    function: Option<Function>,
    given: FxHashMap<&'a Need, &'a Fact>,
    holes: Vec<Chain>,
    follows_calls: bool,
}

impl Driver<'_, '_> {
    /// The fact of a value that a segment in one of these holes defines.
    fn in_holes(&self, need: &Need, holes: Range<usize>) -> Option<Fact> {
        let hole = need.source.hole(self.db)?;
        let (owner, index) = hole.owner(self.db);
        let chain =
            self.holes.get(index).filter(|_| owner == self.segment && holes.contains(&index));
        chain?.export(position(self.db, hole, need.source), need)
    }
}

impl Environment for Driver<'_, '_> {
    fn hole(&mut self, op: Op<'_>, facts: &Facts, loops: u32) -> Vec<(ValueId, Fact)> {
        let Driver { db, segment, function, .. } = *self;
        let op = body(db, segment).op(op.id());
        let Some((index, block)) = op.as_hole().zip(op.block()) else { return Vec::new() };
        let mut finder = Finder::new(db, segment);
        let outer = |need: &Need| {
            let fact = match need.source == segment {
                true => {
                    let own = finder.find(block, &need.key).filter(|it| it.segment == segment)?;
                    facts.get(own.value.id()).cloned()
                }
                false => {
                    self.in_holes(need, 0..index).or_else(|| self.given.get(need).copied().cloned())
                }
            };
            fact.filter(|fact| fact.base_type() == need.ty)
        };
        self.holes[index] = Chain::of(db, segment.holes(db)[index], (function, loops), outer);
        let defined = |(import, need)| Some((import, self.in_holes(&need, index..index + 1)?));
        imports(db, segment).filter_map(defined).collect()
    }

    fn call(&mut self, op: Op<'_>, symbol: &Attr, arguments: Vec<Fact>) -> Option<Vec<Fact>> {
        let Driver { db, segment, function, .. } = *self;
        self.follows_calls = true;
        let reference = Reference::new(db, segment, op, symbol)?;
        let (function, reach) = callee(db, segment.root(db), function, reference)?;
        let context = Context::new(
            db,
            function.segment,
            Start::Function(function, reach.arguments(arguments)?),
        );
        with_stack(|| results(db, context)).clone()
    }
}

/// Shields callers from all else that changes in a callee.
#[salsa::tracked]
fn results<'db>(db: &'db dyn Db, context: Context<'db>) -> Option<Vec<Fact>> {
    run(db, context).results.clone()
}
