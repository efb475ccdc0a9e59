//! The folds and canonical forms of TensorFlow's dialects.

pub(crate) mod algebra;
pub(crate) mod concat;
pub(crate) mod control;
pub(crate) mod executor;
pub(crate) mod folds;
pub(crate) mod shapes;
pub(crate) mod versions;

use mlir_analyzer_ir::{Attr, Dense, Dict, Type};
use mlir_analyzer_rewrite::{Building, Match, Val};

/// Starts an op that stands for `old`, so it has that op's device and its attributes that start
/// with `_`, which say where and how it runs.
fn heir<'a>(
    old: Match<'a>,
    name: &str,
    operands: impl IntoIterator<Item = Val<'a>>,
) -> Building<'a> {
    let inherited =
        old.op.attrs().iter().filter(|(name, _)| *name == "device" || name.starts_with('_'));
    let mut attrs = Dict::default();
    attrs.extend(inherited.map(|(name, value)| (name, value.clone())));
    old.build(name, operands).attrs(&attrs)
}

fn constant(m: Match<'_>, value: Dense) -> Val<'_> {
    m.constant("tf.Const", value)
}

fn scalar_i32(m: Match<'_>, value: i32) -> Val<'_> {
    constant(m, Dense::scalar(Type::int(32), value.into()))
}

/// `value`, cast to `ty` if it has another.
fn cast<'a>(m: Match<'a>, value: Val<'a>, ty: Type) -> Val<'a> {
    if value.ty() == ty {
        return value;
    }
    m.build("tf.Cast", [value]).attr("Truncate", Attr::bool(false)).value(ty)
}
