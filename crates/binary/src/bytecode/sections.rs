//! The tables of a bytecode file, with their entries not yet decoded.

use std::ops::Range;
use std::sync::Arc;

use mlir_analyzer_ir::{Blob, Name};
use smol_str::SmolStr;

use super::cursor::Cursor;
use super::{MAGIC, NEWEST, Resource, ResourceValue, section, since};
use crate::Result;

/// Names are never freed, and none that is real comes near this.
const LONGEST_NAME: usize = 1024;

pub(super) struct Sections<'a> {
    pub(super) file: &'a Arc<Vec<u8>>,
    pub(super) version: u64,
    pub(super) strings: Vec<&'a [u8]>,
    /// Each with whether its writer had a definition of it.
    pub(super) op_names: Vec<(Name, bool)>,
    /// The attributes, and then the types.
    pub(super) values: Vec<Entry<'a>>,
    pub(super) attr_count: usize,
    pub(super) properties: Vec<Cursor<'a>>,
    pub(super) resources: Vec<Resource>,
    /// The keys of the dialects' resources, even of those that have no data.
    pub(super) handles: Vec<SmolStr>,
    pub(super) ir: Cursor<'a>,
}

pub(super) struct Entry<'a> {
    pub(super) dialect: Name,
    /// If not, it is text.
    pub(super) is_encoded: bool,
    pub(super) bytes: Cursor<'a>,
}

