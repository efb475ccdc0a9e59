//! Ops that imitate quantization, or undo it, given a range of floats.

use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::require;

use crate::fault::Result;
use crate::kernels::{Binary, Comparison};
use crate::ops::{Call, Outcome, one};
use crate::tensor::{Kind, Tensor};

pub(super) fn run(call: &Call<'_>) -> Outcome {
    one(match call.name {
        "FakeQuantWithMinMaxArgs" => {
            let bound = |name| Tensor::splat(Type::f32(), &[], call.float_attr(name)?);
            fake_quantize(call, &bound("min")?, &bound("max")?)?
        }
        "FakeQuantWithMinMaxVars" | "FakeQuantWithMinMaxVarsPerChannel" => {
            fake_quantize(call, &call.tensor(1)?, &call.tensor(2)?)?
        }
        "QuantizeAndDequantizeV2" | "QuantizeAndDequantizeV4" => there_and_back(call)?,
        "Dequantize" => dequantize(call)?,
        _ => return Ok(None),
    })
}

fn fake_quantize(call: &Call<'_>, min: &Tensor, max: &Tensor) -> Result<Tensor> {
    let bits = call.int_attr("num_bits")?;
    require!((2..=16).contains(&bits), "`num_bits` must be from 2 to 16");
    require!(
        !min.compare(Comparison::Greater, max)?.to_ints()?.contains(&1),
        "the range goes downwards"
    );
    call.tensor(0)?.fake_quantize(min, max, bits, call.flag("narrow_range"))
}

/// The axis along which the range varies.
fn axis(call: &Call<'_>, x: &Tensor) -> Result<Option<usize>> {
    call.int_attr("axis").ok().filter(|&it| it != -1).map(|it| x.axis(it)).transpose()
}

/// The bounds in operands 1 and 2, shaped to broadcast against `x`.
fn range(call: &Call<'_>, x: &Tensor) -> Result<[Tensor; 2]> {
    let axis = axis(call, x)?;
    let [min, max] = [1, 2].map(|index| {
        axis.map_or_else(
            || call.tensor(index)?.reshape(&[]),
            |axis| call.tensor(index)?.along(axis, x),
        )
    });
    Ok([min?, max?])
}

/// Zero stays zero, and the scale is the finest that holds both ends of the range.
fn there_and_back(call: &Call<'_>) -> Result<Tensor> {
    let (x, bits, is_given) =
        (call.tensor(0)?, call.int_attr("num_bits")?, call.flag("range_given"));
    require!((1..63).contains(&bits), "`num_bits` must be from 1 to 62");
    let others = x.axes_but(axis(call, &x)?.unwrap_or(x.rank()));
    let [min, max] = if is_given {
        range(call, &x)?
    } else {
        [x.reduce(Binary::Min, &others, true)?, x.reduce(Binary::Max, &others, true)?]
    };
    let half = (bits as f32 - 1.0).exp2();
    let [lowest, highest] = match call.flag("signed_input") {
        true => [f32::from(u8::from(call.flag("narrow_range"))) - half, half - 1.0],
        false => [0.0, 2.0 * half - 1.0],
    };
    let half_up = call.text("round_mode") == "HALF_UP";
    Tensor::formula([&x, &min, &max], &|numbers| {
        let [value, min, max] = numbers.map(|number| number as f32);
        let scale_for =
            |stored: f32, real: f32| if stored * real > 0.0 { stored / real } else { f32::MAX };
        let scale = scale_for(lowest, min).min(scale_for(highest, max));
        let steps = if is_given { (value * scale).max(lowest).min(highest) } else { value * scale };
        (if half_up { (steps + 0.5).floor() } else { steps.round_ties_even() } / scale).into()
    })
}

fn dequantize(call: &Call<'_>) -> Result<Tensor> {
    let x = call.tensor(0)?;
    let Kind::Int(int) = x.kind() else { return Err(x.wrong_type()) };
    let ([min, max], lowest, highest) = (range(call, &x)?, int.min() as f64, int.max() as f64);
    let (inputs, narrow) =
        ([&x.convert(Type::f64())?, &min, &max], f64::from(call.flag("narrow_range")));
    match call.text("mode") {
        "MIN_COMBINED" => Tensor::formula(inputs, &|[q, min, max]| {
            min + (q - lowest) * (max - min) / (highest - lowest)
        }),
        "SCALED" if lowest == 0.0 => Tensor::formula(inputs, &|[q, _, max]| q * max / highest),
        "SCALED" => Tensor::formula(inputs, &|[q, min, max]| {
            q * (min / (lowest + narrow)).max(max / highest)
        }),
        _ => Err(call.unsupported("mode")),
    }
}
