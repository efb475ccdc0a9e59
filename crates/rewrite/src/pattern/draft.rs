//! The ops and changes that a pattern has staged.
//!
//! Arenas hand out ids in order, so a staged op or value already has the id that it will get. For
//! that, everything is made before anything is changed.

use std::any::Any;
use std::cell::RefCell;

use mlir_analyzer_ir::{
    Attr, BlockId, Body, Diagnostic, NewOp, OpId, Place, RegionId, Type, ValueId, id_at,
};
use mlir_analyzer_semantics::Registry;

use crate::{Match, Matched, Options, Rewriter, Run};

pub(crate) struct Draft<'a> {
    pub(super) body: &'a Body,
    pub(super) registry: &'a Registry,
    pub(super) options: &'a Options,
    pub(super) state: &'a dyn Any,
    pub(super) has_fast_math: bool,
    root: OpId,
    pub(super) staged: RefCell<Staged>,
}

pub(crate) struct Staged {
    /// Where the next op goes.
    pub(super) place: Place,
    creations: Vec<Creation>,
    pub(super) changes: Vec<Change>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The values of the staged constants.
    pub(super) constants: Vec<(ValueId, Attr)>,
    /// A number that was cut to fit a constant, which makes the whole pattern miss.
    pub(crate) overflow: Option<i64>,
    /// For which inputs the rewrite changes a result, if for any.
    pub(crate) inexact: Option<&'static str>,
    next: Counts,
}

type Change = Box<dyn FnOnce(&mut Rewriter<'_>)>;

enum Creation {
    Op { source: OpId, place: Place, new: Box<NewOp> },
    Region,
    Block { region: RegionId, arguments: Vec<Type> },
}

#[derive(Clone, Copy)]
struct Counts {
    ops: usize,
    values: usize,
    blocks: usize,
    regions: usize,
}

fn take<T>(count: &mut usize) -> la_arena::Idx<T> {
    *count += 1;
    id_at(*count - 1)
}

impl<'a> Draft<'a> {
    pub(crate) fn new(run: &'a Run<'_>, root: OpId, state: &'a dyn Any) -> Draft<'a> {
        let Run { body, registry, options, .. } = run;
        let (blocks, regions) = body.block_and_region_capacity();
        let staged = Staged {
            place: Place::Before(root),
            creations: Vec::new(),
            changes: Vec::new(),
            diagnostics: Vec::new(),
            constants: Vec::new(),
            overflow: None,
            inexact: None,
            next: Counts {
                ops: body.op_capacity(),
                values: body.value_capacity(),
                blocks,
                regions,
            },
        };
        let has_fast_math = run.catalog.has_fast_math();
        Draft { body, registry, options, state, has_fast_math, root, staged: staged.into() }
    }

    pub(crate) fn root(&self) -> Match<'_> {
        Match { op: self.body.op(self.root), draft: self }
    }

    pub(crate) fn finish(self) -> Staged {
        self.staged.into_inner()
    }
}

impl Match<'_> {
    /// Unstages what `attempt` has staged, if it misses.
    pub fn attempt<T>(self, attempt: impl FnOnce() -> Matched<T>) -> Matched<T> {
        let staged = self.draft.staged.borrow();
        let lengths = (staged.creations.len(), staged.changes.len(), staged.constants.len());
        let state = (staged.place, staged.next, staged.overflow, staged.inexact);
        drop(staged);
        attempt().inspect_err(|_| {
            let mut staged = self.draft.staged.borrow_mut();
            staged.creations.truncate(lengths.0);
            staged.changes.truncate(lengths.1);
            staged.constants.truncate(lengths.2);
            (staged.place, staged.next, staged.overflow, staged.inexact) = state;
        })
    }
}

impl Staged {
    pub(super) fn add_op(&mut self, source: OpId, new: NewOp) -> (OpId, Vec<ValueId>) {
        let (op, place) = (take(&mut self.next.ops), self.place);
        let results = new.result_types.iter().map(|_| take(&mut self.next.values)).collect();
        if matches!(place, Place::Start(_) | Place::After(_)) {
            self.place = Place::After(op);
        }
        self.creations.push(Creation::Op { source, place, new: Box::new(new) });
        (op, results)
    }

    pub(super) fn add_region(&mut self) -> RegionId {
        self.creations.push(Creation::Region);
        take(&mut self.next.regions)
    }

    pub(super) fn add_block(
        &mut self,
        region: RegionId,
        types: &[Type],
    ) -> (BlockId, Vec<ValueId>) {
        self.creations.push(Creation::Block { region, arguments: types.to_vec() });
        (take(&mut self.next.blocks), types.iter().map(|_| take(&mut self.next.values)).collect())
    }

    pub(crate) fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    /// Makes the new ops, and gives them. Erasing them undoes this.
    pub(crate) fn create(&mut self, rewriter: &mut Rewriter<'_>) -> Vec<OpId> {
        let mut made = Vec::new();
        for creation in self.creations.drain(..) {
            match creation {
                Creation::Op { source, place, new } => {
                    made.push(rewriter.insert(source, place, *new))
                }
                Creation::Region => _ = rewriter.body.new_region(),
                Creation::Block { region, arguments } => {
                    let block = rewriter.body.new_block();
                    rewriter.body.append_block(region, block);
                    arguments
                        .into_iter()
                        .for_each(|ty| _ = rewriter.body.add_argument(block, ty, None));
                }
            }
        }
        made
    }

    pub(crate) fn commit(mut self, rewriter: &mut Rewriter<'_>) {
        self.create(rewriter);
        self.changes.into_iter().for_each(|change| change(rewriter));
    }
}
