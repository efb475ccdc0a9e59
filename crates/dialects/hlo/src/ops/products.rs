//! Products, convolutions, solvers, transforms and normalization.

use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Call, Fault, Result, Results, Runs, Tensor, many, one, size};
use mlir_analyzer_ir::{Attr, Code, Type};
use mlir_analyzer_semantics::shape::{Context, Known, Outcome, Stop, products, rules};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict, by_rule};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Dim, DotDims, Padding, Shape, distinct_axes, require};

use super::movement::{axis_of, inferred_sizes};
use super::quantized::{convolution, verify_dot_general};
use super::types::{all_elements, operand_element, result_element, results_like_first};
use crate::names::hlo::*;
use crate::names::{mhlo, stablehlo};
use crate::numbers::{self, dot_dims};

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[BATCH_NORM_GRAD, BATCH_NORM_INFERENCE, BATCH_NORM_TRAINING])
        .verify(results_like_first)
        .verify(by_rule)
        .shape(infer_batch_norm)
        .kernel_values(run_batch_norm);
    rows.row(&[CHOLESKY]).verify(all_elements).verify(by_rule).shape(cholesky).kernel(|call| {
        match call.flag("lower") {
            true => call.tensor(0)?.cholesky(),
            false => call.tensor(0)?.transpose_matrices()?.cholesky()?.transpose_matrices(),
        }
    });
    rows.row(&[CONVOLUTION])
        .verify(convolution)
        .verify(by_rule)
        .verify(precision_config)
        .shape(infer_convolution)
        .products(|cx| {
            Ok(numbers::convolution(cx.op())?.products(
                &cx.shape(0),
                &cx.shape(1),
                &cx.result(0).shape(),
            ))
        })
        .kernel(|call| convolve(call, &call.factor(0)?, &call.factor(1)?));
    rows.row(&[DOT])
        .verify(by_rule)
        .verify(precision_config)
        .shape(dot)
        .products(products::matmul)
        .kernel(|call| {
            let last = call.rank(0)? as i64 - 1;
            let numbers = DotDims {
                lhs_contracting: vec![last],
                rhs_contracting: vec![0],
                ..DotDims::default()
            };
            call.factor(0)?.dot_general(&call.factor(1)?, &numbers)
        });
    rows.row(&[DOT_GENERAL])
        .verify(verify_dot_general)
        .verify(by_rule)
        .verify(precision_config)
        .shape(infer_dot_general)
        .products(|cx| {
            let axes = cx.attr("dot_dimension_numbers")?.param("lhs_contracting_dimensions");
            let axes = axes.and_then(|axes| axes.as_ints()).unwrap_or_default();
            products::per_result(
                cx,
                axes.into_iter().map(|axis| cx.shape(0).dim(axis as usize)).product(),
            )
        })
        .kernel(|call| {
            call.factor(0)?
                .dot_general(&call.factor(1)?, &call.read("dot_dimension_numbers", dot_dims)?)
        });
    rows.row(&[DYNAMIC_CONV])
        .verify(convolution)
        .shape(infer_convolution)
        .products(|cx| {
            let axis = cx.attr("dimension_numbers")?.param("kernel_output_feature_dimension");
            let axis = axis.and_then(|axis| axis.as_int()).unwrap_or(0);
            products::per_result(cx, products::per_feature(cx.shape(1), axis)?)
        })
        .kernel(|call| convolve(call, &call.factor(0)?, &call.factor(1)?));
    rows.row(&[EINSUM])
        .shape(einsum)
        .products(|cx| products::einsum(cx, cx.attr_str("einsum_config")?))
        .kernel(|call| {
            Tensor::einsum(call.text("einsum_config"), &[call.factor(0)?, call.factor(1)?])
        });
    rows.row(&[FFT]).verify(verify_fft).verify(by_rule).shape(infer_fft).kernel(run_fft);
    rows.row(&[RAGGED_DOT]).verify(by_rule).verify(precision_config).shape(ragged_dot);
    rows.row(&[TRIANGULAR_SOLVE])
        .verify(by_rule)
        .verify(|cx| {
            ensure!(
                cx,
                cx.case("transpose_a")? != "TRANSPOSE_INVALID",
                Code::InvalidAttribute,
                "`transpose_a` must be `NO_TRANSPOSE`, `TRANSPOSE` or `ADJOINT`"
            );
            Ok(())
        })
        .shape(triangular_solve)
        .kernel(solve);
    rows.row(&[UNARY_EINSUM])
        .shape(einsum)
        .kernel(|call| Tensor::einsum(call.text("einsum_config"), &[call.factor(0)?]));
    rows.row(&[
        stablehlo::BATCH_NORM_GRAD,
        stablehlo::BATCH_NORM_INFERENCE,
        stablehlo::BATCH_NORM_TRAINING,
    ])
    .verify(all_elements);
    rows.row(&[stablehlo::CONVOLUTION]).verify(kernel_element);
    rows.row(&[stablehlo::DYNAMIC_CONV])
        .verify(precision_config)
        .verify(kernel_element)
        .verify(dynamic_conv);
    rows.row(&[mhlo::FFT]).verify(lists_are_flat);
}

