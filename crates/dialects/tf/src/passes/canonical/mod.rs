//! The folds and canonical forms of TensorFlow's dialects.

pub(crate) mod algebra;
pub(crate) mod concat;
pub(crate) mod control;
pub(crate) mod executor;
pub(crate) mod shapes;
pub(crate) mod versions;

use mlir_analyzer_ir::{Dense, Type};
use mlir_analyzer_rewrite::{Building, Match, Patterns, Val};

use super::conventions::placement;
use crate::names::tf;

pub(crate) static CANONICAL: Patterns = Patterns::new(&[
    algebra::CANONICAL,
    concat::CANONICAL,
    control::CANONICAL,
    executor::CANONICAL,
    shapes::CANONICAL,
    versions::CANONICAL,
]);

/// Starts an op that stands for `old`, and so runs where and how that does.
fn heir<'a>(
    old: Match<'a>,
    name: &str,
    operands: impl IntoIterator<Item = Val<'a>>,
) -> Building<'a> {
    old.build(name, operands).attrs(&placement(old.op))
}

pub(crate) fn constant(m: Match<'_>, value: Dense) -> Val<'_> {
    m.constant(tf::CONST, value)
}

fn scalar_i32(m: Match<'_>, value: i32) -> Val<'_> {
    constant(m, Dense::scalar(Type::int(32), value.into()))
}
