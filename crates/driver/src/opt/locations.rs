//! Giving ops and arguments the locations that upstream's parser would.

use std::collections::HashMap;

use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_ir::{Anchor, Attr, Body, Location, NewOp, Op, Place, with_stack};
use mlir_analyzer_syntax::is_one_module;

fn wrap_in_module(body: &mut Body, location: Attr) {
    let (region, block) = (body.new_region(), body.new_block());
    body.append_block(region, block);
    while let Some(op) = body.top().first().map(Op::id) {
        body.move_op(op, Place::End(block));
    }
    let module = NewOp { location: Some(location), ..NewOp::new("builtin.module").region(region) };
    body.insert(Place::End(body.top().id()), module);
}

pub(super) struct Locations<'a> {
    document: &'a Document,
    path: &'a str,
    written: HashMap<&'a str, &'a Attr>,
    resolved: HashMap<&'a str, Attr>,
}

impl<'a> Locations<'a> {
    /// `path` is the file's name in the locations of ops that have none.
    pub(super) fn new(document: &'a Document, chunk: Chunk, path: &'a str) -> Locations<'a> {
        let aliases = document.aliases_in(chunk.range).map(|(alias, _)| alias);
        let written = aliases
            .filter_map(|alias| Some((&alias.name[1..], alias.location.as_ref()?)))
            .collect();
        Locations { document, path, written, resolved: HashMap::new() }
    }

    pub(super) fn complete(&mut self, body: &mut Body) {
        for op in body.walk().map(Op::id).collect::<Vec<_>>() {
            let location = self.of(body, body.op(op).location(), body.op(op).into());
            body.set_location(op, location);
            let blocks = body.op(op).regions().flat_map(|region| region.blocks());
            for argument in
                blocks.flat_map(|block| block.argument_ids()).copied().collect::<Vec<_>>()
            {
                let location =
                    self.of(body, body.value(argument).location(), body.value(argument).into());
                body.set_argument_location(argument, location);
            }
        }
        if !is_one_module(body) {
            let location =
                Location::File { path: self.path.as_bytes().into(), start: (0, 0), end: (0, 0) };
            wrap_in_module(body, location.into());
        }
    }

    fn of(&mut self, body: &Body, written: Option<&Attr>, anchor: Anchor) -> Option<Attr> {
        if let Some(written) = written {
            return Some(self.resolve(written));
        }
        let at = self.document.line_column(self.document.source_range(body, anchor)?.start());
        let start = (at.line as u32 + 1, at.column as u32 + 1);
        Some(Location::File { path: self.path.as_bytes().into(), start, end: start }.into())
    }

    /// What an alias stands for, with the aliases in it expanded.
    pub(super) fn of_alias(&mut self, name: &str) -> Option<Attr> {
        let is_known = self.written.contains_key(name) || self.resolved.contains_key(name);
        is_known.then(|| self.resolve(&Location::Alias(name.into()).into()))
    }

    fn resolve(&mut self, location: &Attr) -> Attr {
        let mut inner = |location: &Attr| with_stack(|| self.resolve(location));
        match location.as_location() {
            Some(Location::Name { name, child }) => {
                let child = child
                    .as_ref()
                    .map(inner)
                    .filter(|child| child.as_location() != Some(&Location::Unknown));
                Location::Name { name: name.clone(), child }.into()
            }
            Some(Location::CallSite { callee, caller }) => {
                Location::CallSite { callee: inner(callee), caller: inner(caller) }.into()
            }
            Some(Location::Fused { metadata, locations }) => {
                Location::fuse(metadata.clone(), locations.iter().map(inner))
            }
            Some(Location::Alias(name)) => {
                // Taking the definition out first ends a cycle.
                if let Some((name, written)) = self.written.remove_entry(name.as_str()) {
                    let resolved = with_stack(|| self.resolve(written));
                    self.resolved.insert(name, resolved);
                }
                self.resolved
                    .get(name.as_str())
                    .cloned()
                    .unwrap_or_else(|| Location::Unknown.into())
            }
            _ => location.clone(),
        }
    }
}
