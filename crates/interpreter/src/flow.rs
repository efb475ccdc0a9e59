//! The control flow that several dialects share.

use itertools::izip;
use mlir_analyzer_tensor::{self as algebra, Shape, require};

use crate::budget;
use crate::call::Call;
use crate::dispatch::Results;
use crate::fault::{Fault, Result};
use crate::kernels::{Comparison, Padding};
use crate::machine::Machine;
use crate::tensor::{Tensor, known};
use crate::value::Value;

/// One element is true unless it is zero or empty text, and any other tensor unless it is empty.
pub fn is_true(values: &[Value]) -> Result<bool> {
    let tensor = values.first().ok_or_else(|| Fault::trap("there is no condition"))?.tensor()?;
    if tensor.rank() == 0 || tensor.len() == 1 && tensor.element().is_int(1) {
        return Ok(tensor.compare(Comparison::NotEqual, &tensor.scalar(0.0)?)?.to_int()? != 0);
    }
    Ok(!tensor.is_empty())
}

pub fn last_if_out_of_range(index: i64, count: usize) -> usize {
    usize::try_from(index).unwrap_or(usize::MAX).min(count.saturating_sub(1))
}

/// Runs the first region or the second, which may be empty.
pub fn if_regions<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    match call.op.region(usize::from(!is_true(&call.operands)?)) {
        Some(region) if region.is_empty() => Ok(Vec::new()),
        region => machine.run_region(region, Vec::new()),
    }
}

/// `run` runs part 0, the condition, or part 1, the body. A condition may give new values too.
pub fn while_loop(
    mut values: Vec<Value>,
    run: &mut dyn FnMut(usize, Vec<Value>) -> Result<Vec<Value>>,
) -> Results {
    loop {
        let mut answer = run(0, values.clone())?;
        if answer.len() > 1 {
            values = answer.split_off(1);
        }
        if !is_true(&answer)? {
            return Ok(values);
        }
        budget::iteration()?;
        values = run(1, values)?;
    }
}

pub fn while_regions<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    while_loop(call.values(..)?, &mut |part, values| {
        machine.run_region(call.op.region(part), values)
    })
}

pub fn case_regions<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    let index = last_if_out_of_range(call.int(0)?, call.op.regions().len());
    machine.run_region(call.op.region(index), Vec::new())
}

/// Runs the only region on the operands.
pub fn run_inline<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    machine.run_region(call.op.region(0), call.values(..)?)
}

pub fn pass_through(call: &Call<'_>) -> Results {
    call.values(..)
}

pub fn pad(call: &Call<'_>, [low, high, interior]: [Vec<i64>; 3]) -> Result<Tensor> {
    require!(
        low.len() == high.len() && low.len() == interior.len(),
        "the paddings differ in length"
    );
    let paddings: Vec<_> = izip!(low, high, interior)
        .map(|(low, high, interior)| Padding { low, high, interior })
        .collect();
    call.tensor(0)?.pad(&paddings, &call.tensor(1)?)
}

pub fn shapes(call: &Call<'_>) -> Result<Vec<Vec<i64>>> {
    (0..call.operands.len()).map(|index| call.ints(index)).collect()
}

pub fn broadcast(shapes: &[Vec<i64>]) -> Result<Vec<usize>> {
    known(
        shapes
            .iter()
            .try_fold(Shape::SCALAR, |all, it| algebra::broadcast(&all, &Shape::new(it)))?,
    )
}

/// The shape to which those in the operands broadcast.
pub fn broadcast_shapes(call: &Call<'_>) -> Result<Tensor> {
    Tensor::from_sizes(&broadcast(&shapes(call)?)?)
}