fn verify_fft(cx: &Check<'_>) -> Verdict {
    let (kind, input) = (cx.case("fft_type")?, cx.operand(0)?.element());
    let (output, wanted) = match kind {
        "RFFT" => (
            matches!(input.as_float().map(|it| it.width()), Some(32 | 64))
                .then(|| Type::complex(input)),
            "`f32` or `f64`",
        ),
        "IRFFT" => (input.as_complex(), "complex numbers"),
        _ => (input.as_complex().map(|_| input), "complex numbers"),
    };
    ensure!(cx at cx.at_operand(0), output.is_some(), Code::OperandType, "{kind} takes {wanted}, not `{input}`");
    result_element(cx, 0, output.or_unchecked()?)
}

pub(crate) fn precision_config(cx: &Check<'_>) -> Verdict {
    let config = cx.attr("precision_config").and_then(Attr::as_array).or_unchecked()?;
    ensure!(
        cx,
        config.len() <= 2,
        Code::InvalidAttribute,
        "`precision_config` has an entry for each of two operands, not {}",
        config.len()
    );
    let is_default = config.iter().all(|precision| precision.as_case() == Some("DEFAULT"));
    ensure!(
        cx,
        is_default || cx.attr("algorithm").is_none(),
        Code::InvalidAttribute,
        "with an algorithm, each precision must be `DEFAULT`"
    );
    Ok(())
}

/// Every dense attribute of these ops but `padding` is a list.
pub(crate) fn lists_are_flat(cx: &Check<'_>) -> Verdict {
    for def in cx.def.attrs.iter().filter(|def| def.name != "padding") {
        let Some(dense) = cx.op.attr(&def.name).and_then(Attr::as_dense) else { continue };
        ensure!(
            cx,
            dense.ty().rank() == Some(1),
            Code::InvalidAttribute,
            "`{}` must have rank 1, but is `{}`",
            def.name,
            dense.ty()
        );
    }
    Ok(())
}

/// Upstream looks at the window only where the padding is a constant, and never at the result.
fn dynamic_conv(cx: &Check<'_>) -> Verdict {
    cx.shape_rule(|cx| {
        let convolution = numbers::windowless_convolution(cx.op())?;
        convolution.apply(&cx.shape(0), &cx.shape(1))?;
        let table = Shape::new(&[convolution.windows.len() as i64, 2]);
        Ok(cx.shape(2).meet(&table, "the actual and expected shapes of the padding").map(drop)?)
    })?;
    cx.constant_ints(2).or_unchecked()?;
    cx.shape_rule(|cx| {
        Ok(numbers::convolution(cx.op())?.apply(&cx.shape(0), &cx.shape(1)).map(drop)?)
    })
}

