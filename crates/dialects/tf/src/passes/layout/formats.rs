//! Changing the data format of one op.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss};

use crate::passes::builders::permuted;

/// The transpose that takes a tensor in the other format to `format`.
pub(super) fn order_into(format: &str) -> Option<[i64; 4]> {
    match format {
        "NCHW" => Some([0, 3, 1, 2]),
        "NHWC" => Some([0, 2, 3, 1]),
        _ => None,
    }
}

pub(super) fn other_format(format: &str) -> &'static str {
    if format == "NHWC" { "NCHW" } else { "NHWC" }
}

/// Sets the attributes for `format`. With `spells_defaults`, those that the op leaves out too.
pub(super) fn set_format(m: Match<'_>, format: &str, spells_defaults: bool) -> Matched {
    let order = order_into(format).or_unrelated()?;
    for (name, width) in [("strides", 1), ("dilations", 1), ("ksize", 1), ("explicit_paddings", 2)]
    {
        let Ok(mut list) = m.ints(name) else { continue };
        if !list.is_empty() {
            let entries = permuted(&list.chunks(width).collect::<Vec<_>>(), &order);
            list = entries.because(&format!("`{name}` is not for four dimensions"))?.concat();
        }
        if spells_defaults || m.op.attr(name).is_some() {
            m.set_attr(name, Attr::i64_list(list))?;
        }
    }
    m.set_attr("data_format", Attr::string(format))
}
