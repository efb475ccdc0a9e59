//! Calls give way to copies of their callees.
//!
//! It works from the functions that stay, downwards, so the work is that of writing the result.

use mlir_analyzer_ir::{Attr, Body, NewOp, Op, OpId, Place, Substitution, Type, ValueId};
use mlir_analyzer_rewrite::passes::canonicalize;
use mlir_analyzer_rewrite::passes::symbol_dce::{drop_dead_symbols, mentioned};
use mlir_analyzer_rewrite::{
    Conventions, Fallible, Functions, OptionInfo, OptionKind, PassInfo, Role, Run, Scope, failure,
    insert_for, insert_value, is_private, replace_value, signature,
};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::names::{cf, func};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "inline",
    summary: "Replaces calls by their callees, and drops the private functions that are then unused.",
    scope: Scope::Module,
    is_exact: true,
    dialects: &[],
    options: &[DEFAULT_PIPELINE, MAX_ITERATIONS, INLINING_THRESHOLD],
    run: |it| it.in_each_table(run),
};

const DEFAULT_PIPELINE: OptionInfo = OptionInfo::new(
    "default-pipeline",
    OptionKind::Choice(&["canonicalize", ""]),
    "canonicalize",
    "What is done to each function before and after; empty for nothing.",
);

const MAX_ITERATIONS: OptionInfo = OptionInfo::new(
    "max-iterations",
    OptionKind::Integer,
    "4",
    "Has no effect: recursive functions are not inlined, so the rounds end by themselves.",
);

const INLINING_THRESHOLD: OptionInfo = OptionInfo::new(
    "inlining-threshold",
    OptionKind::Choice(&["4294967295"]),
    "4294967295",
    "Only upstream's default, which its reproducers spell out: no callee is too large.",
);

/// Functions that each call the next twice would otherwise take all memory.
const MOST_COPIED_OPS: usize = 10_000_000;

fn run(run: &mut Run<'_>) -> Fallible {
    let functions = Functions::of(run.body, run.registry);
    let simplifies = !run.options.text(&DEFAULT_PIPELINE).is_empty();
    if simplifies {
        functions.defined.iter().try_for_each(|&function| canonicalize::simplify(run, function))?;
    }
    let mut inliner = Inliner {
        sizes: inlinable(run, &functions),
        functions,
        rooted: FxHashMap::default(),
        copied: 0,
    };
    let is_root = |op: &Op<'_>| !is_private(*op) || !run.registry.has_trait(*op, Trait::Function);
    let mut pending: Vec<_> =
        inliner.functions.block(run.body).ops().filter(is_root).map(Op::id).collect();
    let mut reached: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(function) = pending.pop() {
        // Simplifying may turn a branch into a call.
        while inliner.inline_all(run, function)? && simplifies {
            canonicalize::simplify(run, function)?;
        }
        let names = run.body.op(function).walk().flat_map(mentioned);
        pending.extend(
            names
                .filter_map(|name| inliner.functions.named(&name))
                .filter(|&it| reached.insert(it)),
        );
    }
    let registry = run.registry;
    drop_dead_symbols(run.body, registry, |op| {
        registry.has_trait(op, Trait::Function) && op.entry(0).is_some()
    });
    Ok(())
}

/// The functions that may be inlined, each with the number of ops that it then comes to.
fn inlinable(run: &Run<'_>, functions: &Functions) -> FxHashMap<OpId, usize> {
    let callees = |function| run.body.op(function).walk().flat_map(|op| functions.all_referred(op));
    let mut graph = DiGraph::<OpId, ()>::new();
    let nodes: FxHashMap<_, _> =
        functions.defined.iter().map(|&it| (it, graph.add_node(it))).collect();
    for &function in &functions.defined {
        let called = callees(function).filter_map(|callee| nodes.get(&callee));
        called.for_each(|&callee| _ = graph.add_edge(nodes[&function], callee, ()));
    }
    let mut sizes = FxHashMap::default();
    // Callees come before their callers.
    for group in petgraph::algo::kosaraju_scc(&graph) {
        let (id, function) = (graph[group[0]], run.body.op(graph[group[0]]));
        let is_recursive = group.len() > 1 || graph.contains_edge(group[0], group[0]);
        let is_understood = |op: Op<'_>| {
            run.registry.info_of(op).is_some()
                || op.is_exact() && caster(op, run.registry).is_some()
        };
        if !is_recursive
            && function.entry(0).is_some()
            && !refuses(function)
            && function.walk().all(is_understood)
        {
            let called = function
                .walk()
                .filter_map(|op| sizes.get(&callee(op, functions, run.registry)?).copied());
            sizes.insert(id, called.fold(function.walk().count(), usize::saturating_add));
        }
    }
    sizes
}

