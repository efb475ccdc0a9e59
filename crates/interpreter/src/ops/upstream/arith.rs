//! `arith`, where the op and not the type says whether an integer has a sign.

use mlir_analyzer_ir::{Signedness, Type};

use crate::fault::{Fault, Result};
use crate::kernels::{Binary, Comparison, Unary};
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::Tensor;

const SIGNED: Signedness = Signedness::Signed;
const UNSIGNED: Signedness = Signedness::Unsigned;

/// Reads an integer operand with or without a sign.
fn operand(call: &Call<'_>, index: usize, signedness: Signedness) -> Result<Tensor> {
    let tensor = call.tensor(index)?;
    match tensor.element().width() {
        Some(width) if !tensor.element().is_float() => {
            tensor.convert(Type::integer(width, signedness))
        }
        _ => Ok(tensor),
    }
}

fn binary(name: &str) -> Option<(Binary, Signedness)> {
    let function = match name {
        "addf" | "addi" => Binary::Add,
        "subf" | "subi" => Binary::Sub,
        "mulf" | "muli" => Binary::Mul,
        "divf" | "divsi" | "divui" => Binary::Div,
        "remf" | "remsi" | "remui" => Binary::Rem,
        "ceildivsi" | "ceildivui" => Binary::CeilDiv,
        "floordivsi" => Binary::FloorDiv,
        "maximumf" | "maxf" | "maxsi" | "maxui" => Binary::Max,
        "minimumf" | "minf" | "minsi" | "minui" => Binary::Min,
        "maxnumf" => Binary::MaxNumber,
        "minnumf" => Binary::MinNumber,
        "andi" => Binary::And,
        "ori" => Binary::Or,
        "xori" => Binary::Xor,
        "shli" => Binary::ShiftLeft,
        "shrsi" => Binary::ShiftRightArithmetic,
        "shrui" => Binary::ShiftRightLogical,
        _ => return None,
    };
    Some((function, if name.ends_with("ui") { UNSIGNED } else { SIGNED }))
}

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let apply = |function, sign| operand(call, 0, sign)?.binary(function, &operand(call, 1, sign)?);
    if let Some((function, signedness)) = binary(call.name) {
        return one(apply(function, signedness)?);
    }
    one(match call.name {
        "constant" => call.tensor_attr("value")?,
        "negf" => call.tensor(0)?.unary(Unary::Neg)?,
        "truncf" if call.int_or_zero("roundingmode") != 0 => {
            return Err(call.unsupported("roundingmode"));
        }
        "extf" | "truncf" | "fptosi" | "sitofp" | "extsi" | "trunci" | "index_cast" => {
            cast(call, SIGNED)?
        }
        "fptoui" | "uitofp" | "extui" | "index_castui" => cast(call, UNSIGNED)?,
        "bitcast" => call.tensor(0)?.bitcast(call.element()?)?,
        "cmpi" | "cmpf" => compare(call)?,
        "select" if call.shape(0)?.is_empty() => {
            return Ok(Some(vec![call.value(if call.int(0)? != 0 { 1 } else { 2 })?.clone()]));
        }
        "select" => call.tensor(0)?.select(&call.tensor(1)?, &call.tensor(2)?)?,
        "addui_extended" => {
            let sum = apply(Binary::Add, UNSIGNED)?;
            return many([
                sum.clone(),
                sum.compare(Comparison::Less, &operand(call, 0, UNSIGNED)?)?,
            ]);
        }
        "mulsi_extended" => {
            return many([apply(Binary::Mul, SIGNED)?, apply(Binary::MulHigh, SIGNED)?]);
        }
        "mului_extended" => {
            return many([apply(Binary::Mul, UNSIGNED)?, apply(Binary::MulHigh, UNSIGNED)?]);
        }
        _ => return Ok(None),
    })
}

fn cast(call: &Call<'_>, signedness: Signedness) -> Result<Tensor> {
    let element = call.element()?;
    let target =
        element.as_integer().map_or(element, |(width, _)| Type::integer(width, signedness));
    operand(call, 0, signedness)?.convert(target)
}

fn compare(call: &Call<'_>) -> Result<Tensor> {
    const INTEGER: [&str; 10] =
        ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
    const FLOAT: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult",
        "ule", "une", "uno", "true",
    ];
    let names = if call.name == "cmpi" { &INTEGER[..] } else { &FLOAT };
    let name = *names
        .get(call.size_attr("predicate")?)
        .ok_or_else(|| Fault::trap("there is no such predicate"))?;
    // A `u` stands for "unsigned" among integers, and for "or unordered" among floats.
    let (has_u, comparison) =
        (name.starts_with('u'), Comparison::from_letters(&name[name.len() - 2..]));
    let signedness = if has_u { UNSIGNED } else { SIGNED };
    let holds = |order: Option<_>| match (order, comparison) {
        (None, _) => has_u || name == "true",
        (_, Some(comparison)) => comparison.holds(order),
        _ => matches!(name, "ord" | "true"),
    };
    operand(call, 0, signedness)?.compare_by(&operand(call, 1, signedness)?, &holds)
}
