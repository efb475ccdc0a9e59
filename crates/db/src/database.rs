//! The database of one file. MLIR files do not refer to each other, so none share a database: an
//! edit to one costs the others nothing, and closing it frees all that was computed.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use mlir_analyzer_ir::{Cancellation, Cancelled};
use mlir_analyzer_semantics::Registry;

#[salsa::db]
pub(crate) trait Db: salsa::Database {
    fn registry(&self) -> &Registry;
}

#[salsa::db]
#[derive(Clone)]
pub(crate) struct Database {
    storage: salsa::Storage<Database>,
    registry: Arc<Registry>,
    #[cfg(test)]
    executed: Arc<std::sync::Mutex<Vec<salsa::DatabaseKeyIndex>>>,
}

impl Database {
    #[cfg(not(test))]
    pub(crate) fn new(registry: Arc<Registry>) -> Database {
        Database { storage: salsa::Storage::new(None), registry }
    }

    #[cfg(test)]
    pub(crate) fn new(registry: Arc<Registry>) -> Database {
        let executed = Arc::<std::sync::Mutex<Vec<_>>>::default();
        let log = executed.clone();
        let storage = salsa::Storage::new(Some(Box::new(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                log.lock().unwrap().push(database_key);
            }
        })));
        Database { storage, registry, executed }
    }

    /// An empty one with the same dialects.
    pub(crate) fn fresh(&self) -> Database {
        Database::new(self.registry.clone())
    }

    /// The name of each query that has run since the last call.
    #[cfg(test)]
    pub(crate) fn take_executed(&self) -> Vec<String> {
        let keys = std::mem::take(&mut *self.executed.lock().unwrap());
        keys.iter()
            .map(|key| salsa::Database::ingredient_debug_name(self, key.ingredient_index()).into())
            .collect()
    }
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn registry(&self) -> &Registry {
        &self.registry
    }
}

/// `None` if `work` is cancelled, be that by an edit to the file of which it has a snapshot.
pub fn unless_cancelled<T>(cancellation: &Cancellation, mut work: impl FnMut() -> T) -> Option<T> {
    loop {
        let payload = match catch_unwind(AssertUnwindSafe(|| cancellation.watch(&mut work))) {
            Ok(answer) => return Some(answer),
            Err(payload) => payload,
        };
        match payload.downcast_ref() {
            // It waited for a query that other work had started, and that work was cancelled.
            Some(salsa::Cancelled::PropagatedPanic) => {}
            None if !payload.is::<Cancelled>() => resume_unwind(payload),
            _ => return None,
        }
    }
}
