//! Control flow, and the custom ops that stand for `tf` ops.

use crate::fault::Fault;
use crate::machine::Machine;
use crate::ops::{Call, Outcome, if_regions, tf, while_regions};
use crate::value::Value;

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    match call.name {
        "if" => if_regions(machine, call),
        "while" => while_regions(machine, call),
        "custom_tf" | "poly_call" => {
            machine.run_region(call.op.region(0), call.values(..)?).map(Some)
        }
        "control_node" => {
            let results = machine.run_region(call.op.region(0), Vec::new())?;
            Ok(Some([results, vec![Value::Nothing]].concat()))
        }
        "custom" => match call.text("custom_code") {
            "VariantAddN" => tf::run(machine, &call.renamed("AddN")),
            "VariantZerosLike" => tf::run(machine, &call.renamed("ZerosLike")),
            code if code.starts_with("TensorList") => tf::run(machine, &call.renamed(code)),
            code => Err(Fault::unsupported(format!("the custom op `{code}`"))),
        },
        _ => Ok(None),
    }
}
