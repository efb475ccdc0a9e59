//! The text of a body that was read from a binary file.

use std::fmt::Write;

use mlir_analyzer_analysis::verify_whole;
use mlir_analyzer_ir::{Attr, Body, Diagnostic, Location, Op, with_stack};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_syntax::{PrintOptions, print_as_source};
use rustc_hash::FxHashMap;

/// Locations go to a table at the end, as MLIR's do.
pub(crate) fn text_of(mut body: Body, registry: &Registry) -> String {
    let mut table = LocationTable::default();
    for op in body.walk().map(Op::id).collect::<Vec<_>>() {
        body.set_location(op, body.op(op).location().map(|it| table.alias(it)));
        let blocks = body.op(op).regions().flat_map(|region| region.blocks());
        for argument in blocks.flat_map(|block| block.argument_ids()).copied().collect::<Vec<_>>() {
            body.set_argument_location(
                argument,
                body.value(argument).location().map(|it| table.alias(it)),
            );
        }
    }
    let print = |generic| {
        print_as_source(&body, registry, PrintOptions { generic, ..PrintOptions::default() }).text
    };
    let (custom, faults) = rayon::join(|| print(false), || verify_whole(&body, registry, None));
    // Only the generic form is sure to show all of an op that is not valid.
    let text = if faults.iter().any(Diagnostic::is_error) { print(true) } else { custom };
    text + &table.text
}

#[derive(Default)]
struct LocationTable {
    /// By address, since locations share their parts. Each keeps its location alive.
    aliases: FxHashMap<usize, (Attr, Attr)>,
    text: String,
}

impl LocationTable {
    fn alias(&mut self, location: &Attr) -> Attr {
        let address = std::ptr::from_ref(location.kind()).addr();
        if let Some((_, alias)) = self.aliases.get(&address) {
            return alias.clone();
        }
        let mut inner = |part: &Attr| with_stack(|| self.alias(part));
        let shallow = match location.as_location() {
            None | Some(Location::Unknown) => return location.clone(),
            Some(Location::Name { name, child }) => {
                Location::Name { name: name.clone(), child: child.as_ref().map(inner) }
            }
            Some(Location::CallSite { callee, caller }) => {
                Location::CallSite { callee: inner(callee), caller: inner(caller) }
            }
            Some(Location::Fused { metadata, locations }) => Location::Fused {
                metadata: metadata.clone(),
                locations: locations.iter().map(inner).collect(),
            },
            Some(other) => other.clone(),
        };
        // The printer's own aliases have no underscore.
        let name = format!("loc_{}", self.aliases.len());
        let _ = writeln!(self.text, "#{name} = {}", Attr::from(shallow));
        let alias = Attr::from(Location::Alias(name.into()));
        self.aliases.insert(address, (location.clone(), alias.clone()));
        alias
    }
}
