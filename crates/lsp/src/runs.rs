//! The Run lens. Each file has at most one run, which is shown until the file is edited.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mlir_analyzer_ide::{self as ide, Ranges};
use tokio::task::AbortHandle;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::{Command, ExecuteCommandParams, Url};

use crate::convert::OpenFile;
use crate::handlers::views::ViewParams;
use crate::handlers::{Context, refusal};
use crate::lane::Pace;
use crate::notices::Notice;
use crate::workspace::Workspace;

pub(crate) const START: &str = "mlir-analyzer.run.start";
/// Cancels a run, or hides what it has found.
pub(crate) const CLEAR: &str = "mlir-analyzer.run.clear";

#[derive(Default)]
pub(crate) struct Runs(Mutex<HashMap<Url, Run>>);

struct Run {
    /// Of the text that it is about.
    version: i32,
    at: ViewParams,
    task: AbortHandle,
    ranges: Option<Arc<Ranges>>,
}

impl Drop for Run {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Runs {
    fn all(&self) -> MutexGuard<'_, HashMap<Url, Run>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn forget(&self, uri: &Url) {
        self.all().remove(uri);
    }

    /// What a run of this very text has found.
    pub(crate) fn ranges(&self, file: &OpenFile) -> Option<Arc<Ranges>> {
        self.all().get(&file.uri).filter(|it| it.version == file.version)?.ranges.clone()
    }

    /// The lenses over the function that is `at` there.
    pub(crate) fn commands(&self, file: &OpenFile, at: &ViewParams) -> Vec<Command> {
        let command = |title: String, name: &str| {
            Command::new(title, name.into(), serde_json::to_value(at).ok().map(|it| vec![it]))
        };
        let all = self.all();
        let is_current = |run: &Run| run.version == file.version;
        let own = all.get(&file.uri).filter(|it| {
            it.at.symbol == at.symbol && (!is_current(it) || it.at.position == at.position)
        });
        match own.map(|it| (is_current(it), &it.ranges)) {
            None => vec![command("Run".into(), START)],
            Some((false, _)) => {
                vec![command("Run again: the last run is out of date".into(), START)]
            }
            Some((true, None)) => vec![command("Running… Cancel".into(), CLEAR)],
            Some((true, Some(ranges))) => vec![
                command(format!("Run again: {}", ranges.verdict), START),
                command("Hide ranges".into(), CLEAR),
            ],
        }
    }
}

/// Answers at once. The client is told to ask for lenses and hints again when there are new ones.
pub(crate) fn execute(workspace: &Workspace, mut command: ExecuteCommandParams) -> Result<()> {
    let at = serde_json::from_value::<ViewParams>(command.arguments.pop().unwrap_or_default());
    let at = at.map_err(|error| Error::invalid_params(error.to_string()))?;
    let (uri, state) = (at.text_document.uri.clone(), workspace.state());
    let version = workspace.version(&uri).ok_or_else(|| refusal("the file is not open"))?;
    state.runs.forget(&uri);
    if command.command == START {
        let (place, runs) = (at.clone(), state.runs.clone());
        let answer = workspace.ask(Some(&uri), Pace::Long, move |context| run(context, &place));
        let (workspace, file) = (workspace.clone(), uri.clone());
        // The lock is held until the run is listed, which the task waits for.
        let mut all = runs.all();
        let task = tokio::spawn(async move {
            match answer.await {
                Ok(ranges) => {
                    _ = state.runs.all().get_mut(&file).map(|it| it.ranges = Some(Arc::new(ranges)))
                }
                Err(error)
                    if error.code == ErrorCode::ContentModified
                        && workspace.version(&file) != Some(version) => {}
                Err(error) => {
                    state.runs.forget(&file);
                    state.tell(Notice::Problem(error.message.into()));
                }
            }
            workspace.show_again(&file);
        });
        all.insert(uri.clone(), Run { version, at, task: task.abort_handle(), ranges: None });
    }
    workspace.show_again(&uri);
    Ok(())
}

/// The inputs of `model.mlir` are in `model.inputs.npz`, if there is such a file.
fn run(context: &Context<'_>, at: &ViewParams) -> Result<Ranges> {
    let (file, offset) = at.place(context)?;
    let uri = crate::binary::source_of(&file.uri).unwrap_or(file.uri.clone());
    let path =
        uri.to_file_path().ok().map(|it| it.with_extension("inputs.npz")).filter(|it| it.is_file());
    let is_entry = ide::find_place(&file.document, None, None).is_ok_and(|it| {
        ide::function_path(&file.document, it) == ide::function_path(&file.document, offset)
    });
    let inputs = path.filter(|_| is_entry).map(std::fs::read).transpose();
    let inputs = inputs.map_err(|error| refusal(format!("the inputs cannot be read: {error}")))?;
    ide::ranges(&file.document, offset, inputs).map_err(refusal)
}
