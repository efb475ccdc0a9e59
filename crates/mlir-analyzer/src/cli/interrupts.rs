//! Ctrl-C ends the program at once, but for the moment in which it would leave a stray file.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

#[derive(Clone)]
struct Signals {
    may_end: Arc<AtomicBool>,
    /// The signal that has come, or 0.
    pending: Arc<AtomicUsize>,
}

static SIGNALS: LazyLock<Mutex<Signals>> = LazyLock::new(|| {
    let signals = Signals { may_end: Arc::new(true.into()), pending: Arc::default() };
    for signal in [SIGINT, SIGTERM] {
        // Without these, the signal only does what it always does.
        let _ = flag::register_conditional_default(signal, signals.may_end.clone())
            .and_then(|_| flag::register_usize(signal, signals.pending.clone(), signal as usize));
    }
    Mutex::new(signals)
});

/// A signal that comes during `work` takes effect after it.
pub(super) fn deferred<T>(work: impl FnOnce() -> T) -> T {
    let signals = SIGNALS.lock().unwrap_or_else(PoisonError::into_inner);
    signals.hold(work)
}

/// The same for long work, which is given a way to ask whether one has come.
pub(super) fn noted<T>(work: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> T) -> T {
    let signals = SIGNALS.lock().unwrap_or_else(PoisonError::into_inner).clone();
    signals.hold(|| work(&|| signals.pending.load(Ordering::SeqCst) != 0))
}

impl Signals {
    fn hold<T>(&self, work: impl FnOnce() -> T) -> T {
        let could_end = self.may_end.swap(false, Ordering::SeqCst);
        let result = work();
        self.may_end.store(could_end, Ordering::SeqCst);
        if could_end && let signal @ 1.. = self.pending.load(Ordering::SeqCst) {
            let _ = low_level::emulate_default_handler(signal as i32);
        }
        result
    }
}
