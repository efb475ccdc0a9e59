//! The `memref` dialect.

use itertools::Itertools;
use mlir_analyzer_interpreter::flow::{pass_through, run_inline};
use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::view::View;
use mlir_analyzer_interpreter::{
    Call, Fault, Machine, MemRef, Result, Runs, Tensor, many, one, path, size, sizes,
};
use mlir_analyzer_ir::{AffineExpr, Attr, AttrKind, Code, Type, TypeKind, count};
use mlir_analyzer_semantics::shape::rules;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{Dim, require, sizes_compatible};

use super::regions::{gives, regions_give_results, takes, terminator};
use super::rules::{
    alignment, fills_dynamic, from_and_to, has_shape, has_type, indexes, keeps_element, shape_of,
};
use super::tensor::{
    actual_slice, collapse, collapsed_shape, dim, expand, expanded_shape, infer_slice, ranges,
    sized, without_unit_axes, written_shape,
};
use super::views::{Slice, groups, parse_expand, slice};
use crate::names::memref::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ALLOC, ALLOCA])
        .verify_opaque(|cx| fills_dynamic(cx, shape_of(cx.result(0)?)?, "dynamicSizes"))
        .verify_opaque(alignment)
        .shape(sized::<0>)
        .buffer(|call| MemRef::allocate(call.result_type()?, &written_shape(call, 0)?));
    rows.row(&[ALLOCA_SCOPE]).verify_opaque(regions_give_results).control(run_inline);
    rows.row(&[ASSUME_ALIGNMENT]).verify_opaque(alignment).kernel_values(pass_through);
    rows.row(&[ATOMIC_RMW])
        .verify_opaque(|cx| indexes(cx, cx.operand(1)?, "indices"))
        .verify(|cx| {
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
        })
        .kernel(|call| {
            let place = call.memref(1)?.at(&call.each_int(2..)?)?;
            let old = place.load()?;
            place.store(&combine(call.int_attr("kind")?, &old, &call.tensor(0)?)?).and(Ok(old))
        });
    rows.row(&[CAST])
        .verify(keeps_element)
        .verify(keeps_memory_space)
        .verify(cast)
        .shape(rules::like::<0>)
        .kernel_values(pass_through);
    rows.row(&[COLLAPSE_SHAPE])
        .verify(keeps_element)
        .verify(|cx| groups(cx, cx.operand(0)?, cx.result(0)?))
        .verify(collapses_without_gaps)
        .shape(collapse)
        .buffer(|call| call.memref(0)?.reshaped(&collapsed_shape(call)?));
    rows.row(&[COPY])
        .kernel_values(|call| call.memref(1)?.store(&call.memref(0)?.load()?).and(many([])));
    rows.row(&[DEALLOC]).kernel_values(|call| call.memref(0)?.free().and(many([])));
    rows.row(&[DIM])
        .shape(dim)
        .kernel(|call| Tensor::from_sizes(&call.shape(0)?)?.take(&call.tensor(1)?, 0, 0));
    rows.row(&[DISTINCT_OBJECTS])
        .verify(|cx| {
            ensure!(
                cx,
                cx.op.operands().len() > 0 && cx.op.operand_types().eq(cx.op.result_types()),
                Code::TypeMismatch,
                "the op takes one memref or more, and gives the same types"
            );
            Ok(())
        })
        .kernel_values(pass_through);
    rows.row(&[DMA_WAIT]).verify_opaque(|cx| indexes(cx, cx.operand(0)?, "tagIndices"));
    rows.row(&[EXPAND_SHAPE])
        .syntax(parse_expand, |p, op| p.format(op))
        .upgrade(|_, state| {
            if !state.attrs.contains("static_output_shape")
                && let Some(shape) = state.result_types.first().and_then(|ty| ty.static_shape())
            {
                state.attrs.set("static_output_shape", Attr::i64_array(shape.iter().copied()));
            }
            Ok(())
        })
        .verify(keeps_element)
        .verify(|cx| {
            let (sizes, result) = (cx.ints("static_output_shape")?, cx.result(0)?);
            groups(cx, result, cx.operand(0)?)?;
            let rank = shape_of(result)?.len();
            ensure!(
                cx,
                sizes.len() == rank,
                Code::ShapeMismatch,
                "`output_shape` needs {}, but has {}",
                count(rank, "size"),
                sizes.len()
            );
            fills_dynamic(cx, &sizes, "output_shape")
        })
        .shape(expand)
        .buffer(|call| call.memref(0)?.reshaped(&expanded_shape(call)?));
    rows.row(&[EXTRACT_STRIDED_METADATA])
        .verify(keeps_element)
        .verify(|cx| {
            let wanted = 2 + 2 * shape_of(cx.operand(0)?)?.len();
            ensure!(
                cx,
                cx.op.results().len() == wanted,
                Code::Arity,
                "the op gives {}",
                count(wanted, "result")
            );
            Ok(())
        })
        .kernel_values(|call| {
            let (base, view) =
                (call.memref(0)?.reinterpreted(View::of(&[]))?, &call.memref(0)?.view);
            let numbers =
                itertools::chain!([view.start], view.shape(), view.axes.iter().map(|it| it.1));
            [Ok(base.into())]
                .into_iter()
                .chain(numbers.map(|it| Ok(Tensor::from_size(it)?.into())))
                .collect()
        });
    rows.row(&[GENERIC_ATOMIC_RMW])
        .verify(|cx| {
            takes(cx, 0, cx.op.result_types())?;
            gives(cx, terminator(cx, cx.op.entry(0))?, 0, cx.op.result_types())
        })
        .control(|machine, call| {
            let place = call.memref(0)?.at(&call.each_int(1..)?)?;
            let old = one(place.load()?)?;
            let new = machine.run_region(call.op.region(0), old.clone())?;
            new.iter().try_for_each(|new| place.store(new.tensor()?)).and(Ok(old))
        });
    rows.row(&[GET_GLOBAL])
        .verify_opaque(|cx| {
            let global = cx.symbol("name", GLOBAL)?;
            has_type(
                cx,
                "the result",
                cx.result(0)?,
                global.attrs.get("type").and_then(Attr::as_type).or_unchecked()?,
            )
        })
        .control(|machine, call| Ok(vec![global(machine, call)?.into()]));
    rows.row(&[GLOBAL]).verify_opaque(alignment).verify(|cx| {
        let buffer = cx.attr("type").and_then(Attr::as_type).or_unchecked()?;
        let value = cx.attr("initial_value").and_then(Attr::value_type).or_unchecked()?;
        has_type(cx, "the initial value", value, Type::tensor(shape_of(buffer)?, buffer.element()))
    });
    rows.row(&[LOAD])
        .verify_opaque(alignment)
        .verify_opaque(|cx| indexes(cx, cx.operand(0)?, "indices"))
        .kernel(|call| call.memref(0)?.at(&call.each_int(1..)?)?.load());
    rows.row(&[MEMORY_SPACE_CAST]).shape(rules::like::<0>).kernel_values(pass_through);
    rows.row(&[PREFETCH])
        .verify_opaque(|cx| indexes(cx, cx.operand(0)?, "indices"))
        .kernel_values(|_| many([]));
    rows.row(&[RANK]).shape(rules::rank_of).kernel(|call| Tensor::from_size(call.rank(0)?));
    rows.row(&[REALLOC])
        .verify_opaque(alignment)
        .verify(keeps_element)
        .verify(keeps_memory_space)
        .verify(|cx| fills_dynamic(cx, shape_of(cx.result(0)?)?, "dynamicResultSize"))
        .verify(has_identity_layouts)
        .shape(sized::<1>)
        .buffer(reallocate);
    rows.row(&[REINTERPRET_CAST])
        .verify(keeps_element)
        .verify(keeps_memory_space)
        .verify(reinterpret_cast)
        .buffer(|call| {
            let [offset, lengths, strides] = ranges(call, 1)?;
            let axes = sizes(&lengths)?.into_iter().zip(strides.into_iter().map(|it| it as usize));
            let start = size(offset.first().copied().unwrap_or(0))?;
            call.memref(0)?.reinterpreted(View { start, axes: axes.collect() })
        });
    rows.row(&[RESHAPE])
        .verify(has_identity_layouts)
        .verify(keeps_element)
        .verify(|cx| {
            let (length, result) = (cx.operand(1)?.dim(0), cx.result(0)?);
            let rank = shape_of(result)?.len() as i64;
            ensure!(
                cx,
                length == Some(rank),
                Code::ShapeMismatch,
                "the shape must have the static length {rank}, as the result has that rank"
            );
            Ok(())
        })
        .buffer(|call| {
            call.memref(0)?.reshaped(&sizes(&call.memref(1)?.load()?.to_short_list()?)?)
        });
    rows.row(&[STORE])
        .verify_opaque(alignment)
        .verify_opaque(|cx| indexes(cx, cx.operand(1)?, "indices"))
        .kernel_values(|call| {
            call.memref(1)?.at(&call.each_int(2..)?)?.store(&call.tensor(0)?).and(many([]))
        });
    rows.row(&[SUBVIEW])
        .verify(keeps_memory_space)
        .verify_opaque(subview)
        .shape(infer_slice)
        .buffer(|call| {
            let whole = call.memref(0)?;
            Ok(whole
                .with_view(without_unit_axes(&actual_slice(call, whole.view.clone(), 1)?, call)?))
        });
    rows.row(&[TRANSPOSE])
        .verify(keeps_element)
        .verify(|cx| {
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
        })
        .buffer(|call| {
            let (whole, rank) = (call.memref(0)?, call.rank(0)?);
            let axis = |it: &AffineExpr| Some(it.as_dim()? as usize).filter(|&axis| axis < rank);
            let axes: Vec<_> = call
                .read("permutation", |it| it.as_affine_map()?.results.iter().map(axis).collect())?;
            Ok(whole.with_view(whole.view.select(axes)))
        });
    rows.row(&[VIEW])
        .verify(keeps_memory_space)
        .verify(|cx| fills_dynamic(cx, shape_of(cx.result(0)?)?, "sizes"))
        .verify(has_identity_layouts)
        .shape(sized::<2>);
}

