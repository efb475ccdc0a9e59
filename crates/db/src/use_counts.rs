//! Which of the ops that seem unused in their own segment are used by no other. The counts of the
//! uses are kept outside salsa, and updated by difference.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use mlir_analyzer_ir::{OpId, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inputs::Segment;
use crate::log::Cursor;

/// What one segment can use of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Handle {
    /// A value that other segments can see, by the number of its region and the hash of its name.
    /// Unlike its id, these survive edits before it.
    Exported(Segment, u32, u64),
    Value(Segment, ValueId),
    /// Any symbol of that name, in the chunk with this root.
    Symbol(Segment, u64),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Usage {
    /// The ops that seem unused, each with the handles by which others would use it.
    pub(crate) suspects: Vec<(OpId, Vec<Handle>)>,
    pub(crate) uses: Vec<Handle>,
}

/// An op, and the first of its handles.
type Unused = (OpId, Option<Handle>);

#[derive(Default)]
pub(crate) struct UseCounts {
    pub(crate) cursor: Cursor,
    segments: FxHashMap<Segment, Arc<Usage>>,
    counts: FxHashMap<Handle, u32>,
    /// The suspects that nothing uses, for the segments that have any.
    pub(crate) unused: FxHashMap<Segment, Arc<[Unused]>>,
}

impl UseCounts {
    pub(crate) fn update(&mut self, changes: Vec<(Segment, Arc<Usage>)>) {
        let (mut replaced, mut flipped, mut stale) = (Vec::new(), Vec::new(), FxHashSet::default());
        for (segment, usage) in changes {
            if self.segments.get(&segment) == Some(&usage) {
                continue;
            }
            for &handle in &usage.uses {
                let count = self.counts.entry(handle).or_default();
                *count += 1;
                flipped.extend((*count == 1).then_some(handle));
            }
            replaced.extend(self.segments.insert(segment, usage));
            stale.insert(segment);
        }
        for &handle in replaced.iter().flat_map(|usage| &usage.uses) {
            if let Entry::Occupied(mut count) = self.counts.entry(handle) {
                *count.get_mut() -= 1;
                flipped.extend((*count.get() == 0).then(|| count.remove_entry().0));
            }
        }
        for handle in flipped {
            let (Handle::Exported(segment, ..) | Handle::Value(segment, _)) = handle else {
                // Any segment may define the symbol.
                stale.extend(self.segments.keys());
                break;
            };
            stale.insert(segment);
        }
        stale.into_iter().for_each(|segment| self.find_unused(segment));
    }

    fn find_unused(&mut self, segment: Segment) {
        let suspects = self.segments.get(&segment).map_or(&[][..], |usage| &usage.suspects);
        let unused =
            suspects.iter().filter(|(_, all)| all.iter().all(|it| !self.counts.contains_key(it)));
        let unused: Arc<[_]> = unused.map(|(op, all)| (*op, all.first().copied())).collect();
        _ = if unused.is_empty() {
            self.unused.remove(&segment)
        } else {
            self.unused.insert(segment, unused)
        };
    }
}
