//! TFLite's pools.

use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::sizes::same_padding;
use mlir_analyzer_rewrite::{Building, Match, Matched, Val};

use super::builders::{Tfl, i32_attr};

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
        same_padding(self.input, self.window, self.stride)
    }
}

/// TFLite's name for the padding, if it has one.
pub(crate) fn padding_name(sweeps: [Sweep; 2]) -> Option<&'static str> {
    if sweeps.iter().all(|sweep| sweep.padding == [0, 0]) {
        return Some("VALID");
    }
    sweeps.iter().all(|sweep| sweep.same_padding() == Some(sweep.padding)).then_some("SAME")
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
    m.tfl_constant(m.indices(ty, pairs.iter().flatten().copied()))
}
