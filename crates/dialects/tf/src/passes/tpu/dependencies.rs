//! Where the ops go that lie among the members of a cluster.

use mlir_analyzer_ir::{Code, Diagnostic, Op, OpId, Value};
use mlir_analyzer_rewrite::{Fallible, Run, failure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::clusters::STRICT;
use crate::passes::resources::{Resources, predecessors};

/// The most links that are shown from the op that a warning is about on to the cluster.
const MOST_LINKS: usize = 8;

/// That one op waits for another, by their positions among the ops looked at.
#[derive(Clone, Copy)]
struct Link {
    other: usize,
    is_data: bool,
}

/// The ops from the first member of a cluster to the last.
struct Span<'a> {
    ops: Vec<Op<'a>>,
    is_member: Vec<bool>,
    /// For an op that waits for the cluster, the next op on its way back to it.
    needs: Vec<Option<Link>>,
    /// For an op that the cluster waits for, the next op on its way on to it.
    needed_by: Vec<Option<Link>>,
}

/// The ops among `members` that wait for them, and so must move to after the cluster. One that the
/// cluster also waits for stays before it, with a warning.
pub(super) fn followers(
    run: &mut Run<'_>,
    resources: &Resources,
    members: &[OpId],
) -> Fallible<Vec<OpId>> {
    let span = Span::of(run, resources, members);
    let code = if run.options.flag(&STRICT) { Code::PassFailed } else { Code::PassWarning };
    let (mut followers, mut warnings, mut error) = (Vec::new(), Vec::new(), None);
    for (index, op) in span.ops.iter().enumerate() {
        match (span.needs[index], span.needed_by[index]) {
            (Some(_), None) => followers.push(op.id()),
            (Some(link), Some(_)) => {
                warnings.push(span.cycle(index, code));
                error = error.or_else(|| link.is_data.then(|| span.use_too_soon(index, link)));
            }
            (None, _) => {}
        }
    }
    run.outcome.diagnostics.extend(warnings);
    error.map_or(Ok(followers), Err)
}

impl<'a> Span<'a> {
    fn of(run: &'a Run<'_>, resources: &Resources, members: &[OpId]) -> Span<'a> {
        let first = members.first().map(|&first| run.body.op(first));
        let next = |op: &Op<'a>| op.next().filter(|_| Some(&op.id()) != members.last());
        let ops: Vec<_> = std::iter::successors(first, next).collect();
        let members: FxHashSet<_> = members.iter().copied().collect();
        let is_member: Vec<_> = ops.iter().map(|op| members.contains(&op.id())).collect();
        let links = links(&ops, run, resources);

        let mut needed_by = vec![None; ops.len()];
        for index in (0..ops.len()).rev() {
            if is_member[index] || needed_by[index].is_some() {
                for link in links[index].iter().filter(|link| !is_member[link.other]) {
                    needed_by[link.other] = Some(Link { other: index, ..*link });
                }
            }
        }
        // An op that stays before the cluster holds back nothing that waits for it.
        let mut needs = vec![None; ops.len()];
        for index in (0..ops.len()).filter(|&index| !is_member[index]) {
            let is_late =
                |at: usize| is_member[at] || needs[at].is_some() && needed_by[at].is_none();
            needs[index] = links[index].iter().copied().find(|link| is_late(link.other));
        }
        Span { ops, is_member, needs, needed_by }
    }

    /// The warning at an op on a cycle, with a label for each other op on it, in order.
    fn cycle(&self, index: usize, code: Code) -> Diagnostic {
        let name = |at: usize| self.ops[at].name();
        let message = format!(
            "Op has cyclic dependency with a compilation cluster: `{}` is outside the cluster, but \
             both waits for it and is waited for",
            name(index)
        );
        let side = |at: usize| if self.is_member[at] { "in the cluster" } else { "outside it" };
        let how =
            |is_data| if is_data { "uses the result of" } else { "must follow the effects of" };
        let mut warning = Diagnostic::new(code, self.ops[index], message);
        if let Some(Link { other, is_data }) = self.needs[index] {
            let label =
                format!("1. `{}` {} this, which is {}", name(index), how(is_data), side(other));
            warning = warning.label(self.ops[other], label);
        }
        let onward = |&(_, link): &(usize, Link)| Some((link.other, self.needed_by[link.other]?));
        let chain = std::iter::successors(self.needed_by[index].map(|link| (index, link)), onward);
        for (step, (from, Link { other, is_data })) in (2..).zip(chain.take(MOST_LINKS)) {
            let label =
                format!("{step}. this is {}, and {} `{}`", side(other), how(is_data), name(from));
            warning = warning.label(self.ops[other], label);
        }
        warning
    }

    /// The error for an op that stays before the cluster, and uses one of its results.
    fn use_too_soon(&self, index: usize, link: Link) -> Box<Diagnostic> {
        let (op, producer) = (self.ops[index], self.ops[link.other]);
        let is_given = |operand: Value<'_>| operand.producer() == Some(producer);
        let found = op.walk().find_map(|user| Some((user, user.operands().position(is_given)?)));
        let (user, operand) = found.unwrap_or((op, 0));
        let message =
            format!("operand #{operand} does not dominate this use once the cluster is formed");
        let cluster = self.ops[self.ops.len() - 1];
        failure(user.id(), message)
            .label(cluster, "operand defined here (op in the same block)")
            .into()
    }
}

/// What each op waits for: first the ops whose results it uses, then those whose effects it follows.
fn links(ops: &[Op<'_>], run: &Run<'_>, resources: &Resources) -> Vec<Vec<Link>> {
    let indices: FxHashMap<_, usize> = ops.iter().map(|op| op.id()).zip(0..).collect();
    let ordered = predecessors(ops.iter().map(|&op| resources.accesses(op, run.registry)));
    let links = |(op, earlier): (&Op<'_>, Vec<usize>)| {
        let producers = op.walk().flat_map(Op::operands).filter_map(Value::producer);
        let data = producers.filter_map(|it| indices.get(&it.id())).map(|&other| (other, true));
        let all = data.chain(earlier.into_iter().map(|other| (other, false)));
        all.map(|(other, is_data)| Link { other, is_data }).collect()
    };
    ops.iter().zip(ordered).map(links).collect()
}
