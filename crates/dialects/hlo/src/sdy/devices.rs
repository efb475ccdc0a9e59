//! Runs a manual computation on every device of its mesh, in step.
//!
//! Each device has a machine. An op that involves no other device is run by each machine alone.
//! Calls, loops and branches that lead to a collective are followed here, an op at a time.

use itertools::Itertools;
use mlir_analyzer_interpreter::FaultKind;
use mlir_analyzer_interpreter::Kernel;
use mlir_analyzer_interpreter::Machine;
use mlir_analyzer_interpreter::Results;
use mlir_analyzer_interpreter::Tensor;
use mlir_analyzer_interpreter::World;
use mlir_analyzer_interpreter::flow::is_true;
use mlir_analyzer_interpreter::flow::last_if_out_of_range;
use mlir_analyzer_interpreter::{Call, Fault, Result, Value, budget};
use mlir_analyzer_ir::Block;
use mlir_analyzer_ir::Op;
use mlir_analyzer_ir::OpId;
use mlir_analyzer_ir::Region;
use mlir_analyzer_ir::with_stack;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_tensor::require;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

use crate::names::{hlo, sdy};
use crate::passes::matching::is_hlo;
use crate::sdy::Axis;
use crate::sdy::Mesh;
use crate::sdy::Sharding;

const MOST_DEVICES: i64 = 1 << 14;
const MOST_NESTED: usize = 1000;

/// The values of some devices, by their places in the mesh.
pub(super) type Spread = BTreeMap<usize, Vec<Value>>;

struct Devices<'a> {
    registry: &'a Registry,
    world: &'a World<'a>,
    /// The id of the device at each place.
    ids: Vec<i64>,
    machines: Vec<Machine<'a>>,
    /// Whether an op involves other devices.
    is_shared: FxHashMap<OpId, bool>,
    depth: usize,
}

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    let (registry, world) = (call.registry, machine.world()?);
    let mesh = mesh_of(call.op, world)?;
    let count = mesh.device_count().filter(|count| (1..=MOST_DEVICES).contains(count));
    let count =
        count.ok_or_else(|| Fault::unsupported(format!("more than {MOST_DEVICES} devices")))?;
    let ids = if mesh.device_ids.is_empty() { (0..count).collect() } else { mesh.device_ids };
    let machines = ids.iter().map(|_| Machine::new(registry, Some(world))).collect();
    let operands = (0..ids.len()).map(|place| (place, call.operands.clone())).collect();
    let mut devices =
        Devices { registry, world, ids, machines, is_shared: FxHashMap::default(), depth: 0 };
    Ok(devices.manual(call.op, operands, &[0])?.remove(&0).unwrap_or_default())
}

fn shardings(op: Op<'_>, name: &str) -> Result<Vec<Sharding>> {
    op.attr(name)
        .and_then(Sharding::each)
        .ok_or_else(|| Fault::trap(format!("`{name}` is malformed")))
}

/// The first that has axes, since an empty one stands for any.
fn mesh_of<'a>(op: Op<'a>, world: &World<'a>) -> Result<Mesh> {
    let all = [shardings(op, "in_shardings")?, shardings(op, "out_shardings")?].concat();
    let named = |it: &Sharding| Mesh::of(world.program.resolve(op, &it.mesh)?.attr("mesh")?);
    let mut meshes = all.iter().filter_map(|it| Mesh::of(&it.mesh).or_else(|| named(it)));
    Ok(meshes
        .find(|it| !it.axes.is_empty())
        .unwrap_or(Mesh { axes: Vec::new(), device_ids: Vec::new() }))
}

/// The stride and the size of each of `axes` that is manual.
fn strides(mesh: &Mesh, axes: &[Axis], manual: &[Axis]) -> Result<Vec<(usize, usize)>> {
    let stride =
        |axis| mesh.stride(axis).ok_or_else(|| Fault::trap(format!("the mesh has no axis {axis}")));
    axes.iter().filter(|it| it.is_among(manual)).map(stride).collect()
}