/// Floats of 8 bits may be mixed, and a quantized kernel has its own rules.
fn kernel_element(cx: &Check<'_>) -> Verdict {
    let (input, kernel) = (cx.operand(0)?, cx.operand(1)?);
    let is_small = |ty: Type| ty.element().as_float().is_some_and(|kind| kind.width() == 8);
    let is_exempt = Uniform::of(kernel).is_some() || is_small(input) && is_small(kernel);
    if is_exempt { Ok(()) } else { operand_element(cx, 1, input) }
}

fn dot(cx: &mut Context<'_>) -> Outcome {
    let (lhs, rhs) = (cx.shape(0), cx.shape(1));
    let ranks = [lhs.rank().known()?, rhs.rank().known()?];
    require!(
        ranks.iter().all(|rank| matches!(rank, 1 | 2)),
        "the operands must be vectors or matrices, but their shapes are {lhs} and {rhs}"
    );
    let (lhs_contracting, rhs_contracting) = (vec![ranks[0] as i64 - 1], vec![0]);
    let dims = DotDims { lhs_contracting, rhs_contracting, ..DotDims::default() };
    cx.set(0, tensor::dot_general(&lhs, &rhs, &dims)?)
}

fn infer_dot_general(cx: &mut Context<'_>) -> Outcome {
    let dims = numbers::dot_dims(cx.attr("dot_dimension_numbers")?).known()?;
    cx.set(0, tensor::dot_general(&cx.shape(0), &cx.shape(1), &dims)?)
}

/// A product in which one axis of `lhs` is cut into groups. If that axis is contracted, the result
/// has a part for each group; if it is free, `rhs` has.
pub(crate) fn ragged_dot(cx: &mut Context<'_>) -> Outcome {
    let attr = cx.attr("ragged_dot_dimension_numbers")?;
    let dims = numbers::dot_dims(attr).known()?;
    let ragged = numbers::list(attr, "lhs_ragged_dimensions").known()?;
    let grouped = numbers::list(attr, "rhs_group_dimensions").known()?;
    let (lhs, rhs, group_sizes) = (cx.shape(0), cx.shape(1), cx.shape(2));
    let product = tensor::dot_general(&lhs, &rhs, &dims)?;
    require!(ragged.len() == 1, "the left operand must have exactly one ragged axis");
    distinct_axes(&ragged, lhs.rank(), "the ragged axes")?;
    let paired = [&dims.rhs_batch[..], &dims.rhs_contracting].concat();
    let what = "the right operand's batch, contracted and group axes";
    distinct_axes(&[&paired[..], &grouped].concat(), rhs.rank(), what)?;

    let is_contracted = dims.lhs_contracting.contains(&ragged[0]);
    let is_free = !is_contracted && !dims.lhs_batch.contains(&ragged[0]);
    let wanted = usize::from(is_free);
    require!(
        grouped.len() == wanted,
        "with this ragged axis the right operand must have {wanted} group axes"
    );
    group_sizes.require_min_rank(1, "the group sizes")?;
    let groups = group_sizes.dim_back(0);
    if group_sizes.rank() > Some(1) {
        let is_unpaired =
            |axis: &i64| !dims.lhs_batch.contains(axis) && !dims.lhs_contracting.contains(axis);
        let free = (0..lhs.rank().known()? as i64).filter(is_unpaired).collect();
        let kindred: &Vec<i64> = if is_contracted { &dims.lhs_contracting } else { &free };
        let before = dims.lhs_batch.iter().chain(kindred).take_while(|&&axis| axis != ragged[0]);
        let expected = before.map(|&axis| lhs.dim(axis as usize)).chain([groups]).collect();
        group_sizes.meet(&expected, "the actual and expected shapes of the group sizes")?;
    }
    match grouped[..] {
        [axis] => {
            rhs.dim(axis as usize).meet(groups, "the numbers of groups")?;
            let unpaired = (axis..rhs.rank().known()? as i64).filter(|at| !paired.contains(at));
            cx.set(0, tensor::reduce(&product, &[-(unpaired.count() as i64)], false)?)
        }
        _ if is_contracted => cx.set(0, Shape::from([groups]).then(&product)),
        _ => cx.set(0, product),
    }
}

