//! TensorFlow's ops that compute or change a shape which the types already tell.

use mlir_analyzer_dialects::tf_type::subtypes;
use mlir_analyzer_ir::{Attr, DYNAMIC, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern, require};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::{Shape, broadcast};

use super::{constant, heir};
use crate::evaluate::materialize;

pub(crate) const FOLDS: &[Pattern] = &[
    pattern("tf.Shape", |m| m.replace([shape_constant(m, m.operand(0)?.ty(), m.ty()?)?])),
    pattern("tf.VariableShape tf.TensorListElementShape", shape_of_contents),
    pattern("tf.Rank", |m| scalar(m, m.operand(0)?.rank()? as i64)),
    pattern("tf.Size", |m| scalar(m, m.operand(0)?.ty().element_count().or_unrelated()?)),
    pattern("tf.EnsureShape", already_ensured),
    pattern("tf.StridedSlice", slice_of_shape),
    pattern("tf.Pack", repacked_shape),
];

pub(crate) const CANONICAL: &[Pattern] = &[
    pattern("tf.ShapeN", partly_static_shapes),
    pattern("tf.Reshape", reshape_to_own_shape),
    pattern("tf.Reshape", reshape_of_reshape),
    pattern("tf.Pack", pack_of_one),
    pattern("tf.Tile", tile_into_broadcasting_user),
];

/// Integers as a constant of the type `ty`, which may be vaguer than their `shape`.
fn integers<'a>(m: Match<'a>, values: &[i64], shape: &[i64], ty: Type) -> Matched<Val<'a>> {
    let exact = Type::tensor(shape, ty.element());
    require!(mlir_analyzer_tensor::shapes_compatible(exact, ty) && ty.element().is_integer());
    Ok(materialize(m, m.indices(exact, values.iter().copied()).into(), ty))
}

