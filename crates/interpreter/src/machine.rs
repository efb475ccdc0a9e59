//! Runs ops, blocks and regions.

use mlir_analyzer_ir::{self as ir, Attr, Block, Op, Region, ValueId, count, with_stack};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_tensor::require;
use rustc_hash::FxHashMap;

use crate::call::Call;
use crate::debug::trace::Tracer;
use crate::fault::{Fault, FaultKind, Result};
use crate::kernels::Rounding;
use crate::program::has_body;
use crate::value::Value;
use crate::world::World;
use crate::{budget, dispatch};

const MOST_NESTED_CALLS: usize = 1000;

/// A constant with more elements waits for its use.
const MOST_READ_AT_ONCE: usize = 1024;

struct Slot {
    value: Value,
    /// `None` if a use may run more than once. Else the last use frees the value.
    uses_left: Option<usize>,
}

pub struct Machine<'a> {
    registry: &'a Registry,
    /// A fold has none, so that it can neither have an effect nor depend on one.
    world: Option<&'a World<'a>>,
    /// The values of the function that is running.
    frame: FxHashMap<ValueId, Slot>,
    depth: usize,
    /// Where the loops of the innermost structured op are.
    pub position: Vec<i64>,
}

impl<'a> Machine<'a> {
    pub fn new(registry: &'a Registry, world: Option<&'a World<'a>>) -> Machine<'a> {
        Machine { registry, world, frame: FxHashMap::default(), depth: 0, position: Vec::new() }
    }

    pub fn world(&self) -> Result<&'a World<'a>> {
        self.world.ok_or_else(|| Fault::unsupported("folding this op"))
    }

    /// The results of `op`, as its result types have them.
    pub fn apply(&mut self, op: Op<'a>, operands: Vec<Value>) -> Result<Vec<Value>> {
        let call = Call::new(op, self.registry, operands);
        self.tracer().inspect(|it| it.begin(op));
        let results = budget::step().and_then(|()| dispatch::run(self, &call));
        let results = results.and_then(|results| self.finish(op, results));
        let shown =
            self.tracer().map_or(Ok(()), |it| it.end(op, &call.operands, results.as_deref().ok()));
        shown.and(results).map_err(|fault| fault.at(op))
    }

    fn tracer(&self) -> Option<&'a Tracer<'a>> {
        self.world?.tracer.as_ref()
    }

    fn finish(&self, op: Op<'a>, mut results: Vec<Value>) -> Result<Vec<Value>> {
        for (result, ty) in results.iter_mut().zip(op.result_types()) {
            if let (Value::Tensor(tensor), Some(world)) = (&*result, self.world) {
                world.precision.note_range(tensor, op);
                let rounding = self.registry.extension(op.name().dialect()).copied();
                let rounding = rounding.unwrap_or(Rounding::AwayFromZero);
                *result = world.precision.store(tensor, ty.element(), rounding)?.into();
            }
        }
        fit_all(results, op.results())
    }

    /// Calls the function that `symbol` names, as seen from `user`.
    pub fn call_symbol(
        &mut self,
        user: Op<'a>,
        symbol: &Attr,
        arguments: Vec<Value>,
    ) -> Result<Vec<Value>> {
        let callee = self.world()?.program.resolve(user, symbol).filter(|&it| has_body(it));
        self.call(
            callee.ok_or_else(|| {
                Fault::unsupported(format!("calling {symbol}, which has no body"))
            })?,
            arguments,
        )
    }

    pub fn call(&mut self, function: Op<'a>, arguments: Vec<Value>) -> Result<Vec<Value>> {
        if self.depth == MOST_NESTED_CALLS {
            return Err(Fault::new(
                FaultKind::Limit,
                format!("calls nest more than {MOST_NESTED_CALLS} deep"),
            ));
        }
        budget::foresee(self.world()?.program.least_steps(function))?;
        let types = function.entry(0).into_iter().flat_map(|block| block.argument_types());
        let would_truncate = |(value, ty): (&Value, ir::Type)| {
            ty.element().is_integer() && value.tensor().is_ok_and(|it| it.element().is_float())
        };
        if arguments.iter().zip(types).any(would_truncate) {
            return Err(Fault::unsupported("giving floats to a function that takes integers"));
        }
        let mut callee =
            Machine { depth: self.depth + 1, ..Machine::new(self.registry, self.world) };
        callee.run_region(function.region(0), arguments)
    }

    /// The operands of the terminator by which the region is left.
    pub fn run_region(
        &mut self,
        region: Option<Region<'a>>,
        mut values: Vec<Value>,
    ) -> Result<Vec<Value>> {
        let mut block =
            region.and_then(Region::entry).ok_or_else(|| Fault::unsupported("an empty region"))?;
        let traced = self.tracer().zip(region);
        traced.inspect(|(tracer, region)| tracer.enter(*region));
        loop {
            budget::step()?;
            let Some(terminator) = with_stack(|| self.run_block(block, values))? else {
                return Ok(Vec::new());
            };
            values = self.operands(terminator)?;
            if terminator.successors().len() == 0 {
                traced.map_or(Ok(()), |(tracer, region)| tracer.leave(region, &values))?;
                return Ok(values);
            }
            budget::iteration()?;
            let call = Call::new(terminator, self.registry, values);
            (block, values) = dispatch::branch(&call).map_err(|fault| fault.at(terminator))?;
        }
    }

    /// Runs all but the terminator, and gives that.
    fn run_block(&mut self, block: Block<'a>, arguments: Vec<Value>) -> Result<Option<Op<'a>>> {
        let arguments = fit_all(arguments, block.arguments())?;
        self.tracer().map_or(Ok(()), |it| it.arguments(block.argument_ids(), &arguments))?;
        self.define(block.arguments(), arguments);
        for op in block.ops() {
            if op.next().is_none() && self.registry.has_trait(op, Trait::Terminator) {
                return Ok(Some(op));
            }
            if self.is_deferred(op) {
                continue;
            }
            let operands = self.operands(op)?;
            let results = self.apply(op, operands)?;
            self.define(op.results(), results);
        }
        Ok(None)
    }

    /// Exporters put all weights first, often with an identity or a cast after each. Each is read
    /// when it is used, so that few are live at once.
    fn is_deferred(&self, op: Op<'a>) -> bool {
        let is_used_once = |op: Op<'a>| {
            let user = op.result(0).and_then(ir::Value::sole_user);
            op.result_ids().len() == 1 && user.is_some_and(|it| it.block() == op.block())
        };
        let is_weight = |op: Op<'a>| {
            op.operand_ids().is_empty()
                && op
                    .attr("value")
                    .and_then(Attr::as_dense)
                    .is_some_and(|it| it.len() > MOST_READ_AT_ONCE)
                && self.registry.has_trait(op, Trait::ConstantLike)
                && is_used_once(op)
        };
        let follows_weight = || {
            op.operand_ids().len() == 1
                && op.operand(0).and_then(ir::Value::producer).is_some_and(is_weight)
                && op.regions().len() == 0
                && self.registry.has_trait(op, Trait::Pure)
                && is_used_once(op)
        };
        self.tracer().is_none() && (is_weight(op) || follows_weight())
    }

