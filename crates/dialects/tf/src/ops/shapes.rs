//! Ops that give or take shapes and permutations.

use mlir_analyzer_interpreter::flow::broadcast_shapes;
use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::layout::inverse_permutation;
use mlir_analyzer_interpreter::{Call, Fault, Result, Results, Runs, Tensor, count, many, sizes};
use mlir_analyzer_ir::{self as ir, Attr, Code, Type};
use mlir_analyzer_rewrite::passes::evaluate::materialize;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Rewrites, Val};
use mlir_analyzer_semantics::shape::rules::{self, like};
use mlir_analyzer_semantics::shape::{Context, Outcome, array};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as algebra, self as tensor, Dim, Shape, require};

use super::checks::{constant, result_fits, shape};
use super::variables::lists_sizes;
use super::xla::stated;
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[BROADCAST_ARGS]).shape(array::broadcast_args).kernel(broadcast_shapes);
    rows.row(&[BROADCAST_GRADIENT_ARGS])
        .verify(verify_broadcast_gradient_args)
        .shape(infer_broadcast_gradient_args)
        .kernel_values(stretched_axes);
    rows.row(&[CONCAT_OFFSET])
        .verify(concat_offset)
        .shape(|cx| cx.set_each(cx.shapes(1..cx.operand_count())))
        .kernel_values(concat_offsets);
    rows.row(&[DATA_FORMAT_DIM_MAP]).shape(like::<0>).kernel(|call| {
        let (x, places) =
            (call.tensor(0)?, places(call.text("src_format"), call.text("dst_format"))?);
        places.take(&x.binary(Binary::FloorMod, &Tensor::from_size(places.len())?)?, 0, 0)
    });
    rows.row(&[DATA_FORMAT_VEC_PERMUTE]).verify(permuted_layout).shape(like::<0>).kernel(|call| {
        let (x, [from, to]) =
            (call.tensor(0)?, ["src_format", "dst_format"].map(|it| call.text(it)));
        let is_full = x.shape().first() == Some(&from.len());
        let [from, to] =
            [from, to].map(|it| if is_full { it.into() } else { it.replace(['N', 'C'], "") });
        x.take(&places(&to, &from)?, 0, 0)
    });
    rows.row(&[ENSURE_SHAPE])
        .shape(|cx| rules::identity(cx).and_then(|()| stated(cx)))
        .kernel_values(ensure_shape)
        .fold(already_ensured);
    rows.row(&[INVERT_PERMUTATION])
        .shape(|cx| cx.set(0, cx.shape(0).with_rank(1, "the permutation")?))
        .kernel(|call| {
            let order = sizes(&call.indices(0)?)?;
            let inverse = inverse_permutation(&order);
            require!(
                inverse.iter().enumerate().all(|(place, &at)| order[at] == place),
                "the operand is no permutation"
            );
            Tensor::from_sizes(&inverse)
        });
    rows.row(&[RANK])
        .shape(rules::rank_of)
        .kernel(|call| {
            Tensor::from_size(call.rank(0)?)?.reshape(&call.result_shape().unwrap_or_default())
        })
        .fold(|m| scalar(m, m.operand(0)?.rank()? as i64));
    rows.row(&[SHAPE])
        .verify(shapes)
        .shape(rules::shape_of)
        .kernel_values(|call| {
            (0..call.operands.len())
                .map(|at| Ok(Tensor::from_sizes(&call.shape(at)?)?.into()))
                .collect()
        })
        .fold(|m| m.replace([shape_constant(m, m.operand(0)?.ty(), m.ty()?)?]));
    rows.row(&[SHAPE_N]).verify(shapes).shape(rules::shape_of).kernel_values(|call| {
        (0..call.operands.len())
            .map(|at| Ok(Tensor::from_sizes(&call.shape(at)?)?.into()))
            .collect()
    });
    rows.row(&[SIZE])
        .shape(rules::size_of)
        .kernel(|call| Tensor::from_size(count(&call.shape(0)?)?))
        .fold(|m| scalar(m, m.operand(0)?.ty().element_count().or_unrelated()?));
}

fn verify_broadcast_gradient_args(cx: &Check<'_>) -> Verdict {
    let shapes = [Shape::new(&constant(cx, 0)?), Shape::new(&constant(cx, 1)?)];
    let both = cx.shapes(tensor::broadcast(&shapes[0], &shapes[1]))?;
    let rank = both.rank().or_unchecked()?;
    for (index, own) in shapes.iter().enumerate() {
        let is_stretched = |&axis: &usize| own.rank() <= Some(axis) || own.dim_back(axis).is(1);
        let stretched =
            if shapes[0] == shapes[1] { 0 } else { (0..rank).filter(is_stretched).count() };
        result_fits(cx, index, &Shape::new(&[stretched as i64]))?;
    }
    Ok(())
}

fn concat_offset(cx: &Check<'_>) -> Verdict {
    let (shapes, offsets) = (cx.op.operands().len().saturating_sub(1), cx.op.results().len());
    ensure!(cx, shapes >= 2, Code::Arity, "the op needs two shapes or more");
    ensure!(
        cx,
        shapes == offsets,
        Code::Arity,
        "{shapes} shapes cannot give {}",
        ir::count(offsets, "offset")
    );
    let mut common = Shape::UNRANKED;
    for index in 0..shapes {
        result_fits(cx, index, &shape(cx, index + 1))?;
        common = cx.shapes(common.meet(&shape(cx, index + 1), "the lengths of the shapes"))?;
    }
    Ok(())
}

