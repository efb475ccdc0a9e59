//! `func`, `scf` and `cf`.

use mlir_analyzer_ir::Block;
use mlir_analyzer_tensor::require;

use crate::budget;
use crate::fault::{Fault, Result};
use crate::kernels::Comparison;
use crate::machine::Machine;
use crate::ops::{Call, Outcome, if_regions, is_true};
use crate::value::Value;

/// The block to which a terminator goes, and its arguments.
pub(crate) fn branch<'a>(call: &Call<'a>) -> Result<(Block<'a>, Vec<Value>)> {
    let (taken, mut start) = match call.op.name().as_str() {
        "cf.br" => (0, 0),
        "cf.cond_br" => (usize::from(call.int(0)? == 0), 1),
        "cf.switch" => {
            let (cases, flag) = (call.ints_attr("case_values").unwrap_or_default(), call.int(0)?);
            (cases.iter().position(|&case| case == flag).map_or(0, |case| case + 1), 1)
        }
        _ => return Err(Fault::unsupported("this op")),
    };
    start += call.op.successors().take(taken).map(|block| block.arguments().len()).sum::<usize>();
    let block =
        call.op.successors().nth(taken).ok_or_else(|| Fault::trap("a successor is missing"))?;
    Ok((block, call.values(start..start + block.arguments().len())?))
}

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    let op = call.op;
    Ok(Some(match op.name().as_str() {
        "func.call" => call.invoke(machine, "callee", call.values(..)?)?,
        "cf.assert" => {
            require!(is_true(&call.operands)?, "{}", call.text("msg"));
            Vec::new()
        }
        "scf.execute_region" | "shape.assuming" => machine.run_region(op.region(0), Vec::new())?,
        "scf.if" => return if_regions(machine, call),
        "scf.index_switch" => {
            let (cases, index) = (call.ints_attr("cases")?, call.int(0)?);
            let region = cases.iter().position(|&case| case == index).map_or(0, |case| case + 1);
            machine.run_region(op.region(region), Vec::new())?
        }
        "scf.for" => counted_loop(machine, call)?,
        "scf.while" => {
            let mut values = call.values(..)?;
            loop {
                let mut passed = machine.run_region(op.region(0), values)?;
                values = passed.split_off(passed.len().min(1));
                if !is_true(&passed)? {
                    break values;
                }
                budget::iteration()?;
                values = machine.run_region(op.region(1), values)?;
            }
        }
        _ => return Ok(None),
    }))
}

fn counted_loop<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Result<Vec<Value>> {
    let ([mut index, end, step], mut values) = (call.first()?, call.values(3..)?);
    if call.flag("unsignedCmp") {
        return Err(call.unsupported("unsignedCmp"));
    }
    require!(step.to_int()? > 0, "the step is not positive");
    while index.compare(Comparison::Less, &end)?.to_int()? != 0 {
        budget::iteration()?;
        values.insert(0, index.clone().into());
        values = machine.run_region(call.op.region(0), values)?;
        let next = index.add(&step)?;
        index = if next.to_int()? < index.to_int()? { end.clone() } else { next };
    }
    Ok(values)
}
