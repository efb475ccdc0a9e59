//! StableHLO, MHLO, CHLO, VHLO, Shardy, and the assertions of their tests.

pub mod numbers;
mod ops;
pub mod passes;
pub mod sdy;
mod syntax;
mod vhlo;

use std::borrow::Cow;

use mlir_analyzer_rewrite::Family;
use mlir_analyzer_semantics::Bundle;

/// A constant for the name of each op, by its dialect.
pub mod names {
    include!(concat!(env!("OUT_DIR"), "/names.rs"));
}

pub const FAMILY: Family = Family {
    dialects: DIALECTS,
    passes: passes::PASSES,
    folds: &[&passes::simplify::MHLO_FOLDS],
    canonical: &[&passes::simplify::MHLO_CANONICAL],
    ..Family::EMPTY
};

const DIALECTS: &[Bundle] = &[
    Bundle {
        name: "stablehlo",
        definitions: || with_shared("stablehlo", include_str!("../definitions/stablehlo.dialect")),
        hooks: &[syntax::register_stablehlo, ops::register, ops::all::register_portable],
    },
    Bundle {
        name: "mhlo",
        definitions: || with_shared("mhlo", include_str!("../definitions/mhlo.dialect")),
        hooks: &[
            syntax::register_mhlo,
            ops::register,
            ops::attrs::register,
            ops::all::register_mhlo,
        ],
    },
    Bundle {
        name: "chlo",
        definitions: || [include_str!("../definitions/chlo.dialect"), ELEMENTS].concat().into(),
        hooks: &[syntax::register_chlo, ops::chlo::register, ops::all::register_portable],
    },
    Bundle {
        name: "sdy",
        definitions: || include_str!("../definitions/sdy.dialect").into(),
        hooks: &[sdy::register],
    },
    Bundle {
        name: "vhlo",
        definitions: || "version 1\ndialect vhlo\n".into(),
        hooks: &[vhlo::register],
    },
    Bundle {
        name: "check",
        definitions: || include_str!("../definitions/check.dialect").into(),
        hooks: &[ops::check::register],
    },
];

/// The constraints on element types.
const ELEMENTS: &str = include_str!("../definitions/elements.defs");

/// A dialect's own definitions, and those that `stablehlo` and `mhlo` share.
fn with_shared(dialect: &str, own: &str) -> Cow<'static, str> {
    [own, ELEMENTS, &include_str!("../definitions/ops.defs").replace("HLO", dialect)]
        .concat()
        .into()
}
