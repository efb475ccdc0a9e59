//! `ResizeNearestNeighbor`, as a gather from the pixels in a row.

use mlir_analyzer_ir::{Attr, DYNAMIC, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use crate::names::tf;
use crate::passes::builders::{TfBuilders, merged_size};

pub(super) const PATTERNS: &[Pattern] = &[pattern!(&[tf::RESIZE_NEAREST_NEIGHBOR], gather_pixels)];

fn gather_pixels(m: Match<'_>) -> Matched {
    let [images, size] = m.operands()?;
    require!(
        !m.flag("align_corners") && !m.flag("half_pixel_centers"),
        "`align_corners` and `half_pixel_centers` are not lowered"
    );
    let known = images.shape().because("the images have no known rank")?;
    let known: [i64; 4] = known.try_into().ok().or_unrelated()?;
    require!(size.ty().element_count().is_none_or(|count| count == 2));
    let wanted = size.ints().ok().and_then(|sizes| sizes.try_into().ok());
    let [rows, columns]: [i64; 2] = wanted.unwrap_or([DYNAMIC; 2]);
    require!([rows, columns].iter().all(|&it| it > 0 || it == DYNAMIC), "the result is empty");

    let areas = [merged_size(&known[1..3]), merged_size(&[rows, columns])];
    require!(
        areas.iter().all(|&area| area <= i32::MAX.into()),
        "the pixels are too many to be numbered in 32 bits"
    );

    let index = size.element();
    let (scalar, one) = (Type::tensor([], index), m.scalar(index, 1.0));
    let old = m.unpack(m.cast(m.shape_of(images, Type::int(64)), index), 0, 4, scalar);
    let (batch, height, width, channels) = (old[0], old[1], old[2], old[3]);
    let area = m.mul(height, width);
    let new = m.unpack(size, 0, 2, scalar);
    let new_area = m.mul(new[0], new[1]);
    let new_shape = m.pack([batch, new[0], new[1], channels]);

    let ys = nearest(m, height, new[0], rows);
    let row_starts = m.mul(m.reshape_by(ys, m.pack([new[0], one]), &[rows, 1]), width);
    let xs = nearest(m, width, new[1], columns);
    let pixels = m.add(row_starts, m.reshape_by(xs, m.pack([one, new[1]]), &[1, columns]));
    let pixels = m.reshape_by(pixels, m.reshape(new_area, 64, &[1]), &areas[1..]);

    let flat_sizes = [known[0], areas[0], known[3]];
    let flat = m.reshape_by(images, m.pack([batch, area, channels]), &flat_sizes);
    let picked = m.build(tf::GATHER_V2, [flat, pixels, one]).attr("batch_dims", Attr::i64(0));
    m.replace_with(tf::RESHAPE, [picked.inferred(), new_shape])
}

/// The old position of each new one along an axis. `length` is what is static of `new`.
fn nearest<'a>(m: Match<'a>, old: Val<'a>, new: Val<'a>, length: i64) -> Val<'a> {
    let f32 = Type::f32();
    let [from, to] = [old, new].map(|size| m.cast(size, f32));
    let scale = m.div(from, to);
    let positions = m
        .build(tf::RANGE, [m.scalar(f32, 0.0), to, m.scalar(f32, 1.0)])
        .value(Type::tensor([length], f32));
    m.cast(m.mul(positions, scale), old.element())
}
