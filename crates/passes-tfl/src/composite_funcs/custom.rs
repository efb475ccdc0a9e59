//! Custom ops, and their options.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, DialectValue, Dict};
use mlir_analyzer_rewrite::{Building, Match, Val};

/// Starts a `tfl.custom`.
pub fn custom_op<'a>(
    m: Match<'a>,
    code: &str,
    options: &[u8],
    operands: impl IntoIterator<Item = Val<'a>>,
) -> Building<'a> {
    let text = format!("tfl<const_bytes : \"0x{:02X}\">", options.iter().format(""));
    m.build("tfl.custom", operands)
        .attr("custom_code", Attr::string(code))
        .attr("custom_option", DialectValue::new("tfl.const_bytes", Dict::default(), text))
}
