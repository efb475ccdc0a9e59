//! Judging a quantized function by its error against the float one.

use itertools::Itertools;
use mlir_analyzer_ir::{Op, Type};
use mlir_analyzer_semantics::types::Uniform;

use crate::compare::{first_difference, numbers};
use crate::draw::Draw;
use crate::validate::agreement::{Agreement, Observations};
use crate::world::input_name;
use crate::{Result, Tensor};

/// The root mean square of the error may be this share of that of the float results.
const MOST_ERROR: f64 = 0.1;

/// The size of a step of a type that is quantized as a whole, and the range that it covers.
fn grid(ty: Type) -> Option<(f64, [f64; 2])> {
    let Uniform { min, max, .. } = Uniform::of(ty.element()).filter(|it| it.axis.is_none())?;
    let ends = Tensor::from_ints(ty.element(), &[2], vec![min, max]).ok()?.dequantize().ok()?;
    let (low, high) = numbers(&ends).map(|it| it.parts()[0]).collect_tuple()?;
    Some(((high - low) / (max as f64 - min as f64), [low, high]))
}

/// Whether only the second function has quantized values.
pub(super) fn is_made_by(functions: [Op<'_>; 2]) -> bool {
    let has_any = |function: Op<'_>| {
        function.walk().flat_map(Op::result_types).any(|ty| Uniform::of(ty.element()).is_some())
    };
    functions.map(has_any) == [false, true]
}

/// Inputs within the ranges to which `function` quantizes its float arguments.
pub(super) fn calibrated_inputs(function: Op<'_>, types: &[Type], draw: &Draw) -> Observations {
    let arguments = function.entry(0).into_iter().flat_map(|block| block.arguments());
    let input = |(index, (argument, &ty)): (usize, (mlir_analyzer_ir::Value<'_>, &Type))| {
        let casts =
            argument.users().filter(|it| it.operand_ids().len() == 1 && ty.element().is_float());
        let (_, range) = casts.flat_map(Op::result_types).find_map(grid)?;
        Some((input_name(index), draw.calibrated(&input_name(index), ty, range).ok()?))
    };
    arguments.zip(types).enumerate().filter_map(input).collect()
}

/// The step of the grid on which that result of `function` lies, or else 0.
fn step_of(function: Op<'_>, result: usize) -> f64 {
    let value = function.entry(0).and_then(|block| block.last()?.operand(result));
    let sources = std::iter::successors(value, |it| it.producer()?.operands().exactly_one().ok());
    sources.take(3).find_map(|it| grid(it.ty())).map_or(0.0, |it| it.0)
}

/// Differs at the worst element of the first result that has lost too much.
pub(super) fn compare(
    function: Op<'_>,
    float: &Observations,
    quantized: &Observations,
) -> Result<Option<Agreement>> {
    for index in 0.. {
        let name = format!("result {index}");
        let Some((ours, theirs)) = float.get(&name).zip(quantized.get(&name)) else { break };
        let (ours, theirs) = (ours.dequantize()?, theirs.dequantize()?);
        if !ours.element().is_float() || ours.shape() != theirs.shape() {
            continue;
        }
        let finite = |it: &Tensor| {
            numbers(it).map(|it| it.parts()[0].abs()).filter(|it| it.is_finite()).collect_vec()
        };
        let errors = finite(&ours.sub(&theirs.convert(ours.element())?)?);
        let typical = |all: &[f64]| {
            (all.iter().map(|it| it * it).sum::<f64>() / all.len().max(1) as f64).sqrt()
        };
        let (error, size) = (typical(&errors), typical(&finite(&ours)));
        if error <= MOST_ERROR * size + step_of(function, index) {
            continue;
        }
        let worst = 0.999 * errors.into_iter().fold(0.0, f64::max);
        if let Some(at) =
            first_difference(&ours, &theirs, &|a, b| !a.is_finite() || (a - b).abs() < worst)?
        {
            return Ok(Some(Agreement::Differs {
                place: format!("{name}{}", at.place()),
                ours: at.ours.to_string(),
                theirs: format!(
                    "{} (quantizing is typically {error:.3} off, on results of {size:.3})",
                    at.theirs
                ),
            }));
        }
    }
    Ok(None)
}
