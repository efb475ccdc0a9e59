//! What a hover says of a value.

use itertools::Itertools;
use mlir_analyzer_analysis::deadness::Length;
use mlir_analyzer_db::FileValue;
use mlir_analyzer_driver::ValueShape;
use mlir_analyzer_ir::Attr;

use super::folded::folded;
use super::{HoverSection, data};

/// Uses are counted up to this, so that an argument of a huge function is described at once.
const MOST_USES: usize = 100;
const MOST_USERS: usize = 4;

pub(super) fn describe(mention: FileValue<'_>) -> HoverSection {
    let definition = mention.definition();
    let value = definition.unwrap_or(mention);
    let written = [value.ty(), mention.ty()].into_iter().find(|ty| !ty.is_unknown());
    let mut section = HoverSection::new(format!("%{}", value.name()));
    section.heading.extend(written.map(|ty| format!(": {ty}")));
    if definition.is_none() {
        return section;
    }
    let fact = value.fact();
    let constant = folded(value);
    if let Some(mut shape) = ValueShape::new(value) {
        shape.elements.take_if(|_| constant.is_some());
        section.add("Inferred", shape.is_refined.then(|| shape.ty.clone()));
        section.add("Known", shape.remarks());
    }
    match &constant {
        Some(constant) if constant.as_dense().is_some() => {
            data::add_constant(&mut section, constant)
        }
        other => section.add("Value", other.as_ref().map(Attr::to_string)),
    }
    data::add_type(&mut section, fact.refined_type());
    super::shard::add_shard(&mut section, value, fact.refined_type());
    section.add("Live when", value.live_when(Length::Readable));
    section.add("Uses", [uses(value)]);
    section
}

fn uses(value: FileValue<'_>) -> String {
    let users = value.direct_uses().take(MOST_USES + 1).map(|(op, _)| op.name());
    let users: Vec<_> = users.collect();
    let mut names = users.iter().unique();
    let first = names.by_ref().take(MOST_USERS).join(", ");
    let rest = if names.next().is_some() { ", …" } else { "" };
    match users.len() {
        0 => "none".into(),
        count @ ..=MOST_USES => format!("{count}, by {first}{rest}"),
        _ => format!("over {MOST_USES}, by {first}{rest}"),
    }
}
