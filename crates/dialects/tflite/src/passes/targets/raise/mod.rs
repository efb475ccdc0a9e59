//! Outlines the ops that share a device into functions.

mod clusters;

use itertools::Itertools;
use mlir_analyzer_ir::{
    Attr, BlockId, Body, NewOp, Op, OpId, Place, Region, Type, ValueId, with_stack,
};
use mlir_analyzer_rewrite::{
    Fallible, Functions, OptionInfo, PassInfo, Run, Scope, children, insert_for,
};
use mlir_analyzer_upstream::names::func;
use rustc_hash::{FxHashMap, FxHashSet};

use self::clusters::Clustering;
use super::placement::{INTERFACE, Placement, interface_of};
use super::target::CPU;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-raise-target-subgraphs",
    summary: "Outlines each run of ops with one device and kind of numbers into a function.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tfl"],
    options: &[SKIP_CPU, ANY_INFERENCE],
    run,
};

const SKIP_CPU: OptionInfo =
    OptionInfo::flag("skip-raise-cpu-ops", false, "Leaves the CPU's ops where they are.");

const ANY_INFERENCE: OptionInfo =
    OptionInfo::flag("ignore-inference-type", false, "Groups ops by their device alone.");

fn run(run: &mut Run<'_>) -> Fallible {
    let functions = Functions::of(run.body, run.registry);
    let ops = functions.defined.iter().map(|&function| run.body.op(function));
    let taken = ops.clone().filter_map(interface_of).map(str::to_owned).collect();
    let blocks =
        ops.filter(|&function| interface_of(function).is_none()).flat_map(blocks_of).collect_vec();
    let skips_cpu = run.options.flag(&SKIP_CPU);
    let mut raiser = Raiser { run, functions, taken, next_number: 0 };
    blocks.into_iter().for_each(|block| raiser.raise(block, skips_cpu));
    Ok(())
}

fn blocks_of(op: Op<'_>) -> Vec<BlockId> {
    op.regions().flat_map(Region::blocks).map(|block| block.id()).collect()
}

struct Raiser<'a, 'r> {
    run: &'a mut Run<'r>,
    functions: Functions,
    /// The interfaces that the module had before.
    taken: FxHashSet<String>,
    next_number: usize,
}

impl Raiser<'_, '_> {
    fn raise(&mut self, block: BlockId, skips_cpu: bool) {
        let by_device = self.run.options.flag(&ANY_INFERENCE);
        let key = |op: Op<'_>| {
            let placement = Placement::of(op).filter(|it| !(skips_cpu && it.device == CPU))?;
            let is_movable = op.next().is_some() && interface_of(op).is_none();
            is_movable.then(|| if by_device { placement.device } else { placement.to_string() })
        };
        let clustering = Clustering::new(self.run.body.block(block), self.run.registry, key);
        clustering.order().into_iter().for_each(|op| self.run.body.move_op(op, Place::End(block)));
        for cluster in clustering.clusters() {
            if let Some(function) = self.outline(cluster) {
                self.raise_inside(children(self.run.body.op(function)));
            }
        }
        if skips_cpu {
            self.raise_inside(self.run.body.block(block).ops().map(Op::id).collect());
        }
    }

    /// Only the CPU can hand work on to other devices, such as that in the body of a loop.
    fn raise_inside(&mut self, ops: Vec<OpId>) {
        let ops = ops.into_iter().map(|op| self.run.body.op(op));
        let on_cpu = ops.filter(|&op| Placement::of(op).is_some_and(|it| it.device == CPU));
        for block in on_cpu.flat_map(blocks_of).collect_vec() {
            with_stack(|| self.raise(block, true));
        }
    }

    fn new_interface(&mut self) -> String {
        loop {
            let name = format!("func_{}", self.next_number);
            self.next_number += 1;
            if !self.taken.contains(&name) {
                return name;
            }
        }
    }

    /// Moves ops that are in a row into a new function, and calls that in their place.
    fn outline(&mut self, ops: &[OpId]) -> Option<OpId> {
        let (&first, &last) = ops.first().zip(ops.last())?;
        let placement = Placement::of(self.run.body.op(first))?;
        let interface = self.new_interface();
        let name = self.functions.free_name(&format!("{interface}_{placement}"));
        let attrs = placement.attrs().with(INTERFACE, Attr::string(interface));
        let body = &mut *self.run.body;
        let boundary = Boundary::of(body, ops);
        let types =
            |values: &[ValueId]| values.iter().map(|&value| body.value(value).ty()).collect_vec();
        let (inputs, results) = (types(&boundary.inputs), types(&boundary.outputs));

        let call = NewOp { attrs: attrs.clone(), ..NewOp::new(func::CALL) }
            .attr("callee", Attr::symbol(&name));
        let call = insert_for(
            body,
            last,
            Place::After(last),
            call.operands(boundary.inputs.clone()).results(results.clone()),
        );
        let (region, block) = (body.new_region(), body.new_block());
        body.append_block(region, block);
        ops.iter().for_each(|&op| body.move_op(op, Place::End(block)));
        boundary.connect(body, call, block);
        insert_for(
            body,
            last,
            Place::End(block),
            NewOp::new(func::RETURN).operands(boundary.outputs),
        );

        let function = NewOp { attrs, ..NewOp::new(func::FUNC) }
            .attr("sym_name", Attr::string(name))
            .attr("sym_visibility", Attr::string("private"))
            .attr("function_type", Type::function(inputs, results))
            .region(region);
        let function =
            insert_for(body, first, Place::End(self.functions.block(body).id()), function);
        self.functions.enter(body.op(function));
        Some(function)
    }
}

/// The values that go into a set of ops, in the order of their first uses, and those that come out.
struct Boundary {
    inside: Vec<OpId>,
    inputs: Vec<ValueId>,
    outputs: Vec<ValueId>,
}

impl Boundary {
    fn of(body: &Body, ops: &[OpId]) -> Boundary {
        let ops = ops.iter().map(|&op| body.op(op));
        let inside = ops.clone().flat_map(Op::walk).collect_vec();
        let ids: FxHashSet<_> = inside.iter().map(|op| op.id()).collect();
        let is_inside = |op: Option<Op<'_>>| op.is_some_and(|op| ids.contains(&op.id()));
        let operands = inside.iter().flat_map(|op| op.operands());
        let inputs = operands
            .filter(|value| !is_inside(value.producer().or_else(|| value.block()?.parent_op())));
        let outputs = ops
            .flat_map(Op::results)
            .filter(|result| result.users().any(|user| !is_inside(Some(user))));
        Boundary {
            inputs: inputs.map(|value| value.id()).unique().collect(),
            outputs: outputs.map(|value| value.id()).collect(),
            inside: inside.iter().map(|op| op.id()).collect(),
        }
    }

    /// Has the ops take the arguments of their new block, and their users the results of `call`.
    fn connect(&self, body: &mut Body, call: OpId, block: BlockId) {
        let argument =
            |&input: &ValueId| (input, body.add_argument(block, body.value(input).ty(), None));
        let arguments: FxHashMap<_, _> = self.inputs.iter().map(argument).collect();
        for &op in &self.inside {
            let operands = body.op(op).operand_ids().iter();
            body.set_operands(
                op,
                operands.map(|old| *arguments.get(old).unwrap_or(old)).collect_vec(),
            );
        }
        let inside: FxHashSet<_> = self.inside.iter().collect();
        for (&output, result) in self.outputs.iter().zip(body.op(call).result_ids().to_vec()) {
            body.replace_uses_if(output, result, |user| !inside.contains(&user.id()));
        }
    }
}
