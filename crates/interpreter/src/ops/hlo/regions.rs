//! Ops that run their regions: control flow, reductions, scatters and sorting.

use mlir_analyzer_dialects::hlo::numbers::{gather_dims, windows};
use mlir_analyzer_dialects::quant::Uniform;
use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::{Window, require};

use super::elementwise::binary;
use crate::budget::{TENSOR_WEIGHT, room};
use crate::fault::{Fault, Result};
use crate::kernels::{Binary, Combine, Moves, accumulate, reduce};
use crate::machine::Machine;
use crate::ops::{Call, Outcome, if_regions, is_true, last_if_out_of_range, many, while_regions};
use crate::tensor::{Tensor, sizes};
use crate::value::Value;

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    let (op, half) = (call.op, call.operands.len() / 2);
    let mut body = Body { machine, call };
    many(match call.name {
        "if" => return if_regions(body.machine, call),
        "case" => {
            return body
                .run(last_if_out_of_range(call.int(0)?, op.regions().len()), Vec::new())
                .map(Some);
        }
        "while" => return while_regions(body.machine, call),
        "fusion" | "async_start" => return body.run(0, call.values(..)?).map(Some),
        "reduce" => body.reduce(&call.tensors(..half)?, &call.ints_attr("dimensions")?)?,
        "reduce_window" => {
            let (size, windows) = window(call)?;
            let pairs = call.tensors(..half)?.into_iter().zip(call.tensors(half..)?);
            let inputs: Vec<_> =
                pairs.map(|(x, fill)| x.windows(&size, &windows, &fill)).collect::<Result<_>>()?;
            body.reduce(&inputs, &[-1])?
        }
        "scatter" => {
            let numbers = call.read("scatter_dimension_numbers", gather_dims)?;
            let moves = call.tensor(0)?.scatter_moves(
                &call.tensor(half)?,
                &call.tensor(half + 1)?,
                &numbers,
            )?;
            let (targets, updates) =
                (body.promoted(0, call.tensors(..half)?)?, call.tensors(half + 1..)?);
            body.combining(0, |combine| accumulate(&targets, &updates, &moves, combine))?
        }
        "select_and_scatter" => body.select_and_scatter()?,
        "map" => vec![body.map()?],
        "sort" => body.sort()?,
        "scan" => body.scan()?,
        _ => return Ok(None),
    })
}

fn window(call: &Call<'_>) -> Result<(Vec<usize>, Vec<Window>)> {
    let rank = call.rank(0)?;
    let size = call.ints_attr("window_dimensions").map_or(Ok(vec![1; rank]), |it| sizes(&it))?;
    Ok((size, windows(call.op, rank).map_err(|_| Fault::trap("the window is malformed"))?))
}

/// An op whose regions can be run.
struct Body<'m, 'a> {
    machine: &'m mut Machine<'a>,
    call: &'m Call<'a>,
}

impl Body<'_, '_> {
    fn run(&mut self, region: usize, arguments: Vec<Value>) -> Result<Vec<Value>> {
        self.machine.run_region(self.call.op.region(region), arguments)
    }

    fn on_tensors(&mut self, region: usize, arguments: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let results = self.run(region, arguments.into_iter().map(Value::from).collect())?;
        results.iter().map(|result| result.tensor()?.dequantize()).collect()
    }

    fn test(&mut self, region: usize, arguments: Vec<Tensor>) -> Result<bool> {
        is_true(&self.run(region, arguments.into_iter().map(Value::from).collect())?)
    }

    /// In the element types of the region's arguments, which may be wider.
    fn promoted(&self, region: usize, tensors: Vec<Tensor>) -> Result<Vec<Tensor>> {
        let types = self.call.op.entry(region).into_iter().flat_map(|block| block.argument_types());
        tensors
            .iter()
            .zip(types)
            .map(|(tensor, ty)| tensor.convert(ty.element())?.dequantize())
            .collect()
    }

    /// The function, if the region does no more than apply one to its two arguments.
    fn plain_function(&self, region: usize) -> Option<Binary> {
        let block = self.call.op.entry(region)?;
        let (op, last) = (block.first()?, block.last()?);
        let is_plain = op.next() == Some(last)
            && op.name().dialect() == self.call.op.name().dialect()
            && op.operand_ids() == block.argument_ids()
            && last.operand_ids() == op.result_ids()
            && op.result_types().all(|ty: Type| Uniform::of(ty).is_none());
        binary(op.name().mnemonic()).filter(|_| is_plain)
    }

