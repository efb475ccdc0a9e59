//! The rules of the ops on memrefs.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, AttrKind, Code, Type, TypeKind, count};
use mlir_analyzer_tensor::{Dim, sizes_compatible};

use crate::Hooks;
use crate::upstream::regions::{gives, regions_give_results, takes, terminator};
use crate::upstream::rules::{
    alignment, fills_dynamic, from_and_to, has_shape, has_type, indexes, keeps_element, shape_of,
};
use crate::upstream::views::{Slice, slice};
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify_opaque("alloc alloca", |cx| {
        fills_dynamic(cx, shape_of(cx.result(0)?)?, "dynamicSizes")
    });
    hooks.verify_opaque("alloc alloca assume_alignment global load realloc store", alignment);
    hooks.verify_opaque("load prefetch", |cx| indexes(cx, cx.operand(0)?, "indices"));
    hooks.verify_opaque("store atomic_rmw", |cx| indexes(cx, cx.operand(1)?, "indices"));
    hooks.verify_opaque("dma_wait", |cx| indexes(cx, cx.operand(0)?, "tagIndices"));
    hooks.verify_opaque("alloca_scope", regions_give_results);
    hooks.verify("generic_atomic_rmw", |cx| {
        takes(cx, 0, cx.op.result_types())?;
        gives(cx, terminator(cx, cx.op.entry(0))?, 0, cx.op.result_types())
    });
    hooks.verify("atomic_rmw", |cx| {
        let ty = cx.result(0)?;
        let kind = cx
            .def
            .attr("kind")
            .and_then(|def| def.constraint.enumeration()?.case_of(cx.attr("kind")?))
            .or_unchecked()?;
        ensure!(
            cx,
            kind == "assign" || kind.ends_with('f') == ty.is_float(),
            Code::OperandType,
            "`{kind}` does not combine values of `{ty}`"
        );
        Ok(())
    });
    hooks.verify("cast extract_strided_metadata realloc reinterpret_cast transpose", keeps_element);
    hooks.verify("cast realloc reinterpret_cast subview view", |cx| {
        let (from, to) = from_and_to(cx)?;
        ensure!(
            cx,
            space(from) == space(to),
            Code::TypeMismatch,
            "`{from}` and `{to}` must be in the same memory space"
        );
        Ok(())
    });
    hooks.verify("cast", cast);
    hooks.verify("realloc", |cx| fills_dynamic(cx, shape_of(cx.result(0)?)?, "dynamicResultSize"));
    hooks.verify("view", |cx| fills_dynamic(cx, shape_of(cx.result(0)?)?, "sizes"));
    hooks.verify("realloc reshape view", |cx| {
        let is_plain = |ty: Type| !matches!(ty.kind(), TypeKind::MemRef { layout: Some(_), .. });
        let (from, to) = from_and_to(cx)?;
        // A strided layout may spell out the identity.
        ensure!(
            cx,
            [from, to].into_iter().all(|ty| is_plain(ty)
                || Layout::of(ty).is_none_or(|it| Some(it) == ty.shape().map(Layout::row_major))),
            Code::TypeMismatch,
            "`{from}` and `{to}` must have the identity layout"
        );
        Ok(())
    });
    hooks.verify_opaque("subview", subview);
    hooks.verify("reinterpret_cast", reinterpret_cast);
    hooks.verify("transpose", |cx| {
        let (map, sizes) = (
            cx.attr("permutation").and_then(Attr::as_affine_map).or_unchecked()?,
            shape_of(cx.operand(0)?)?,
        );
        let order: Vec<usize> =
            map.results.iter().filter_map(|expr| Some(expr.as_dim()? as usize)).collect();
        ensure!(
            cx,
            order.iter().copied().sorted().eq(0..sizes.len()),
            Code::InvalidAttribute,
            "the map must reorder all {} axes",
            sizes.len()
        );
        has_shape(
            cx,
            "the result",
            cx.result(0)?,
            &order.iter().map(|&axis| sizes[axis]).collect_vec(),
        )
    });
    hooks.verify("extract_strided_metadata", |cx| {
        let wanted = 2 + 2 * shape_of(cx.operand(0)?)?.len();
        ensure!(
            cx,
            cx.op.results().len() == wanted,
            Code::Arity,
            "the op gives {}",
            count(wanted, "result")
        );
        Ok(())
    });
    hooks.verify("global", |cx| {
        let buffer = cx.attr("type").and_then(Attr::as_type).or_unchecked()?;
        let value = cx.attr("initial_value").and_then(Attr::value_type).or_unchecked()?;
        has_type(cx, "the initial value", value, Type::tensor(shape_of(buffer)?, buffer.element()))
    });
    hooks.verify_opaque("get_global", |cx| {
        let global = cx.symbol("name", "memref.global")?;
        has_type(
            cx,
            "the result",
            cx.result(0)?,
            global.attrs.get("type").and_then(Attr::as_type).or_unchecked()?,
        )
    });
    hooks.verify("distinct_objects", |cx| {
        ensure!(
            cx,
            cx.op.operands().len() > 0 && cx.op.operand_types().eq(cx.op.result_types()),
            Code::TypeMismatch,
            "the op takes one memref or more, and gives the same types"
        );
        Ok(())
    });
}

