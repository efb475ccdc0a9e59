//! The inference of one segment in one context.

use mlir_analyzer_analysis::shapes::{Conflict, Engine, Environment, Facts, Inference, is_static};
use mlir_analyzer_ir::{Attr, Op, Type, Value, ValueId, with_stack};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::shape::Fact;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::findings;
use super::program::{Reference, callee};
use crate::Function;
use crate::database::Db;
use crate::inputs::Segment;
use crate::link::{Finder, links, resolve};
use crate::parse::{body, hole_op};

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
    source: Segment,
    key: SmolStr,
    ty: Type,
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
fn needs(db: &dyn Db, segment: Segment) -> Vec<Need> {
    let children = segment.holes(db).iter().flat_map(|hole| hole.segments(db));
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
#[derive(Clone, Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
pub(super) struct Run<'db> {
    /// The facts of the outermost values, by their keys.
    exports: FxHashMap<SmolStr, Fact>,
    results: Option<Vec<Fact>>,
    pub(super) conflicts: Vec<(Segment, Conflict)>,
    /// Each distinct call, with its arguments.
    pub(super) calls: Vec<(Reference, Vec<Fact>)>,
    pub(super) children: Vec<Context<'db>>,
}

#[salsa::tracked]
pub(super) fn run<'db>(db: &'db dyn Db, context: Context<'db>) -> Run<'db> {
    let (segment, start) = (context.segment(db), context.start(db));
    let (Inference { facts, conflicts, calls, results }, children) = infer(db, segment, start);
    let body = body(db, segment);
    let mut exports = FxHashMap::default();
    for value in body.top().values().filter(|_| matches!(start, Start::Block { .. })) {
        if let Some(fact) = facts.get(value.id()) {
            exports.entry(value.key().into()).or_insert_with(|| fact.clone());
        }
    }
    let inner = || children.iter().map(|&child| run(db, child));
    let conflicts = conflicts.into_iter().map(|conflict| (segment, conflict));
    let conflicts =
        conflicts.chain(inner().flat_map(|run| run.conflicts.iter().cloned())).collect();
    let calls = calls.into_iter().filter_map(|(op, call)| {
        Some((Reference::new(db, segment, body.op(op), &call.callee)?, call.arguments))
    });
    let calls = itertools::Itertools::unique(
        calls.chain(inner().flat_map(|run| run.calls.iter().cloned())),
    )
    .collect();
    Run { exports, results, conflicts, calls, children }
}

/// Also gives the contexts in which the segments of the holes were last run.
pub(super) fn infer<'db>(
    db: &'db dyn Db,
    segment: Segment,
    start: &Start,
) -> (Inference, Vec<Context<'db>>) {
    let (function, loops, given) = match start {
        Start::Function(function, _) => (Some(*function), 0, &[][..]),
        Start::Block { function, loops, given } => (*function, *loops, &given[..]),
    };
    let given: FxHashMap<_, _> = given.iter().map(|(need, fact)| (need, fact)).collect();
    let mut facts = Facts::default();
    if !given.is_empty() {
        facts.extend(
            imports(db, segment)
                .filter_map(|(import, need)| Some((import, (*given.get(&need)?).clone()))),
        );
    }
    let mut driver =
        Driver { db, segment, function, given, holes: Vec::new(), done: FxHashMap::default() };
    let engine = Engine::new(db.registry(), &mut driver, facts, loops);
    let inference = match start {
        Start::Function(function, arguments) => {
            function.op(db).map(|op| engine.infer_function(op, arguments)).unwrap_or_default()
        }
        Start::Block { .. } => engine.infer_block(body(db, segment).top()),
    };
    (inference, driver.holes.concat())
}

/// Answers the engine with other queries.
struct Driver<'db, 'a> {
    db: &'db dyn Db,
    segment: Segment,
    function: Option<Function>,
    given: FxHashMap<&'a Need, &'a Fact>,
    /// The contexts of each hole's segments.
    holes: Vec<Vec<Context<'db>>>,
    /// The segments that have been run, each with the number of its hole.
    done: FxHashMap<Segment, (usize, &'db Run<'db>)>,
}

impl<'db> Driver<'db, '_> {
    /// The fact of a value that a segment up to that hole defines, or one outside this segment.
    fn elsewhere(&self, need: &Need, hole: usize) -> Option<&Fact> {
        match self.done.get(&need.source) {
            Some((from, run)) => run.exports.get(&need.key).filter(|_| *from <= hole),
            None => self.given.get(need).copied(),
        }
    }
}

impl Environment for Driver<'_, '_> {
    fn hole(&mut self, op: Op<'_>, facts: &Facts, loops: u32) -> Vec<(ValueId, Fact)> {
        let Driver { db, segment, function, .. } = *self;
        let op = body(db, segment).op(op.id());
        let Some((index, block)) = op.as_hole().zip(op.block()) else { return Vec::new() };
        self.holes.resize(self.holes.len().max(index + 1), Vec::new());
        for stale in std::mem::take(&mut self.holes[index]) {
            self.done.remove(&stale.segment(db));
        }
        let mut finder = Finder::new(db, segment);
        let mut own = |need: &Need| finder.find(block, &need.key).map(|it| it.value).map(Value::id);
        for &child in segment.holes(db)[index].segments(db) {
            // Within a function, asking this could lead back to the function itself.
            if function.is_none() && findings(db, child).has_only_functions {
                continue;
            }
            let known = |need: &Need| {
                let fact = if need.source == segment {
                    facts.get(own(need)?)
                } else {
                    self.elsewhere(need, index)
                };
                Some((need.clone(), fact.filter(|fact| fact.base_type() == need.ty)?.clone()))
            };
            let given = needs(db, child).iter().filter_map(known).collect();
            let context = Context::new(db, child, Start::Block { function, loops, given });
            self.done.insert(child, (index, run(db, context)));
            self.holes[index].push(context);
        }
        let defined = |(import, need): (ValueId, Need)| {
            let (_, run) = self.done.get(&need.source).filter(|(from, _)| *from == index)?;
            Some((
                import,
                run.exports.get(&need.key).filter(|fact| fact.base_type() == need.ty)?.clone(),
            ))
        };
        imports(db, segment).filter_map(defined).collect()
    }

    fn call(&mut self, op: Op<'_>, symbol: &Attr, arguments: Vec<Fact>) -> Option<Vec<Fact>> {
        let Driver { db, segment, function, .. } = *self;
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
