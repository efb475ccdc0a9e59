//! The commands of lenses and code actions. A client with views of its own, as VS Code has, takes
//! them over. For any other, the result is written to a file that the client is asked to show.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use mlir_analyzer_ide as ide;
use tempfile::TempDir;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;

use crate::capabilities::Abilities;
use crate::consent;
use crate::handlers::views::{self, ViewParams};
use crate::handlers::{Context, refusal, tools};
use crate::lane::Pace;
use crate::workspace::Workspace;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Preview,
    RunLit,
    DiffDump,
    History,
    Slice,
    Graph,
    RunTest,
    UpdateChecks,
    NameTool,
}

impl Action {
    pub(crate) const ALL: [Action; 9] = [
        Action::Preview,
        Action::RunLit,
        Action::DiffDump,
        Action::Slice,
        Action::Graph,
        Action::RunTest,
        Action::UpdateChecks,
        Action::NameTool,
        Action::History,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Action::Preview => "mlir-analyzer.show.preview",
            Action::RunLit => "mlir-analyzer.show.runLit",
            Action::DiffDump => "mlir-analyzer.show.diffDump",
            Action::History => "mlir-analyzer.show.history",
            Action::Slice => "mlir-analyzer.show.slice",
            Action::Graph => "mlir-analyzer.show.graph",
            Action::RunTest => "mlir-analyzer.show.runTest",
            Action::UpdateChecks => "mlir-analyzer.show.updateChecks",
            Action::NameTool => "mlir-analyzer.show.nameTool",
        }
    }

    pub(crate) fn command(self, title: impl Into<String>, params: &ViewParams) -> Command {
        let arguments = serde_json::to_value(params).ok().map(|it| vec![it]);
        Command::new(title.into(), self.name().into(), arguments)
    }

    /// The name of a file, and its text.
    fn render(self, context: &Context<'_>, params: ViewParams) -> Result<(&'static str, String)> {
        let diff = |before: &str, after: &str, names: [&str; 2]| match ide::unified_diff(
            before, after, names,
        ) {
            none if none.is_empty() => format!("# {}: no change\n", names[1]),
            diff => diff,
        };
        Ok(match self {
            Action::Preview => {
                let it = views::preview(context, params.clone())?;
                let verdict =
                    (it.before != it.after).then(|| views::trial(context, params)).transpose()?;
                let verdict = verdict
                    .map(|trial| format!("# {}\n", trial.run().to_string().replace('\n', " ")));
                let remark = |it: &views::Remark| {
                    format!("# line {}: {}\n", it.range.start.line + 1, it.message)
                };
                let pattern = |it: &views::Applied| {
                    format!(
                        "# {} × {}
",
                        it.count, it.name
                    )
                };
                let remarks: String =
                    (it.commands.iter().map(|command| format!("# $ {command}\n")))
                        .chain(verdict)
                        .chain(it.patterns.iter().map(pattern))
                        .chain(it.remarks.iter().map(remark))
                        .collect();
                (
                    "preview.diff",
                    remarks + &diff(&it.before, &it.after, [&it.subject, &it.steps.join(",")]),
                )
            }
            Action::DiffDump => {
                let it = views::diff_dump(context, params)?;
                ("pass.diff", diff(&it.before, &it.after, ["before", &it.title]))
            }
            Action::RunLit => ("output.mlir", crate::handlers::tools::run_lit(context, params)?),
            Action::NameTool => {
                return Err(refusal(ide::how_to_name(&params.tool.unwrap_or_default())));
            }
            Action::RunTest | Action::UpdateChecks => return Err(Error::internal_error()),
            Action::History => {
                let entry = |it: &views::Event| {
                    format!(
                        "line {}: {}: {}  {}\n",
                        it.range.start.line + 1,
                        it.title,
                        it.what,
                        it.text
                    )
                };
                ("history.txt", views::history(context, params)?.iter().map(entry).collect())
            }
            Action::Slice => ("reproducer.mlir", views::slice(context, params)?),
            Action::Graph => ("graph.html", crate::handlers::graph::page(context, &params)?),
        })
    }
}

#[derive(Clone)]
pub(crate) struct Presenter {
    client: Client,
    workspace: Workspace,
    /// Where results are written, and how many have been.
    files: Arc<Mutex<(Option<TempDir>, usize)>>,
}

impl Presenter {
    pub(crate) fn new(client: Client, workspace: Workspace) -> Presenter {
        Presenter { client, workspace, files: Arc::default() }
    }

