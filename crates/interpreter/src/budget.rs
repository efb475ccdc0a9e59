//! Limits on work and memory. They are the thread's, so that every kernel obeys them.

use std::cell::Cell;

use mlir_analyzer_ir::checkpoint;

use crate::fault::{Fault, FaultKind, Result};

/// Every number but an `f32`, which takes half, is held in this many bytes.
pub const ELEMENT_BYTES: usize = 8;
/// As many elements as take about the time of one op's overhead.
const ELEMENTS_IN_A_STEP: u64 = 256;
/// Apart from its elements, a tensor takes the room of about this many.
pub const TENSOR_WEIGHT: usize = 16;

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

pub fn within<R>(limits: Limits, run: impl FnOnce() -> R) -> R {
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

pub fn step() -> Result<()> {
    checkpoint();
    work(ELEMENTS_IN_A_STEP as usize)
}

/// How many steps have been taken since the limits began.
pub fn steps_taken() -> u64 {
    let Budget { limits, work_left, .. } = BUDGET.get();
    limits.steps.saturating_sub(work_left / ELEMENTS_IN_A_STEP)
}

/// How many turns loops have taken since the limits began.
pub(crate) fn turns_taken() -> u64 {
    BUDGET.get().iterations
}

/// For looking at a run, which must not use up its limits.
pub(crate) fn unmetered<R>(run: impl FnOnce() -> R) -> R {
    within(Limits { steps: u64::MAX, iterations: u64::MAX, bytes: usize::MAX }, run)
}

/// Pays for one turn of a loop.
pub fn iteration() -> Result<()> {
    let budget = BUDGET.get();
    if budget.iterations == budget.limits.iterations {
        let message = format!("loops turn more than {} times", budget.iterations);
        return Err(Fault::new(FaultKind::Limit, message));
    }
    BUDGET.set(Budget { iterations: budget.iterations + 1, ..budget });
    step()
}

/// Fails at once if that many steps, which are sure to come, are more than are left.
pub fn foresee(steps: u64) -> Result<()> {
    work_left_after(steps.saturating_mul(ELEMENTS_IN_A_STEP)).map(drop)
}

/// Pays for handling that many elements.
pub fn work(elements: usize) -> Result<()> {
    checkpoint();
    BUDGET.set(Budget { work_left: work_left_after(elements as u64)?, ..BUDGET.get() });
    Ok(())
}

fn work_left_after(elements: u64) -> Result<u64> {
    let Budget { limits, work_left, .. } = BUDGET.get();
    work_left.checked_sub(elements).ok_or_else(|| {
        Fault::new(FaultKind::Limit, format!("the run takes more than {} steps", limits.steps))
    })
}

/// Comes before each allocation of that many elements, and gives the number back.
pub fn room(elements: usize) -> Result<usize> {
    check_memory(elements)?;
    work(elements).map(|()| elements)
}

/// The same for elements of which two fit in the room of one.
pub(crate) fn room_for_halves(elements: usize) -> Result<usize> {
    check_memory(elements.div_ceil(2))?;
    work(elements).map(|()| elements)
}

fn check_memory(elements: usize) -> Result<()> {
    let Budget { limits, baseline, .. } = BUDGET.get();
    let live = LIVE.get().saturating_sub(baseline);
    if elements.saturating_mul(ELEMENT_BYTES).saturating_add(live) > limits.bytes {
        let message =
            format!("{elements} more elements take the run over {} bytes of memory", limits.bytes);
        return Err(Fault::new(FaultKind::Limit, message));
    }
    Ok(())
}

/// Memory that counts against the limit until this is dropped.
#[derive(Debug, Default)]
pub struct Held {
    bytes: usize,
}

impl Held {
    /// Takes the room of that many more elements.
    pub fn grow(&mut self, elements: usize) -> Result<()> {
        check_memory(elements)?;
        self.add(elements.saturating_mul(ELEMENT_BYTES));
        Ok(())
    }

    fn add(&mut self, bytes: usize) {
        self.bytes = self.bytes.saturating_add(bytes);
        LIVE.set(LIVE.get().saturating_add(bytes));
    }
}

impl Clone for Held {
    fn clone(&self) -> Held {
        let mut copy = Held::default();
        copy.add(self.bytes);
        copy
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        LIVE.set(LIVE.get().saturating_sub(self.bytes));
    }
}
