//! The `stablehlo` dialect: the portable HLO.

mod verify;

use crate::{Bundle, hlo};

pub(crate) const DIALECT: Bundle = Bundle {
    name: "stablehlo",
    definitions: || hlo::definitions("stablehlo", include_str!("stablehlo.dialect")),
    hooks: &[
        hlo::syntax::register_stablehlo,
        hlo::shapes::register_stablehlo,
        hlo::verify::register,
        verify::register,
    ],
};
