//! The `mhlo` dialect: XLA's own HLO, with the ops that stablehlo leaves out.

mod attrs;
mod verify;

use crate::{Bundle, hlo};

pub(crate) const DIALECT: Bundle = Bundle {
    name: "mhlo",
    definitions: || hlo::definitions("mhlo", include_str!("mhlo.dialect")),
    hooks: &[
        hlo::syntax::register_mhlo,
        hlo::shapes::register_mhlo,
        hlo::verify::register,
        verify::register,
        attrs::register,
    ],
};