fn keeps_memory_space(cx: &Check<'_>) -> Verdict {
    let (from, to) = from_and_to(cx)?;
    ensure!(
        cx,
        space(from) == space(to),
        Code::TypeMismatch,
        "`{from}` and `{to}` must be in the same memory space"
    );
    Ok(())
}

fn has_identity_layouts(cx: &Check<'_>) -> Verdict {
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

/// Axes become one only where each steps over exactly the next. Those of size 1 do not count.
fn collapses_without_gaps(cx: &Check<'_>) -> Verdict {
    let (source, result) = (cx.operand(0)?, cx.result(0)?);
    let (sizes, layout) = (shape_of(source)?, Layout::of(source).or_unchecked()?);
    let groups = cx.attr("reassociation").and_then(Attr::as_array).or_unchecked()?;
    for (index, group) in groups.iter().enumerate() {
        let axis =
            |it: i64| Some((it, *sizes.get(it as usize)?, *layout.strides.get(it as usize)?));
        let axes = group.as_ints().or_unchecked()?.into_iter().filter_map(axis);
        let axes = axes.filter(|&(_, size, _)| size != 1).collect_vec();
        if axes.iter().any(|&(_, size, _)| size <= 0) {
            continue;
        }
        for ((outer, _, step), (inner, size, stride)) in axes.iter().copied().tuple_windows() {
            let whole = product(size, stride);
            ensure!(
                cx,
                may_agree(step, whole),
                Code::TypeMismatch,
                "axes {outer} and {inner} cannot be collapsed: the stride of the first is {step}, but the second spans {whole}"
            );
        }
        let written = Layout::of(result).and_then(|it| it.strides.get(index).copied());
        if let (Some(&(.., stride)), Some(written)) = (axes.last(), written) {
            ensure!(
                cx,
                may_agree(stride, written),
                Code::TypeMismatch,
                "the stride of the result's axis {index} must be {stride}, not {written}"
            );
        }
    }
    Ok(())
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

fn reallocate(call: &Call<'_>) -> Result<MemRef> {
    let (old, shape) = (call.memref(0)?, written_shape(call, 1)?);
    let new = MemRef::allocate(call.result_type()?, &shape)?;
    let contents = old.load()?;
    let kept = contents.len().min(shape.iter().product());
    require!(shape.len() == 1, "only a list can be resized");
    new.with_view(View::of(&[kept])).store(&contents.narrow(0, 0, kept)?)?;
    old.free().map(|()| new)
}

fn global<'a>(machine: &Machine<'a>, call: &Call<'a>) -> Result<MemRef> {
    let world = machine.world()?;
    let global = world.program.resolve(call.op, call.read("name", Some)?);
    let global = global.ok_or_else(|| Fault::trap("the global is not defined"))?;
    let value = global.attr("initial_value").filter(|it| !Attr::is_unit(it));
    let name = format!("global {}", path(global));
    world.buffer(name, call.result_type()?, value.map(Tensor::from_attr).transpose()?)
}

/// By the number of a case of `AtomicRMWKind`.
pub(crate) fn combine(kind: i64, old: &Tensor, value: &Tensor) -> Result<Tensor> {
    let function = match kind {
        0 | 1 => Binary::Add,
        2 => Binary::And,
        3 => return Ok(value.clone()),
        4 | 6 => Binary::Max,
        5 => Binary::MaxNumber,
        8 | 10 => Binary::Min,
        9 => Binary::MinNumber,
        12 | 13 => Binary::Mul,
        14 => Binary::Or,
        15 => Binary::Xor,
        _ => return Err(Fault::unsupported("this way to combine values")),
    };
    old.binary(function, value)
}