fn einsum(cx: &mut Context<'_>) -> Outcome {
    let inputs = cx.shapes(0..cx.operand_count());
    cx.set(0, tensor::einsum(cx.attr_str("einsum_config")?, &inputs)?)
}

fn infer_convolution(cx: &mut Context<'_>) -> Outcome {
    let mut convolution = numbers::convolution(cx.op())?;
    let mut input = cx.shape(0);
    // mhlo allows axes with no role, written `?`, and gives them no meaning.
    let has_spare_axes =
        input.rank() > Some(convolution.windows.len() + 2) && input.rank() == cx.shape(1).rank();
    if has_spare_axes && cx.op().name().dialect() == "mhlo" {
        return Err(Stop::Unknown);
    }
    if cx.op().operand(2).is_some() {
        // mhlo's operand has another name, and no fixed layout.
        let padding = cx.group("padding").and_then(|_| cx.ints(2)).unwrap_or_default();
        let axes = convolution.windows.iter_mut().zip(&convolution.input.spatial);
        for (index, (window, &axis)) in axes.enumerate() {
            match padding.get(2 * index..2 * index + 2) {
                Some(&[low, high]) => window.padding = Padding::Explicit(low, high),
                _ => input = input.with_dim(axis as usize, Dim::UNKNOWN),
            }
        }
    }
    cx.set(0, convolution.apply(&input, &cx.shape(1))?)
}

/// `shape`, whose last two sizes must be equal.
fn square(shape: &Shape, what: &str) -> tensor::Result<Shape> {
    shape.require_min_rank(2, what)?;
    let size = shape.dim_back(1).meet(shape.dim_back(0), "the sizes of a square matrix")?;
    Ok(shape.skip_back(2).then(&[size, size].into()))
}

fn cholesky(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, square(&cx.shape(0), "the operand")?)
}

fn triangular_solve(cx: &mut Context<'_>) -> Outcome {
    let a = square(&cx.shape(0), "`a`")?;
    let (size, open) = (a.dim_back(0), Dim::UNKNOWN);
    let matrix = if cx.flag("left_side") { [size, open] } else { [open, size] };
    let expected = a.skip_back(2).then(&matrix.into());
    cx.set(0, cx.shape(1).meet(&expected, "the shape of `b` and the one that `a` asks for")?)
}

fn infer_fft(cx: &mut Context<'_>) -> Outcome {
    let (input, real) = (cx.shape(0), Shape::from(inferred_sizes(cx, "fft_length")?));
    let rank = real.rank().known()?;
    require!((1..=3).contains(&rank), "a transform must have 1 to 3 axes, not {rank}");
    input.require_min_rank(rank, "the operand")?;
    // A real signal's spectrum is symmetric, so only half of it is kept.
    let half = real.dim_back(0).map(|size| Some(if size == 0 { 0 } else { size / 2 + 1 }));
    let spectrum = real.clone().with_dim(rank - 1, half);
    let (from, to) = match cx.attr_str("fft_type")? {
        "RFFT" => (real, spectrum),
        "IRFFT" => (spectrum, real),
        _ => return cx.set(0, input),
    };
    let batch = input.skip_back(rank);
    input.meet(&batch.then(&from), "the operand's shape and the one that `fft_length` asks for")?;
    cx.set(0, batch.then(&to))
}

