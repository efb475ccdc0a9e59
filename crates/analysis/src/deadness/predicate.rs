//! Predicates, interned and simplified as they are built.

use std::sync::Arc;

use itertools::Itertools;
use la_arena::{Arena, Idx};
use mlir_analyzer_ir::{Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::Budget;

/// How deep simplifications may call each other.
const MAX_NESTING: usize = 48;

/// Equal predicates have one number, and a higher one than their parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Predicate(u32);

impl Predicate {
    pub(super) const TRUE: Predicate = Predicate(0);
    pub(super) const FALSE: Predicate = Predicate(1);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Symbol {
        value: ValueId,
        name: SmolStr,
        test: Test,
    },
    Not(Predicate),
    /// The operands are sorted. With none, it is `#true` or `#false`.
    Join(Connective, Arc<[Predicate]>),
    /// `start` holds, and `step` held in every earlier iteration.
    Recurrence {
        start: Predicate,
        step: Predicate,
        frame: FrameId,
    },
}

/// What a symbol says of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Test {
    IsLive,
    IsTrue,
    Equals(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Connective {
    And,
    Or,
}

impl Connective {
    fn dual(self) -> Connective {
        match self {
            Connective::And => Connective::Or,
            Connective::Or => Connective::And,
        }
    }

    fn identity(self) -> Predicate {
        match self {
            Connective::And => Predicate::TRUE,
            Connective::Or => Predicate::FALSE,
        }
    }
}

pub(super) type FrameId = Idx<Frame>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Frame {
    pub(super) name: SmolStr,
    pub(super) parent: Option<FrameId>,
    depth: usize,
}

/// What the predicates stand for.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Terms {
    /// Each with the depth of the innermost frame in whose iterations it may differ.
    terms: Vec<(Term, usize)>,
    pub(super) frames: Arena<Frame>,
}

impl Terms {
    pub(super) fn get(&self, predicate: Predicate) -> &Term {
        &self.terms[predicate.0 as usize].0
    }

    pub(super) fn depth(&self, predicate: Predicate) -> usize {
        self.terms[predicate.0 as usize].1
    }

    /// 0 for the top level.
    pub(super) fn frame_depth(&self, frame: Option<FrameId>) -> usize {
        frame.map_or(0, |frame| self.frames[frame].depth)
    }

    /// The operands of `predicate`, if it has that connective.
    pub(super) fn operands(&self, predicate: Predicate, of: Connective) -> Option<&[Predicate]> {
        match self.get(predicate) {
            Term::Join(connective, operands) if *connective == of => Some(operands),
            _ => None,
        }
    }

    /// Whether one needs a symbol and the other its negation, as the two sides of a Switch do.
    pub(super) fn are_opposed(&self, pair: &[Predicate; 2]) -> bool {
        let [first, second] = pair
            .each_ref()
            .map(|it| self.operands(*it, Connective::And).unwrap_or(std::slice::from_ref(it)));
        let denies = |factor: &Predicate, others: &[Predicate]| match self.get(*factor) {
            Term::Not(inner) => others.binary_search(inner).is_ok(),
            _ => false,
        };
        // The newest symbols, which come last, are the likeliest to differ.
        let ours = first.iter().rev().map(|factor| denies(factor, second));
        ours.interleave(second.iter().rev().map(|factor| denies(factor, first))).any(|it| it)
    }
}

impl Term {
    pub(super) fn parts(&self) -> impl Iterator<Item = Predicate> {
        let (fixed, listed): ([Option<Predicate>; 2], &[Predicate]) = match *self {
            Term::Symbol { .. } => ([None, None], &[]),
            Term::Not(inner) => ([Some(inner), None], &[]),
            Term::Join(_, ref operands) => ([None, None], operands),
            Term::Recurrence { start, step, .. } => ([Some(start), Some(step)], &[]),
        };
        fixed.into_iter().flatten().chain(listed.iter().copied())
    }
}

type Operands = SmallVec<[Predicate; 4]>;

pub(super) struct Builder {
    terms: Terms,
    known: FxHashMap<Term, Predicate>,
    known_frames: FxHashMap<Frame, FrameId>,
    joins: FxHashMap<(Connective, Operands), Predicate>,
    /// For each predicate, once it was asked for.
    negations: Vec<Option<Predicate>>,
    nesting: usize,
    /// Counts operands. Without it, predicates are still right but no longer simplified.
    budget: Budget,
}

impl Builder {
    pub(super) fn new(op_count: usize) -> Builder {
        let mut builder = Builder {
            terms: Terms::default(),
            known: FxHashMap::default(),
            known_frames: FxHashMap::default(),
            joins: FxHashMap::default(),
            negations: Vec::new(),
            nesting: 0,
            budget: Budget(20_000_000 + 100 * op_count),
        };
        builder.intern(Term::Join(Connective::And, Arc::default()), 0);
        builder.intern(Term::Join(Connective::Or, Arc::default()), 0);
        builder
    }

    pub(super) fn terms(&self) -> &Terms {
        &self.terms
    }

    pub(super) fn finish(self) -> Terms {
        self.terms
    }

    pub(super) fn frame(&mut self, name: &str, parent: Option<FrameId>) -> FrameId {
        let frame = Frame { name: name.into(), parent, depth: self.terms.frame_depth(parent) + 1 };
        let frames = &mut self.terms.frames;
        *self.known_frames.entry(frame).or_insert_with_key(|frame| frames.alloc(frame.clone()))
    }

    fn intern(&mut self, term: Term, own_depth: usize) -> Predicate {
        *self.known.entry(term).or_insert_with_key(|term| {
            let depth = term.parts().map(|part| self.terms.depth(part)).fold(own_depth, usize::max);
            self.terms.terms.push((term.clone(), depth));
            self.negations.push(None);
            Predicate(self.negations.len() as u32 - 1)
        })
    }

    /// `frame` is the one in which `value` lies.
    pub(super) fn symbol(
        &mut self,
        value: Value<'_>,
        test: Test,
        frame: Option<FrameId>,
    ) -> Predicate {
        let symbol = Term::Symbol { value: value.id(), name: value.name().into(), test };
        self.intern(symbol, self.terms.frame_depth(frame))
    }

    pub(super) fn recurrence(
        &mut self,
        start: Predicate,
        step: Predicate,
        frame: FrameId,
    ) -> Predicate {
        self.intern(Term::Recurrence { start, step, frame }, self.terms.frame_depth(Some(frame)))
    }

    pub(super) fn and(&mut self, operands: impl IntoIterator<Item = Predicate>) -> Predicate {
        self.join(Connective::And, operands)
    }

    pub(super) fn or(&mut self, operands: impl IntoIterator<Item = Predicate>) -> Predicate {
        self.join(Connective::Or, operands)
    }

    pub(super) fn not(&mut self, predicate: Predicate) -> Predicate {
        if let Some(known) = self.negations[predicate.0 as usize] {
            return known;
        }
        let negation = match self.terms.get(predicate).clone() {
            Term::Not(inner) => Some(inner),
            Term::Join(connective, operands) => self.nested(operands.len(), |this| {
                let negated: Operands = operands.iter().map(|&operand| this.not(operand)).collect();
                this.join(connective.dual(), negated)
            }),
            Term::Symbol { .. } | Term::Recurrence { .. } => None,
        };
        let negation = negation.unwrap_or_else(|| self.intern(Term::Not(predicate), 0));
        self.negations[predicate.0 as usize] = Some(negation);
        negation
    }

    /// X, if `whole` is `symbol & X` and X does not mention `symbol`.
    pub(super) fn cofactor(&mut self, whole: Predicate, symbol: Predicate) -> Option<Predicate> {
        let operands = self.terms.operands(whole, Connective::And)?;
        operands.binary_search(&symbol).ok()?;
        let others: Vec<_> = operands.iter().copied().filter(|&it| it != symbol).collect();
        let (mut pending, mut seen) = (others.clone(), FxHashSet::default());
        while let Some(part) = pending.pop() {
            if part == symbol || !self.budget.spend(1) {
                return None;
            }
            // What is older than the symbol cannot hold it.
            if part > symbol && seen.insert(part) {
                pending.extend(self.terms.get(part).parts());
            }
        }
        Some(self.and(others))
    }

    /// Runs a simplification of that cost, if the bounds allow it.
    fn nested(
        &mut self,
        cost: usize,
        run: impl FnOnce(&mut Builder) -> Predicate,
    ) -> Option<Predicate> {
        if self.nesting == MAX_NESTING || !self.budget.spend(cost) {
            return None;
        }
        self.nesting += 1;
        let result = run(self);
        self.nesting -= 1;
        Some(result)
    }

    fn join(
        &mut self,
        connective: Connective,
        operands: impl IntoIterator<Item = Predicate>,
    ) -> Predicate {
        let (identity, absorbing) = (connective.identity(), connective.dual().identity());
        let mut operands: Operands = operands.into_iter().filter(|&it| it != identity).collect();
        operands.sort_unstable();
        operands.dedup();
        match *operands {
            [] => return identity,
            [only] => return only,
            [first, ..] if first == absorbing => return absorbing,
            _ => {}
        }
        let key = (connective, operands);
        if let Some(&known) = self.joins.get(&key) {
            return known;
        }
        let cost = key.1.iter().map(|&it| 1 + self.terms.get(it).parts().size_hint().0).sum();
        let result = self
            .nested(cost, |this| this.simplify(connective, &key.1))
            .unwrap_or_else(|| self.intern(Term::Join(connective, key.1[..].into()), 0));
        self.joins.insert(key, result);
        result
    }

    fn simplify(&mut self, connective: Connective, operands: &[Predicate]) -> Predicate {
        let mut flat = Vec::new();
        for operand in operands {
            let inner = self.terms.operands(*operand, connective);
            flat.extend_from_slice(inner.unwrap_or(std::slice::from_ref(operand)));
        }
        // The stable sort merges the runs, which are sorted already.
        flat.sort();
        flat.dedup();
        if self.has_complement(connective, &flat) {
            return connective.dual().identity();
        }
        self.leave_loops(connective, &flat)
            .or_else(|| self.factor(connective, &flat))
            .unwrap_or_else(|| self.intern(Term::Join(connective, flat.into()), 0))
    }

    fn has_complement(&mut self, connective: Connective, operands: &[Predicate]) -> bool {
        let is_present = |predicate: &Predicate| operands.binary_search(predicate).is_ok();
        operands.iter().any(|&operand| match self.terms.get(operand) {
            Term::Not(inner) => is_present(inner),
            // Its negation, if that is an operand, will find it.
            Term::Symbol { .. } | Term::Recurrence { .. } => false,
            Term::Join(..) => {
                let negation = self.not(operand);
                let parts = self.terms.operands(negation, connective);
                is_present(&negation) || parts.is_some_and(|parts| parts.iter().all(is_present))
            }
        })
    }

    /// `{S,&,X} & ~X` is `S`.
    fn leave_loops(&mut self, connective: Connective, operands: &[Predicate]) -> Option<Predicate> {
        if connective == Connective::Or {
            return None;
        }
        let (mut removed, mut starts) = (FxHashSet::default(), Vec::new());
        for &operand in operands {
            if let Term::Recurrence { start, step, .. } = *self.terms.get(operand)
                && let stop = self.not(step)
                && operands.binary_search(&stop).is_ok()
            {
                removed.extend([operand, stop]);
                starts.push(start);
            }
        }
        let kept = operands.iter().copied().filter(|operand| !removed.contains(operand));
        (!starts.is_empty()).then(|| self.and(kept.chain(starts)))
    }

    /// `(A | B) & (A | C)` is `A | (B & C)`, and dually.
    fn factor(&mut self, connective: Connective, operands: &[Predicate]) -> Option<Predicate> {
        let dual = connective.dual();
        let lists = operands.iter().map(|&operand| self.terms.operands(operand, dual));
        let lists: Vec<&[Predicate]> = lists.collect::<Option<_>>()?;
        let mut common = lists.first()?.to_vec();
        for list in &lists[1..] {
            common.retain(|term| list.binary_search(term).is_ok());
        }
        if common.is_empty() {
            return None;
        }
        let is_own = |term: &Predicate| common.binary_search(term).is_err();
        let rests: Vec<Operands> =
            lists.iter().map(|list| list.iter().copied().filter(is_own).collect()).collect();
        let rests: Operands = rests.into_iter().map(|rest| self.join(dual, rest)).collect();
        common.push(self.join(connective, rests));
        Some(self.join(dual, common))
    }
}
