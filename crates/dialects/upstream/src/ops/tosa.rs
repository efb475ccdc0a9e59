//! The `tosa` dialect.

use itertools::izip;
use mlir_analyzer_ir::{Attr, Code, DYNAMIC, Type, Value};
use mlir_analyzer_semantics::lists::listed_ints;
use mlir_analyzer_semantics::shape::rules::{self, like};
use mlir_analyzer_semantics::shape::values::{self, combine};
use mlir_analyzer_semantics::shape::{Context, Fact, Known, Outcome, array, products};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_semantics::verify::{Check, Fault, OrUnchecked, Verdict, by_rule};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, ConvDims, Convolution, Dim, Padding, Shape, Window};

use super::regions::{gives, regions_give_results, takes, terminator};
use super::rules::{
    axis, compatible_shapes, fits_shape, has_type, keeps_count, keeps_element, permuted,
    same_element, shape_of,
};
use crate::names::tosa::*;
use crate::syntax::tosa::variable_type;

pub(crate) fn register(hooks: &mut Hooks) {
    hooks.row(&[ADD_SHAPE]).shape(|cx| combine(cx, |a, b| a + b));
    hooks
        .row(&[ARGMAX])
        .verify(|cx| axis(cx, "axis", shape_of(cx.operand(0)?)?.len()).map(drop))
        .verify(by_rule)
        .shape(|cx| cx.set(0, tensor::reduce(&cx.shape(0), &[cx.attr_int("axis")?], false)?));
    hooks.row(&[AVG_POOL2D]).verify(window).verify(spatial_sizes).shape(pool);
    hooks.row(&[CAST_FROM_BLOCK_SCALED, TABLE]).shape(like::<0>);
    hooks.row(&[CAST_TO_BLOCK_SCALED]).shape(|cx| {
        let (input, block) = (cx.shape(0), block_size(cx)?);
        let blocks = input.dim_back(0).divide(block, "the last size")?;
        cx.set_each([input.clone(), input.skip_back(1).then(&[blocks].into())])
    });
    hooks.row(&[CLAMP]).verify(clamp);
    hooks
        .row(&[CONCAT])
        .verify(keeps_element)
        .verify(|cx| axis(cx, "axis", shape_of(cx.operand(0)?)?.len()).map(drop))
        .verify(by_rule)
        .shape(|cx| {
            cx.set(0, tensor::concat(&cx.shapes(0..cx.operand_count()), cx.attr_int("axis")?)?)
        });
    hooks.row(&[CONCAT_SHAPE]).shape(|cx| {
        let lists = (0..cx.operand_count()).map(|operand| cx.values(operand));
        cx.set_values(0, lists.collect::<Outcome<Vec<_>>>()?.concat())
    });
    hooks
        .row(&[COND_IF])
        .verify(|cx| {
            (0..2).try_for_each(|region| takes(cx, region, cx.op.operands().skip(1).map(Value::ty)))
        })
        .verify(regions_give_results)
        .shape(|cx| {
            let arguments = cx.facts_from(1);
            cx.branches(2, |cx, index| cx.region(index, &arguments))
        });
    hooks
        .row(&[CONST])
        .verify(|cx| {
            let (values, result) =
                (cx.attr("values").and_then(Attr::value_type).or_unchecked()?, cx.result(0)?);
            // The values of a quantized constant are those that it stores.
            if result.element().as_dialect().is_some() {
                Ok(())
            } else {
                same_element(cx, values, result)
            }
        })
        .shape(|cx| cx.set_fact(0, &Fact::constant(cx.attr("values")?)));
    hooks
        .row(&[CONST_SHAPE])
        .verify(|cx| {
            let (length, result) = (cx.ints("values")?.len(), cx.result(0)?);
            ensure!(
                cx,
                length as i64 == shape_length(result)? || length == 1 && shape_length(result)? == 0,
                Code::ShapeMismatch,
                "`{result}` does not have {length} sizes"
            );
            Ok(())
        })
        .shape(|cx| cx.set_fact(0, &Fact::constant(cx.attr("values")?)));
    hooks
        .row(&[CONV2D])
        .verify(window)
        .verify(spatial_sizes)
        .verify(|cx| zero_points(cx, 3))
        .shape(|cx| conv(cx, 2, &cx.shape(1)))
        .products(products::kernel::<0>);
    hooks
        .row(&[CONV3D])
        .verify(window)
        .verify(spatial_sizes)
        .verify(|cx| zero_points(cx, 3))
        .shape(|cx| conv(cx, 3, &cx.shape(1)))
        .products(products::kernel::<0>);
    hooks
        .row(&[DEPTHWISE_CONV2D])
        .verify(window)
        .verify(spatial_sizes)
        .verify(|cx| zero_points(cx, 3))
        .shape(depthwise_conv)
        .products(products::depthwise);
    hooks
        .row(&[DIM])
        .verify(|cx| axis(cx, "axis", shape_of(cx.operand(0)?)?.len()).map(drop))
        .shape(|cx| cx.set_values(0, vec![cx.shape(0).dim(cx.attr_int("axis")? as usize)]));
    hooks.row(&[DIV_CEIL_SHAPE]).shape(|cx| combine(cx, values::ceiling_quotient));
    hooks.row(&[DIV_FLOOR_SHAPE]).shape(|cx| combine(cx, values::quotient));
    hooks
        .row(&[GATHER])
        .verify(keeps_element)
        .verify(by_rule)
        .shape(|cx| cx.set(0, tensor::take(&ranked(cx, 0, 3)?, &ranked(cx, 1, 2)?, 1, 1)?));
    hooks.row(&[IDENTITY]).shape(rules::identity);
    hooks
        .row(&[MATMUL])
        .verify(|cx| zero_points(cx, 2))
        .shape(|cx| matmul(cx, 1, false))
        .products(products::matmul);
    hooks.row(&[MATMUL_T_BLOCK_SCALED]).shape(|cx| matmul(cx, 2, true));
    hooks.row(&[MAX_POOL2D]).verify(keeps_element).verify(window).verify(spatial_sizes).shape(pool);
    hooks.row(&[MAX_SHAPE]).shape(|cx| combine(cx, values::greater));
    hooks.row(&[MIN_SHAPE]).shape(|cx| combine(cx, values::lesser));
    hooks.row(&[MOD_SHAPE]).shape(|cx| combine(cx, values::modulus));
    hooks
        .row(&[MUL])
        .verify(|cx| same_element(cx, cx.operand(0)?, cx.operand(1)?))
        .shape(|cx| cx.set(0, tensor::broadcast(&cx.shape(0), &cx.shape(1))?));
    hooks.row(&[MUL_SHAPE]).shape(|cx| combine(cx, values::times));
    hooks.row(&[NEGATE, RESCALE]).verify(by_rule).shape(like::<0>);
    hooks.row(&[PAD]).verify(keeps_element).verify(|cx| lists_per_axis(cx, 1, 2)).shape(array::pad);
    hooks
        .row(&[REDUCE_ALL, REDUCE_ANY, REDUCE_MAX, REDUCE_MIN, REDUCE_PRODUCT, REDUCE_SUM])
        .verify(keeps_element)
        .verify(|cx| axis(cx, "axis", shape_of(cx.operand(0)?)?.len()).map(drop))
        .verify(by_rule)
        .shape(|cx| cx.set(0, tensor::reduce(&cx.shape(0), &[cx.attr_int("axis")?], true)?));
    hooks
        .row(&[RESHAPE])
        .verify(keeps_element)
        .verify(keeps_count)
        .verify(|cx| {
            let shape = cx
                .op
                .operand(1)
                .and_then(|shape| cx.producer(shape))
                .filter(|op| op.is(CONST_SHAPE));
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
        })
        .shape(rules::reshape);
    hooks.row(&[RESIZE]).shape(resize);
    hooks
        .row(&[REVERSE])
        .verify(keeps_element)
        .verify(|cx| axis(cx, "axis", shape_of(cx.operand(0)?)?.len()).map(drop))
        .verify(by_rule)
        .shape(like::<0>);
    hooks.row(&[RFFT2D]).verify(by_rule).shape(|cx| {
        let [batch, height, width] = cx.shape(0).unpack("the input")?;
        cx.set_all([batch, height, width.map(|width| Some(width / 2 + 1))])
    });
    hooks
        .row(&[SCATTER])
        .verify(keeps_element)
        .verify(by_rule)
        .verify(|cx| {
            let (values, indices, rows) = (cx.operand(0)?, cx.operand(1)?, cx.operand(2)?);
            same_element(cx, values, rows)?;
            let size = |ty: Type, axis| ty.dim(axis).unwrap_or(DYNAMIC);
            fits_shape(cx, "the rows", rows, &[size(indices, 0), size(indices, 1), size(values, 2)])
        })
        .shape(like::<0>);
    hooks.row(&[SELECT]).verify(|cx| {
        (1..3).try_for_each(|choice| same_element(cx, cx.operand(choice)?, cx.result(0)?))
    });
    hooks
        .row(&[SLICE])
        .verify(keeps_element)
        .verify(|cx| (1..3).try_for_each(|list| lists_per_axis(cx, list, 1)))
        .shape(array::slice);
    hooks.row(&[SLICE_SHAPE]).shape(|cx| {
        let start = cx.int(1)?;
        values::pick(cx, 0, 0, start..start.saturating_add(cx.int(2)?))
    });
    hooks.row(&[SUB_SHAPE]).shape(|cx| combine(cx, |a, b| a - b));
    hooks.row(&[TILE]).verify(keeps_element).verify(|cx| lists_per_axis(cx, 1, 1)).shape(|cx| {
        let input = cx.shape(0);
        let multiples: Vec<_> =
            array::per_axis(cx, 1, &input)?.into_iter().map(array::count).collect();
        cx.set(0, tensor::tile(&input, &multiples)?)
    });
    hooks
        .row(&[TRANSPOSE])
        .verify(|cx| permuted(cx, "perms", shape_of(cx.operand(0)?)?).map(drop))
        .verify(by_rule)
        .shape(|cx| cx.set(0, tensor::transpose(&cx.shape(0), &cx.attr_ints("perms")?)?));
    hooks
        .row(&[TRANSPOSE_CONV2D])
        .verify(window)
        .verify(|cx| zero_points(cx, 3))
        .shape(transposed_conv);
    hooks.row(&[VARIABLE_READ, VARIABLE_WRITE]).verify(|cx| {
        let variable = cx.referred_symbol("name", &Attr::symbol(cx.case("name")?), VARIABLE)?;
        let (declared, used) = (
            variable_type(&variable.attrs).or_unchecked()?,
            cx.result(0).or_else(|_| cx.operand(0))?,
        );
        same_element(cx, declared, used).and_then(|()| compatible_shapes(cx, declared, used))
    });
    hooks
        .row(&[WHILE_LOOP])
        .verify(|cx| {
            (0..2).try_for_each(|region| takes(cx, region, cx.op.operand_types()))?;
            gives(cx, terminator(cx, cx.op.entry(1))?, 0, cx.op.operand_types())
        })
        .shape(rules::while_regions);
    hooks
        .every_op()
        .verify(|cx| {
            let is_empty =
                |ty: &Type| ty.is_tensor() && ty.shape().is_some_and(|shape| shape.contains(&0));
            let Some(empty) = cx.op.operand_types().chain(cx.op.result_types()).find(is_empty)
            else {
                return Ok(());
            };
            ensure!(
                cx,
                cx.op.is(CONST_SHAPE),
                Code::ShapeMismatch,
                "TOSA has no empty tensors such as `{empty}`"
            );
            Ok(())
        })
        .verify(|cx| {
            let is_scalar = |name: &str| {
                name.ends_with("_zp") || name == "pad_const" || name == "shift" && cx.op.is(MUL)
            };
            let mut scalars = cx
                .def
                .operands
                .iter()
                .zip(cx.op.operand_types())
                .filter(|(def, _)| is_scalar(&def.name));
            scalars.try_for_each(|(def, ty)| fits_shape(cx, &format!("`{}`", def.name), ty, &[1]))
        });
}

