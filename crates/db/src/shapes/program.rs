//! The functions of a chunk and the calls among them.

use mlir_analyzer_analysis::shapes::{CallGraph, Reach, is_entry_point, is_static, references};
use mlir_analyzer_ir::{Attr, Op};
use mlir_analyzer_semantics::shape::Fact;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::driver::run;
use super::entry_context;
use crate::Function;
use crate::database::Db;
use crate::functions::function_ops;
use crate::inputs::Segment;
use crate::parse::body;
use crate::point::Point;
use crate::symbols::{TableId, table_of};

/// A symbol, by its table and its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Reference(TableId, SmolStr);

impl Reference {
    pub(super) fn new(
        db: &dyn Db,
        segment: Segment,
        from: Op<'_>,
        symbol: &Attr,
    ) -> Option<Reference> {
        Some(Reference(table_of(db, segment, from)?, symbol.as_symbol()?.into()))
    }
}

/// Whether a function may be called from outside its module.
pub(super) fn is_entry<'db>(db: &'db dyn Db, segment: Segment, op: Op<'db>) -> bool {
    let module = Point { segment, op }.parent(db).map(|module| module.op.attrs().clone());
    is_entry_point(op.attrs(), &module.unwrap_or_default())
}

/// The ops of a segment that belong to one function, or to none that starts there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Part {
    name: Option<Reference>,
    is_entry: bool,
    has_dynamic_types: bool,
    /// Each with whether its op's results are dynamic.
    references: Vec<(Reference, bool)>,
    holes: Vec<usize>,
}

/// A part for each function of the segment, and a last one for its other ops.
#[salsa::tracked(returns(deref))]
fn outline(db: &dyn Db, segment: Segment) -> Vec<Part> {
    let (body, functions) = (body(db, segment), function_ops(db, segment));
    let numbers: FxHashMap<_, _> = functions.iter().copied().zip(0..).collect();
    let mut parts = vec![Part::default(); functions.len() + 1];
    for op in body.walk() {
        let part = &mut parts[op
            .ancestors()
            .find_map(|op| numbers.get(&op.id()).copied())
            .unwrap_or(functions.len())];
        part.has_dynamic_types |= !is_static(op);
        part.holes.extend(op.as_hole());
        if numbers.contains_key(&op.id()) {
            part.name = op
                .symbol_name()
                .and_then(|name| Reference::new(db, segment, op, &Attr::symbol(name)));
            part.is_entry = is_entry(db, segment, op);
            continue;
        }
        let is_dynamic = !op.result_types().all(Fact::is_static_type);
        let found =
            references(op).into_iter().filter_map(|symbol| Reference::new(db, segment, op, symbol));
        part.references.extend(found.map(|reference| (reference, is_dynamic)));
    }
    parts
}

/// The functions are numbered in the order of the text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Program {
    functions: Vec<Function>,
    by_function: FxHashMap<Function, usize>,
    by_name: FxHashMap<Reference, usize>,
    /// Whether a function's arguments are taken as they are written.
    is_open: Vec<bool>,
    /// Whether it refers to a function that is not open.
    is_caller: Vec<bool>,
    graph: CallGraph,
}

#[salsa::tracked]
fn program(db: &dyn Db, root: Segment) -> Program {
    let mut program = Program::default();
    // The parts of each function, the first being its start; and those outside all functions.
    let (mut owned, mut outside): (Vec<Vec<&Part>>, _) = (Vec::new(), Vec::new());
    let mut pending = vec![(root, None)];
    while let Some((segment, around)) = pending.pop() {
        let (parts, first) = (outline(db, segment), pending.len());
        for (index, part) in parts.iter().enumerate() {
            let owner = if index + 1 < parts.len() { Some(owned.len()) } else { around };
            if owner == Some(owned.len()) {
                program.functions.push(Function { segment, index });
                owned.push(Vec::new());
            }
            owner.map_or(&mut outside, |owner| &mut owned[owner]).push(part);
            let children = part.holes.iter().flat_map(|&hole| segment.holes(db)[hole].segments(db));
            pending.extend(children.map(|&child| (child, owner)));
        }
        pending[first..].reverse();
    }
    program.by_function = program.functions.iter().copied().zip(0..).collect();
    program.by_name = owned
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(at, parts)| Some((parts[0].name.clone()?, at)))
        .collect();
    let callees = |parts: &Vec<&Part>| -> Vec<_> {
        let references = parts.iter().flat_map(|part| &part.references);
        references
            .filter_map(|(name, is_dynamic)| Some((*program.by_name.get(name)?, *is_dynamic)))
            .collect()
    };
    let edges: Vec<_> = owned.iter().map(callees).collect();
    program.is_open = owned
        .iter()
        .map(|parts| parts[0].is_entry || parts.iter().all(|part| !part.has_dynamic_types))
        .collect();
    callees(&outside).into_iter().for_each(|(callee, _)| program.is_open[callee] = true);
    program.is_caller = edges
        .iter()
        .map(|callees| callees.iter().any(|&(callee, _)| !program.is_open[callee]))
        .collect();
    program.graph = CallGraph::new(&edges);
    program
}

/// The function that a call leads to, and how far it is followed.
#[salsa::tracked(returns(copy))]
pub(super) fn callee(
    db: &dyn Db,
    root: Segment,
    caller: Option<Function>,
    name: Reference,
) -> Option<(Function, Reach)> {
    let program = program(db, root);
    let (caller, callee) = (*program.by_function.get(&caller?)?, *program.by_name.get(&name)?);
    Some((program.functions[callee], program.graph.reach(caller, callee)))
}

/// What the calls of each function agree on. One loop settles callers before their callees, where a
/// query for each function would recurse as deep as the calls go.
#[salsa::tracked(returns(deref))]
fn all_arguments(db: &dyn Db, root: Segment) -> Vec<Vec<Fact>> {
    let program = program(db, root);
    let calls_of = |caller: usize, given: &[Fact]| {
        let made = program.is_caller[caller].then(|| {
            calls(
                db,
                program.functions[caller].segment,
                program.functions[caller].index,
                given.to_vec(),
            )
        });
        let made = made.into_iter().flatten();
        made.filter_map(|(name, arguments)| Some((*program.by_name.get(name)?, arguments.clone())))
            .collect()
    };
    program.graph.arguments(|function| program.is_open[function], calls_of)
}

/// Shields [`all_arguments`] from the edits to a body that leave its calls as they were.
#[salsa::tracked(returns(deref))]
fn calls(
    db: &dyn Db,
    segment: Segment,
    index: usize,
    given: Vec<Fact>,
) -> Vec<(Reference, Vec<Fact>)> {
    entry_context(db, Function { segment, index }, &given)
        .map_or(Vec::new(), |context| run(db, context).all_calls())
}

#[salsa::tracked(returns(deref))]
pub(super) fn given_arguments(db: &dyn Db, segment: Segment, index: usize) -> Vec<Fact> {
    let root = segment.root(db);
    let number = program(db, root).by_function.get(&Function { segment, index });
    number.map_or(Vec::new(), |&number| all_arguments(db, root)[number].clone())
}