    /// The rest happens in the background, since it may wait for the user.
    pub(crate) fn start(
        &self,
        mut command: ExecuteCommandParams,
        abilities: Abilities,
    ) -> Result<()> {
        let action = Action::ALL.into_iter().find(|it| it.name() == command.command);
        let action = action.ok_or_else(|| Error::invalid_params("there is no such command"))?;
        let params = serde_json::from_value(command.arguments.pop().unwrap_or_default());
        let params = params.map_err(|error| Error::invalid_params(error.to_string()))?;
        let presenter = self.clone();
        tokio::spawn(async move {
            if let Err(error) = presenter.show(action, params, abilities).await {
                presenter.client.show_message(MessageType::WARNING, error.message).await;
            }
        });
        Ok(())
    }

    async fn show(
        &self,
        action: Action,
        mut params: ViewParams,
        abilities: Abilities,
    ) -> Result<()> {
        if action == Action::Preview && params.pipeline.is_none() {
            let Some(pass) = self.choose_pass(params.clone()).await? else { return Ok(()) };
            params.pipeline = Some(pass);
        }
        match action {
            Action::RunTest => return self.run_test(params).await,
            Action::UpdateChecks => return self.update_checks(params).await,
            _ => {}
        }
        let pace = Pace::View(params.clone().into());
        let pace = if action == Action::Graph { Pace::Long } else { pace };
        let render = move |context: &Context<'_>, params| action.render(context, params);
        let (name, text) =
            consent::ask(&self.client, &self.workspace, (params, pace), render).await?;
        let path = self
            .write(name, &text)
            .map_err(|error| refusal(format!("cannot write the result: {error}")))?;
        match Url::from_file_path(&path).ok().filter(|_| abilities.shows_documents) {
            Some(uri) => {
                let params = ShowDocumentParams {
                    uri,
                    external: (action == Action::Graph).then_some(true),
                    take_focus: Some(true),
                    selection: None,
                };
                self.client.show_document(params).await?;
            }
            None => {
                let message = format!("The result is in {}", path.display());
                self.client.show_message(MessageType::INFO, message).await;
            }
        }
        Ok(())
    }

    /// The failures are published as diagnostics.
    async fn run_test(&self, params: ViewParams) -> Result<()> {
        let it = consent::ask(&self.client, &self.workspace, (params, Pace::Long), tools::run_test)
            .await?;
        let failure = it.failures.first().map(|first| {
            format!(
                "line {}: {}",
                first.range.start.line + 1,
                first.message.lines().next().unwrap_or_default()
            )
        });
        let kind = if failure.is_some() { MessageType::ERROR } else { MessageType::INFO };
        let detail = failure.or(it.reason).map_or(String::new(), |it| format!(": {it}"));
        self.client.log_message(MessageType::LOG, it.log).await;
        self.client.show_message(kind, format!("Test {}{detail}", it.status)).await;
        Ok(())
    }

    async fn update_checks(&self, params: ViewParams) -> Result<()> {
        let uri = params.text_document.uri.clone();
        let update =
            consent::ask(&self.client, &self.workspace, (params, Pace::Long), tools::update_checks)
                .await?;
        if self.workspace.version(&uri) != Some(update.version) {
            return Err(Error::content_modified());
        }
        self.client.apply_edit(WorkspaceEdit::new([(uri, update.edits)].into())).await.map(drop)
    }

    async fn choose_pass(&self, params: ViewParams) -> Result<Option<String>> {
        let uri = params.text_document.uri.clone();
        let list = move |context: &Context<'_>| views::passes(context, params.clone());
        let mut passes = self.workspace.ask(Some(&uri), Pace::Long, list).await?;
        passes.retain(|pass| pass.changes != Some(false));
        passes.sort_by_key(|pass| pass.changes.is_none());
        if passes.is_empty() {
            return Err(refusal("no pass would change this function"));
        }
        let item = |pass: &views::Pass| MessageActionItem {
            title: pass.name.clone(),
            properties: Default::default(),
        };
        let items = Some(passes.iter().map(item).collect());
        let chosen =
            self.client.show_message_request(MessageType::INFO, "Pass to preview", items).await?;
        Ok(chosen.map(|item| item.title))
    }

    /// Each result has a file of its own, since an editor may still have the last one open.
    fn write(&self, name: &str, text: &str) -> std::io::Result<PathBuf> {
        let (folder, count) = &mut *self.files.lock().unwrap_or_else(PoisonError::into_inner);
        let made = folder.take().map_or_else(|| TempDir::with_prefix("mlir-analyzer-"), Ok)?;
        *count += 1;
        let path = folder.insert(made).path().join(format!("{count}-{name}"));
        std::fs::write(&path, text).map(|()| path)
    }

    pub(crate) fn remove_files(&self) {
        self.files.lock().unwrap_or_else(PoisonError::into_inner).0 = None;
    }
}
