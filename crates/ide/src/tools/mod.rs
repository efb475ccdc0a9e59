//! The user's own programs. A file can mention one by name, and only the user says what a name runs.

mod excerpt;
mod lineage;
mod passes;
mod preview;
mod process;
mod report;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

pub use self::passes::{tool_passes, tool_steps};
pub use self::preview::ToolPreview;
pub use self::process::end_process_group;
pub(crate) use self::process::{Ending, Finished, Invocation};
pub use self::report::Mark;
pub(crate) use self::report::{failure_mark, marks_in};

/// Why a program's work has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Because(String),
    /// The program has failed, and said this about the file.
    Failed {
        reason: String,
        marks: Vec<Mark>,
    },
    /// These commands wait for [`Tools::allow`], for this reason.
    Unconfirmed {
        reason: String,
        commands: Vec<String>,
    },
}

impl From<String> for Refusal {
    fn from(reason: String) -> Refusal {
        Refusal::Because(reason)
    }
}

impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Refusal {
        Refusal::Because(format!("cannot use a temporary file: {error}"))
    }
}

/// Its clones share what has been allowed, and the memos.
#[derive(Clone, Default)]
pub struct Tools {
    programs: BTreeMap<String, String>,
    time_limit: Duration,
    /// Commands, each with the file that has it.
    allowed: Arc<Mutex<HashSet<(PathBuf, String)>>>,
    memos: Arc<Mutex<process::Memos>>,
}

impl Tools {
    pub fn configure(&mut self, programs: BTreeMap<String, String>, time_limit: Duration) {
        if programs != self.programs {
            self.allowed = Arc::default();
        }
        (self.programs, self.time_limit) = (programs, time_limit);
    }

    /// What the user has given for a name.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.programs.get(name).map(String::as_str).filter(|it| !it.is_empty())
    }

    /// The names of `mlir-opt` and its kin.
    pub fn optimizers(&self) -> impl Iterator<Item = &str> {
        let names = self.programs.keys().map(String::as_str);
        names.filter(|it| (it.ends_with("-opt") || it.ends_with("_opt")) && self.get(it).is_some())
    }

    /// No relative path is followed, since it would lead into whatever folder is open.
    pub(crate) fn program(&self, name: &str) -> Result<PathBuf, String> {
        let given = Path::new(self.get(name).ok_or_else(|| how_to_name(name))?);
        if given.is_absolute() {
            return Ok(given.into());
        }
        if given.components().count() > 1 {
            return Err(format!("the path of `{name}` in `mlir-analyzer.tools` must be absolute"));
        }
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::env::split_paths(&path).filter(|it| it.is_absolute());
        let candidates = folders.map(|it| it.join(given));
        let mut candidates = candidates
            .flat_map(|it| [it.with_added_extension(std::env::consts::EXE_EXTENSION), it]);
        candidates
            .find(|it| it.is_file())
            .ok_or(format!("`{}` is not on the PATH", given.display()))
    }

    /// Lets a file's commands run, until they or the programs change.
    pub fn allow(&self, file: &Path, commands: Vec<String>) {
        let mut allowed = self.allowed.lock().unwrap_or_else(PoisonError::into_inner);
        allowed.extend(commands.into_iter().map(|it| (file.to_owned(), it)));
    }

    pub(crate) fn is_allowed(&self, file: &Path, command: &str) -> bool {
        let allowed = self.allowed.lock().unwrap_or_else(PoisonError::into_inner);
        allowed.contains(&(file.into(), command.into()))
    }
}

pub fn how_to_name(name: &str) -> String {
    format!("name the program for `{name}` in the editor's setting `mlir-analyzer.tools`")
}