/// The part of `whole` that the device at `place` gets.
fn shard(
    whole: &Value,
    sharding: &Sharding,
    mesh: &Mesh,
    manual: &[Axis],
    place: usize,
) -> Result<Value> {
    let Value::Tensor(whole) = whole else { return Ok(whole.clone()) };
    let mut part = whole.clone();
    for (dimension, axes) in sharding.dims.iter().enumerate().take(whole.rank()) {
        for (stride, count) in strides(mesh, axes, manual)? {
            let size = part.shape()[dimension];
            require!(
                size % count == 0,
                "a dimension of {size} cannot be cut into {count} equal shards"
            );
            part = part.narrow(dimension, place / stride % count * (size / count), size / count)?;
        }
    }
    // Of the terms of a sum, the first is all of it.
    if strides(mesh, &sharding.unreduced, manual)?
        .iter()
        .any(|(stride, count)| !(place / stride).is_multiple_of(*count))
    {
        part = Tensor::splat(part.element(), part.shape(), 0.0)?;
    }
    Ok(part.into())
}

/// An axis of the mesh, and the dimension along which its shards are joined. Without one they add up.
type Join = ((usize, usize), Option<usize>);

/// Joins the shards of the devices that differ from the one at `place` only along these axes.
fn joined(
    shards: &dyn Fn(usize) -> Result<Tensor>,
    joins: &[Join],
    place: usize,
) -> Result<Tensor> {
    let Some((&((stride, count), dimension), rest)) = joins.split_first() else {
        return shards(place);
    };
    let first = place - place / stride % count * stride;
    let parts: Vec<_> =
        (0..count).map(|at| joined(shards, rest, first + at * stride)).try_collect()?;
    match dimension {
        Some(dimension) => Tensor::concat(&parts, dimension as i64),
        None => Tensor::stack(&parts, 0)?.sum(&[0], false),
    }
}

impl<'a> Devices<'a> {
    /// Gives the results for the devices at `wanted`.
    fn manual(&mut self, op: Op<'a>, mut operands: Spread, wanted: &[usize]) -> Result<Spread> {
        let (mesh, manual) = (mesh_of(op, self.world)?, super::sharding::manual_axes(op));
        let is_ours = mesh.axes.is_empty() || mesh.device_count() == Some(self.ids.len() as i64);
        require!(is_ours, "the mesh has not as many devices as that of the computation around it");
        let inputs = shardings(op, "in_shardings")?;
        for (&place, values) in &mut operands {
            for (value, sharding) in values.iter_mut().zip(&inputs) {
                *value = shard(value, sharding, &mesh, &manual, place)?;
            }
        }
        let local = self.region(op.region(0), operands)?;
        let mut results: Spread = wanted.iter().map(|&place| (place, Vec::new())).collect();
        for (index, sharding) in shardings(op, "out_shardings")?.iter().enumerate() {
            let mut joins: Vec<Join> = Vec::new();
            let cuts = sharding.dims.iter().enumerate().map(|(at, axes)| (axes, Some(at)));
            for (axes, dimension) in cuts.chain([(&sharding.unreduced, None)]) {
                joins.extend(strides(&mesh, axes, &manual)?.into_iter().map(|it| (it, dimension)));
            }
            joins.retain(|((_, count), _)| *count > 1);
            let value = |place| super::exchanges::operand(&local, place, index);
            for (&place, values) in &mut results {
                values.push(match joins.is_empty() {
                    true => value(place)?.clone(),
                    false => {
                        joined(&|place| value(place)?.tensor().cloned(), &joins, place)?.into()
                    }
                });
            }
        }
        Ok(results)
    }

