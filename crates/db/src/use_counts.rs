//! Which of the ops that seem unused in their own segment are used by no other. The counts of the
//! uses are kept outside salsa, and updated by difference.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use mlir_analyzer_ir::{OpId, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inputs::Segment;

/// What one segment can use of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Handle {
    /// An outermost value of a segment with no holes. Unlike its id, the hash of its name survives
    /// edits before it.
    Exported(Segment, u64),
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

struct Counted {
    usage: Arc<Usage>,
    /// The indices of the suspects that nothing uses; `None` if that may have changed.
    unused: Option<Vec<usize>>,
}

#[derive(Default)]
pub(crate) struct UseCounts {
    segments: FxHashMap<Segment, Counted>,
    counts: FxHashMap<Handle, u32>,
}

impl UseCounts {
    pub(crate) fn update(&mut self, all: &[(Segment, &Arc<Usage>)]) {
        let (mut stale, mut flipped) = (Vec::new(), Vec::new());
        for &(segment, usage) in all {
            if self.segments.get(&segment).is_some_and(|it| Arc::ptr_eq(&it.usage, usage)) {
                continue;
            }
            stale.extend(
                self.segments.insert(segment, Counted { usage: usage.clone(), unused: None }),
            );
            for &handle in &usage.uses {
                let count = self.counts.entry(handle).or_default();
                *count += 1;
                flipped.extend((*count == 1).then_some(handle));
            }
        }
        if self.segments.len() > all.len() {
            let live: FxHashSet<Segment> = all.iter().map(|&(segment, _)| segment).collect();
            stale.extend(self.segments.extract_if(|it, _| !live.contains(it)).map(|(_, it)| it));
        }
        for &handle in stale.iter().flat_map(|it| &it.usage.uses) {
            if let Entry::Occupied(mut count) = self.counts.entry(handle) {
                *count.get_mut() -= 1;
                flipped.extend((*count.get() == 0).then(|| count.remove_entry().0));
            }
        }
        self.forget(flipped);
    }

    /// Forgets what is unused where these handles have gained their first use, or lost their last.
    fn forget(&mut self, handles: Vec<Handle>) {
        for handle in handles {
            let (Handle::Exported(segment, _) | Handle::Value(segment, _)) = handle else {
                // Any segment may define the symbol.
                return self.segments.values_mut().for_each(|it| it.unused = None);
            };
            self.segments.entry(segment).and_modify(|it| it.unused = None);
        }
    }

    /// The suspects of a segment that nothing uses.
    pub(crate) fn unused(&mut self, segment: Segment) -> Vec<&(OpId, Vec<Handle>)> {
        let Some(Counted { usage, unused }) = self.segments.get_mut(&segment) else {
            return Vec::new();
        };
        let is_unused =
            |&index: &usize| usage.suspects[index].1.iter().all(|it| !self.counts.contains_key(it));
        let unused =
            unused.get_or_insert_with(|| (0..usage.suspects.len()).filter(is_unused).collect());
        unused.iter().map(|&index| &usage.suspects[index]).collect()
    }
}
