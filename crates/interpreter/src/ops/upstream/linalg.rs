//! `linalg`. A structured op runs its region at each point of its loops, on tensors or buffers.

use itertools::Itertools;
use mlir_analyzer_dialects::linalg::{indexing_maps, output_count};
use mlir_analyzer_ir::AffineMap;
use mlir_analyzer_tensor::require;

use super::affine::{evaluate, index};
use crate::budget;
use crate::fault::{Fault, Result};
use crate::machine::Machine;
use crate::memory::MemRef;
use crate::ops::{Call, Outcome, many, one};
use crate::value::Value;

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    match call.name {
        "index" => {
            let at = machine.position.get(call.size_attr("dim")?);
            one(index(*at.ok_or_else(|| Fault::unsupported("this op outside its loops"))?)?)
        }
        "softmax" => {
            let input = place(call, 0)?.load()?;
            let (output, axis) = (place(call, 1)?, call.int_attr("dimension")?);
            let last = input.rank().saturating_sub(1);
            let mut axes: Vec<_> = (0..input.rank()).collect();
            axes.swap(input.axis(axis)?, last);
            output.store(&input.transpose(&axes)?.softmax()?.transpose(&axes)?)?;
            many(call.op.result(0).map(|_| output.load()).transpose()?)
        }
        _ => match indexing_maps(call.op, call.registry).zip(output_count(call.op)) {
            Some((maps, outputs)) => structured(machine, call, &maps, outputs),
            None => Ok(None),
        },
    }
}

/// An operand as memory. A tensor gets its own, which becomes the result if it is an output.
fn place(call: &Call<'_>, operand: usize) -> Result<MemRef> {
    match call.value(operand)? {
        Value::Tensor(tensor) => MemRef::holding(tensor.ty(), tensor.clone()),
        other => other.memref().cloned(),
    }
}

/// How far each loop runs: as far as the axes that it indexes by itself.
fn extents(maps: &[AffineMap], places: &[MemRef]) -> Result<Vec<usize>> {
    let mut extents = vec![None; maps.first().map_or(0, |map| map.dims as usize)];
    for (map, place) in maps.iter().zip(places) {
        for (expr, size) in map.results.iter().zip(place.view.shape()) {
            if let Some(extent) = expr.as_dim().and_then(|dim| extents.get_mut(dim as usize)) {
                let first = *extent.get_or_insert(size);
                require!(first == size, "one loop runs along axes of {first} and {size} elements");
            }
        }
    }
    extents.into_iter().collect::<Option<_>>().ok_or_else(|| Fault::trap("a loop has no bound"))
}

fn structured<'a>(
    machine: &mut Machine<'a>,
    call: &Call<'a>,
    maps: &[AffineMap],
    outputs: usize,
) -> Outcome {
    let places: Vec<_> = (0..call.operands.len()).map(|it| place(call, it)).try_collect()?;
    require!(maps.len() == places.len() && outputs <= maps.len(), "each operand needs a map");
    let (extents, inputs) = (extents(maps, &places)?, places.len() - outputs);
    let taken = call.op.entry(0).map_or(0, |block| block.arguments().len());
    budget::foresee(crate::tensor::count(&extents)? as u64)?;
    let outer = std::mem::take(&mut machine.position);
    for position in extents.iter().map(|&extent| 0..extent as i64).multi_cartesian_product() {
        let element = |(map, place): (&AffineMap, &MemRef)| {
            let index = map.results.iter().map(|expr| evaluate(expr, map.dims, &position));
            place.at(&index.collect::<Result<Vec<_>>>()?)
        };
        let elements: Vec<_> = maps.iter().zip(&places).map(element).try_collect()?;
        let arguments = elements.iter().take(taken).map(|it| it.load().map(Value::from));
        machine.position = position;
        let yielded = machine.run_region(call.op.region(0), arguments.collect::<Result<_>>()?)?;
        elements[inputs..].iter().zip(yielded).try_for_each(|(it, new)| it.store(new.tensor()?))?;
    }
    machine.position = outer;
    let results = places[inputs..].iter().take(call.op.results().len());
    many(results.map(MemRef::load).collect::<Result<Vec<_>>>()?)
}
