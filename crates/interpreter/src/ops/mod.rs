//! What each op means: a folder for each family of dialects adapts its ops to the kernels.

mod call;
mod hlo;
mod tf;
mod tfl;
mod upstream;

pub(crate) use self::call::Call;
pub(crate) use self::upstream::branch;
use crate::fault::{Fault, Result};
use crate::machine::Machine;
use crate::tensor::Tensor;
use crate::value::Value;

/// The results, or `None` if the op belongs to another family.
type Outcome = Result<Option<Vec<Value>>>;

/// Ops whose results follow from their operands and attributes alone.
type Family = fn(&Call<'_>) -> Outcome;

fn one(tensor: Tensor) -> Outcome {
    Ok(Some(vec![tensor.into()]))
}

fn many(tensors: impl IntoIterator<Item = Tensor>) -> Outcome {
    Ok(Some(tensors.into_iter().map(Value::from).collect()))
}

fn first_of(families: &[Family], call: &Call<'_>) -> Outcome {
    families.iter().find_map(|family| family(call).transpose()).transpose()
}

pub(crate) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Result<Vec<Value>> {
    let results = match call.op.name().dialect() {
        _ if !call.op.is_exact() => None,
        "stablehlo" | "mhlo" | "chlo" => hlo::run(machine, call)?,
        "tf" => tf::run(call)?,
        "tfl" => tfl::run(call)?,
        _ => upstream::run(call)?,
    };
    results.ok_or_else(|| Fault::unsupported("this op"))
}
