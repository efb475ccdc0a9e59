//! Stopping work whose answer is no longer wanted. It unwinds, as salsa's own cancellation does, so
//! that nothing between a loop and its caller has to know.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Shared by some work and whoever may call it off.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

/// What cancelled work unwinds with.
pub struct Cancelled;

thread_local! {
    static WATCHED: RefCell<Option<Cancellation>> = const { RefCell::new(None) };
}

/// Unwinds if this thread's work is cancelled. Every loop over many ops calls it.
#[inline]
pub fn checkpoint() {
    if WATCHED.with_borrow(|it| it.as_ref().is_some_and(Cancellation::is_cancelled)) {
        std::panic::resume_unwind(Box::new(Cancelled));
    }
}

struct Restore(Option<Cancellation>);

impl Drop for Restore {
    fn drop(&mut self) {
        WATCHED.set(self.0.take());
    }
}

impl Cancellation {
    /// That of this thread's work, for the threads that help with it.
    pub fn current() -> Cancellation {
        WATCHED.with_borrow(Clone::clone).unwrap_or_default()
    }

    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Runs `work`, whose checkpoints look at this.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> T {
        let _restore = Restore(WATCHED.replace(Some(self.clone())));
        checkpoint();
        work()
    }
}
