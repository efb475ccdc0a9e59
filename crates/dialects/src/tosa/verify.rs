//! The rules of the TOSA ops. Those about shapes are the shape rules, held against the written types.

use itertools::izip;
use mlir_analyzer_ir::{Attr, Code, DYNAMIC, Type, Value};

use super::syntax::variable_type;
use crate::Hooks;
use crate::lists::listed_ints;
use crate::quant::Uniform;
use crate::upstream::regions::{gives, regions_give_results, takes, terminator};
use crate::upstream::rules::{
    axis, compatible_shapes, fits_shape, has_type, keeps_count, keeps_element, permuted,
    same_element, shape_of,
};
use crate::verify::{Check, Fault, OrUnchecked, Verdict, by_rule, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("*", |cx| {
        let is_empty =
            |ty: &Type| ty.is_tensor() && ty.shape().is_some_and(|shape| shape.contains(&0));
        let Some(empty) = cx.op.operand_types().chain(cx.op.result_types()).find(is_empty) else {
            return Ok(());
        };
        ensure!(
            cx,
            cx.op.is("tosa.const_shape"),
            Code::ShapeMismatch,
            "TOSA has no empty tensors such as `{empty}`"
        );
        Ok(())
    });
    hooks.verify("concat gather max_pool2d pad reduce_all reduce_any reduce_max reduce_min reduce_product reduce_sum \
        reshape reverse scatter slice tile", keeps_element);
    hooks.verify("mul", |cx| same_element(cx, cx.operand(0)?, cx.operand(1)?));
    hooks.verify("select", |cx| {
        (1..3).try_for_each(|choice| same_element(cx, cx.operand(choice)?, cx.result(0)?))
    });
    hooks.verify("argmax concat dim reduce_all reduce_any reduce_max reduce_min reduce_product reduce_sum reverse", |cx| {
        axis(cx, "axis", shape_of(cx.operand(0)?)?.len()).map(drop)
    });
    hooks.verify("transpose", |cx| permuted(cx, "perms", shape_of(cx.operand(0)?)?).map(drop));
    hooks.verify("avg_pool2d max_pool2d conv2d conv3d depthwise_conv2d transpose_conv2d", window);
    hooks.verify("argmax concat gather negate reduce_all \
        reduce_any reduce_max reduce_min reduce_product reduce_sum rescale reverse rfft2d scatter transpose", by_rule);
    hooks.verify("scatter", |cx| {
        let (values, indices, rows) = (cx.operand(0)?, cx.operand(1)?, cx.operand(2)?);
        same_element(cx, values, rows)?;
        let size = |ty: Type, axis| ty.dim(axis).unwrap_or(DYNAMIC);
        fits_shape(cx, "the rows", rows, &[size(indices, 0), size(indices, 1), size(values, 2)])
    });
    hooks.verify("*", |cx| {
        let is_scalar = |name: &str| {
            name.ends_with("_zp") || name == "pad_const" || name == "shift" && cx.op.is("tosa.mul")
        };
        let mut scalars = cx
            .def
            .operands
            .iter()
            .zip(cx.op.operand_types())
            .filter(|(def, _)| is_scalar(&def.name));
        scalars.try_for_each(|(def, ty)| fits_shape(cx, &format!("`{}`", def.name), ty, &[1]))
    });
    hooks.verify("pad", |cx| lists_per_axis(cx, 1, 2));
    hooks.verify("tile", |cx| lists_per_axis(cx, 1, 1));
    hooks.verify("slice", |cx| (1..3).try_for_each(|list| lists_per_axis(cx, list, 1)));
    hooks.verify("reshape", keeps_count);
    hooks.verify("reshape", |cx| {
        let shape = cx
            .op
            .operand(1)
            .and_then(|shape| cx.producer(shape))
            .filter(|op| op.is("tosa.const_shape"));
        let sizes = shape.and_then(|op| listed_ints(op.attr("values")?)).or_unchecked()?;
        fits_shape(
            cx,
            "the result",
            cx.result(0)?,
            &sizes
                .into_iter()
                .map(|size| if size < 0 { DYNAMIC } else { size })
                .collect::<Vec<_>>(),
        )
    });
    hooks.verify("avg_pool2d max_pool2d conv2d conv3d depthwise_conv2d", spatial_sizes);
    hooks.verify("conv2d conv3d depthwise_conv2d transpose_conv2d", |cx| zero_points(cx, 3));
    hooks.verify("matmul", |cx| zero_points(cx, 2));
    hooks.verify("clamp", clamp);
    hooks.verify("const", |cx| {
        let (values, result) =
            (cx.attr("values").and_then(Attr::value_type).or_unchecked()?, cx.result(0)?);
        // The values of a quantized constant are those that it stores.
        if result.element().as_dialect().is_some() {
            Ok(())
        } else {
            same_element(cx, values, result)
        }
    });
    hooks.verify("const_shape", |cx| {
        let (length, result) = (cx.ints("values")?.len(), cx.result(0)?);
        ensure!(
            cx,
            length as i64 == shape_length(result)? || length == 1 && shape_length(result)? == 0,
            Code::ShapeMismatch,
            "`{result}` does not have {length} sizes"
        );
        Ok(())
    });
    hooks.verify("cond_if", |cx| {
        (0..2).try_for_each(|region| takes(cx, region, cx.op.operands().skip(1).map(Value::ty)))
    });
    hooks.verify("cond_if", regions_give_results);
    hooks.verify("while_loop", |cx| {
        (0..2).try_for_each(|region| takes(cx, region, cx.op.operand_types()))?;
        gives(cx, terminator(cx, cx.op.entry(1))?, 0, cx.op.operand_types())
    });
    hooks.verify("variable_read variable_write", |cx| {
        let variable =
            cx.referred_symbol("name", &Attr::symbol(cx.case("name")?), "tosa.variable")?;
        let (declared, used) = (
            variable_type(&variable.attrs).or_unchecked()?,
            cx.result(0).or_else(|_| cx.operand(0))?,
        );
        same_element(cx, declared, used).and_then(|()| compatible_shapes(cx, declared, used))
    });
}

