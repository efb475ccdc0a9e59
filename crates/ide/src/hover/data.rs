//! What a hover says of types and constants.

use itertools::{Itertools, MinMaxResult};
use mlir_analyzer_ir::display::spell;
use mlir_analyzer_ir::{Attr, Dense, Type};
use mlir_analyzer_semantics::types::{Uniform, stored_width};

use super::HoverSection;

const FIRST_ELEMENTS: usize = 8;
/// The least and the greatest are looked for among this many.
const MOST_COMPARED: usize = 1 << 22;

/// An attribute without the elements of a large constant, whose spelling would take long.
pub(crate) fn brief(attr: &Attr) -> String {
    match attr.as_dense() {
        Some(dense) if dense.len() > FIRST_ELEMENTS => format!("dense<...> : {}", dense.ty()),
        _ => attr.to_string(),
    }
}

/// To six significant digits.
fn real(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    format!("{rounded:?}")
}

fn bytes(count: u128) -> String {
    let units = ["KiB", "MiB", "GiB", "TiB"].into_iter().zip(1..);
    let scaled = units.map(|(unit, power)| (unit, count as f64 / 1024f64.powi(power)));
    match scaled.take_while(|&(_, amount)| amount >= 1.0).last() {
        Some((unit, amount)) => format!("{amount:.1} {unit}"),
        None => format!("{count} B"),
    }
}

pub(super) fn size(ty: Type) -> Option<String> {
    ty.element_count().zip(stored_width(ty)).map(|(count, width)| {
        let elements = mlir_analyzer_ir::count(count as usize, "element");
        format!("{}, {elements}", bytes(count as u128 * u128::from(width.div_ceil(8))))
    })
}

/// Its size in memory, and the real numbers that a quantized type can hold.
pub(super) fn add_type(section: &mut HoverSection, ty: Type) {
    section.add("Size", size(ty));
    section.add("Real range", Uniform::of(ty).and_then(|it| real_range(&it)));
}

fn real_range(uniform: &Uniform) -> Option<String> {
    let end = |stored: i64| {
        let channels = uniform.scales.iter().zip(&uniform.zero_points);
        channels.map(move |(scale, &zero_point)| (stored as f64 - zero_point as f64) * scale)
    };
    let (low, high) = (end(uniform.min).reduce(f64::min)?, end(uniform.max).reduce(f64::max)?);
    let steps = match uniform.scales.iter().copied().minmax() {
        MinMaxResult::MinMax(least, most) => format!("{} to {}", real(least), real(most)),
        other => real(other.into_option()?.0),
    };
    Some(format!("[{}, {}] in steps of {steps}", real(low), real(high)))
}

fn element(dense: &Dense, index: usize) -> String {
    let scalar = |at| match (dense.int(at), dense.float(at)) {
        (Some(value), _) if dense.ty().element().is_int(1) => (value != 0).to_string(),
        (Some(value), _) => value.to_string(),
        (_, value) => value.map_or("?".into(), real),
    };
    match dense.strings() {
        Some(all) => spell(|it| it.string(all.get(index).or(all.first()).map_or(&[], |it| it))),
        None if dense.ty().element().as_complex().is_some() => {
            format!("({}, {})", scalar(2 * index), scalar(2 * index + 1))
        }
        None => scalar(index),
    }
}

/// The first elements of a dense constant, and the least and the greatest.
pub(super) fn add_constant(section: &mut HoverSection, attr: &Attr) {
    let Some(dense) = attr.as_dense().filter(|dense| !dense.is_empty()) else { return };
    if dense.is_splat() {
        let words = if dense.len() == 1 { "Value" } else { "Every element" };
        return section.add(words, [element(dense, 0)]);
    }
    let first = (0..dense.len().min(FIRST_ELEMENTS)).map(|index| element(dense, index)).join(", ");
    let rest = if dense.len() > FIRST_ELEMENTS { ", …" } else { "" };
    section.add("Elements", [format!("[{first}{rest}]")]);
    if dense.ty().element().as_complex().is_some() {
        return;
    }
    let compared = dense.len().min(MOST_COMPARED);
    let number = |index| dense.float(index).or_else(|| Some(dense.int(index)? as f64));
    let numbers = (0..compared).map_while(|index| Some((number(index)?, index)));
    let ends = numbers.filter(|(value, _)| !value.is_nan()).minmax().into_option();
    let part =
        if compared < dense.len() { format!(" in the first {compared}") } else { String::new() };
    let show = |((_, least), (_, most))| {
        format!("{}, {}{part}", element(dense, least), element(dense, most))
    };
    section.add("Min, max", ends.map(show));
}
