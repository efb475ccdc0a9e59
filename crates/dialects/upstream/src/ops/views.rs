//! Slices and reshapes, which tensors and memrefs have alike.

use mlir_analyzer_ir::{Attr, Code, DYNAMIC, Type, count};
use mlir_analyzer_semantics::ensure;
use mlir_analyzer_semantics::syntax::{after, dynamic_count, parse_mixed};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_syntax::{OpState, Parse, Parser, TextRange};

use super::rules::{fills_dynamic, same_element, shape_of};

/// Before LLVM 19 there was no `output_shape`.
pub(crate) fn parse_expand(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let source = p.operand()?;
    let start = p.range();
    state.attrs.set("reassociation", p.named_attr("reassociation".into(), Parser::attr)?);
    let after_groups = TextRange::empty(p.range_since(start).end());
    let sizes = if p.eat("output_shape") { Some(parse_mixed(p, "[]")?) } else { None };
    p.attr_dict(&mut state.attrs)?;
    state.add_operands(&[source], p.colon_type()?);
    let result = after(p, "into", Parser::ty)?;
    state.result_types.push(result);
    if let Some((values, numbers)) = sizes {
        state.add_operands(&values, Type::index());
        state.attrs.set("static_output_shape", numbers);
        return Ok(());
    }
    let shape = result.static_shape().ok_or_else(|| p.give_up())?;
    p.old_spelling(
        after_groups,
        "the op now needs an `output_shape`",
        format!(" output_shape {shape:?}"),
    );
    Ok(())
}

/// The rule of `reassociation`: each axis of `narrow` is a run of the axes of `wide`.
pub(crate) fn groups(cx: &Check<'_>, wide: Type, narrow: Type) -> Verdict {
    let (sizes, merged) = (shape_of(wide)?, shape_of(narrow)?);
    let groups = cx.attr("reassociation").and_then(Attr::as_array).or_unchecked()?;
    ensure!(
        cx,
        groups.len() == merged.len(),
        Code::ShapeMismatch,
        "`{narrow}` needs {} of axes, but there are {}",
        count(merged.len(), "group"),
        groups.len()
    );
    let axes = groups.iter().filter_map(Attr::as_array).flatten().map(Attr::as_int);
    if groups.is_empty() {
        let is_unit = wide.is_tensor() || sizes.iter().all(|&size| size == 1 || size == DYNAMIC);
        ensure!(
            cx,
            is_unit,
            Code::ShapeMismatch,
            "`{wide}` has more than the one element of `{narrow}`"
        );
        return Ok(());
    }
    ensure!(
        cx,
        axes.eq((0..sizes.len() as i64).map(Some)),
        Code::InvalidAttribute,
        "the groups must name each axis of `{wide}` once, in order"
    );
    let mut rest = sizes;
    for (axis, (group, &size)) in groups.iter().zip(merged).enumerate() {
        let members = rest.split_off(..group.as_array().or_unchecked()?.len()).or_unchecked()?;
        if members.contains(&DYNAMIC) {
            ensure!(
                cx,
                size == DYNAMIC,
                Code::ShapeMismatch,
                "axis {axis} of `{narrow}` must be dynamic, as one of its group in `{wide}` is"
            );
        } else {
            let product = members
                .iter()
                .try_fold(1i64, |product, &size| product.checked_mul(size))
                .or_unchecked()?;
            ensure!(
                cx,
                size == product,
                Code::ShapeMismatch,
                "axis {axis} of `{narrow}` must be {product}, the product of its group in `{wide}`"
            );
        }
    }
    Ok(())
}

/// A strided block, with [`DYNAMIC`] for what an operand gives.
pub(crate) struct Slice {
    pub(crate) offsets: Vec<i64>,
    pub(crate) sizes: Vec<i64>,
    pub(crate) strides: Vec<i64>,
}

impl Slice {
    /// Reads the three lists, which must have these lengths.
    pub(crate) fn of(cx: &Check<'_>, offset_count: usize, rank: usize) -> Verdict<Slice> {
        let list = |name: &str, attr: &str, length: usize| {
            let numbers = cx.ints(attr)?;
            ensure!(
                cx,
                numbers.len() == length,
                Code::Arity,
                "there must be {length} of `{name}`, not {}",
                numbers.len()
            );
            ensure!(
                cx,
                name == "strides"
                    || numbers.iter().filter(|&&number| number < 0).count()
                        == dynamic_count(&numbers),
                Code::InvalidAttribute,
                "`{name}` cannot be negative"
            );
            fills_dynamic(cx, &numbers, name).map(|()| numbers)
        };
        Ok(Slice {
            offsets: list("offsets", "static_offsets", offset_count)?,
            sizes: list("sizes", "static_sizes", rank)?,
            strides: list("strides", "static_strides", rank)?,
        })
    }
}

/// The rule of an op that takes `part` out of `whole`, or puts it in.
pub(crate) fn slice(cx: &Check<'_>, whole: Type, part: Type) -> Verdict<Slice> {
    let bounds = shape_of(whole)?;
    let slice = Slice::of(cx, bounds.len(), bounds.len())?;
    same_element(cx, whole, part)?;
    let mut kept = shape_of(part)?.iter().peekable();
    let drops_only_ones =
        slice.sizes.iter().all(|size| kept.next_if_eq(&size).is_some() || *size == 1);
    ensure!(
        cx,
        drops_only_ones && kept.peek().is_none(),
        Code::ShapeMismatch,
        "the slice is `{}`, from which only axes of size 1 may be dropped, so it cannot be `{part}`",
        part.with_shape(&*slice.sizes)
    );
    for (axis, &bound) in bounds.iter().enumerate() {
        let (offset, size, stride) = (slice.offsets[axis], slice.sizes[axis], slice.strides[axis]);
        if bound == DYNAMIC || offset == DYNAMIC || size == 0 {
            continue;
        }
        let span = if size == DYNAMIC || stride == DYNAMIC {
            0
        } else {
            i128::from(size - 1) * i128::from(stride)
        };
        let last = i128::from(offset) + span.max(0);
        ensure!(
            cx,
            last < bound.into(),
            Code::ShapeMismatch,
            "along axis {axis} the slice reaches index {last}, which is outside `{whole}`"
        );
    }
    Ok(slice)
}