fn shape_constant(m: Match<'_>, of: Type, ty: Type) -> Matched<Val<'_>> {
    let sizes = of.static_shape().or_unrelated()?;
    integers(m, sizes, &[sizes.len() as i64], ty)
}

fn shape_of_contents(m: Match<'_>) -> Matched {
    let [contents] = subtypes(m.operand(0)?.ty()).try_into().ok().or_unrelated()?;
    m.replace([shape_constant(m, contents, m.ty()?)?])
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

/// The `tf.Shape` that `slice` cuts, and the axes that it picks.
fn sliced_axes(slice: Match<'_>) -> Matched<(Match<'_>, Vec<usize>)> {
    let [shape, begin, end, stride] = slice.operands()?;
    let shape = shape.made_by("tf.Shape")?;
    let rank = shape.operand(0)?.rank()? as i64;
    let one = |list: Val<'_>| <[i64; 1]>::try_from(list.ints()?).ok().or_unrelated();
    let ([begin], [end], [stride]) = (one(begin)?, one(end)?, one(stride)?);
    let mask = |name| slice.int(name).is_ok_and(|mask| mask & 1 == 1);
    require!(stride != 0 && !mask("ellipsis_mask") && !mask("new_axis_mask"));
    let wrap = |index: i64| if index < 0 { index.saturating_add(rank) } else { index };
    if mask("shrink_axis_mask") {
        require!((0..rank).contains(&wrap(begin)) && !(mask("begin_mask") && begin != 0));
        return Ok((shape, vec![wrap(begin) as usize]));
    }
    let (low, high) = if stride > 0 { (0, rank) } else { (-1, rank - 1) };
    let (first, last) = if stride > 0 { (low, high) } else { (high, low) };
    let begin = if mask("begin_mask") { first } else { wrap(begin).clamp(low, high) };
    let end = if mask("end_mask") { last } else { wrap(end).clamp(low, high) };
    let axes = std::iter::successors(Some(begin), |axis| axis.checked_add(stride));
    let axes = axes.take_while(|&axis| if stride > 0 { axis < end } else { axis > end });
    Ok((shape, axes.map(|axis| axis as usize).collect()))
}

fn slice_of_shape(m: Match<'_>) -> Matched {
    let (shape, axes) = sliced_axes(m)?;
    let of = shape.operand(0)?.ty();
    let sizes: Vec<_> =
        axes.iter().map(|&axis| of.dim(axis)).collect::<Option<_>>().or_unrelated()?;
    let is_scalar = m.int("shrink_axis_mask").is_ok_and(|mask| mask & 1 == 1);
    let count = [sizes.len() as i64];
    m.replace([integers(m, &sizes, if is_scalar { &[] } else { &count }, m.ty()?)?])
}

/// A list of the sizes of a tensor, some cut from its shape and some constant, is that shape.
fn repacked_shape(m: Match<'_>) -> Matched {
    let sizes = m.all_operands();
    fn cut(size: Val<'_>) -> Matched<(Match<'_>, Vec<usize>)> {
        sliced_axes(size.made_by("tf.StridedSlice")?)
    }
    let (shape, _) = sizes.iter().find_map(|&size| cut(size).ok()).or_unrelated()?;
    let known = shape.operand(0)?.shape()?;
    let is_size = |(axis, &size): (usize, &Val<'_>)| {
        let is_cut = cut(size).is_ok_and(|(of, axes)| of.op == shape.op && axes == [axis]);
        size.ty().rank() == Some(0)
            && (is_cut || size.int().is_ok_and(|it| it == known[axis] && it != DYNAMIC))
    };
    require!(sizes.len() == known.len() && sizes.iter().enumerate().all(is_size));
    m.fold_to(shape.result()?)
}

fn partly_static_shapes(m: Match<'_>) -> Matched {
    let pairs: Vec<_> = m.all_operands().into_iter().zip(m.op.result_types()).collect();
    let known: Vec<_> =
        pairs.iter().map(|&(input, ty)| shape_constant(m, input.ty(), ty).ok()).collect();
    let left = pairs.iter().zip(&known).filter(|(_, known)| known.is_none()).map(|(&pair, _)| pair);
    let (inputs, types): (Vec<_>, Vec<_>) = left.unzip();
    require!(inputs.len() < pairs.len().max(2));
    let mut computed = match inputs.len() {
        0 => Vec::new(),
        1 => heir(m, "tf.Shape", inputs).values(types),
        _ => heir(m, "tf.ShapeN", inputs).values(types),
    }
    .into_iter();
    m.replace(known.into_iter().filter_map(|known| known.or_else(|| computed.next())))
}

fn reshape_to_own_shape(m: Match<'_>) -> Matched {
    let [input, shape] = m.operands()?;
    require!(shape.made_by("tf.Shape")?.operand(0)? == input);
    m.fold_to(input)
}

fn reshape_of_reshape(m: Match<'_>) -> Matched {
    let [reshaped, shape] = m.operands()?;
    heir(m, "tf.Reshape", [reshaped.made_by("tf.Reshape")?.operand(0)?, shape]).replacing(m)
}

fn pack_of_one(m: Match<'_>) -> Matched {
    let [input] = m.operands()?;
    input.static_shape()?;
    let sizes = m.result()?.static_shape()?;
    heir(m, "tf.Reshape", [input, constant(m, m.index_list(32, sizes.iter().copied()))])
        .replacing(m)
}

/// A tile of dimensions of size 1 is a broadcast, which its one user may make by itself.
fn tile_into_broadcasting_user(m: Match<'_>) -> Matched {
    let ([input, _], tiled) = (m.operands()?, m.result()?);
    let (before, after) = (input.static_shape()?, tiled.static_shape()?);
    require!(
        tiled.has_one_use() && before.iter().zip(after).all(|(&old, &new)| old == new || old == 1)
    );
    let user = tiled.users().next().or_unrelated()?;
    require!(
        user.has(Trait::ResultsBroadcastableShape) && user.op.name().dialect() == "tf"
            || user.is("tf.SelectV2")
    );
    require!(user.op.attr("incompatible_shape_error").and_then(Attr::as_bool) != Some(false));
    let operands = user.all_operands().into_iter().map(|it| if it == tiled { input } else { it });
    let mut shapes = operands.clone().map(|it| it.static_shape().ok().map(Shape::new));
    let whole = shapes.try_fold(Shape::new(&[]), |whole, shape| broadcast(&whole, &shape?).ok());
    require!(whole == Some(Shape::new(user.result()?.static_shape()?)));
    user.set_operands(operands)
}
