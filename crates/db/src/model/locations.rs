//! The places in a program that ops were made from.

use mlir_analyzer_ir::{Attr, Location};
use mlir_analyzer_syntax::AliasValue;

use crate::{Chunk, Document, FileOp};

/// How many parts of a location are looked at, since its aliases may form a cycle.
const MOST_STEPS: usize = 200;

impl Document {
    /// The files and the names in a location, in order, through any aliases.
    pub fn location_parts(&self, chunk: Chunk, location: &Attr) -> Vec<Location> {
        let (mut found, mut pending) = (Vec::new(), vec![location.clone()]);
        for _ in 0..MOST_STEPS {
            let Some(next) = pending.pop() else { break };
            match next.as_location() {
                Some(Location::Alias(name)) => {
                    if let Some(AliasValue::Attr(it)) = self.alias_value(chunk, &format!("#{name}"))
                    {
                        pending.push(it);
                    }
                }
                Some(other) => {
                    found.extend(
                        matches!(other, Location::File { .. } | Location::Name { .. })
                            .then(|| other.clone()),
                    );
                    let first = pending.len();
                    pending.extend(other.children().take(MOST_STEPS).cloned());
                    pending[first..].reverse();
                }
                None => {}
            }
        }
        found
    }
}

impl FileOp<'_> {
    /// An op that another implies has that one's.
    pub fn location_parts(self) -> Vec<Location> {
        let implying = || self.ir.parent().filter(|_| !self.is_written())?.location();
        let parts =
            |location| self.document.location_parts(self.document.chunk_of(self.segment), location);
        self.location().or_else(implying).map_or(Vec::new(), parts)
    }

    /// Each name, and each file as `path`, `path:line` and `path:line:column`.
    pub(crate) fn location_texts(self) -> Vec<String> {
        let texts = |part| match part {
            Location::File { path, start: (line, column), .. } => {
                let path = String::from_utf8_lossy(&path);
                vec![format!("{path}:{line}:{column}"), format!("{path}:{line}"), path.into()]
            }
            Location::Name { name, .. } => vec![String::from_utf8_lossy(&name).into()],
            _ => Vec::new(),
        };
        self.location_parts().into_iter().flat_map(texts).collect()
    }
}
