//! The casts and markers of `quant`, `quantfork` and `quantization`.

use mlir_analyzer_ir::{Attr, Type};

use crate::fault::Result;
use crate::ops::{Call, Outcome, one};
use crate::tensor::Tensor;

pub(super) fn run(call: &Call<'_>) -> Outcome {
    one(match call.name {
        "qcast" | "dcast" | "stats" | "stats_ref" | "coupled_ref" => call.tensor(0)?,
        "scast" => call.value(0)?.tensor()?.bitcast(call.result_type()?.element())?,
        "const_fake_quant" | "const_fake_quant_per_axis" => {
            let (min, max) = (bound(call, "min")?, bound(call, "max")?);
            call.tensor(0)?.fake_quantize(
                &min,
                &max,
                call.int_attr("num_bits")?,
                call.flag("narrow_range"),
            )?
        }
        _ => return Ok(None),
    })
}

fn bound(call: &Call<'_>, name: &str) -> Result<Tensor> {
    let Ok(axis) = call.size_attr("axis") else { return call.tensor_attr(name) };
    let values: Vec<_> =
        call.read(name, |it| it.as_array()?.iter().map(Attr::as_float).collect())?;
    Tensor::from_floats(Type::f32(), &[values.len()], values)?.along(axis, &call.tensor(0)?)
}
