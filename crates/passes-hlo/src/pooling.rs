//! TFLite's pools.

use mlir_analyzer_ir::{Attr, Dense, Type};
use mlir_analyzer_passes_tfl::Tfl;
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Val};

/// How a window moves along the height or the width.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Sweep {
    /// The size of the input, which may be dynamic.
    pub(crate) input: i64,
    pub(crate) window: i64,
    pub(crate) stride: i64,
    pub(crate) padding: [i64; 2],
}

impl Sweep {
    /// What `SAME` would add before and after.
    pub(crate) fn same_padding(self) -> Option<[i64; 2]> {
        let last_start = self.input.checked_sub(1).filter(|&it| it >= 0)?;
        let rest = last_start.checked_rem(self.stride)? + 1;
        let total = self.window.checked_sub(rest)?.max(0);
        Some([total / 2, total - total / 2])
    }
}

/// TFLite's name for the padding, if it has one.
pub(crate) fn padding_name(sweeps: [Sweep; 2]) -> Option<&'static str> {
    if sweeps.iter().all(|sweep| sweep.padding == [0, 0]) {
        return Some("VALID");
    }
    sweeps.iter().all(|sweep| sweep.same_padding() == Some(sweep.padding)).then_some("SAME")
}

pub(crate) fn i32_attr(value: i64) -> Matched<Attr> {
    i32::try_from(value).ok().map(Attr::i32).because("a number does not fit in an i32")
}

pub(crate) fn pool<'a>(
    m: Match<'a>,
    name: &str,
    input: Val<'a>,
    [height, width]: [Sweep; 2],
    padding: &str,
) -> Matched<Building<'a>> {
    Ok(m.unfused(name, [input])
        .attr("filter_height", i32_attr(height.window)?)
        .attr("filter_width", i32_attr(width.window)?)
        .attr("stride_h", i32_attr(height.stride)?)
        .attr("stride_w", i32_attr(width.stride)?)
        .attr("padding", Attr::string(padding)))
}

/// The operand of a `tfl.pad`, in integers of that width.
pub(crate) fn padding_table<'a>(m: Match<'a>, width: u32, pairs: &[[i64; 2]]) -> Val<'a> {
    let ty = Type::tensor([pairs.len() as i64, 2], Type::int(width));
    m.tfl_constant(Dense::from_ints(ty, pairs.iter().flatten().copied()))
}
