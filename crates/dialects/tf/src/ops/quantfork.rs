//! The `quantfork` dialect: TensorFlow's quantization casts and statistics.

use mlir_analyzer_interpreter::{Call, Result, Runs, Tensor};
use mlir_analyzer_ir::{Attr, Code, Type};
use mlir_analyzer_semantics::shape::rules;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{Dim, Shape};

use super::checks::lists_agree;
use crate::names::quant_casts::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[CONST_FAKE_QUANT, CONST_FAKE_QUANT_PER_AXIS]).kernel(|call| {
        let (min, max) = (bound(call, "min")?, bound(call, "max")?);
        call.tensor(0)?.fake_quantize(
            &min,
            &max,
            call.int_attr("num_bits")?,
            call.flag("narrow_range"),
        )
    });
    rows.row(&[COUPLED_REF, STATS_REF]).kernel(|call| call.tensor(0));
    rows.row(&[DCAST, QCAST]).shape(rules::like::<0>).kernel(|call| call.tensor(0));
    rows.row(&[REGION]).verify(region);
    rows.row(&[SCAST])
        .shape(rules::like::<0>)
        .kernel(|call| call.value(0)?.tensor()?.bitcast(call.result_type()?.element()));
    rows.row(&[STATS]).verify(stats).kernel(|call| call.tensor(0));
}

fn stats(cx: &Check<'_>) -> Verdict {
    let input = cx.operand(0)?;
    ensure!(cx at cx.at_operand(0), input.is_tensor(), Code::OperandType, "statistics are of a tensor");
    let holds_ranges = |name: &str, shape: Shape| {
        let ty = cx.attr(name).and_then(Attr::value_type).or_unchecked()?;
        ensure!(cx at cx.at_attr(name), ty.element().is_float() && Shape::of(ty).may_equal(&shape),
            Code::InvalidAttribute, "`{name}` must be floats of the shape {shape}, not `{ty}`");
        Ok(())
    };
    holds_ranges("layerStats", Shape::new(&[2]))?;
    if cx.attr("axisStats").is_none() {
        return Ok(());
    }
    ensure!(cx, cx.attr("axis").is_some(), Code::MissingAttribute, "`axisStats` needs an `axis`");
    let slices = usize::try_from(cx.int("axis")?)
        .map_or(Dim::UNKNOWN, |axis| Shape::of(input).skip(axis).element_count());
    holds_ranges("axisStats", [slices, Dim::new(2)].into())
}

fn region(cx: &Check<'_>) -> Verdict {
    let sides = [
        ("input_specs", cx.op.operand_types().collect::<Vec<_>>()),
        ("output_specs", cx.op.result_types().collect()),
    ];
    for (name, values) in sides {
        let specs = cx.attr(name).and_then(Attr::as_array).or_unchecked()?;
        let specs: Vec<Type> = specs.iter().filter_map(Attr::as_type).collect();
        lists_agree(
            cx.op,
            (&format!("the `{name}`"), &specs),
            ("the values", &values),
            |spec, value| {
                let expressed =
                    spec.as_dialect().and_then(|quantized| quantized.param("expressed")?.as_type());
                spec.is_opaque() || expressed.unwrap_or(spec) == value.element()
            },
        )?;
    }
    Ok(())
}

fn bound(call: &Call<'_>, name: &str) -> Result<Tensor> {
    let Ok(axis) = call.size_attr("axis") else { return call.tensor_attr(name) };
    let values: Vec<_> =
        call.read(name, |it| it.as_array()?.iter().map(Attr::as_float).collect())?;
    Tensor::from_floats(Type::f32(), &[values.len()], values)?.along(axis, &call.tensor(0)?)
}
