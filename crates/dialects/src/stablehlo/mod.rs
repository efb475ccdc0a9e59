//! The `stablehlo` dialect: the portable HLO.

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "stablehlo",
    definitions: || {
        concat!(
            include_str!("stablehlo.dialect"),
            include_str!("../hlo/elements.defs"),
            include_str!("../hlo/ops.defs")
        )
        .replace("HLO.", "stablehlo.")
        .into()
    },
    hooks: &[],
};
