//! Telling the NaNs and infinities that matter from those that healthy code makes and drops: both
//! sides of a `where` are computed, and a sigmoid divides by an exponential that may overflow.

use std::cell::Cell;
use std::rc::Rc;

use mlir_analyzer_ir::Op;
use mlir_analyzer_semantics::Registry;
use rustc_hash::FxHashMap;

use super::nan::{Class, FirstNan, worst};
use super::summary::tensors;
use super::trace::Event;
use crate::tensor::Tensor;

/// With this many that nothing has dropped, the first is taken to matter.
const MOST_OPEN: usize = 1000;

/// The place in the user's program from which an op was made.
pub(super) type SourceOf<'a> = &'a dyn Fn(Op<'_>) -> Option<String>;

struct Suspect {
    nan: FirstNan,
    class: Class,
    source: Option<String>,
    number: usize,
    is_dropped: Cell<bool>,
}

#[derive(Default)]
pub(super) struct Suspects {
    /// By their addresses, the tensors that have a suspect's elements.
    tainted: FxHashMap<usize, (Tensor, Rc<Suspect>)>,
    /// How many were left when those were last weeded.
    weeded: usize,
    open: Vec<Rc<Suspect>>,
    count: usize,
}

impl Suspects {
    fn first_in<'t>(&self, tensors: impl Iterator<Item = &'t Tensor>) -> Option<Rc<Suspect>> {
        tensors
            .filter_map(|it| Some(&self.tainted.get(&it.address())?.1))
            .min_by_key(|it| it.number)
            .cloned()
    }

    /// Gives a suspect as soon as it is seen to matter: it goes into a sum, a product or a variable,
    /// or another expression than its own turns it into a finite number.
    pub(super) fn see(
        &mut self,
        event: &Event<'_>,
        registry: &Registry,
        source_of: SourceOf<'_>,
    ) -> Option<FirstNan> {
        let op = event.op.filter(|_| !event.is_passed_on)?;
        let operands: Vec<_> =
            event.operands.iter().filter(|_| !self.tainted.is_empty()).flat_map(tensors).collect();
        let Some(suspect) = self.first_in(operands.iter()) else {
            return self.add(event, FirstNan::made_in(event, registry)?, source_of(op));
        };
        // A comparison is how a guard looks at a value.
        if op.result_types().len() > 0 && op.result_types().all(|it| it.element().is_int(1)) {
            return None;
        }
        let results: Vec<_> = event.values.iter().flat_map(tensors).collect();
        let is_own = suspect.source.is_some() && suspect.source == source_of(op);
        let is_choice = op.operand_types().len() == 3
            && op.operand_types().next().is_some_and(|it| it.element().is_int(1));
        let is_map = !results.is_empty()
            && results.iter().all(|it| {
                operands.iter().any(|given| {
                    given.shape() == it.shape() && self.tainted.contains_key(&given.address())
                })
            });
        let least = if is_choice { suspect.class } else { Class::Infinite };
        let heirs: Vec<_> = results.into_iter().filter(|it| worst(it) >= least).collect();
        if !is_own && !is_choice && (!is_map || heirs.is_empty()) {
            return Some(suspect.nan.clone());
        }
        if heirs.is_empty() {
            let all = operands.iter().filter_map(|it| self.tainted.get(&it.address()));
            all.for_each(|(_, it)| it.is_dropped.set(true));
            self.open.retain(|it| !it.is_dropped.get());
        }
        self.taint(heirs, &suspect);
        None
    }

    fn add(
        &mut self,
        event: &Event<'_>,
        nan: FirstNan,
        source: Option<String>,
    ) -> Option<FirstNan> {
        let made: Vec<_> =
            event.values.iter().flat_map(tensors).filter(|it| !it.stored().is_finite()).collect();
        let class = made.iter().map(worst).max()?;
        self.count += 1;
        let suspect = Rc::new(Suspect {
            nan,
            class,
            source,
            number: self.count,
            is_dropped: Cell::new(false),
        });
        self.taint(made, &suspect);
        self.open.push(suspect);
        self.open.first().filter(|_| self.open.len() > MOST_OPEN).map(|it| it.nan.clone())
    }

    fn taint(&mut self, tensors: Vec<Tensor>, suspect: &Rc<Suspect>) {
        if self.tainted.len() > 2 * self.weeded {
            self.tainted.retain(|_, (tensor, _)| tensor.is_shared());
            self.weeded = self.tainted.len();
        }
        self.tainted.extend(tensors.into_iter().map(|it| (it.address(), (it, suspect.clone()))));
    }

    /// When the run has ended: the first that is in its results, or else that nothing has dropped.
    pub(super) fn left(&self, results: &[Tensor]) -> Option<FirstNan> {
        self.first_in(results.iter()).as_ref().or(self.open.first()).map(|it| it.nan.clone())
    }
}
