//! The control flow that several dialects share.

use super::{Call, Outcome};
use crate::budget;
use crate::fault::{Fault, Result};
use crate::kernels::Comparison;
use crate::machine::Machine;
use crate::value::Value;

/// One element is true unless it is zero or empty text, and any other tensor unless it is empty.
pub(super) fn is_true(values: &[Value]) -> Result<bool> {
    let tensor = values.first().ok_or_else(|| Fault::trap("there is no condition"))?.tensor()?;
    if tensor.rank() == 0 || tensor.len() == 1 && tensor.element().is_int(1) {
        return Ok(tensor.compare(Comparison::NotEqual, &tensor.scalar(0.0)?)?.to_int()? != 0);
    }
    Ok(!tensor.is_empty())
}

pub(super) fn last_if_out_of_range(index: i64, count: usize) -> usize {
    usize::try_from(index).unwrap_or(usize::MAX).min(count.saturating_sub(1))
}

/// Runs the first region or the second, which may be empty.
pub(super) fn if_regions<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    match call.op.region(usize::from(!is_true(&call.operands)?)) {
        Some(region) if region.is_empty() => Ok(Some(Vec::new())),
        region => machine.run_region(region, Vec::new()).map(Some),
    }
}

/// `run` runs part 0, the condition, or part 1, the body. A condition may give new values too.
pub(super) fn while_loop(
    mut values: Vec<Value>,
    run: &mut dyn FnMut(usize, Vec<Value>) -> Result<Vec<Value>>,
) -> Outcome {
    loop {
        let mut answer = run(0, values.clone())?;
        if answer.len() > 1 {
            values = answer.split_off(1);
        }
        if !is_true(&answer)? {
            return Ok(Some(values));
        }
        budget::iteration()?;
        values = run(1, values)?;
    }
}

pub(super) fn while_regions<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    while_loop(call.values(..)?, &mut |part, values| {
        machine.run_region(call.op.region(part), values)
    })
}
