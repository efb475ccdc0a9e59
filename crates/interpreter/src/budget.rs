//! Limits on work and memory. They are the thread's, so that every kernel obeys them.

use std::cell::Cell;

use crate::fault::{Fault, FaultKind, Result};

/// Every number is held in this many bytes, whatever its type.
pub(crate) const ELEMENT_BYTES: usize = 8;

/// As many elements as take about the time of one op's overhead.
const ELEMENTS_IN_A_STEP: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// A step is one op, or 256 elements of its work.
    pub steps: u64,
    /// Turns of all loops together.
    pub iterations: u64,
    /// For all live tensors.
    pub bytes: usize,
}

impl Limits {
    const DEFAULT: Limits =
        Limits { steps: 200_000_000, iterations: u64::MAX, bytes: u32::MAX as usize };
}

impl Default for Limits {
    fn default() -> Limits {
        Limits::DEFAULT
    }
}

#[derive(Clone, Copy)]
struct Budget {
    limits: Limits,
    work_left: u64,
    iterations: u64,
    /// What was live before the limits began.
    baseline: usize,
}

thread_local! {
    static BUDGET: Cell<Budget> =
        const { Cell::new(Budget { limits: Limits::DEFAULT, work_left: u64::MAX, iterations: 0, baseline: 0 }) };
    static LIVE: Cell<usize> = const { Cell::new(0) };
}

pub(crate) fn within<R>(limits: Limits, run: impl FnOnce() -> R) -> R {
    struct Restore(Budget);
    impl Drop for Restore {
        fn drop(&mut self) {
            BUDGET.set(self.0);
        }
    }
    let work_left = limits.steps.saturating_mul(ELEMENTS_IN_A_STEP);
    let _restore =
        Restore(BUDGET.replace(Budget { limits, work_left, iterations: 0, baseline: LIVE.get() }));
    run()
}

pub(crate) fn step() -> Result<()> {
    work(ELEMENTS_IN_A_STEP as usize)
}

/// How many steps have been taken since the limits began.
pub(crate) fn steps_taken() -> u64 {
    let Budget { limits, work_left, .. } = BUDGET.get();
    limits.steps.saturating_sub(work_left / ELEMENTS_IN_A_STEP)
}

/// Pays for one turn of a loop.
pub(crate) fn iteration() -> Result<()> {
    let budget = BUDGET.get();
    if budget.iterations == budget.limits.iterations {
        let message = format!("loops turn more than {} times", budget.iterations);
        return Err(Fault::new(FaultKind::Limit, message));
    }
    BUDGET.set(Budget { iterations: budget.iterations + 1, ..budget });
    step()
}

/// Pays for handling that many elements.
pub(crate) fn work(elements: usize) -> Result<()> {
    let budget = BUDGET.get();
    let Some(work_left) = budget.work_left.checked_sub(elements as u64) else {
        let message = format!("the run takes more than {} steps", budget.limits.steps);
        return Err(Fault::new(FaultKind::Limit, message));
    };
    BUDGET.set(Budget { work_left, ..budget });
    Ok(())
}

/// Comes before each allocation of that many elements, and gives the number back.
pub(crate) fn room(elements: usize) -> Result<usize> {
    let Budget { limits, baseline, .. } = BUDGET.get();
    let live = LIVE.get().saturating_sub(baseline);
    if elements.saturating_mul(ELEMENT_BYTES).saturating_add(live) > limits.bytes {
        let message =
            format!("{elements} more elements take the run over {} bytes of memory", limits.bytes);
        return Err(Fault::new(FaultKind::Limit, message));
    }
    work(elements).map(|()| elements)
}

pub(crate) fn hold(bytes: usize) {
    LIVE.set(LIVE.get().saturating_add(bytes));
}

pub(crate) fn release(bytes: usize) {
    LIVE.set(LIVE.get().saturating_sub(bytes));
}
