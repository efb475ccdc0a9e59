//! The `check` dialect: the assertions of StableHLO's interpreter tests.

use crate::{Bundle, Hooks};

pub(crate) const DIALECT: Bundle = Bundle {
    name: "check",
    definitions: || include_str!("check.dialect").into(),
    hooks: &[register],
};

fn register(hooks: &mut Hooks) {
    hooks.syntax(
        "expect_eq expect_eq_const expect_almost_eq expect_almost_eq_const",
        // IREE's ops of these names start with a bracket.
        |p, state| if p.at("(") || p.at("<") { Err(p.give_up()) } else { p.format(state) },
        |p, op| p.format(op),
    );
}
