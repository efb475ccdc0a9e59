//! The `tf` ops that stand for XLA's.

use itertools::izip;
use mlir_analyzer_dialects::XlaNumbers;
use mlir_analyzer_tensor::{Convolution, Padding, Window};

use crate::fault::Result;
use crate::ops::{Call, Outcome, hlo, one};
use crate::tensor::size;

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let x = || call.tensor(0);
    let factor = |index| call.factor(index);
    one(match call.name {
        "XlaDot" | "XlaDotV2" => factor(0)?.dot_general(&factor(1)?, &numbers(call)?.dot_dims())?,
        "XlaConv" | "XlaConvV2" => factor(0)?.convolve(&factor(1)?, &convolution(call)?)?,
        "XlaGather" => {
            x()?.gather(&call.tensor(1)?, &call.ints(2)?, &numbers(call)?.gather_dims())?
        }
        "XlaPad" => hlo::pad(call, [call.ints(2)?, call.ints(3)?, call.ints(4)?])?,
        "XlaDynamicSlice" => x()?.read(&x()?.clamped(&call.ints(1)?, &call.sizes(2)?)?)?,
        "XlaDynamicUpdateSlice" => {
            x()?.write(&x()?.clamped(&call.ints(2)?, &call.shape(1)?)?, &call.tensor(1)?)?
        }
        "XlaSetDynamicDimensionSize" => x()?.narrow(size(call.int(1)?)?, 0, size(call.int(2)?)?)?,
        _ => return Ok(None),
    })
}

fn numbers(call: &Call<'_>) -> Result<XlaNumbers> {
    call.read("dimension_numbers", |attr| XlaNumbers::parse(attr.as_bytes()?))
}

fn convolution(call: &Call<'_>) -> Result<Convolution> {
    let ([input, kernel, output], edges) = (numbers(call)?.conv_dims(), call.ints(3)?);
    let window = |(stride, edges, input_dilation, dilation): (_, &[i64], _, _)| Window {
        stride,
        dilation,
        input_dilation,
        padding: Padding::Explicit(edges[0], edges[1]),
    };
    let windows = izip!(call.ints(2)?, edges.chunks_exact(2), call.ints(4)?, call.ints(5)?)
        .map(window)
        .collect();
    let batch_groups = call.int_attr("batch_group_count").unwrap_or(1);
    Ok(Convolution {
        input,
        kernel,
        output,
        windows,
        feature_groups: Some(call.int(6)?),
        batch_groups,
    })
}
