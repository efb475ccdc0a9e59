//! Which ops must stay in order, given what they access.

use std::mem::take;

use rustc_hash::FxHashMap;

use super::Resource;
use super::accesses::Access;

/// The last write of a resource, and the reads since.
#[derive(Default)]
struct History {
    write: Option<usize>,
    reads: Vec<usize>,
}

/// For each of a run of ops, the earlier ones that it must wait for. Any two that conflict are
/// joined by a path, and the lists together are no longer than a few times the accesses.
pub(crate) fn predecessors(ops: impl IntoIterator<Item = Vec<Access>>) -> Vec<Vec<usize>> {
    let mut histories = FxHashMap::<Resource, History>::default();
    // The last op that may write anything, and the last that may read anything.
    let (mut barrier, mut survey) = (None, None);
    let (mut since_barrier, mut writes_since_survey) = (Vec::new(), Vec::new());
    let mut all = Vec::new();
    for (index, accesses) in ops.into_iter().enumerate() {
        let mut before: Vec<usize> = barrier.filter(|_| !accesses.is_empty()).into_iter().collect();
        for Access { resource, writes } in accesses {
            match (resource, writes) {
                (Resource::Unknown | Resource::World, true) => {
                    before.append(&mut since_barrier);
                    (barrier, survey) = (Some(index), None);
                    (histories, writes_since_survey) = Default::default();
                }
                (Resource::Unknown | Resource::World, false) => {
                    before.extend(survey.replace(index));
                    before.append(&mut writes_since_survey);
                }
                (resource, true) => {
                    let history = histories.entry(resource).or_default();
                    before.extend(history.write.replace(index).into_iter().chain(survey));
                    before.extend(take(&mut history.reads));
                    writes_since_survey.push(index);
                }
                (resource, false) => {
                    let history = histories.entry(resource).or_default();
                    before.extend(history.write);
                    history.reads.push(index);
                }
            }
            since_barrier.push(index);
        }
        before.retain(|&other| other != index);
        before.sort_unstable();
        before.dedup();
        all.push(before);
    }
    all
}
