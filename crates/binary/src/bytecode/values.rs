//! The table of attributes and types. An entry is decoded when it is first named.

use mlir_analyzer_ir::{Attr, Type, Weights, with_stack};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_syntax::parse_fragment;

use super::cursor::Cursor;
use super::sections::Sections;
use crate::Result;

/// As the text's own limits are.
const DEEPEST_VALUE: usize = 200;
const DEEPEST_LOCATION: usize = 1000;

/// Of an entry's text, with all that it names written out.
#[derive(Clone, Copy, Default)]
struct Size {
    bytes: usize,
    depth: usize,
}

pub(super) struct Values<'a> {
    pub(super) sections: &'a Sections<'a>,
    pub(super) registry: &'a Registry,
    pub(super) weights: Weights,
    /// A type is held as a type attribute.
    decoded: Vec<Option<(Attr, Size)>>,
    /// So far, of the entry that is being decoded.
    size: Size,
    /// The entries that are being decoded.
    pub(super) open: Vec<usize>,
    /// How much more text the entries may stand for.
    pub(super) allowance: usize,
}

impl<'a> Values<'a> {
    pub(super) fn new(
        sections: &'a Sections<'a>,
        registry: &'a Registry,
        weights: Weights,
    ) -> Values<'a> {
        let (decoded, allowance) =
            (vec![None; sections.values.len()], crate::most_text(sections.file.len()));
        Values {
            sections,
            registry,
            weights,
            decoded,
            size: Size::default(),
            open: Vec::new(),
            allowance,
        }
    }

    pub(super) fn attr_at(&mut self, cursor: &Cursor<'_>, index: u64) -> Result<Attr> {
        cursor.entry(&self.decoded[..self.sections.attr_count], index, "attribute")?;
        self.value(index as usize)
    }

    pub(super) fn type_at(&mut self, cursor: &Cursor<'_>, index: u64) -> Result<Type> {
        cursor.entry(&self.decoded[self.sections.attr_count..], index, "type")?;
        self.value(self.sections.attr_count + index as usize)?
            .as_type()
            .ok_or_else(|| cursor.fault("a type is damaged"))
    }

    pub(super) fn attr(&mut self, cursor: &mut Cursor<'_>) -> Result<Attr> {
        let index = cursor.number()?;
        self.attr_at(cursor, index)
    }

    pub(super) fn optional_attr(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<Attr>> {
        let (index, is_present) = cursor.flagged()?;
        is_present.then(|| self.attr_at(cursor, index)).transpose()
    }

    pub(super) fn ty(&mut self, cursor: &mut Cursor<'_>) -> Result<Type> {
        let index = cursor.number()?;
        self.type_at(cursor, index)
    }

    pub(super) fn location(&mut self, cursor: &mut Cursor<'_>) -> Result<Attr> {
        let index = cursor.number()?;
        cursor.entry(&self.decoded[..self.sections.attr_count], index, "attribute")?;
        // An op's location is printed as an alias, however large it is.
        let attr = if self.open.is_empty() {
            self.sized(index as usize)?.0
        } else {
            self.value(index as usize)?
        };
        if attr.as_location().is_some() {
            Ok(attr)
        } else {
            Err(cursor.fault("a location is damaged"))
        }
    }

    pub(super) fn string(&mut self, cursor: &mut Cursor<'_>) -> Result<&'a [u8]> {
        let string = *cursor.indexed(&self.sections.strings, "string")?;
        self.grow(string.len())?;
        self.spend(string.len())?;
        Ok(string)
    }

    /// Counts so many more bytes of text.
    pub(super) fn grow(&mut self, bytes: usize) -> Result<()> {
        self.size.bytes = self.size.bytes.saturating_add(bytes);
        if self.open.is_empty() { self.spend(bytes) } else { Ok(()) }
    }

    /// Takes the size of the entry so far from the allowance, since it is about to be spelled.
    pub(super) fn will_spell(&mut self) -> Result<()> {
        self.spend(self.size.bytes)
    }

    /// The same for an attribute within a location, whose other parts are printed as aliases.
    pub(super) fn spelled_attr(&mut self, cursor: &mut Cursor<'_>) -> Result<Attr> {
        let outer = std::mem::take(&mut self.size.bytes);
        let attr = self.attr(cursor)?;
        self.will_spell()?;
        self.grow(outer).map(|()| attr)
    }

    pub(super) fn spend(&mut self, bytes: usize) -> Result<()> {
        let left = self.allowance.checked_sub(bytes);
        self.allowance = left.ok_or(
            "its attributes and types repeat each other so often that its text would be too large",
        )?;
        Ok(())
    }

    fn sized(&mut self, index: usize) -> Result<(Attr, Size)> {
        self.decoded[index].clone().map_or_else(|| with_stack(|| self.decode(index)), Ok)
    }

    fn value(&mut self, index: usize) -> Result<Attr> {
        let (attr, size) = self.sized(index)?;
        self.size.depth = self.size.depth.max(size.depth + 1);
        self.grow(size.bytes).map(|()| attr)
    }

    fn decode(&mut self, index: usize) -> Result<(Attr, Size)> {
        let (entry, is_type) = (&self.sections.values[index], index >= self.sections.attr_count);
        let mut cursor = entry.bytes.clone();
        let too_deep =
            || entry.bytes.fault("an attribute or a type is nested too deeply, or holds itself");
        if self.open.len() > DEEPEST_LOCATION {
            return Err(too_deep());
        }
        self.open.push(index);
        let outer = std::mem::replace(&mut self.size, Size { bytes: 8, depth: 0 });
        let decoded = if entry.is_encoded {
            self.encoded(entry.dialect, is_type, &mut cursor)
                .and_then(|it| cursor.end().map(|()| it))
        } else {
            let text = std::str::from_utf8(cursor.rest()).ok().and_then(|it| it.strip_suffix('\0'));
            self.size.bytes += cursor.rest().len();
            text.ok_or_else(|| cursor.fault("the text of an attribute or a type is damaged"))
                .and_then(|text| self.parse(text, is_type, &cursor))
        };
        self.open.pop();
        let (size, attr) = (std::mem::replace(&mut self.size, outer), decoded?);
        if size.depth > if attr.as_location().is_some() { DEEPEST_LOCATION } else { DEEPEST_VALUE }
        {
            return Err(too_deep());
        }
        self.decoded[index] = Some((attr.clone(), size));
        Ok((attr, size))
    }

    pub(super) fn parse(&self, text: &str, is_type: bool, cursor: &Cursor<'_>) -> Result<Attr> {
        let parsed = parse_fragment(text, self.registry, |p| {
            if is_type { p.ty().map(Attr::from) } else { p.attr() }
        });
        parsed.ok_or_else(|| {
            let start: String = text.chars().take(200).collect();
            cursor.fault(format_args!(
                "`{start}` is no valid {}",
                if is_type { "type" } else { "attribute" }
            ))
        })
    }
}