/// The windows must end with the padded input. Upstream leaves the batch and the channels unchecked.
fn spatial_sizes(cx: &Check<'_>) -> Verdict {
    let (input, result, pad, strides) =
        (cx.operand(0)?, cx.result(0)?, cx.ints("pad")?, cx.ints("stride")?);
    let first = usize::from(!cx.op.is("tosa.depthwise_conv2d"));
    let kernel = cx
        .ints("kernel")
        .or_else(|_| Ok::<_, Fault>(shape_of(cx.operand(1)?)?[first..].to_vec()))?;
    let dilations = cx.ints("dilation").unwrap_or_else(|_| vec![1; strides.len()]);
    for (axis, (pad, stride, kernel, dilation)) in
        (1..).zip(izip!(pad.chunks(2), strides, kernel, dilations))
    {
        let Some(size) = input.dim(axis).filter(|_| kernel != DYNAMIC && stride > 0) else {
            continue;
        };
        let [size, stride, kernel, dilation] = [size, stride, kernel, dilation].map(i128::from);
        let slack =
            size + pad.iter().copied().map(i128::from).sum::<i128>() - (kernel - 1) * dilation - 1;
        let Some(written) = result.dim(axis) else { continue };
        ensure!(
            cx,
            slack % stride == 0,
            Code::ShapeMismatch,
            "along axis {axis} the last window does not end with the padded input"
        );
        let windows = slack / stride + 1;
        ensure!(
            cx,
            windows == written.into(),
            Code::ShapeMismatch,
            "along axis {axis} there are {windows} windows, but the result is `{result}`"
        );
    }
    Ok(())
}

/// The operands from `first` on are the zero points of the first two.
fn zero_points(cx: &Check<'_>, first: usize) -> Verdict {
    let mut pairs = cx.op.operand_types().zip(cx.op.operand_types().skip(first));
    pairs.try_for_each(|(values, zero)| {
        if values.element().as_dialect().is_some() {
            Ok(())
        } else {
            same_element(cx, values, zero)
        }
    })
}

fn window(cx: &Check<'_>) -> Verdict {
    for (name, least) in [("kernel", 1), ("stride", 1), ("dilation", 1), ("pad", 0)] {
        let is_valid =
            cx.ints(name).map_or(true, |numbers| numbers.iter().all(|&number| number >= least));
        ensure!(
            cx,
            is_valid,
            Code::InvalidAttribute,
            "each number of `{name}` must be at least {least}"
        );
    }
    Ok(())
}

/// How many sizes a `!tosa.shape` has.
fn shape_length(ty: Type) -> Verdict<i64> {
    ty.as_dialect().and_then(|shape| shape.param("rank")?.as_int()).or_unchecked()
}

/// Fails unless the operand `list` has `each` numbers for each axis of the first operand.
fn lists_per_axis(cx: &Check<'_>, list: usize, each: usize) -> Verdict {
    let (tensor, given) = (cx.operand(0)?, shape_length(cx.operand(list)?)?);
    let wanted = shape_of(tensor)?.len() * each;
    ensure!(cx at cx.at_operand(list), given == wanted as i64, Code::ShapeMismatch, "`{tensor}` needs {wanted} numbers here, not {given}");
    Ok(())
}

fn clamp(cx: &Check<'_>) -> Verdict {
    let input = cx.operand(0)?;
    let (least, most) = cx.attr("min_val").zip(cx.attr("max_val")).or_unchecked()?;
    if Uniform::of(input).is_none() {
        [least, most].iter().try_for_each(|bound| {
            has_type(cx, "the type of a bound", bound.value_type().or_unchecked()?, input.element())
        })?;
        ensure!(
            cx,
            least.as_int() <= most.as_int() && least.as_float() <= most.as_float(),
            Code::InvalidAttribute,
            "`min_val` must not exceed `max_val`"
        );
    }
    Ok(())
}