impl<'a> Sections<'a> {
    pub(super) fn read(file: &'a Arc<Vec<u8>>, range: Range<usize>) -> Result<Sections<'a>> {
        let mut cursor = Cursor::new(file, range);
        cursor.take(MAGIC.len() as u64)?;
        let version = cursor.number()?;
        if version > NEWEST {
            return Err(format!("it has version {version}, and the newest known is {NEWEST}"));
        }
        // The producer's name.
        while cursor.byte()? != 0 {}
        let mut found: [Option<Cursor<'a>>; 9] = Default::default();
        while !cursor.is_empty() {
            let (kind, contents) = cursor.section()?;
            let place = found.get_mut(usize::from(kind)).filter(|it| it.is_none());
            *place.ok_or_else(|| {
                contents.fault(format_args!("a section of kind {kind} is unknown or repeated"))
            })? = Some(contents.clone());
        }
        let mut take = |kind: u8| {
            found[usize::from(kind)]
                .take()
                .ok_or_else(|| format!("it is cut short: section {kind} is missing"))
        };
        let (strings, ir) = (strings(take(section::STRINGS)?)?, take(section::IR)?);
        let (op_names, values, properties, resources, handles, attr_count) = Default::default();
        let mut sections = Sections {
            file,
            version,
            strings,
            op_names,
            values,
            attr_count,
            properties,
            resources,
            handles,
            ir,
        };
        let dialects = sections.read_dialects(take(section::DIALECTS)?)?;
        sections.read_values(&dialects, take(section::VALUE_SIZES)?, take(section::VALUES)?)?;
        if version >= since::PROPERTIES {
            let mut all = take(section::PROPERTIES)?;
            sections.properties = if all.is_empty() { Vec::new() } else { all.list(Cursor::blob)? };
        }
        if let Ok(sizes) = take(section::RESOURCE_SIZES) {
            sections.read_resources(&dialects, sizes, take(section::RESOURCES)?)?;
        }
        Ok(sections)
    }

    fn name(&self, cursor: &Cursor<'_>, index: u64) -> Result<&'a str> {
        let name = std::str::from_utf8(cursor.entry(&self.strings, index, "string")?).ok();
        name.filter(|it| it.len() <= LONGEST_NAME).ok_or_else(|| cursor.fault("a name is damaged"))
    }

    /// A name, with the flag that it has from version `first` on.
    fn flagged_name(&self, cursor: &mut Cursor<'_>, first: u64) -> Result<(&'a str, bool)> {
        let (index, flag) =
            if self.version >= first { cursor.flagged()? } else { (cursor.number()?, false) };
        Ok((self.name(cursor, index)?, flag))
    }

    fn read_dialects(&mut self, mut cursor: Cursor<'a>) -> Result<Vec<Name>> {
        let dialects = cursor.list(|cursor| {
            let (name, has_version) = self.flagged_name(cursor, since::DIALECT_VERSIONS)?;
            if has_version {
                cursor.section()?;
            }
            Ok(Name::new(name))
        })?;
        if self.version >= since::OPTIONAL_LOCATIONS {
            cursor.number()?;
        }
        while !cursor.is_empty() {
            let dialect = *cursor.indexed(&dialects, "dialect")?;
            for _ in 0..cursor.number()? {
                let (mnemonic, is_defined) = self.flagged_name(&mut cursor, since::PROPERTIES)?;
                self.op_names.push((Name::new(&format!("{dialect}.{mnemonic}")), is_defined));
            }
        }
        Ok(dialects)
    }

    fn read_values(
        &mut self,
        dialects: &[Name],
        mut sizes: Cursor<'a>,
        mut data: Cursor<'a>,
    ) -> Result<()> {
        let (attrs, types) = (sizes.number()?, sizes.number()?);
        while !sizes.is_empty() {
            let dialect = *sizes.indexed(dialects, "dialect")?;
            for _ in 0..sizes.number()? {
                let (size, is_encoded) = sizes.flagged()?;
                self.values.push(Entry { dialect, is_encoded, bytes: data.take(size)? });
            }
        }
        self.attr_count = attrs as usize;
        match attrs.checked_add(types) == Some(self.values.len() as u64) {
            true => Ok(()),
            false => Err(sizes.fault("its attributes and types are miscounted")),
        }
    }

    fn read_resources(
        &mut self,
        dialects: &[Name],
        mut sizes: Cursor<'a>,
        mut data: Cursor<'a>,
    ) -> Result<()> {
        let mut external_groups = sizes.number()?;
        while !sizes.is_empty() {
            let (is_external, index) = (external_groups > 0, sizes.number()?);
            external_groups = external_groups.saturating_sub(1);
            let group = if is_external {
                self.name(&sizes, index)?
            } else {
                sizes.entry(dialects, index, "dialect")?.as_str()
            };
            for _ in 0..sizes.number()? {
                let (key, size, kind) = (sizes.number()?, sizes.number()?, sizes.byte()?);
                let (key, mut entry) = (SmolStr::from(self.name(&sizes, key)?), data.take(size)?);
                self.handles.extend((!is_external).then(|| key.clone()));
                let value = match kind {
                    _ if entry.is_empty() => continue,
                    0 => {
                        let (alignment, length) = (entry.number()?, entry.number()?);
                        entry.align(alignment)?;
                        let blob = Blob {
                            file: self.file.clone(),
                            range: entry.take(length)?.left,
                            is_packed: false,
                        };
                        ResourceValue::Blob(
                            alignment
                                .try_into()
                                .map_err(|_| entry.fault("an alignment is too large"))?,
                            blob,
                        )
                    }
                    1 => ResourceValue::Bool(entry.byte()? != 0),
                    2 => ResourceValue::String(entry.indexed(&self.strings, "string")?.to_vec()),
                    _ => {
                        return Err(
                            sizes.fault(format_args!("a resource is of the unknown kind {kind}"))
                        );
                    }
                };
                self.resources.push(Resource { is_external, group: group.into(), key, value });
            }
        }
        Ok(())
    }
}

/// Their sizes come first, the last one's first. Each ends in a zero.
fn strings<'a>(mut cursor: Cursor<'a>) -> Result<Vec<&'a [u8]>> {
    let sizes = cursor.list(Cursor::number)?;
    let string =
        |&size: &u64| Ok(cursor.take(size)?.rest().split_last().map_or(&[][..], |it| it.1));
    sizes.iter().rev().map(string).collect()
}