/// The windows must end with the padded input. Upstream leaves the batch and the channels unchecked.
fn spatial_sizes(cx: &Check<'_>) -> Verdict {
    let (input, result, pad, strides) =
        (cx.operand(0)?, cx.result(0)?, cx.ints("pad")?, cx.ints("stride")?);
    let first = usize::from(!cx.op.is(DEPTHWISE_CONV2D));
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

fn ranked(cx: &Context<'_>, operand: usize, rank: usize) -> Outcome<Shape> {
    Ok(cx.shape(operand).with_rank(rank, &format!("operand {operand}"))?.into())
}

fn block_size(cx: &Context<'_>) -> Outcome<i64> {
    cx.attr_str("block_size")?.rsplit('_').next().and_then(|size| size.parse().ok()).known()
}

/// The windows of the spatial axes, whose padding is in the attribute `pad`.
fn windows(cx: &Context<'_>, pad: &str) -> Outcome<Vec<Window>> {
    let (pads, dilations) = (cx.attr_ints(pad)?, cx.attr_ints("dilation").unwrap_or_default());
    let window = |(axis, (stride, pad)): (usize, (i64, &[i64]))| {
        let dilation = dilations.get(axis).copied().unwrap_or(1);
        Window { stride, dilation, padding: Padding::Explicit(pad[0], pad[1]), ..Window::default() }
    };
    Ok(cx
        .attr_ints("stride")?
        .into_iter()
        .zip(pads.chunks_exact(2))
        .enumerate()
        .map(window)
        .collect())
}

fn pool(cx: &mut Context<'_>) -> Outcome {
    let sizes: Vec<_> =
        [vec![1], cx.attr_ints("kernel")?, vec![1]].concat().into_iter().map(Dim::new).collect();
    let windows = [vec![Window::default()], windows(cx, "pad")?, vec![Window::default()]].concat();
    cx.set(0, tensor::pool(&cx.shape(0), &sizes, &windows)?)
}

fn conv(cx: &mut Context<'_>, spatial: usize, kernel: &Shape) -> Outcome {
    let layout = ConvDims::channels_last(spatial);
    let conv = Convolution::new(layout.clone(), layout, windows(cx, "pad")?);
    cx.set(0, conv.apply(&cx.shape(0), kernel)?)?;
    set_biased_features(cx, spatial + 2)
}

fn depthwise_conv(cx: &mut Context<'_>) -> Outcome {
    let [height, width, channels, multiplier] = cx.shape(1).unpack("the weights")?;
    let channels = cx.shape(0).dim(3).meet(channels, "the input's and the weights' channels")?;
    conv(cx, 2, &[channels * multiplier, height, width, Dim::ONE].into())
}

fn transposed_conv(cx: &mut Context<'_>) -> Outcome {
    let (input, kernel) =
        (cx.shape(0).unpack::<4>("the input")?, cx.shape(1).unpack::<4>("the weights")?);
    let mut output = [input[0], Dim::UNKNOWN, Dim::UNKNOWN, kernel[0]];
    for (axis, mut window) in (1..3).zip(windows(cx, "out_pad")?) {
        // The amounts are added to the output, where a window's padding would crop it.
        if let Padding::Explicit(low, high) = window.padding {
            window.padding = Padding::Explicit(low.saturating_neg(), high.saturating_neg());
        }
        output[axis] = window.transposed_output(input[axis], kernel[axis])?;
    }
    cx.set(0, output)?;
    set_biased_features(cx, 4)
}

/// The bias has one entry, or one for each feature of the result.
fn set_biased_features(cx: &mut Context<'_>, rank: usize) -> Outcome {
    let bias = Some(cx.shape(2).dim(0)).filter(|size| size.size() > Some(1)).known()?;
    cx.set(0, Shape::of_rank(rank).with_dim(rank - 1, bias))
}

fn matmul(cx: &mut Context<'_>, rhs: usize, is_transposed: bool) -> Outcome {
    cx.set(0, tensor::matmul(&ranked(cx, 0, 3)?, &ranked(cx, rhs, 3)?, false, is_transposed)?)
}

/// `(input, scale, offset, border)`, where the scale of each axis is a fraction.
fn resize(cx: &mut Context<'_>) -> Outcome {
    let [batch, height, width, channels] = cx.shape(0).unpack("the input")?;
    cx.set(0, [batch, Dim::UNKNOWN, Dim::UNKNOWN, channels])?;
    let (scale, offset, border) = (cx.ints(1)?, cx.ints(2)?, cx.ints(3)?);
    let scaled = |axis: usize, size: Dim| {
        let span = (size - 1) * *scale.get(2 * axis)? - *offset.get(axis)? + *border.get(axis)?;
        span.size()?
            .checked_div(*scale.get(2 * axis + 1)?)?
            .checked_add(1)
            .filter(|&size| size >= 0)
    };
    cx.set(0, [batch, scaled(0, height).into(), scaled(1, width).into(), channels])
}
