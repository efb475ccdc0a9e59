//! MLIR's bytecode. Every version is read, and the sixth is written.

mod builtin;
mod cursor;
mod dialects;
mod ops;
mod properties;
mod sections;
mod values;
mod write;
mod write_values;

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use mlir_analyzer_ir::display::spell;
use mlir_analyzer_ir::{Blob, Weights, encode_hex};
use mlir_analyzer_semantics::Registry;
use smol_str::SmolStr;

use self::sections::Sections;
use self::values::Values;
pub use self::write::write_bytecode;
use crate::{Decoded, Result};

pub(crate) const MAGIC: &[u8] = b"ML\xEFR";
const PADDING: u8 = 0xCB;

/// The first version with each feature.
mod since {
    pub(super) const DIALECT_VERSIONS: u64 = 1;
    pub(super) const NESTED_SECTIONS: u64 = 2;
    pub(super) const USE_ORDERS: u64 = 3;
    pub(super) const OPTIONAL_LOCATIONS: u64 = 4;
    pub(super) const PROPERTIES: u64 = 5;
    pub(super) const NATIVE_SEGMENTS: u64 = 6;
}
const NEWEST: u64 = 6;

mod section {
    pub(super) const STRINGS: u8 = 0;
    pub(super) const DIALECTS: u8 = 1;
    pub(super) const VALUES: u8 = 2;
    pub(super) const VALUE_SIZES: u8 = 3;
    pub(super) const IR: u8 = 4;
    pub(super) const RESOURCES: u8 = 5;
    pub(super) const RESOURCE_SIZES: u8 = 6;
    pub(super) const PROPERTIES: u8 = 8;
    pub(super) const IS_ALIGNED: u8 = 0x80;
}

/// The bits that say which parts an op has.
mod has {
    pub(super) const ATTRS: u8 = 1;
    pub(super) const RESULTS: u8 = 2;
    pub(super) const OPERANDS: u8 = 4;
    pub(super) const SUCCESSORS: u8 = 8;
    pub(super) const REGIONS: u8 = 16;
    pub(super) const USE_ORDERS: u8 = 32;
    pub(super) const PROPERTIES: u8 = 64;
}

/// An entry of the `{-# ... #-}` section.
#[derive(Clone, Debug)]
pub struct Resource {
    /// Whether it belongs to a tool, and not to a dialect.
    pub is_external: bool,
    pub group: SmolStr,
    pub key: SmolStr,
    pub value: ResourceValue,
}

#[derive(Clone, Debug)]
pub enum ResourceValue {
    /// With its alignment.
    Blob(u32, Blob),
    Bool(bool),
    String(Vec<u8>),
}

impl Resource {
    /// Whether `dense_resource` can name it.
    pub fn is_builtin(&self) -> bool {
        !self.is_external && self.group == "builtin"
    }

    /// The whole section. Each group's entries must be neighbours, and the dialects' come first.
    pub fn section(all: &[Resource]) -> String {
        let mut text = String::new();
        for (index, section) in all.chunk_by(|a, b| a.is_external == b.is_external).enumerate() {
            let kind = if section[0].is_external { "external" } else { "dialect" };
            let _ = writeln!(
                text,
                "{}  {kind}_resources: {{",
                if index == 0 { "\n{-#\n" } else { ",\n" }
            );
            for (index, group) in section.chunk_by(|a, b| a.group == b.group).enumerate() {
                let _ = write!(
                    text,
                    "{}    {}: {{",
                    if index == 0 { "" } else { ",\n" },
                    spell(|it| it.keyword_or_string(&group[0].group))
                );
                for (index, entry) in group.iter().enumerate() {
                    let _ = write!(
                        text,
                        "{}\n      {}: ",
                        if index == 0 { "" } else { "," },
                        spell(|it| it.keyword_or_string(&entry.key))
                    );
                    entry.value.spell(&mut text);
                }
                text += "\n    }";
            }
            text += "\n  }";
        }
        text + if all.is_empty() { "" } else { "\n#-}\n" }
    }
}

impl ResourceValue {
    /// About as long as it is in a text.
    pub fn text_length(&self) -> usize {
        match self {
            ResourceValue::Blob(_, blob) => 2 * blob.range.len() + 12,
            ResourceValue::Bool(_) => 0,
            ResourceValue::String(bytes) => bytes.len() + 2,
        }
    }
    fn spell(&self, text: &mut String) {
        match self {
            ResourceValue::Blob(alignment, blob) => {
                *text += "\"0x";
                encode_hex(&alignment.to_le_bytes(), text);
                encode_hex(blob.bytes(), text);
                *text += "\"";
            }
            ResourceValue::Bool(value) => *text += &value.to_string(),
            ResourceValue::String(bytes) => *text += &spell(|it| it.string(bytes)),
        }
    }
}

/// The bytecode that lies in `range` of `file`.
pub(crate) fn read(
    file: &Arc<Vec<u8>>,
    range: Range<usize>,
    registry: &Registry,
) -> Result<Decoded> {
    let sections = Sections::read(file, range)?;
    let (mut weights, mut spelled) = (Weights::default(), Vec::new());
    for resource in &sections.resources {
        match &resource.value {
            ResourceValue::Blob(alignment, blob) if resource.is_builtin() => {
                weights.resources.insert(resource.key.clone(), (*alignment, blob.clone()));
            }
            _ => spelled.push(resource.clone()),
        }
    }
    let mut values = Values::new(&sections, registry, weights);
    let body = ops::read(&mut values)?;
    let spelled = spelled.into_iter().sorted_by_key(|it| it.is_external).collect_vec();
    Ok(Decoded {
        text: crate::text::text_of(body, registry) + &Resource::section(&spelled),
        weights: values.weights,
        located: None,
    })
}
