//! What stablehlo, mhlo and chlo share: definitions, syntax, shape rules and verifiers.

pub mod numbers;
pub(crate) mod shapes;
pub(crate) mod syntax;
pub(crate) mod verify;

use std::borrow::Cow;

/// The constraints on element types.
pub(crate) const ELEMENTS: &str = include_str!("elements.defs");

/// The definitions of stablehlo or mhlo: its own, and those that the two share.
pub(crate) fn definitions(dialect: &str, own: &str) -> Cow<'static, str> {
    [own, ELEMENTS, &include_str!("ops.defs").replace("HLO", dialect)].concat().into()
}
