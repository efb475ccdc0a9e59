//! Inference across the functions of a module that one body holds in full.

use mlir_analyzer_ir::{Attr, Block, Op, ValueId, with_stack};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::shape::Fact;
use rustc_hash::FxHashMap;

use super::calls::{CallGraph, is_entry_point, is_static, references};
use super::engine::Engine;
use super::{Environment, Facts, Inference, entry_facts};

/// Infers each function directly in the block of a module. Those that only the module calls start
/// from what their calls agree on.
pub fn infer_module<'a>(module: Block<'a>, registry: &Registry) -> Vec<(Op<'a>, Inference)> {
    let attrs = module.parent_op().map(|op| op.attrs().clone()).unwrap_or_default();
    let (functions, others): (Vec<_>, Vec<_>) =
        module.ops().partition(|&op| registry.is_function(op));
    let numbers: FxHashMap<_, _> = (0..functions.len())
        .rev()
        .filter_map(|at| Some((functions[at].symbol_name()?, at)))
        .collect();
    let callees = |op: Op<'a>| {
        let is_dynamic = !op.result_types().all(Fact::is_static_type);
        let numbers = &numbers;
        references(op)
            .into_iter()
            .filter_map(move |callee| Some((*numbers.get(callee.as_symbol()?)?, is_dynamic)))
    };
    let edges: Vec<Vec<_>> =
        functions.iter().map(|op| op.walk().skip(1).flat_map(callees).collect()).collect();
    let mut is_open: Vec<_> = functions
        .iter()
        .map(|op| is_entry_point(op.attrs(), &attrs) || op.walk().all(is_static))
        .collect();
    others.into_iter().flat_map(callees).for_each(|(callee, _)| is_open[callee] = true);

    let graph = CallGraph::new(&edges);
    let mut program = Program {
        registry,
        functions: &functions,
        numbers: &numbers,
        graph: &graph,
        caller: 0,
        results: FxHashMap::default(),
    };
    let mut inferences = vec![Inference::default(); functions.len()];
    graph.arguments(
        |function| is_open[function],
        |function, given| {
            inferences[function] =
                program.infer(function, &entry_facts(functions[function], given));
            let calls = inferences[function].calls.iter().map(|(_, call)| call);
            calls
                .filter_map(|call| {
                    Some((*numbers.get(call.callee.as_symbol()?)?, call.arguments.clone()))
                })
                .collect()
        },
    );
    functions.iter().copied().zip(inferences).collect()
}

struct Program<'a> {
    registry: &'a Registry,
    functions: &'a [Op<'a>],
    numbers: &'a FxHashMap<&'a str, usize>,
    graph: &'a CallGraph,
    /// The function that is being inferred.
    caller: usize,
    results: FxHashMap<(usize, Vec<Fact>), Option<Vec<Fact>>>,
}

impl Program<'_> {
    fn infer(&mut self, function: usize, arguments: &[Fact]) -> Inference {
        let (registry, op) = (self.registry, self.functions[function]);
        let outer = std::mem::replace(&mut self.caller, function);
        let inference = with_stack(|| {
            Engine::new(registry, self, Facts::default(), 0).infer_function(op, arguments)
        });
        self.caller = outer;
        inference
    }
}

impl Environment for Program<'_> {
    fn hole(&mut self, _: Op<'_>, _: &Facts, _: u32) -> Vec<(ValueId, Fact)> {
        Vec::new()
    }

    fn call(&mut self, _: Op<'_>, callee: &Attr, arguments: Vec<Fact>) -> Option<Vec<Fact>> {
        let callee = *self.numbers.get(callee.as_symbol()?)?;
        let key = (callee, self.graph.reach(self.caller, callee).arguments(arguments)?);
        if let Some(known) = self.results.get(&key) {
            return known.clone();
        }
        let results = self.infer(callee, &key.1).results;
        self.results.insert(key, results.clone());
        results
    }
}
