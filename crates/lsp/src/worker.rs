//! The thread that owns the open files.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;

use tokio::sync::oneshot;
use tower_lsp::jsonrpc::{Error, Result};

use crate::handlers::Context;
use crate::state::State;

const STACK_BYTES: usize = 64 << 20;

type Job = Box<dyn FnOnce(&mut State) + Send>;

#[derive(Clone)]
pub(crate) struct Worker {
    jobs: mpsc::Sender<Job>,
}

impl Worker {
    pub(crate) fn start(state: State) -> io::Result<Worker> {
        let (jobs, queue) = mpsc::channel();
        let thread = std::thread::Builder::new().name("analysis".into()).stack_size(STACK_BYTES);
        thread.spawn(move || work(state, &queue))?;
        Ok(Worker { jobs })
    }

    pub(crate) fn run(&self, job: impl FnOnce(&mut State) + Send + 'static) {
        // The thread outlives the queue.
        let _ = self.jobs.send(Box::new(job));
    }

    /// The job is queued at once. Dropping the future cancels it.
    pub(crate) fn ask<T, F>(&self, answer: F) -> impl Future<Output = Result<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&Context<'_>) -> Result<T> + Send + 'static,
    {
        let (sender, receiver) = oneshot::channel();
        self.run(move |state| {
            if !sender.is_closed() {
                let result = answer(&Context { state, is_cancelled: &|| sender.is_closed() });
                let _ = sender.send(result);
            }
        });
        async { receiver.await.unwrap_or_else(|_| Err(Error::internal_error())) }
    }
}

/// Diagnostics wait until the queue is empty, so a version that is superseded is skipped.
fn work(mut state: State, queue: &mpsc::Receiver<Job>) {
    loop {
        let job = queue.try_recv().ok().or_else(|| match state.take_stale() {
            Some(uri) => Some(Box::new(move |state: &mut State| state.publish(uri))),
            None => {
                state.rest();
                queue.recv().ok()
            }
        });
        let Some(job) = job else { return };
        // A panic fails its own request, whose answer is dropped, and no other.
        let _ = catch_unwind(AssertUnwindSafe(|| job(&mut state)));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use futures::executor::block_on;
    use mlir_analyzer_ide::Catalog;

    use super::*;

    fn start() -> Worker {
        static CATALOG: LazyLock<Catalog> = LazyLock::new(Catalog::default);
        Worker::start(State::new(&CATALOG, tokio::sync::mpsc::unbounded_channel().0, || {}))
            .unwrap()
    }

    #[test]
    fn a_panic_fails_its_own_request_alone() {
        let worker = start();
        let (failing, next) = (worker.ask::<(), _>(|_| panic!("a fault")), worker.ask(|_| Ok(7)));
        assert_eq!((block_on(failing), block_on(next)), (Err(Error::internal_error()), Ok(7)));
    }

    #[test]
    fn a_request_that_is_cancelled_while_it_waits_never_runs() {
        let (worker, (release, held), (ran, runs)) = (start(), mpsc::channel(), mpsc::channel());
        worker.run(move |_| held.recv().unwrap());
        drop(worker.ask(move |_| Ok(ran.send(()))));
        release.send(()).unwrap();
        assert_eq!(runs.recv(), Err(mpsc::RecvError));
    }
}
