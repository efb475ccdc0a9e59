//! Running a pipeline on a whole file and printing the result, as `mlir-opt` does.

use std::collections::HashMap;
use std::slice::Chunks;

use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_ir::display::spell;
use mlir_analyzer_ir::{Attr, Body, Location, NewOp, Op, Place, Severity, with_stack};
use mlir_analyzer_rewrite::Step;
use mlir_analyzer_syntax::{PrintOptions, Resource, TextRange, is_one_module, print_module};

use crate::Diagnostic;
use crate::location_limits::oversized_location;

#[derive(Debug)]
pub struct Optimized {
    /// A chunk that has an error is empty.
    pub text: String,
    /// Only those that upstream would give too.
    pub diagnostics: Vec<Diagnostic>,
}

/// What [`optimize_in_stages`] has just finished.
#[derive(Clone, Copy)]
pub enum Stage<'a> {
    Loading,
    Pass { step: &'a Step, body: &'a Body, has_failed: bool },
    Printing,
}

/// `path` is the file's name in the locations of ops that have none.
pub fn optimize(
    document: &Document,
    path: &str,
    steps: &[Step],
    options: PrintOptions,
) -> Optimized {
    run(document, path, steps.chunks(usize::MAX), options, |_| {})
}

/// The same, but each pass is through with all functions before the next starts, which is slower.
pub fn optimize_in_stages(
    document: &Document,
    path: &str,
    steps: &[Step],
    options: PrintOptions,
    finished: impl FnMut(Stage<'_>),
) -> Optimized {
    run(document, path, steps.chunks(1), options, finished)
}

/// An entry of the log that `--mlir-print-ir-after-all` writes.
pub fn dump_after(
    document: &Document,
    step: &Step,
    body: &Body,
    has_failed: bool,
    options: PrintOptions,
) -> String {
    // Only the generic form is sure to read back if the IR is not valid.
    let options = PrintOptions { generic: options.generic || has_failed, ..options };
    let text = print_module(body, document.registry(), options).text;
    let (name, failure) = (step.info().name, if has_failed { " Failed" } else { "" });
    format!("// -----// IR Dump After {name}{failure} ({name}) //----- //\n{text}\n")
}

fn run(
    document: &Document,
    path: &str,
    batches: Chunks<'_, Step>,
    options: PrintOptions,
    mut finished: impl FnMut(Stage<'_>),
) -> Optimized {
    let is_error = |diagnostic: &Diagnostic| diagnostic.severity == Severity::Error;
    let mut diagnostics = document.load_diagnostics();
    diagnostics.retain(is_error);
    let error_offsets: Vec<_> = diagnostics.iter().map(|error| error.at.start()).collect();
    let mut text = String::new();
    for (index, chunk) in document.chunks().into_iter().enumerate() {
        text.push_str(if index > 0 { "// -----\n" } else { "" });
        let next_error = error_offsets
            .get(error_offsets.partition_point(|&offset| offset < chunk.range.start()));
        if next_error.is_some_and(|&offset| {
            offset < chunk.range.end() || chunk.range.end() == document.len()
        }) {
            continue;
        }
        if let Some(error) =
            options.debug_info.then(|| oversized_location(document, chunk)).flatten()
        {
            diagnostics.push(error);
            continue;
        }
        let mut rewrite = document.start_rewrite(chunk);
        finished(Stage::Loading);
        for steps in batches.clone() {
            rewrite.apply(steps);
            let (body, has_failed) = (&rewrite.body, rewrite.has_failed());
            finished(Stage::Pass { step: &steps[steps.len() - 1], body, has_failed });
            if has_failed {
                break;
            }
        }
        let (mut body, said) = (rewrite.body, rewrite.diagnostics);
        if !said.iter().any(is_error) {
            if options.debug_info {
                Locations::new(document, chunk, path).complete(&mut body);
            }
            let printed = print_module(&body, document.registry(), options);
            if text.is_empty() {
                text = printed.text
            } else {
                text.push_str(&printed.text)
            }
            text.push_str(&resource_section(document, chunk, &printed.resources));
            text.extend((!options.local_scope).then_some('\n'));
            finished(Stage::Printing);
        }
        diagnostics.extend(said);
    }
    Optimized { text, diagnostics }
}

/// The builtin resources that are still used, in the order of their uses, and all others.
pub(crate) fn resource_section(document: &Document, chunk: Chunk, used: &[String]) -> String {
    let first_use: HashMap<&str, usize> =
        used.iter().enumerate().rev().map(|(index, key)| (key.as_str(), index)).collect();
    let segments = document.segments_of(chunk).into_iter();
    let mut all: Vec<(&Resource, TextRange)> = segments
        .flat_map(|segment| {
            document
                .parsed(segment)
                .resources
                .iter()
                .map(move |it| (it, document.absolute(segment, it.value)))
        })
        .filter(|(it, _)| {
            it.is_external || it.group != "builtin" || first_use.contains_key(it.key.as_str())
        })
        .collect();
    all.sort_by_key(|(it, _)| (it.is_external, &it.group, first_use.get(it.key.as_str())));
    let sections = all.chunk_by(|a, b| a.0.is_external == b.0.is_external).map(|section| {
        let groups = section.chunk_by(|a, b| a.0.group == b.0.group).map(|group| {
            let entry = |(it, value): &(&Resource, _)| {
                format!(
                    "      {}: {}",
                    spell(|writer| writer.keyword_or_string(&it.key)),
                    document.slice(*value)
                )
            };
            format!(
                "    {}: {{\n{}\n    }}",
                group[0].0.group,
                group.iter().map(entry).collect::<Vec<_>>().join(",\n")
            )
        });
        let name = if section[0].0.is_external { "external" } else { "dialect" };
        format!("  {name}_resources: {{\n{}\n  }}", groups.collect::<Vec<_>>().join(",\n"))
    });
    match sections.collect::<Vec<_>>() {
        sections if sections.is_empty() => String::new(),
        sections => format!("\n{{-#\n{}\n#-}}\n", sections.join(",\n")),
    }
}

fn wrap_in_module(body: &mut Body, location: Attr) {
    let (region, block) = (body.new_region(), body.new_block());
    body.append_block(region, block);
    while let Some(op) = body.top().first().map(Op::id) {
        body.move_op(op, Place::End(block));
    }
    let module = NewOp { location: Some(location), ..NewOp::new("builtin.module").region(region) };
    body.insert(Place::End(body.top().id()), module);
}

/// Gives ops and arguments the locations that upstream's parser would.
struct Locations<'a> {
    document: &'a Document,
    path: &'a str,
    written: HashMap<&'a str, &'a Attr>,
    resolved: HashMap<&'a str, Attr>,
}

impl<'a> Locations<'a> {
    fn new(document: &'a Document, chunk: Chunk, path: &'a str) -> Locations<'a> {
        let aliases = document
            .segments_of(chunk)
            .into_iter()
            .flat_map(|segment| &document.parsed(segment).aliases);
        let written = aliases
            .filter_map(|alias| Some((&alias.name[1..], alias.location.as_ref()?)))
            .collect();
        Locations { document, path, written, resolved: HashMap::new() }
    }

    fn complete(&mut self, body: &mut Body) {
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

    fn of(
        &mut self,
        body: &Body,
        written: Option<&Attr>,
        anchor: mlir_analyzer_ir::Anchor,
    ) -> Option<Attr> {
        if let Some(written) = written {
            return Some(self.resolve(written));
        }
        let at = self
            .document
            .line_column(self.document.range_of(self.document.source_site(body, anchor)?)?.start());
        let start = (at.line as u32 + 1, at.column as u32 + 1);
        Some(Location::File { path: self.path.as_bytes().into(), start, end: start }.into())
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
