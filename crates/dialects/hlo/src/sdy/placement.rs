//! The part of a value that each device holds.

use crate::sdy::Mesh;
use crate::sdy::Sharding;
use crate::sdy::sharding::manual_axes;
use mlir_analyzer_analysis::placement::Shard;
use mlir_analyzer_analysis::placement::Symbols;
use mlir_analyzer_ir::Attr;
use mlir_analyzer_ir::DYNAMIC;
use mlir_analyzer_ir::Op;
use mlir_analyzer_ir::Type;
use mlir_analyzer_semantics::verify::AttrOwner;
pub(super) fn shard(op: Op<'_>, slot: AttrOwner, ty: Type, symbols: Symbols<'_>) -> Option<Shard> {
    let attr = sharding_of(op, slot)?;
    let sharding = Sharding::of(attr)?;
    let named = || Mesh::of(symbols(sharding.mesh.as_symbol()?)?.get("mesh")?);
    let mesh = Mesh::of(&sharding.mesh).or_else(named)?;
    // The argument of a manual computation is already cut along the manual axes.
    let cut = if matches!(slot, AttrOwner::Argument(_)) { manual_axes(op) } else { Vec::new() };
    let mut shape = ty.shape().filter(|it| it.len() == sharding.dims.len())?.to_vec();
    for (size, axes) in shape.iter_mut().zip(&sharding.dims).filter(|it| *it.0 != DYNAMIC) {
        let shards = mesh.shards(axes.iter().filter(|axis| !axis.is_among(&cut)))?;
        *size = size
            .cast_unsigned()
            .div_ceil(u64::try_from(shards).ok().filter(|&it| it > 0)?)
            .cast_signed();
    }
    let devices = mesh.device_count().filter(|_| !mesh.axes.is_empty())?;
    Some(Shard {
        sharding: attr.as_dialect()?.stripped().into(),
        ty: ty.with_shape(shape),
        devices,
    })
}

fn sharding_of(op: Op<'_>, slot: AttrOwner) -> Option<&Attr> {
    let listed = |name, index: usize| op.attr(name)?.param("shardings")?.as_array()?.get(index);
    let attached =
        |name, index: usize| op.attr(name)?.as_array()?.get(index)?.as_dict()?.get("sdy.sharding");
    match slot {
        AttrOwner::Argument(index) => {
            listed("in_shardings", index).or_else(|| attached("arg_attrs", index))
        }
        AttrOwner::Result(index) => listed("out_shardings", index)
            .or_else(|| listed("sdy.sharding", index))
            .or_else(|| attached("res_attrs", index))
            .or_else(|| op.attr("sharding").or(op.attr("out_sharding"))),
        AttrOwner::Op => None,
    }
}
