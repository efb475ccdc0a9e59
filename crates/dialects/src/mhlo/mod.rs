//! The `mhlo` dialect: XLA's HLO.

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "mhlo",
    definitions: || {
        concat!(
            include_str!("mhlo.dialect"),
            include_str!("../hlo/elements.defs"),
            include_str!("../hlo/ops.defs")
        )
        .replace("HLO.", "mhlo.")
        .into()
    },
    hooks: &[],
};
