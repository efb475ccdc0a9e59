//! What each op means: a folder for each family of dialects adapts its ops to the kernels.

mod call;
mod check;
mod flow;
mod hlo;
mod tf;
mod tfl;
mod upstream;

use mlir_analyzer_ir::{Attr, AttrKind, Op, Type};

pub(crate) use self::call::Call;
use self::flow::{if_regions, is_true, last_if_out_of_range, while_loop, while_regions};
pub(crate) use self::upstream::branch;
use crate::fault::{Fault, Result};
use crate::kernels::Rounding;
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
        _ if let Some(ty) = elided(call.op) => {
            Some(vec![machine.world()?.seeded(&format!("an elided `{ty}`"), ty)?])
        }
        "stablehlo" | "mhlo" | "chlo" => hlo::run(machine, call)?,
        "check" => check::run(machine, call)?,
        "tf" => tf::run(machine, call)?,
        "tf_device" => tf::device::run(machine, call)?,
        "tf_executor" => tf::executor::run(machine, call)?,
        "tfl" => tfl::run(machine, call)?,
        _ => upstream::run(machine, call)?,
    };
    results.ok_or_else(|| Fault::unsupported("this op"))
}

/// The function that `op` calls whatever its operands are.
pub(crate) fn sure_callee(op: Op<'_>) -> Option<&Attr> {
    op.attr(match op.name().as_str() {
        "func.call" => "callee",
        "stablehlo.composite" | "mhlo.composite" => "decomposition",
        "tf.PartitionedCall" | "tf.StatefulPartitionedCall" | "tf.LegacyCall" => "f",
        _ => return None,
    })
}

/// How the op rounds a result that is quantized.
pub(crate) fn rounding(op: Op<'_>) -> Rounding {
    match op.name().dialect() {
        "stablehlo" | "mhlo" | "chlo" => Rounding::ToEven,
        _ => Rounding::AwayFromZero,
    }
}

/// The type of a constant whose elements were left out when the file was printed.
fn elided(op: Op<'_>) -> Option<Type> {
    match op.attr("value").filter(|_| op.operand_ids().is_empty())?.kind() {
        AttrKind::Resource { key, .. } if key == "__elided__" => op.result_types().next(),
        _ => None,
    }
}
