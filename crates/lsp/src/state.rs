//! What holds for all files. A job works with it as it was when the job's message came.

use std::collections::HashSet;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use mlir_analyzer_driver::Settings;
use mlir_analyzer_driver::SettingsError;
use mlir_analyzer_driver::SettingsFinder;
use mlir_analyzer_ide::Catalog;
use tokio::sync::mpsc::UnboundedSender;
use tower_lsp::lsp_types::Url;

use crate::capabilities::Abilities;
use crate::config::Config;
use crate::notices::Notice;

/// Work on this much new text is long enough to be reported.
const LONG_WORK_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub(crate) struct State {
    pub(crate) catalog: Catalog,
    pub(crate) abilities: Abilities,
    pub(crate) config: Config,
    pub(crate) tools: mlir_analyzer_ide::Tools,
    pub(crate) settings: Arc<SettingsFinder>,
    /// The faults in settings of which the user has been told.
    pub(crate) problems: Arc<Mutex<HashSet<String>>>,
    pub(crate) give_back: fn(),
    pub(crate) index: Arc<crate::index::Index>,
    pub(crate) awaited: Arc<crate::binary::Awaited>,
    pub(crate) runs: Arc<crate::runs::Runs>,
    notices: UnboundedSender<Notice>,
}

/// Long work goes on until this is dropped.
pub(crate) struct Progress(i32, UnboundedSender<Notice>);

impl Drop for Progress {
    fn drop(&mut self) {
        let _ = self.1.send(Notice::Done(self.0));
    }
}

impl State {
    pub(crate) fn new(
        catalog: &Catalog,
        notices: UnboundedSender<Notice>,
        give_back: fn(),
    ) -> State {
        let (abilities, config, problems, index, awaited) = Default::default();
        let settings = Arc::new(SettingsFinder::new(catalog));
        State {
            catalog: catalog.clone(),
            abilities,
            config,
            tools: Default::default(),
            settings,
            problems,
            give_back,
            index,
            awaited,
            runs: Arc::default(),
            notices,
        }
    }

    /// The client may have gone.
    pub(crate) fn tell(&self, notice: Notice) {
        let _ = self.notices.send(notice);
    }

    /// Reports work on that many bytes, if that will take long.
    pub(crate) fn progress(&self, title: &str, bytes: usize) -> Option<Progress> {
        static WORKS: AtomicI32 = AtomicI32::new(1);
        (self.abilities.progress && bytes >= LONG_WORK_BYTES).then(|| {
            let number = WORKS.fetch_add(1, Ordering::Relaxed);
            self.tell(Notice::Busy(number, title.into()));
            Progress(number, self.notices.clone())
        })
    }

    pub(crate) fn settings_for(&self, uri: &Url) -> Settings {
        let tell_once = |error: &SettingsError| {
            if self
                .problems
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(error.to_string())
            {
                self.tell(Notice::Problem(error.to_string()));
            }
        };
        let found = crate::binary::source_of(uri)
            .as_ref()
            .unwrap_or(uri)
            .to_file_path()
            .ok()
            .and_then(|path| self.settings.settings_for(&path).inspect_err(tell_once).ok());
        found.unwrap_or_else(|| Settings::new(&self.catalog))
    }
}