/// An affine op takes its function's values for symbols, and a stack allocation lasts until the
/// function returns. Neither holds within a loop of another.
fn is_rooted(function: Op<'_>, registry: &Registry) -> bool {
    let needs_parent = |op: Op<'_>| {
        let is_choosy = registry.info_of(op).is_some_and(|info| !info.def().parents.is_empty());
        is_choosy && op.parent() == Some(function) && !registry.has_trait(op, Trait::Terminator)
    };
    function.walk().any(|op| registry.has_trait(op, Trait::NeedsFunctionScope) || needs_parent(op))
}

fn refuses(op: Op<'_>) -> bool {
    let is_set = |name| op.attr(name).is_some_and(|it: &Attr| it.as_bool() != Some(false));
    ["no_inline", "tf._noinline", "_noinline", "_tpu_replicate"].into_iter().any(is_set)
}

/// How the op's dialect casts a tensor to another type, if it may.
fn caster(op: Op<'_>, registry: &Registry) -> Option<fn(ValueId, Type) -> NewOp> {
    Conventions::of(op.name().dialect(), registry).cast
}

fn callee(call: Op<'_>, functions: &Functions, registry: &Registry) -> Option<OpId> {
    let is_call = Role::Inlinable.is_of(call, registry) && !refuses(call);
    functions.referred(call, call.attr("callee").or(call.attr("f")).filter(|_| is_call)?)
}

struct Inliner {
    functions: Functions,
    sizes: FxHashMap<OpId, usize>,
    /// Whether a function has an op that must stay in the scope of a function.
    rooted: FxHashMap<OpId, bool>,
    copied: usize,
}

impl Inliner {
    /// Returns whether there was a call to inline.
    fn inline_all(&mut self, run: &mut Run<'_>, function: OpId) -> Fallible<bool> {
        let (first, mut has_inlined) = (run.body.op_capacity(), false);
        let mut pending: Vec<_> = run.body.op(function).walk().map(Op::id).collect();
        while let Some(call) = pending.pop() {
            let Some((callee, size)) = self.target(run, run.body.op(call)) else { continue };
            if mlir_analyzer_ir::index_of(call) < first {
                self.copied = self.copied.saturating_add(size);
            }
            if self.copied > MOST_COPIED_OPS {
                return Err(failure(
                    call,
                    format!("inlining would make more than {MOST_COPIED_OPS} ops"),
                ));
            }
            let start = run.body.op_capacity();
            inline(run.body, call, callee, run.registry);
            pending.extend((start..run.body.op_capacity()).map(mlir_analyzer_ir::id_at));
            has_inlined = true;
        }
        Ok(has_inlined)
    }

    fn target(&mut self, run: &Run<'_>, call: Op<'_>) -> Option<(OpId, usize)> {
        let callee = run.body.op(callee(call, &self.functions, run.registry)?);
        let (inputs, results) = signature(callee);
        let agree = |(a, b): (Type, &Type)| {
            a == *b || caster(call, run.registry).is_some() && a.is_tensor() && b.is_tensor()
        };
        let fits = (call.operand_ids().len(), call.result_ids().len())
            == (inputs.len(), results.len())
            && call.operand_types().zip(inputs).chain(call.result_types().zip(results)).all(agree);
        let holder = call.parent()?;
        let is_one_block =
            callee.region(0)?.blocks().len() == 1 && callee.entry(0)?.last()?.is(func::RETURN);
        let is_rooted =
            *self.rooted.entry(callee.id()).or_insert_with(|| is_rooted(callee, run.registry));
        let has_room = run.registry.info_of(holder).is_some()
            && !call.is_pinned()
            && (is_one_block && !is_rooted || holder.is(func::FUNC));
        Some((callee.id(), *self.sizes.get(&callee.id())?)).filter(|_| fits && has_room)
    }
}

