//! Products, convolutions, factorizations, Fourier transforms and normalization.

use mlir_analyzer_tensor::{self as tensor, Dim, DotDims, Padding, Shape, distinct_axes, require};

use super::movement::{axis_of, sizes};
use crate::hlo::numbers;
use crate::shape::{Context, Known, Outcome, Stop, rules};

pub(super) fn dot(cx: &mut Context<'_>) -> Outcome {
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

pub(super) fn dot_general(cx: &mut Context<'_>) -> Outcome {
    let dims = numbers::dot_dims(cx.attr("dot_dimension_numbers")?).known()?;
    cx.set(0, tensor::dot_general(&cx.shape(0), &cx.shape(1), &dims)?)
}

/// A product in which one axis of `lhs` is cut into groups. If that axis is contracted, the result
/// has a part for each group; if it is free, `rhs` has.
pub(super) fn ragged_dot(cx: &mut Context<'_>) -> Outcome {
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

pub(super) fn einsum(cx: &mut Context<'_>) -> Outcome {
    let inputs = cx.shapes(0..cx.operand_count());
    cx.set(0, tensor::einsum(cx.attr_str("einsum_config")?, &inputs)?)
}

pub(super) fn convolution(cx: &mut Context<'_>) -> Outcome {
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

pub(super) fn cholesky(cx: &mut Context<'_>) -> Outcome {
    cx.set(0, square(&cx.shape(0), "the operand")?)
}

pub(super) fn triangular_solve(cx: &mut Context<'_>) -> Outcome {
    let a = square(&cx.shape(0), "`a`")?;
    let (size, open) = (a.dim_back(0), Dim::UNKNOWN);
    let matrix = if cx.flag("left_side") { [size, open] } else { [open, size] };
    let expected = a.skip_back(2).then(&matrix.into());
    cx.set(0, cx.shape(1).meet(&expected, "the shape of `b` and the one that `a` asks for")?)
}

pub(super) fn fft(cx: &mut Context<'_>) -> Outcome {
    let (input, real) = (cx.shape(0), Shape::from(sizes(cx, "fft_length")?));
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
pub(super) fn batch_norm(cx: &mut Context<'_>) -> Outcome {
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