    pub fn define(&mut self, names: impl Iterator<Item = ir::Value<'a>>, values: Vec<Value>) {
        for (name, value) in names.zip(values).filter(|(name, _)| !name.is_unused()) {
            let is_local = name.users().all(|user| user.block() == name.block());
            self.frame
                .insert(name.id(), Slot { value, uses_left: is_local.then(|| name.uses().len()) });
        }
    }

    fn operands(&mut self, op: Op<'a>) -> Result<Vec<Value>> {
        op.operands().map(|name| self.take(name).map_err(|fault| fault.at(op))).collect()
    }

    /// The value, for one of its uses.
    pub fn take(&mut self, name: ir::Value<'a>) -> Result<Value> {
        if let Some(op) = name.producer().filter(|&op| self.is_deferred(op)) {
            let operands = self.operands(op)?;
            return self.apply(op, operands).map(|mut results| results.swap_remove(0));
        }
        let undefined = || Fault::unsupported("a value that is used before it is computed");
        let slot = self.frame.get_mut(&name.id()).ok_or_else(undefined)?;
        slot.uses_left = slot.uses_left.map(|left| left - 1);
        match slot.uses_left {
            Some(0) => self.frame.remove(&name.id()).map(|slot| slot.value).ok_or_else(undefined),
            _ => Ok(slot.value.clone()),
        }
    }
}

fn fit_all<'a>(
    values: Vec<Value>,
    names: impl ExactSizeIterator<Item = ir::Value<'a>>,
) -> Result<Vec<Value>> {
    require!(
        values.len() == names.len(),
        "expected {}, but got {}",
        count(names.len(), "value"),
        values.len()
    );
    values.into_iter().zip(names).map(|(value, name)| value.fit(name.ty())).collect()
}
