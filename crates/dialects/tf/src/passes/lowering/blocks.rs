//! `SpaceToBatchND` and its inverse, as reshapes around a transpose.

use mlir_analyzer_ir::{DYNAMIC, Dense, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::numbers;
use crate::names::tf;
use crate::passes::builders::{TfBuilders, merged_size};

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(&[tf::SPACE_TO_BATCH_ND], space_to_batch),
    pattern!(&[tf::BATCH_TO_SPACE_ND], batch_to_space),
];

/// The input's shape, and how many of its dimensions after the first are cut into blocks.
fn measure(x: Val<'_>, block: Val<'_>) -> Matched<(&'static [i64], usize)> {
    let shape = x.static_shape().because("the input's shape is not static")?;
    let count = block.ty().dim(0).because("the number of block sizes is not static")? as usize;
    require!(0 < count && count < shape.len());
    Ok((shape, count))
}

/// The block sizes and the margins need not be constants, so the shapes are computed by ops.
fn space_to_batch(m: Match<'_>) -> Matched {
    let [x, block, margins] = numbers(m)?;
    let (shape, count) = measure(x, block)?;
    let (padded_sizes, tiled_sizes) = known_sizes(shape, count, block, margins);
    let (i64, first) = (Type::int(64), m.int_scalar(64, 0));
    let split = |list, count| {
        let parts = vec![Type::tensor([1], i64); count];
        m.build(tf::SPLIT, [m.int_scalar(32, 0), list]).values(parts)
    };

    let none = m.tf_const(Dense::splat(Type::tensor([1, 2], i64), 0.0));
    let mut rows = vec![none; shape.len() - count + 1];
    rows[1] = m.cast(margins, i64);
    let margins = m.concat(rows, first);
    let padded = m
        .build(tf::PAD_V2, [x, margins, m.scalar_like(x, 0.0)])
        .value(x.ty().with_shape(padded_sizes));
    let sides = m.unpack(margins, 1, 2, Type::tensor([shape.len() as i64], i64));
    let sizes = m.add(m.apply(tf::ADD_V2, sides), m.int_list(64, shape.iter().copied()));
    let (sizes, block) = (split(sizes, shape.len()), split(m.cast(block, i64), count));

    let (batch, rest) = (sizes[0], &sizes[count + 1..]);
    let outer: Vec<_> = sizes[1..].iter().zip(&block).map(|(&all, &one)| m.div(all, one)).collect();
    let pairs = outer.iter().zip(&block).flat_map(|(&outer, &inner)| [outer, inner]);
    let target = m.concat([batch].into_iter().chain(pairs).chain(rest.iter().copied()), first);
    let tiled = m.reshape_by(padded, target, &tiled_sizes);

    let (count, rank) = (count as i64, tiled_sizes.len() as i64);
    let (inner_axes, outer_axes) = ((1..=count).map(|it| 2 * it), (0..count).map(|it| 2 * it + 1));
    let order = inner_axes.chain([0]).chain(outer_axes).chain(2 * count + 1..rank);
    let moved = m.transpose(tiled, 64, &order.collect::<Vec<_>>());
    let batch = block.iter().fold(batch, |batch, &size| m.mul(batch, size));
    m.replace_with(tf::RESHAPE, [moved, m.concat([&[batch], &outer[..], rest].concat(), first)])
}

/// What is static of the padded shape, and of that shape with each blocked size split in two.
fn known_sizes(
    shape: &[i64],
    count: usize,
    block: Val<'_>,
    margins: Val<'_>,
) -> (Vec<i64>, Vec<i64>) {
    let (block, margins) = (block.ints().unwrap_or_default(), margins.ints().unwrap_or_default());
    let (mut padded, mut tiled) = (shape.to_vec(), vec![shape[0]]);
    for axis in 0..count {
        let sides = margins.get(2 * axis..2 * axis + 2);
        let size = sides.and_then(|it| shape[axis + 1].checked_add(it[0])?.checked_add(it[1]));
        let (size, inner) = (size.filter(|&it| it >= 0), block.get(axis).filter(|&&it| it > 0));
        padded[axis + 1] = size.unwrap_or(DYNAMIC);
        let outer = size.zip(inner).map(|(size, inner)| size / inner);
        tiled.extend([outer, inner.copied()].map(|size| size.unwrap_or(DYNAMIC)));
    }
    tiled.extend(&shape[count + 1..]);
    (padded, tiled)
}

fn batch_to_space(m: Match<'_>) -> Matched {
    let [x, block, crops] = m.operands()?;
    let (shape, count) = measure(x, block)?;
    let block = block.ints().because("the block sizes are not constants")?;
    let crops = crops.ints().because("the crops are not constants")?;
    let area = merged_size(&block);
    require!(block.len() == count && crops.len() == 2 * count && crops.iter().all(|&it| it >= 0));
    require!(area > 0 && block.iter().all(|&it| it > 0) && shape[0] % area == 0);

    let mut whole = [&[shape[0] / area], &shape[1..]].concat();
    let tiled = m.reshape(x, 64, &[&block[..], &whole].concat());
    let (mut begin, mut cropped) = (vec![0; shape.len()], whole.clone());
    for (axis, (&size, sides)) in (1..).zip(block.iter().zip(crops.chunks(2))) {
        whole[axis] = merged_size(&[whole[axis], size]);
        begin[axis] = sides[0];
        cropped[axis] = whole[axis].saturating_sub(sides[0]).saturating_sub(sides[1]);
        require!(cropped[axis] >= 0, "more is cropped than there is");
    }
    let (count, rank) = (count as i64, (count + shape.len()) as i64);
    let pairs = (0..count).flat_map(|axis| [count + 1 + axis, axis]);
    let order: Vec<_> = [count].into_iter().chain(pairs).chain(2 * count + 1..rank).collect();
    let joined = m.reshape(m.transpose(tiled, 64, &order), 64, &whole);
    m.replace_with(tf::SLICE, [joined, m.int_list(64, begin), m.int_list(64, cropped)])
}
