//! A file that several Python objects, and threads, hold at once.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;

use mlir_analyzer as ma;
use parking_lot::ReentrantMutex;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

use crate::convert::exception;

const STACK_BYTES: usize = 64 << 20;
const SIGNAL_POLL: std::time::Duration = std::time::Duration::from_millis(50);

pub(crate) struct State {
    pub(crate) file: ma::File,
    is_ascii: bool,
    /// The offsets in bytes and in characters just after each character of several bytes.
    wide: OnceCell<Vec<(usize, usize)>>,
}

/// The lock is reentrant, since a lint reads the file that is running it.
pub(crate) type Lock = ReentrantMutex<RefCell<State>>;

#[derive(Clone)]
pub(crate) struct Shared(pub(crate) Arc<Lock>);

impl State {
    fn wide(&self) -> &[(usize, usize)] {
        if self.is_ascii {
            return &[];
        }
        self.wide.get_or_init(|| {
            let text = self.file.text();
            let all = text.char_indices().zip(1..).filter(|((_, it), _)| !it.is_ascii());
            all.map(|((start, it), characters)| (start + it.len_utf8(), characters)).collect()
        })
    }

    /// Python counts characters, and the library bytes.
    pub(crate) fn bytes(&self, characters: usize) -> usize {
        let before = &self.wide()[..self.wide().partition_point(|it| it.1 <= characters)];
        before.last().map_or(characters, |last| characters.saturating_add(last.0 - last.1))
    }

    fn characters(&self, bytes: usize) -> usize {
        let before = &self.wide()[..self.wide().partition_point(|it| it.0 <= bytes)];
        before.last().map_or(bytes, |last| bytes - (last.0 - last.1))
    }

    pub(crate) fn span(&self, range: &Range<usize>) -> (usize, usize) {
        (self.characters(range.start), self.characters(range.end))
    }

    pub(crate) fn note_inserted(&mut self, text: &str) {
        self.is_ascii &= text.is_ascii();
        self.wide.take();
    }
}

/// Carries an exception through the library, which then remembers no answer.
pub(crate) fn or_unwind<T>(result: PyResult<T>) -> T {
    result.unwrap_or_else(|error| resume_unwind(Box::new(error)))
}

fn caught<T>(work: impl FnOnce() -> T) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast::<PyErr>() {
        Ok(error) => *error,
        Err(panic) => resume_unwind(panic),
    })
}

impl Shared {
    pub(crate) fn new(file: ma::File, is_ascii: bool) -> Shared {
        Shared(Arc::new(ReentrantMutex::new(RefCell::new(State {
            file,
            is_ascii,
            wide: OnceCell::new(),
        }))))
    }

    /// For what takes less time than letting go of the GIL would.
    pub(crate) fn peek<T>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&State) -> PyResult<T>,
    ) -> PyResult<T> {
        caught(|| read(&self.0.lock_py_attached(py).borrow()))?
    }

    /// Other threads run meanwhile.
    pub(crate) fn compute<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&State) -> Result<T, ma::Error> + Send,
    ) -> PyResult<T> {
        let answer = py.detach(|| caught(|| work(&self.0.lock().borrow())))?;
        answer.map_err(|error| exception(py, Some(self), error))
    }

    /// The same for what may take minutes: it is done on another thread, so that Ctrl-C can stop it.
    pub(crate) fn compute_long<T: Send>(
        &self,
        py: Python<'_>,
        work: impl Fn(&State) -> Result<T, ma::Error> + Sync,
    ) -> PyResult<T> {
        if self.0.is_owned_by_current_thread() {
            return self.compute(py, &work);
        }
        let (cancellation, (sender, receiver)) =
            (ma::Cancellation::default(), std::sync::mpsc::channel());
        let (cancellation, work) = (&cancellation, &work);
        let answer = py.detach(move || {
            std::thread::scope(|scope| {
                let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
                thread.spawn_scoped(scope, move || {
                    sender.send(cancellation.watch(|| work(&self.0.lock().borrow())))
                })?;
                loop {
                    match receiver.recv_timeout(SIGNAL_POLL) {
                        Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                            .inspect_err(|_| cancellation.cancel())?,
                        ended => {
                            return ended
                                .ok()
                                .flatten()
                                .ok_or_else(|| PyRuntimeError::new_err("the work has failed"));
                        }
                    }
                }
            })
        })?;
        answer.map_err(|error| exception(py, Some(self), error))
    }

    pub(crate) fn change(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut State) -> Result<(), ma::Error> + Send,
    ) -> PyResult<()> {
        let outcome =
            py.detach(|| self.0.lock().try_borrow_mut().ok().map(|mut state| work(&mut state)));
        let outcome = outcome
            .ok_or_else(|| PyRuntimeError::new_err("a lint or a query cannot change its file"))?;
        outcome.map_err(|error| exception(py, Some(self), error))
    }
}

impl PartialEq for Shared {
    fn eq(&self, other: &Shared) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::hash::Hash for Shared {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}
