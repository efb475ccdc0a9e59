//! Small rules about types, sizes and indices.

use mlir_analyzer_ir::{Code, Type, count};
use mlir_analyzer_semantics::ensure;
use mlir_analyzer_semantics::syntax::dynamic_count;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_tensor::{shapes_compatible, sizes_compatible};

/// The types of the first operand and the first result.
pub(crate) fn from_and_to(cx: &Check<'_>) -> Verdict<(Type, Type)> {
    Ok((cx.operand(0)?, cx.result(0)?))
}

pub(crate) fn shape_of(ty: Type) -> Verdict<&'static [i64]> {
    ty.shape().or_unchecked()
}

/// `what` names the value whose type is `actual`.
pub(crate) fn has_type(cx: &Check<'_>, what: &str, actual: Type, wanted: Type) -> Verdict {
    ensure!(
        cx,
        actual.may_equal(wanted),
        Code::TypeMismatch,
        "{what} must be `{wanted}`, but is `{actual}`"
    );
    Ok(())
}

pub(crate) fn same_element(cx: &Check<'_>, a: Type, b: Type) -> Verdict {
    ensure!(
        cx,
        a.element().may_equal(b.element()),
        Code::TypeMismatch,
        "`{a}` and `{b}` must have the same element type"
    );
    Ok(())
}

/// The rule of ops whose first result has the elements of their first operand.
pub(crate) fn keeps_element(cx: &Check<'_>) -> Verdict {
    same_element(cx, cx.operand(0)?, cx.result(0)?)
}

/// The rule of ops whose first result has as many elements as their first operand.
pub(crate) fn keeps_count(cx: &Check<'_>) -> Verdict {
    let (from, to) = from_and_to(cx)?;
    let agree = from.element_count().or_unchecked()? == to.element_count().or_unchecked()?;
    ensure!(cx, agree, Code::ShapeMismatch, "`{from}` and `{to}` must have equally many elements");
    Ok(())
}

pub(crate) fn compatible_shapes(cx: &Check<'_>, a: Type, b: Type) -> Verdict {
    ensure!(
        cx,
        shapes_compatible(a, b),
        Code::ShapeMismatch,
        "`{a}` and `{b}` must have the same shape"
    );
    Ok(())
}

/// Fails unless `actual`, the type of `what`, has just these sizes.
pub(crate) fn has_shape(cx: &Check<'_>, what: &str, actual: Type, wanted: &[i64]) -> Verdict {
    ensure!(
        cx,
        shape_of(actual)? == wanted,
        Code::ShapeMismatch,
        "{what} must be `{}`, but is `{actual}`",
        actual.with_shape(wanted)
    );
    Ok(())
}

/// As [`has_shape`], but either side may leave a size open.
pub(crate) fn fits_shape(cx: &Check<'_>, what: &str, actual: Type, wanted: &[i64]) -> Verdict {
    if sizes_compatible(shape_of(actual)?, wanted) {
        Ok(())
    } else {
        has_shape(cx, what, actual, wanted)
    }
}

/// Fails unless the operand list `indices` has one value for each dimension of `ty`.
pub(crate) fn indexes(cx: &Check<'_>, ty: Type, indices: &str) -> Verdict {
    let (rank, given) = (shape_of(ty)?.len(), cx.operands_named(indices)?.len());
    ensure!(
        cx,
        rank == given,
        Code::Arity,
        "`{ty}` needs an index for each of its {}, but has {given}",
        count(rank, "dimension")
    );
    Ok(())
}

/// Fails unless the operand list `values` has one value for each `?` of `sizes`.
pub(crate) fn fills_dynamic(cx: &Check<'_>, sizes: &[i64], values: &str) -> Verdict {
    let (wanted, given) = (dynamic_count(sizes), cx.operands_named(values)?.len());
    ensure!(
        cx,
        wanted == given,
        Code::Arity,
        "`{values}` needs {}, one for each dynamic entry, but has {given}",
        count(wanted, "value")
    );
    Ok(())
}

/// The axes in the attribute `name`, which must be distinct and less than `rank`.
pub(crate) fn axes(cx: &Check<'_>, name: &str, rank: usize) -> Verdict<Vec<usize>> {
    let mut seen = vec![false; rank];
    let check = |axis: i64| {
        let slot = usize::try_from(axis).ok().and_then(|axis| seen.get_mut(axis));
        ensure!(
            cx,
            slot.is_some(),
            Code::InvalidAttribute,
            "`{name}` names axis {axis}, but the rank is {rank}"
        );
        ensure!(
            cx,
            !slot.is_some_and(|seen| std::mem::replace(seen, true)),
            Code::InvalidAttribute,
            "`{name}` names axis {axis} twice"
        );
        Ok(axis as usize)
    };
    cx.ints(name)?.into_iter().map(check).collect()
}

/// The axis in the attribute `name`, which must be less than `rank`.
pub(crate) fn axis(cx: &Check<'_>, name: &str, rank: usize) -> Verdict<usize> {
    let axis = cx.int(name)?;
    ensure!(
        cx,
        (0..rank as i64).contains(&axis),
        Code::InvalidAttribute,
        "`{name}` is {axis}, but the rank is {rank}"
    );
    Ok(axis as usize)
}

/// `items` in the order that the attribute `name` gives, which must be a permutation.
pub(crate) fn permuted<T: Copy>(cx: &Check<'_>, name: &str, items: &[T]) -> Verdict<Vec<T>> {
    let order = axes(cx, name, items.len())?;
    ensure!(
        cx,
        order.len() == items.len(),
        Code::InvalidAttribute,
        "`{name}` must name all {} axes",
        items.len()
    );
    Ok(order.into_iter().map(|axis| items[axis]).collect())
}

/// The rule of ops with an `alignment`.
pub(crate) fn alignment(cx: &Check<'_>) -> Verdict {
    let bytes = cx.int("alignment")?;
    ensure!(
        cx,
        bytes.count_ones() == 1,
        Code::InvalidAttribute,
        "an alignment is a power of two, which {bytes} is not"
    );
    Ok(())
}
