//! The database of one file. MLIR files do not refer to each other, so none share a database: an
//! edit to one costs the others nothing, and closing it frees all that was computed.

use std::sync::Arc;

use mlir_analyzer_semantics::Registry;

use crate::link::IndexCache;

#[salsa::db]
pub(crate) trait Db: salsa::Database {
    fn registry(&self) -> &Registry;

    fn index_cache(&self) -> &IndexCache;
}

#[salsa::db]
#[derive(Clone)]
pub(crate) struct Database {
    storage: salsa::Storage<Database>,
    registry: Arc<Registry>,
    index_cache: Arc<IndexCache>,
    #[cfg(test)]
    executed: Arc<std::sync::Mutex<Vec<salsa::DatabaseKeyIndex>>>,
}

impl Database {
    #[cfg(not(test))]
    pub(crate) fn new(registry: Arc<Registry>) -> Database {
        Database { storage: salsa::Storage::new(None), registry, index_cache: Arc::default() }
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
        Database { storage, registry, index_cache: Arc::default(), executed }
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

    fn index_cache(&self) -> &IndexCache {
        &self.index_cache
    }
}
