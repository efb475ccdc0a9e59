//! What a chunk has besides its ops: aliases and resources.

use std::sync::Arc;

use mlir_analyzer_ir::Body;
use mlir_analyzer_syntax::{AliasDefinition, AliasValue, Resource, Source, TextRange, TextSize};

use crate::aliases::{alias, alias_owners};
use crate::document::{Chunk, Document};
use crate::parse::with_source;

impl Document {
    /// The aliases that `range` defines, which starts and ends with a chunk. Each has its name's range.
    pub fn aliases_in(
        &self,
        range: TextRange,
    ) -> impl Iterator<Item = (&AliasDefinition, impl Fn() -> TextRange)> {
        self.segments_in(range).flat_map(move |segment| {
            let own = self.parsed(segment).aliases.iter();
            own.map(move |it| (it, move || self.absolute(segment, it.range)))
        })
    }

    /// With their `#` or `!`, in no particular order.
    pub fn alias_names(&self, chunk: Chunk) -> impl Iterator<Item = &str> {
        alias_owners(self.db(), chunk.root).keys().map(|name| name.as_str())
    }

    fn alias_definition(&self, chunk: Chunk, name: &str) -> Option<(&AliasDefinition, TextRange)> {
        let owner = *alias_owners(self.db(), chunk.root).get(name)?;
        let definition = self.parsed(owner).aliases.iter().find(|alias| alias.name == name)?;
        Some((definition, self.absolute(owner, definition.range)))
    }

    /// Where an alias is defined. `name` has its `#` or `!`.
    pub fn alias_range(&self, chunk: Chunk, name: &str) -> Option<TextRange> {
        self.alias_definition(chunk, name).map(|(_, range)| range)
    }

    /// What an alias stands for; for a location, what its own definition says.
    pub fn alias_value(&self, chunk: Chunk, name: &str) -> Option<AliasValue> {
        match self.alias_definition(chunk, name).and_then(|(it, _)| it.location.clone()) {
            Some(location) => Some(AliasValue::Attr(location)),
            None => Some(alias(self.db(), chunk.root, name.into())?.value),
        }
    }

    /// Each with the range of its value.
    pub fn resources(&self, chunk: Chunk) -> impl Iterator<Item = (&Resource, TextRange)> {
        self.segments_in(chunk.range).flat_map(move |segment| {
            let own = self.parsed(segment).resources.iter();
            own.map(move |it| (it, self.absolute(segment, it.value)))
        })
    }

    /// From its first alias or op to its last, or to the end of its resources.
    pub fn code_range(&self, chunk: Chunk) -> Option<TextRange> {
        let parts = self.segments_in(chunk.range).flat_map(|segment| {
            let parsed = self.parsed(segment);
            let ops = parsed.body.top().ops().filter(|op| op.as_hole().is_none());
            let own = ops.map(|op| parsed.map.op(op.id()));
            let own = own.chain(parsed.aliases.iter().map(|it| it.range));
            let own = own.chain(parsed.resource_sections.iter().copied());
            own.map(move |it| self.absolute(segment, it))
        });
        parts.reduce(TextRange::cover)
    }

    /// The ops of `text` as they would be read at `offset`, if it has no syntax error.
    pub fn parse_at(&self, offset: TextSize, text: &str) -> Option<Body> {
        let text: Arc<str> = text.into();
        let parsed = with_source(self.db(), self.segment_at(offset).0, |source| {
            Source { text: &text, holes: &[], repairs: &[], ..source }.parse()
        });
        if parsed.diagnostics.iter().any(|it| it.is_error()) {
            return None;
        }
        let mut body = Arc::unwrap_or_clone(parsed.body);
        body.bind_imports();
        Some(body)
    }
}
