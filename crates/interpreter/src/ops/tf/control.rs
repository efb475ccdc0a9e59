//! Calls, branches and loops.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_tensor::require;

use crate::machine::Machine;
use crate::ops::{
    Call, Outcome, if_regions, is_true, last_if_out_of_range, while_loop, while_regions,
};

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    Ok(Some(match call.name {
        "PartitionedCall" | "StatefulPartitionedCall" | "LegacyCall" | "BatchFunction" => {
            call.invoke(machine, "f", call.values(..)?)?
        }
        "TPUPartitionedCall" => {
            call.invoke(machine, "f", call.values(..call.operands.len().saturating_sub(1))?)?
        }
        "If" | "StatelessIf" => {
            let branch = if is_true(&call.operands)? { "then_branch" } else { "else_branch" };
            call.invoke(machine, branch, call.values(1..)?)?
        }
        "Case" | "StatelessCase" => {
            let index = call.int(0)?;
            let branch = call.read("branches", |all| {
                Attr::as_array(all).and_then(|all| all.get(last_if_out_of_range(index, all.len())))
            })?;
            machine.call_symbol(call.op, branch, call.values(1..)?)?
        }
        "While" | "StatelessWhile" => {
            return while_loop(call.values(..)?, &mut |part, values| {
                call.invoke(machine, ["cond", "body"][part], values)
            });
        }
        "IfRegion" => return if_regions(machine, call),
        "WhileRegion" => return while_regions(machine, call),
        "CaseRegion" => {
            let index = last_if_out_of_range(call.int(0)?, call.op.regions().len());
            machine.run_region(call.op.region(index), Vec::new())?
        }
        "Assert" => {
            require!(is_true(&call.operands)?, "the assertion fails");
            Vec::new()
        }
        "NoOp" => Vec::new(),
        // With one replica, there is nothing to replicate.
        "TPUReplicateMetadata" if call.int_or_zero("num_replicas") == 1 => Vec::new(),
        "TPUReplicatedInput" | "TPUReplicatedOutput"
            if call.operands.len() == call.op.result_ids().len() =>
        {
            machine.world()?;
            call.values(..)?
        }
        _ => return Ok(None),
    }))
}
