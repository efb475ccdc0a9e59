//! The conventions of TensorFlow's ops, which passes of several dialects build.

use mlir_analyzer_ir::{Attr, Dict, NewOp, Op, Type, ValueId};
use mlir_analyzer_rewrite::{Match, Val};

use crate::names::tf;

/// A `tf.Cast` that rounds to the nearest. It may change the shape's precision as well.
pub fn new_cast(value: ValueId, to: Type) -> NewOp {
    NewOp::new(tf::CAST).operands([value]).results([to]).attr("Truncate", Attr::bool(false))
}

/// `value`, cast to `to` if it has another type.
pub fn fitted<'a>(m: Match<'a>, value: Val<'a>, to: Type) -> Val<'a> {
    if value.ty() == to {
        return value;
    }
    m.build(tf::CAST, [value]).attr("Truncate", Attr::bool(false)).value(to)
}

/// The attributes that say where and how an op runs: its device, and those that start with `_`.
pub fn placement(op: Op<'_>) -> Dict {
    let wanted = op.attrs().iter().filter(|(name, _)| name.starts_with('_') || *name == "device");
    wanted.map(|(name, value)| (name, value.clone())).collect()
}
