//! What a hover says of a value that is spread over devices.

use crate::HoverSection;
use crate::count;
use mlir_analyzer_analysis::placement::Placement;
use mlir_analyzer_analysis::placement::Shard;
use mlir_analyzer_db::FileValue;
use mlir_analyzer_ir::Type;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::verify::AttrOwner;
pub(super) fn add_shard(section: &mut HoverSection, value: FileValue<'_>, ty: Type) {
    let Some(Shard { sharding, ty, devices }) = shard(value, ty) else { return };
    let size = super::data::size(ty).map_or(String::new(), |size| format!(", {size}"));
    section.add("Sharding", [format!("{sharding} over {}", count(devices as usize, "device"))]);
    section.add("On each device", [format!("{ty}{size}")]);
}

/// From where the value is defined, or else from the result of a function that it becomes.
pub(crate) fn shard(value: FileValue<'_>, ty: Type) -> Option<Shard> {
    let owner = value.owner()?;
    let Placement(place) = owner.document().registry().extension("sdy")?;
    let symbols = |name: &str| Some(owner.symbol(name)?.attrs().clone());
    let slot = match value.producer() {
        Some(_) if owner.is_function() => return None,
        Some(_) => AttrOwner::Result(value.position()?),
        None => AttrOwner::Argument(value.position()?),
    };
    place(*owner, slot, ty, &symbols).or_else(|| {
        let function = value.block()?.parent_op().filter(|it| it.is_function())?;
        function.attr("res_attrs")?;
        let end = value.block()?.last().filter(|it| it.has_trait(Trait::Terminator))?;
        let index = end.operands().position(|it| it.binding() == Some(value))?;
        place(*function, AttrOwner::Result(index), ty, &symbols)
    })
}
