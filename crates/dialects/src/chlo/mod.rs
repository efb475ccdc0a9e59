//! The `chlo` dialect: the client ops that lower to HLO.

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "chlo",
    definitions: || {
        concat!(include_str!("chlo.dialect"), include_str!("../hlo/elements.defs")).into()
    },
    hooks: &[],
};