    fn callee(&self, op: Op<'a>) -> Option<Op<'a>> {
        let Kernel::Calls(attr) = Kernel::of(self.registry, op.name())? else { return None };
        self.world.program.resolve(op, op.attr(attr)?)
    }

    fn is_shared(&mut self, op: Op<'a>) -> bool {
        if super::exchanges::is_exchange(op) || op.is(sdy::MANUAL_COMPUTATION) {
            return true;
        }
        let callee = self.callee(op);
        if callee.is_none() && op.regions().len() == 0 {
            return false;
        }
        if let Some(&known) = self.is_shared.get(&op.id()) {
            return known;
        }
        // A recursive call is followed here, which is right for any op.
        self.is_shared.insert(op.id(), true);
        let inner = op.regions().flat_map(Region::blocks).flat_map(Block::ops);
        let is_shared = with_stack(|| inner.chain(callee).any(|inner| self.is_shared(inner)));
        self.is_shared.insert(op.id(), is_shared);
        is_shared
    }

    fn region(&mut self, region: Option<Region<'a>>, arguments: Spread) -> Result<Spread> {
        if arguments.is_empty() {
            return Ok(arguments);
        }
        let block = region.and_then(|it| it.blocks().exactly_one().ok());
        let block = block
            .ok_or_else(|| Fault::unsupported("collectives in a region that has not one block"))?;
        if self.depth == MOST_NESTED {
            return Err(Fault::new(
                FaultKind::Limit,
                format!("calls nest more than {MOST_NESTED} deep"),
            ));
        }
        self.depth += 1;
        let results = with_stack(|| self.block(block, arguments));
        self.depth -= 1;
        results
    }

    fn block(&mut self, block: Block<'a>, arguments: Spread) -> Result<Spread> {
        let places = arguments.keys().copied().collect_vec();
        self.define(&block.arguments().collect_vec(), arguments)?;
        for op in block.ops() {
            let mut operands = Spread::new();
            for &place in &places {
                operands.insert(
                    place,
                    op.operands().map(|it| self.machines[place].take(it)).try_collect()?,
                );
            }
            if self.registry.has_trait(op, Trait::Terminator) {
                return Ok(operands);
            }
            let results = self.op(op, operands);
            results
                .and_then(|all| self.define(&op.results().collect_vec(), all))
                .map_err(|fault| fault.at(op))?;
        }
        Err(Fault::trap("the region does not end"))
    }

    fn define(&mut self, names: &[mlir_analyzer_ir::Value<'a>], spread: Spread) -> Result<()> {
        for (place, values) in spread {
            require!(
                values.len() == names.len(),
                "expected {} values, but got {}",
                names.len(),
                values.len()
            );
            let values = values.into_iter().zip(names).map(|(value, name)| value.fit(name.ty()));
            self.machines[place].define(names.iter().copied(), values.try_collect()?);
        }
        Ok(())
    }

    fn op(&mut self, op: Op<'a>, operands: Spread) -> Result<Spread> {
        if !self.is_shared(op) {
            let alone =
                |(place, values): (usize, _)| Ok((place, self.machines[place].apply(op, values)?));
            return operands.into_iter().map(alone).collect();
        }
        operands.keys().try_for_each(|_| budget::step())?;
        if let Some(callee) = self.callee(op) {
            let fresh =
                self.ids.iter().map(|_| Machine::new(self.registry, Some(self.world))).collect();
            let callers = std::mem::replace(&mut self.machines, fresh);
            let results = self.region(callee.region(0), operands);
            self.machines = callers;
            return results;
        }
        match op.name().mnemonic() {
            _ if op.is(sdy::MANUAL_COMPUTATION) => {
                let places = operands.keys().copied().collect_vec();
                self.manual(op, operands, &places)
            }
            _ if super::exchanges::is_exchange(op) => {
                let call = Call::new(op, self.registry, Vec::new());
                super::exchanges::exchange(&mut self.machines[0], &call, &self.ids, &operands)
            }
            _ if op.is(sdy::NAMED_COMPUTATION) => self.region(op.region(0), operands),
            _ if !is_hlo(op) => Err(Fault::unsupported("collectives in this op")),
            hlo::WHILE => self.repeat(op, operands),
            hlo::IF | hlo::CASE => self.branch(op, operands),
            hlo::ASYNC_START | hlo::FUSION => self.region(op.region(0), operands),
            _ => Err(Fault::unsupported("collectives in this op")),
        }
    }

    fn repeat(&mut self, op: Op<'a>, mut running: Spread) -> Result<Spread> {
        let mut done = Spread::new();
        while !running.is_empty() {
            for (place, answer) in self.region(op.region(0), running.clone())? {
                if !is_true(&answer)? {
                    done.extend(running.remove_entry(&place));
                }
            }
            budget::iteration()?;
            running = self.region(op.region(1), running)?;
        }
        Ok(done)
    }

    fn branch(&mut self, op: Op<'a>, choices: Spread) -> Result<Spread> {
        let mut takers = BTreeMap::<usize, Spread>::new();
        for (&place, choice) in &choices {
            let branch = match op.name().mnemonic() {
                hlo::IF => usize::from(!is_true(choice)?),
                _ => {
                    let index =
                        super::exchanges::operand(&choices, place, 0)?.tensor()?.to_int()?;
                    last_if_out_of_range(index, op.regions().len())
                }
            };
            takers.entry(branch).or_default().insert(place, Vec::new());
        }
        takers
            .into_iter()
            .map(|(branch, places)| self.region(op.region(branch), places))
            .flatten_ok()
            .collect()
    }
}
