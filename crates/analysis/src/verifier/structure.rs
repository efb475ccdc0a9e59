//! Where an op stands, and how its blocks end.

use mlir_analyzer_ir::{Anchor, Code, Diagnostic, Form, Op};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::verify::{Check, Verdict};
use mlir_analyzer_semantics::{OpInfo, ensure};

pub(super) fn place(cx: &Check<'_>, parent: Option<&OpInfo>) -> Verdict {
    let (op, name) = (cx.op, cx.op.name());
    // A hole is always followed by more of its block, unless that is a module's: there, whether an
    // op is last cannot be told from its segment.
    if cx.def.traits.has(Trait::Terminator) && cx.parent_name() != "builtin.module" {
        let is_followed = op.parent().is_none() && cx.surroundings.is_partial();
        let is_last = op.next().map_or(!is_followed, is_stray_text);
        ensure!(cx, is_last, Code::Terminator, "`{name}` ends a block, so nothing can follow it");
    }
    if !cx.def.parents.is_empty() && !cx.def.parents.contains(&cx.parent_name()) {
        let is_certain = match cx.ancestors().next() {
            // The name of a broken op may be what is wrong with it, and hand-written syntax may imply
            // an op between the two.
            Some(header) => header.is_exact || parent.is_none() && header.name.contains('.'),
            // It is in the implicit module, unless it is what a pass runs on, and a log shows alone.
            None => !cx.def.traits.has(Trait::IsolatedFromAbove),
        };
        let parents =
            cx.def.parents.iter().map(|parent| parent.as_str()).collect::<Vec<_>>().join("` or `");
        ensure!(cx, !is_certain, Code::MisplacedOp, "`{name}` belongs directly inside `{parents}`");
    }
    if cx.def.traits.has(Trait::Symbol) && op.symbol_name().is_some() {
        ensure!(
            cx,
            parent.is_none_or(|parent| parent.has(Trait::SymbolTable)),
            Code::MisplacedOp,
            "a symbol belongs directly inside a module, or another symbol table"
        );
        let is_valid = cx
            .case("sym_visibility")
            .map_or(true, |it| matches!(it, "public" | "private" | "nested"));
        ensure!(cx at cx.at_attr("sym_visibility"), is_valid, Code::InvalidAttribute,
            "a symbol is `public`, `private` or `nested`");
    }
    for successor in op.successors() {
        ensure!(
            cx,
            successor.region().is_none() || !successor.is_entry(),
            Code::InvalidRegion,
            "no branch can go to the first block of a region"
        );
    }
    Ok(())
}

/// Whether it may be the rest of the op before it, and not one that a segment could start with.
fn is_stray_text(op: Op<'_>) -> bool {
    *op.form() == Form::Broken && op.result_ids().is_empty()
}

pub(super) fn blocks(cx: &Check<'_>) -> Verdict {
    let traits = cx.def.traits;
    for region in cx.op.regions() {
        ensure!(
            cx,
            region.blocks().len() <= 1 || !traits.has(Trait::SingleBlock),
            Code::InvalidRegion,
            "a region of `{}` has one block at most",
            cx.op.name()
        );
        let has_arguments = region.entry().is_some_and(|entry| entry.arguments().len() > 0);
        ensure!(
            cx,
            !has_arguments || !traits.has(Trait::NoRegionArguments),
            Code::InvalidRegion,
            "a region of `{}` takes no arguments",
            cx.op.name()
        );
        for block in region.blocks().filter(|_| !traits.has(Trait::NoTerminator)) {
            let Some(last) = block.last() else {
                let error = Diagnostic::new(
                    Code::Terminator,
                    cx.op,
                    "a block needs a terminator, but is empty",
                );
                return Err(error.label(Anchor::Block(block.id()), "this block").into());
            };
            terminator(cx, last)?;
        }
    }
    Ok(())
}

fn terminator(cx: &Check<'_>, last: Op<'_>) -> Verdict {
    let Some(info) = cx.registry.info_of(last) else { return Ok(()) };
    // A terminator that is not last has its own error.
    let has_one = || {
        last.block()
            .is_some_and(|it| it.ops().any(|op| cx.registry.has_trait(op, Trait::Terminator)))
    };
    ensure!(cx at last, info.has(Trait::Terminator) || has_one(), Code::Terminator,
        "the block ends with `{}`, which is no terminator", last.name());
    if let Some(wanted) = cx.def.implicit_terminator.filter(|&wanted| wanted != last.name()) {
        let error = Diagnostic::new(
            Code::Terminator,
            cx.op,
            format!("a region of `{}` ends with `{wanted}`", cx.op.name()),
        );
        return Err(error.label(last, "but this is its last op").into());
    }
    Ok(())
}
