//! Refusing locations whose aliases expand without bound. They are expanded only to be printed.

use std::collections::HashMap;

use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_ir::{Attr, Code, Location, with_stack};

use crate::Diagnostic;

const MOST_PARTS: usize = 100_000;
const DEEPEST: usize = 1000;

#[derive(Clone, Copy, Default)]
struct Size {
    parts: usize,
    depth: usize,
}

#[derive(Default)]
struct Sizes<'a> {
    unmeasured: HashMap<&'a str, &'a Attr>,
    measured: HashMap<&'a str, Size>,
}

impl<'a> Sizes<'a> {
    fn of_alias(&mut self, name: &'a str) -> Size {
        // Taking the definition out first ends a cycle.
        if let Some(location) = self.unmeasured.remove(name) {
            let size = with_stack(|| self.of(location));
            self.measured.insert(name, size);
        }
        self.measured.get(name).copied().unwrap_or_default()
    }

    fn of(&mut self, location: &'a Attr) -> Size {
        let children = match location.as_location() {
            Some(Location::Alias(name)) => return self.of_alias(name),
            other => other.into_iter().flat_map(Location::children),
        };
        children.fold(Size { parts: 1, depth: 1 }, |size, child| {
            let child = with_stack(|| self.of(child));
            Size {
                parts: size.parts.saturating_add(child.parts),
                depth: size.depth.max(child.depth + 1),
            }
        })
    }
}

/// An error at the first alias that is too large.
pub(super) fn oversized_location(document: &Document, chunk: Chunk) -> Option<Diagnostic> {
    let aliases = || document.aliases_in(chunk.range);
    let written = aliases().filter_map(|(it, _)| Some((&it.name[1..], it.location.as_ref()?)));
    let mut sizes = Sizes { unmeasured: written.collect(), ..Sizes::default() };
    let (_, range) = aliases().find(|(alias, _)| {
        let Size { parts, depth } = sizes.of_alias(&alias.name[1..]);
        parts > MOST_PARTS || depth > DEEPEST
    })?;
    let message = format!("a location has at most {MOST_PARTS} parts, nested {DEEPEST} deep");
    Some(Diagnostic::new(Code::LimitExceeded, range(), message))
}
