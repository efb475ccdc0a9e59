//! `memref`, and the ops of `bufferization` that go between tensors and buffers.

use mlir_analyzer_ir::{AffineExpr, Attr};
use mlir_analyzer_tensor::require;

use super::tensor::{
    collapsed_shape, expanded_shape, ranges, slice, without_unit_axes, written_shape,
};
use crate::fault::{Fault, Result};
use crate::kernels::{Binary, View};
use crate::machine::Machine;
use crate::memory::MemRef;
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::{Tensor, size, sizes};

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    let source = || call.memref(0);
    let done = |()| Some(Vec::new());
    let memref = match call.name {
        "alloc" | "alloca" => MemRef::allocate(call.result_type()?, &written_shape(call, 0)?)?,
        "alloca_scope" => return machine.run_region(call.op.region(0), Vec::new()).map(Some),
        "dealloc" if call.op.is("memref.dealloc") => return source()?.free().map(done),
        "realloc" => reallocate(call)?,
        "get_global" => global(machine, call)?,
        "load" => return one(source()?.at(&call.each_int(1..)?)?.load()?),
        "store" => {
            return call.memref(1)?.at(&call.each_int(2..)?)?.store(&call.tensor(0)?).map(done);
        }
        "copy" => return call.memref(1)?.store(&source()?.load()?).map(done),
        "atomic_rmw" => {
            let place = call.memref(1)?.at(&call.each_int(2..)?)?;
            let old = place.load()?;
            place.store(&combine(call.int_attr("kind")?, &old, &call.tensor(0)?)?)?;
            return one(old);
        }
        "generic_atomic_rmw" => {
            let place = source()?.at(&call.each_int(1..)?)?;
            let old = place.load()?;
            let new = machine.run_region(call.op.region(0), vec![old.clone().into()])?;
            new.iter().try_for_each(|new| place.store(new.tensor()?))?;
            return one(old);
        }
        "prefetch" => return many([]),
        "dim" => return one(Tensor::from_sizes(&call.shape(0)?)?.take(&call.tensor(1)?, 0, 0)?),
        "rank" => return one(Tensor::from_size(call.rank(0)?)?),
        "cast" | "memory_space_cast" | "assume_alignment" | "distinct_objects" => {
            return call.values(..).map(Some);
        }
        "subview" => {
            source()?.with_view(without_unit_axes(&slice(call, source()?.view.clone(), 1)?, call)?)
        }
        "expand_shape" => source()?.reshaped(&expanded_shape(call)?)?,
        "collapse_shape" => source()?.reshaped(&collapsed_shape(call)?)?,
        "reshape" => source()?.reshaped(&sizes(&call.memref(1)?.load()?.to_short_list()?)?)?,
        "transpose" => {
            let rank = call.rank(0)?;
            let axis = |it: &AffineExpr| Some(it.as_dim()? as usize).filter(|&axis| axis < rank);
            let axes: Vec<_> = call
                .read("permutation", |it| it.as_affine_map()?.results.iter().map(axis).collect())?;
            source()?.with_view(source()?.view.select(axes))
        }
        "reinterpret_cast" => {
            let [offset, lengths, strides] = ranges(call, 1)?;
            let axes = sizes(&lengths)?.into_iter().zip(strides.into_iter().map(|it| it as usize));
            let start = size(offset.first().copied().unwrap_or(0))?;
            source()?.reinterpreted(View { start, axes: axes.collect() })?
        }
        "extract_strided_metadata" => {
            let view = &source()?.view;
            let base = source()?.reinterpreted(View::of(&[]))?;
            let numbers =
                itertools::chain!([view.start], view.shape(), view.axes.iter().map(|it| it.1));
            let numbers = numbers.map(|number| Ok(Tensor::from_size(number)?.into()));
            return [Ok(base.into())].into_iter().chain(numbers).collect::<Result<_>>().map(Some);
        }
        "clone" => MemRef::holding(call.result_type()?, source()?.load()?)?,
        "to_buffer" | "to_memref" => MemRef::holding(call.result_type()?, call.tensor(0)?)?,
        "to_tensor" => return one(source()?.load()?),
        "alloc_tensor" if call.operands.len() == call.first_group_size()? => {
            return one(Tensor::splat(call.element()?, &written_shape(call, 0)?, 0.0)?);
        }
        "materialize_in_destination" => match call.memref(1) {
            Ok(destination) => return destination.store(&call.tensor(0)?).map(done),
            Err(_) => return one(call.tensor(0)?),
        },
        _ => return Ok(None),
    };
    Ok(Some(vec![memref.into()]))
}

fn reallocate(call: &Call<'_>) -> Result<MemRef> {
    let (old, shape) = (call.memref(0)?, written_shape(call, 1)?);
    let new = MemRef::allocate(call.result_type()?, &shape)?;
    let contents = old.load()?;
    let kept = contents.len().min(shape.iter().product());
    require!(shape.len() == 1, "only a list can be resized");
    new.with_view(View::of(&[kept])).store(&contents.narrow(0, 0, kept)?)?;
    old.free().map(|()| new)
}

fn global<'a>(machine: &Machine<'a>, call: &Call<'a>) -> Result<MemRef> {
    let world = machine.world()?;
    let global = world.program.resolve(call.op, call.read("name", Some)?);
    let global = global.ok_or_else(|| Fault::trap("the global is not defined"))?;
    let value = global.attr("initial_value").filter(|it| !Attr::is_unit(it));
    let name = format!("global {}", crate::program::path(global));
    world.buffer(name, call.result_type()?, value.map(Tensor::from_attr).transpose()?)
}

/// By the number of a case of `AtomicRMWKind`.
pub(super) fn combine(kind: i64, old: &Tensor, value: &Tensor) -> Result<Tensor> {
    let function = match kind {
        0 | 1 => Binary::Add,
        2 => Binary::And,
        3 => return Ok(value.clone()),
        4 | 6 => Binary::Max,
        5 => Binary::MaxNumber,
        8 | 10 => Binary::Min,
        9 => Binary::MinNumber,
        12 | 13 => Binary::Mul,
        14 => Binary::Or,
        15 => Binary::Xor,
        _ => return Err(Fault::unsupported("this way to combine values")),
    };
    old.binary(function, value)
}