/// The first operand and result, and a gradient, have the data's shape; the rest have one element
/// for each feature.
fn infer_batch_norm(cx: &mut Context<'_>) -> Outcome {
    let gradient = cx.group("grad_output").unwrap_or(0..0);
    let data = rules::common_shape(&[cx.shapes(0..1), cx.shapes(gradient.clone())].concat())?;
    let axis = axis_of(cx, "feature_index", &data)?;
    let mut features = data.dim(axis);
    for operand in (1..cx.operand_count()).filter(|operand| !gradient.contains(operand)) {
        features = features.meet(cx.shape(operand).dim(0), "the numbers of features")?;
    }
    cx.set(0, data.with_dim(axis, features))?;
    (1..cx.result_count()).try_for_each(|result| cx.set(result, [features]))
}

fn convolve(call: &Call<'_>, input: &Tensor, kernel: &Tensor) -> Result<Tensor> {
    let mut convolution =
        numbers::convolution(call.op).map_err(|_| Fault::trap("the window is malformed"))?;
    if call.is(DYNAMIC_CONV) {
        let edges = call.ints(2)?;
        require!(
            edges.len() == 2 * convolution.windows.len(),
            "there must be two paddings for each axis"
        );
        for (window, edges) in convolution.windows.iter_mut().zip(edges.chunks(2)) {
            window.padding = Padding::Explicit(edges[0], edges[1]);
        }
    }
    let flags = call.ints_attr("window_reversal").unwrap_or_default();
    let reversed = convolution.kernel.spatial.iter().zip(flags).filter(|it| it.1 != 0);
    input.convolve(&kernel.reverse(&reversed.map(|it| *it.0).collect::<Vec<_>>())?, &convolution)
}

fn solve(call: &Call<'_>) -> Result<Tensor> {
    let ([mut a, b], mut lower) = (call.first()?, call.flag("lower"));
    if call.text("transpose_a") == "ADJOINT" {
        a = a.unary(Unary::Conj)?;
    }
    // To solve from the right is to solve the transposed system from the left.
    let (left, unit) = (call.flag("left_side"), call.flag("unit_diagonal"));
    if (call.text("transpose_a") == "NO_TRANSPOSE") != left {
        (a, lower) = (a.transpose_matrices()?, !lower);
    }
    match left {
        true => a.solve_triangle(&b, lower, unit),
        false => a.solve_triangle(&b.transpose_matrices()?, lower, unit)?.transpose_matrices(),
    }
}

fn run_fft(call: &Call<'_>) -> Result<Tensor> {
    let (x, lengths) = (call.tensor(0)?, call.ints_attr("fft_length")?);
    match (call.text("fft_type"), lengths.last()) {
        ("FFT", _) => x.fft(lengths.len(), false),
        ("IFFT", _) => x.fft(lengths.len(), true),
        ("RFFT", _) => x.real_fft(lengths.len()),
        ("IRFFT", Some(&length)) => x.inverse_real_fft(lengths.len(), size(length)?),
        _ => Err(call.unsupported("fft_type")),
    }
}

fn run_batch_norm(call: &Call<'_>) -> Results {
    let (feature, epsilon) = (call.size_attr("feature_index")?, call.float_attr("epsilon")?);
    if call.is(BATCH_NORM_TRAINING) {
        let [x, scale, offset] = call.first()?;
        let [mean, variance] = x.moments(feature)?;
        return many([
            x.batch_norm(feature, [&scale, &offset, &mean, &variance], epsilon)?,
            mean,
            variance,
        ]);
    }
    if call.is(BATCH_NORM_GRAD) {
        let [x, scale, mean, variance, gradient] = call.first()?;
        return many(gradient.batch_norm_gradients(
            &x,
            feature,
            [&scale, &mean, &variance],
            epsilon,
            true,
        )?);
    }
    let [x, vectors @ ..] = call.first::<5>()?;
    one(x.batch_norm(feature, vectors.each_ref(), epsilon)?)
}