fn inline(body: &mut Body, call: OpId, callee: OpId, registry: &Registry) {
    let caster = caster(body.op(call), registry);
    let cast = |body: &mut Body, call, value, ty| match caster {
        Some(cast) if body.value(value).ty() != ty => {
            insert_value(body, call, Place::Before(call), cast(value, ty))
        }
        _ => value,
    };
    let operands =
        body.op(call).operand_ids().to_vec().into_iter().zip(signature(body.op(callee)).0);
    let arguments: Vec<_> = operands.map(|(operand, &ty)| cast(body, call, operand, ty)).collect();
    let is_one_block =
        body.op(callee).entry(0).and_then(|it| it.last()).is_some_and(|it| it.is(func::RETURN));
    let given = if is_one_block {
        copy_block(body, call, callee, arguments)
    } else {
        copy_blocks(body, call, callee, arguments)
    };
    for (result, value) in body.op(call).result_ids().to_vec().into_iter().zip(given) {
        let value = cast(body, call, value, body.value(result).ty());
        replace_value(body, result, value);
    }
    body.erase(call);
}

/// Copies the callee's ops to before the call, and gives what they return.
fn copy_block(body: &mut Body, call: OpId, callee: OpId, arguments: Vec<ValueId>) -> Vec<ValueId> {
    let Some(entry) = body.op(callee).entry(0) else { return Vec::new() };
    let mut substitution: Substitution =
        entry.argument_ids().iter().copied().zip(arguments).collect();
    let mut ops: Vec<_> = entry.ops().map(Op::id).collect();
    let returned = ops.pop().map_or(Vec::new(), |end| body.op(end).operand_ids().to_vec());
    ops.into_iter().for_each(|op| _ = body.duplicate(op, Place::Before(call), &mut substitution));
    returned.into_iter().map(|value| substitution.get(value)).collect()
}

/// Splits the call's block at the call, with copies of the callee's blocks between the halves.
fn copy_blocks(body: &mut Body, call: OpId, callee: OpId, arguments: Vec<ValueId>) -> Vec<ValueId> {
    let own = body.op(call).block().and_then(|block| Some((block.id(), block.region()?.id())));
    let (Some((own, region)), Some(source)) = (own, body.op(callee).region(0).map(|it| it.id()))
    else {
        return Vec::new();
    };
    let later: Vec<_> = body
        .region(region)
        .blocks()
        .map(|it| it.id())
        .skip_while(|&it| it != own)
        .skip(1)
        .collect();
    let first_copy = body.region(region).blocks().len();
    body.duplicate_blocks(source, region, &mut Substitution::default());
    let copies: Vec<_> = body.region(region).blocks().skip(first_copy).map(|it| it.id()).collect();
    let rest = body.new_block();
    std::iter::once(rest).chain(later).for_each(|block| body.append_block(region, block));
    let moved: Vec<_> =
        std::iter::successors(Some(body.op(call)), |op| op.next()).map(Op::id).collect();
    moved.into_iter().for_each(|op| body.move_op(op, Place::End(rest)));
    let branch = |body: &mut Body, from, to, values: Vec<ValueId>| {
        let mut branch = NewOp::new(cf::BR).operands(values);
        branch.successors.push(to);
        insert_for(body, call, Place::End(from), branch);
    };
    branch(body, own, copies[0], arguments);
    for block in copies {
        if let Some(end) = body.block(block).last().filter(|op| op.is(func::RETURN)) {
            let (end, values) = (end.id(), end.operand_ids().to_vec());
            body.erase(end);
            branch(body, block, rest, values);
        }
    }
    signature(body.op(callee)).1.iter().map(|&ty| body.add_argument(rest, ty, None)).collect()
}
