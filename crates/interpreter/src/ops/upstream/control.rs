//! `func`, `scf` and `cf`.

use mlir_analyzer_ir::Block;

use crate::fault::{Fault, Result};
use crate::ops::Call;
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