fn space(ty: Type) -> Option<&'static Attr> {
    match ty.kind() {
        TypeKind::MemRef { space, .. } => space.as_ref(),
        _ => None,
    }
}

/// Where the elements of a memref are; any number may be `DYNAMIC`.
#[derive(PartialEq)]
struct Layout {
    strides: Vec<i64>,
    offset: i64,
}

impl Layout {
    /// `None` for an affine map.
    fn of(ty: Type) -> Option<Layout> {
        let TypeKind::MemRef { shape: Some(shape), layout, .. } = ty.kind() else { return None };
        match layout.as_ref().map(Attr::kind) {
            None => Some(Layout::row_major(shape)).filter(|_| !shape.contains(&0)),
            Some(AttrKind::Strided { strides, offset }) => {
                Some(Layout { strides: strides.clone(), offset: *offset })
            }
            Some(_) => None,
        }
    }

    fn row_major(shape: &[i64]) -> Layout {
        let mut strides = shape
            .iter()
            .rev()
            .scan(1, |next, &size| Some(std::mem::replace(next, product(*next, size))))
            .collect_vec();
        strides.reverse();
        Layout { strides, offset: 0 }
    }

    fn on(self, shape: &[i64], like: Type) -> Type {
        let layout =
            Some(Attr::new(AttrKind::Strided { strides: self.strides, offset: self.offset }));
        Type::new(TypeKind::MemRef {
            shape: Some(shape.into()),
            element: like.element(),
            layout,
            space: space(like).cloned(),
        })
    }
}

fn product(a: i64, b: i64) -> i64 {
    (Dim::new(a) * b).written()
}

fn may_agree(a: i64, b: i64) -> bool {
    Dim::new(a).may_equal(b)
}

fn cast(cx: &Check<'_>) -> Verdict {
    let (from, to) = from_and_to(cx)?;
    ensure!(
        cx,
        from.rank().or(to.rank()).is_some(),
        Code::TypeMismatch,
        "one side of a cast must have a rank"
    );
    let (old, new) = Layout::of(from).zip(Layout::of(to)).or_unchecked()?;
    // No step is ever taken along an axis of size 1.
    let axes = itertools::izip!(old.strides, new.strides, shape_of(from)?, shape_of(to)?);
    let agree = may_agree(old.offset, new.offset)
        && axes.into_iter().all(|(old, new, &a, &b)| may_agree(old, new) || a == 1 || b == 1);
    ensure!(
        cx,
        agree,
        Code::TypeMismatch,
        "the layouts of `{from}` and `{to}` contradict each other"
    );
    Ok(())
}

fn subview(cx: &Check<'_>) -> Verdict {
    let (source, result) = from_and_to(cx)?;
    let Slice { offsets, sizes, strides } = slice(cx, source, result)?;
    let (whole, written) = Layout::of(source).zip(Layout::of(result)).or_unchecked()?;
    let sum = |a: i64, b: i64| (Dim::new(a) + b).written();
    let offset = offsets
        .iter()
        .zip(&whole.strides)
        .map(|(&offset, &stride)| product(offset, stride))
        .fold(whole.offset, sum);
    let strides = strides
        .iter()
        .zip(&whole.strides)
        .map(|(&step, &stride)| product(step, stride))
        .collect_vec();
    // Upstream tells which axes are dropped by their strides alone.
    let mut all = strides.iter();
    let fits = written.strides.iter().all(|kept| all.any(|stride| stride == kept));
    ensure!(
        cx,
        fits && offset == written.offset,
        Code::TypeMismatch,
        "the view is `{}`, whose layout `{result}` does not have",
        Layout { strides, offset }.on(&sizes, source)
    );
    Ok(())
}

fn reinterpret_cast(cx: &Check<'_>) -> Verdict {
    let result = cx.result(0)?;
    let shape = shape_of(result)?;
    let Slice { offsets, sizes, strides } = Slice::of(cx, 1, shape.len())?;
    let layout_fits = Layout::of(result).is_none_or(|it| {
        sizes_compatible(&it.strides, &strides) && may_agree(it.offset, offsets[0])
    });
    ensure!(
        cx,
        sizes_compatible(shape, &sizes) && layout_fits,
        Code::TypeMismatch,
        "the view is `{}`, which contradicts `{result}`",
        Layout { strides, offset: offsets[0] }.on(&sizes, result)
    );
    Ok(())
}