    fn combining<R>(&mut self, region: usize, kernel: impl FnOnce(Combine<'_>) -> R) -> R {
        match self.plain_function(region) {
            Some(function) => kernel(Combine::With(function)),
            None => kernel(Combine::Scalars(&mut |scalars| self.on_tensors(region, scalars))),
        }
    }

    fn reduce(&mut self, inputs: &[Tensor], axes: &[i64]) -> Result<Vec<Tensor>> {
        let initial = self.promoted(0, self.call.tensors(inputs.len()..)?)?;
        self.combining(0, |combine| reduce(inputs, &initial, axes, combine))
    }

    fn select_and_scatter(&mut self) -> Result<Vec<Tensor>> {
        let ([x, source, initial], (size, windows)) = (self.call.first()?, window(self.call)?);
        let candidates = Tensor::window_positions(x.shape(), &size, &windows)?;
        require!(
            candidates.shape()[..x.rank()] == *source.shape(),
            "the source must have an element for each window"
        );
        let mut moves = Moves::new();
        for (from, window) in candidates.to_ints()?.chunks(candidates.shape()[x.rank()]).enumerate()
        {
            let mut inside = window.iter().filter_map(|&at| usize::try_from(at).ok());
            let Some(mut best) = inside.next() else { continue };
            for other in inside {
                if !self.test(0, vec![x.at(best)?, x.at(other)?])? {
                    best = other;
                }
            }
            moves.push((best, from));
        }
        let targets = self.promoted(1, vec![initial.broadcast_to(x.shape())?])?;
        self.combining(1, |combine| accumulate(&targets, &[source], &moves, combine))
    }

    fn same_shaped_inputs(&self) -> Result<(Vec<Tensor>, Vec<usize>)> {
        let (inputs, shape) = (self.call.tensors(..)?, self.call.shape(0)?);
        require!(inputs.iter().all(|it| it.shape() == shape), "the operands' shapes differ");
        Ok((inputs, shape))
    }

    fn map(&mut self) -> Result<Tensor> {
        let (inputs, shape) = self.same_shaped_inputs()?;
        let mut elements = vec![Tensor::splat(self.call.element()?, &[0], 0.0)?];
        room(inputs[0].len().saturating_mul(TENSOR_WEIGHT))?;
        for at in 0..inputs[0].len() {
            let scalars = inputs.iter().map(|input| input.at(at)).collect::<Result<_>>()?;
            for result in self.on_tensors(0, scalars)? {
                elements.push(result.flatten()?);
            }
        }
        Tensor::concat(&elements, 0)?.reshape(&shape)
    }

    fn sort(&mut self) -> Result<Vec<Tensor>> {
        let (inputs, shape) = self.same_shaped_inputs()?;
        let (axis, last) = (inputs[0].axis(self.call.int_attr("dimension")?)?, shape.len() - 1);
        let lines = Tensor::positions(&shape)?.move_axis(axis, last)?;
        let mut order = sizes(&lines.to_ints()?)?;
        for line in order.chunks_mut(shape[axis].max(1)) {
            merge_sort(line, &mut |a, b| {
                self.test(
                    0,
                    inputs.iter().flat_map(|it| [it.at(a), it.at(b)]).collect::<Result<_>>()?,
                )
            })?;
        }
        inputs
            .iter()
            .map(|input| input.pick(lines.shape(), &order)?.move_axis(last, axis))
            .collect()
    }

    fn scan(&mut self) -> Result<Vec<Tensor>> {
        let call = self.call;
        let inputs = call.first_group_size()?;
        let (axis, mut carries) = (call.int_attr("dimension")?, call.tensors(inputs..)?);
        let slices: Vec<_> =
            call.tensors(..inputs)?.iter().map(|it| it.unstack(axis)).collect::<Result<_>>()?;
        let length = slices
            .iter()
            .map(Vec::len)
            .min()
            .map_or_else(|| call.size_attr("scan_dim_size"), Ok)?;
        let mut outputs =
            vec![Vec::new(); call.op.result_ids().len().saturating_sub(carries.len())];
        for step in 0..length {
            let at = if call.flag("is_reverse") { length - 1 - step } else { step };
            let arguments = slices.iter().map(|it| it[at].clone()).chain(carries).collect();
            let mut results = self.on_tensors(0, arguments)?.into_iter();
            outputs.iter_mut().for_each(|output| output.extend(results.next()));
            carries = results.collect();
        }
        let reversed = if call.flag("is_reverse") { vec![axis] } else { Vec::new() };
        let outputs = outputs.iter().map(|parts| Tensor::stack(parts, axis)?.reverse(&reversed));
        outputs.chain(carries.into_iter().map(Ok)).collect()
    }
}

/// The standard sort cannot stop at a fault, and panics at an order that is not total.
fn merge_sort(
    items: &mut [usize],
    is_less: &mut dyn FnMut(usize, usize) -> Result<bool>,
) -> Result<()> {
    if items.len() < 2 {
        return Ok(());
    }
    let mut copy = items.to_vec();
    let (left, right) = copy.split_at_mut(items.len() / 2);
    merge_sort(left, is_less)?;
    merge_sort(right, is_less)?;
    let (mut ours, mut theirs) = (0, 0);
    for item in items {
        if ours == left.len() || theirs < right.len() && is_less(right[theirs], left[ours])? {
            (*item, theirs) = (right[theirs], theirs + 1);
        } else {
            (*item, ours) = (left[ours], ours + 1);
        }
    }
    Ok(())
}
