//! The rules of the ops on tensors.

use std::iter::repeat_n;

use mlir_analyzer_ir::{Code, DYNAMIC, Type, count};
use mlir_analyzer_tensor::without;

use crate::Hooks;
use crate::linalg::verify::packing;
use crate::upstream::regions::{gives, takes, terminator};
use crate::upstream::retired::renamed;
use crate::upstream::rules::{
    axes, axis, compatible_shapes, fills_dynamic, fits_shape, from_and_to, has_shape, indexes,
    keeps_count, keeps_element, same_element, shape_of,
};
use crate::upstream::views::slice;
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("cast pad gather scatter", keeps_element);
    hooks.verify("cast bitcast", |cx| compatible_shapes(cx, cx.operand(0)?, cx.result(0)?));
    hooks.verify("bitcast", |cx| {
        let (from, to) = from_and_to(cx)?;
        ensure!(
            cx,
            from.element().width() == to.element().width(),
            Code::TypeMismatch,
            "the elements of `{from}` and `{to}` must be equally wide"
        );
        Ok(())
    });
    hooks.verify("concat", concat);
    hooks.verify_opaque("empty splat", |cx| {
        fills_dynamic(cx, shape_of(cx.result(0)?)?, "dynamicSizes")
    });
    hooks.verify_opaque("generate", |cx| {
        fills_dynamic(cx, shape_of(cx.result(0)?)?, "dynamicExtents")
    });
    hooks.verify_opaque("extract", |cx| indexes(cx, cx.operand(0)?, "indices"));
    hooks.verify_opaque("insert", |cx| indexes(cx, cx.operand(1)?, "indices"));
    hooks.verify("from_elements", lists_every_element);
    hooks.verify_opaque("extract_slice", |cx| slice(cx, cx.operand(0)?, cx.result(0)?).map(drop));
    hooks.verify_opaque("insert_slice parallel_insert_slice", |cx| {
        slice(cx, cx.operand(1)?, cx.operand(0)?).map(drop)
    });
    hooks.verify("pad", pad);
    hooks.verify("generate pad", |cx| {
        let result = cx.result(0)?;
        takes(cx, 0, repeat_n(Type::index(), shape_of(result)?.len()))?;
        gives(cx, terminator(cx, cx.op.entry(0))?, 0, repeat_n(result.element(), 1))
    });
    hooks.verify("reshape", keeps_count);
    hooks.verify("pack", |cx| packing(cx, cx.operand(0)?, cx.operand(1)?));
    hooks.verify("unpack", |cx| packing(cx, cx.operand(1)?, cx.operand(0)?));
    hooks.upgrade("pack", |p, _| renamed(p, "linalg.pack"));
    hooks.upgrade("unpack", |p, _| renamed(p, "linalg.unpack"));
    hooks.verify("gather", |cx| {
        slices_at(cx, "gather_dims", cx.operand(0)?, cx.operand(1)?, cx.result(0)?)
    });
    hooks.verify("scatter", |cx| {
        ensure!(
            cx,
            cx.flag("unique"),
            Code::MissingAttribute,
            "the coordinates must be declared `unique`"
        );
        slices_at(cx, "scatter_dims", cx.operand(1)?, cx.operand(2)?, cx.operand(0)?)
    });
}

/// The rule of an op whose operands are all the elements of its result.
pub(crate) fn lists_every_element(cx: &Check<'_>) -> Verdict {
    let (result, given) = (cx.result(0)?, cx.op.operands().len());
    let wanted = result.element_count().or_unchecked()?;
    ensure!(
        cx,
        wanted == given as i64,
        Code::Arity,
        "`{result}` has {wanted} elements, but the op has {}",
        count(given, "operand")
    );
    Ok(())
}

fn concat(cx: &Check<'_>) -> Verdict {
    ensure!(
        cx,
        cx.op.operands().len() > 0,
        Code::Arity,
        "there must be at least one tensor to join"
    );
    let result = cx.result(0)?;
    let mut sizes = shape_of(result)?.to_vec();
    let along = axis(cx, "dim", sizes.len())?;
    sizes[along] = DYNAMIC;
    let mut total = Some(0i64);
    for input in cx.op.operand_types() {
        same_element(cx, input, result)?;
        fits_shape(cx, "each operand", input, &sizes)?;
        total = total.zip(input.dim(along)).and_then(|(total, size)| total.checked_add(size));
        for (axis, known) in sizes.iter_mut().enumerate().filter(|&(axis, _)| axis != along) {
            *known = input.dim(axis).unwrap_or(*known);
        }
    }
    sizes[along] = total.unwrap_or(DYNAMIC);
    fits_shape(cx, "the result", result, &sizes)
}

fn pad(cx: &Check<'_>) -> Verdict {
    let (source, result) = from_and_to(cx)?;
    let mut sizes = shape_of(source)?.to_vec();
    for (numbers, values) in [("static_low", "low"), ("static_high", "high")] {
        let added = cx.ints(numbers)?;
        ensure!(
            cx,
            added.len() == sizes.len(),
            Code::Arity,
            "`{values}` needs {}, but has {}",
            count(sizes.len(), "size"),
            added.len()
        );
        fills_dynamic(cx, &added, values)?;
        for (size, added) in sizes.iter_mut().zip(added) {
            *size = size
                .checked_add(added)
                .filter(|_| *size != DYNAMIC && added != DYNAMIC)
                .unwrap_or(DYNAMIC);
        }
    }
    // The result may know more than follows, but not less.
    for (size, &written) in
        sizes.iter_mut().zip(shape_of(result)?).filter(|(size, _)| **size == DYNAMIC)
    {
        *size = written;
    }
    has_shape(cx, "the result", result, &sizes)
}

/// `slices` has one slice of `whole` for each row of `coordinates`.
fn slices_at(cx: &Check<'_>, name: &str, whole: Type, coordinates: Type, slices: Type) -> Verdict {
    let mut sizes = shape_of(whole)?.to_vec();
    let picked = axes(cx, name, sizes.len())?;
    ensure!(
        cx,
        !picked.is_empty() && picked.is_sorted(),
        Code::InvalidAttribute,
        "`{name}` must name one axis or more, in order"
    );
    let (&width, batch) = shape_of(coordinates)?.split_last().or_unchecked()?;
    ensure!(
        cx,
        width == picked.len() as i64,
        Code::ShapeMismatch,
        "the last axis of `{coordinates}` must be as long as `{name}`"
    );
    if shape_of(slices)? == [batch, &without(&sizes, &picked)].concat() {
        return Ok(());
    }
    picked.iter().for_each(|&axis| sizes[axis] = 1);
    has_shape(cx, "the tensor of slices", slices, &[batch, &sizes].concat())
}