fn permuted_layout(cx: &Check<'_>) -> Verdict {
    let fits = match cx.operand(0)?.shape().or_unchecked()?.len() {
        1 => [2, 3, 4, 5].into_iter().any(|axes| shape(cx, 0).dim(0).may_equal(axes)),
        2 => {
            [4, 5].into_iter().any(|axes| shape(cx, 0).dim(0).may_equal(axes))
                && shape(cx, 0).dim(1).may_equal(2)
        }
        _ => false,
    };
    ensure!(cx at cx.at_operand(0), fits, Code::ShapeMismatch,
        "the operand needs a number, or a pair of them, for each axis of the layout");
    Ok(())
}

fn shapes(cx: &Check<'_>) -> Verdict {
    let (operands, results) = (cx.op.operands().len(), cx.op.results().len());
    ensure!(
        cx,
        operands == results,
        Code::Arity,
        "the op has {}, but {}",
        ir::count(operands, "operand"),
        ir::count(results, "result")
    );
    cx.op.operand_types().enumerate().try_for_each(|(index, ty)| lists_sizes(cx, index, ty))
}

/// For each of two shapes, the axes along which a gradient of their broadcast must be summed.
fn infer_broadcast_gradient_args(cx: &mut Context<'_>) -> Outcome {
    rules::ranked::<1>(cx)?;
    let shapes = [cx.ints(0)?, cx.ints(1)?];
    let rank = shapes[0].len().max(shapes[1].len());
    for (result, sizes) in shapes.iter().enumerate() {
        let is_stretched =
            |axis: &usize| (axis + sizes.len()).checked_sub(rank).is_none_or(|at| sizes[at] == 1);
        let axes = (0..rank).filter(is_stretched).filter(|_| shapes[0] != shapes[1]);
        let axes: Vec<_> = axes.map(|axis| Dim::new(axis as i64)).collect();
        cx.set(result, [Dim::new(axes.len() as i64)])?;
        cx.set_values(result, axes)?;
    }
    Ok(())
}

fn ensure_shape(call: &Call<'_>) -> Results {
    let wanted = call.find("shape").and_then(|it| it.param("shape")).and_then(Attr::as_ints);
    if let (Some(wanted), Ok(x)) = (wanted, call.value(0)?.tensor()) {
        open_shape(wanted).meet(&x.dims(), "the ensured shape and the operand's")?;
    }
    call.values(..)
}

/// A shape in which each negative size is open.
pub(crate) fn open_shape(sizes: Vec<i64>) -> Shape {
    sizes.into_iter().map(|size| if size < 0 { Dim::UNKNOWN } else { Dim::new(size) }).collect()
}

/// Where each of `letters` is in `layout`.
fn places(letters: &str, layout: &str) -> Result<Tensor> {
    let places: Option<Vec<_>> = letters.chars().map(|letter| layout.find(letter)).collect();
    Tensor::from_sizes(&places.ok_or_else(|| Fault::trap("the formats have different letters"))?)
}

fn concat_offsets(call: &Call<'_>) -> Results {
    let shapes: Vec<_> =
        (1..call.operands.len()).map(|index| call.ints(index)).collect::<Result<_>>()?;
    algebra::concat(&shapes.iter().map(|it| Shape::new(it)).collect::<Vec<_>>(), call.int(0)?)?;
    let (mut offsets, mut start) = (Vec::new(), 0i64);
    for shape in shapes {
        let (mut offset, axis) =
            (vec![0; shape.len()], algebra::wrap_axis(call.int(0)?, shape.len())?);
        (offset[axis], start) = (start, start.saturating_add(shape[axis]));
        offsets.push(Tensor::from_sizes(&sizes(&offset)?)?);
    }
    many(offsets)
}

fn stretched_axes(call: &Call<'_>) -> Results {
    let (ours, theirs) = (call.ints(0)?, call.ints(1)?);
    let rank = algebra::broadcast(&Shape::new(&ours), &Shape::new(&theirs))?.rank().unwrap_or(0);
    let stretched = |shape: &[i64]| {
        let is_one = |axis: &usize| {
            ours != theirs && (axis + shape.len()).checked_sub(rank).is_none_or(|at| shape[at] == 1)
        };
        Tensor::from_sizes(&(0..rank).filter(is_one).collect::<Vec<_>>())
    };
    many([stretched(&ours)?, stretched(&theirs)?])
}

/// Integers as a constant of the type `ty`, which may be vaguer than their `shape`.
pub(crate) fn integers<'a>(
    m: Match<'a>,
    values: &[i64],
    shape: &[i64],
    ty: Type,
) -> Matched<Val<'a>> {
    let exact = Type::tensor(shape, ty.element());
    require!(mlir_analyzer_tensor::shapes_compatible(exact, ty) && ty.element().is_integer());
    Ok(materialize(m, m.indices(exact, values.iter().copied()).into(), ty))
}

pub(crate) fn shape_constant(m: Match<'_>, of: Type, ty: Type) -> Matched<Val<'_>> {
    let sizes = of.static_shape().or_unrelated()?;
    integers(m, sizes, &[sizes.len() as i64], ty)
}

fn scalar(m: Match<'_>, value: i64) -> Matched {
    let shape = m.result()?.static_shape()?;
    require!(shape.iter().all(|&size| size == 1));
    m.replace([integers(m, &[value], shape, m.ty()?)?])
}

fn already_ensured(m: Match<'_>) -> Matched {
    let input = m.operand(0)?;
    if let Some(wanted) = m.attr("shape")?.param("shape").and_then(Attr::as_ints) {
        let sizes = input.shape()?;
        let is_met = |(&wanted, &size): (&i64, &i64)| wanted < 0 || wanted == size;
        require!(wanted.len() == sizes.len() && wanted.iter().zip(sizes).all(is_met));
    }
    m.fold_to(input)
}
