//! The tower-lsp service. Its handlers interleave at any `.await`, so each hands its job to the
//! file's lane before its first one, which keeps edits and requests in order.

use mlir_analyzer_driver::SETTINGS_FILE;
use mlir_analyzer_ide::Catalog;
use serde_json::{Value, json};
use std::time::Duration;
use std::time::Instant;
use tokio::sync::mpsc;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, ClientSocket, LanguageServer, LspService};

use crate::capabilities::{self, Abilities};
use crate::commands::Presenter;
use crate::config::{self, Config};
use crate::handlers::views::{self, ViewParams};
use crate::handlers::{
    Answer, Context, actions, graph, lenses, navigation, reading, semantic, writing,
};
use crate::lane::Pace;
use crate::notices;
use crate::routing::About;
use crate::state::State;
use crate::workspace::Workspace;

/// In a longer file, what an editor asks by itself waits for a pause in the typing: the next key
/// would only waste it.
const LONGEST_OVERVIEWED_AT_ONCE: usize = 1 << 20;
const LONGEST_TRIED_AT_ONCE: usize = 4 << 10;

/// Settings are looked at this often, or as seldom as takes a hundredth of the time.
const SETTINGS_POLL: Duration = Duration::from_secs(1);

/// Indexing leaves the first moments to the files that the editor opens.
const INDEX_DELAY: Duration = Duration::from_secs(3);

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct QueryParams {
    pattern: String,
    /// The one open file to search.
    text_document: Option<TextDocumentIdentifier>,
}

pub(crate) struct Server {
    client: Client,
    workspace: Workspace,
    presenter: Presenter,
}

/// Adds requests beyond the protocol, each with the function that answers it.
macro_rules! with_views {
    ($builder:expr, $($method:literal => $($view:ident)::+ at $pace:expr,)*) => {
        $builder$(.custom_method($method, move |server: &Server, params: ViewParams| {
            let (uri, pace) = (params.text_document.uri.clone(), $pace(&params));
            server.workspace.ask(Some(&uri), pace, move |context| $($view)::+(context, params.clone()))
        }))*
    };
}

/// The same for the functions in `tools`, which may need the user's confirmation.
macro_rules! with_tools {
    ($builder:expr, $($method:literal => $view:ident at $pace:expr,)*) => {
        $builder$(.custom_method($method, move |server: &Server, params: ViewParams| {
            let pace = $pace(&params);
            crate::consent::ask(&server.client, &server.workspace, (params, pace), crate::handlers::tools::$view)
        }))*
    };
}

/// Must be called within the runtime.
pub(crate) fn service(catalog: &Catalog, give_back: fn()) -> (LspService<Server>, ClientSocket) {
    let (sender, receiver) = mpsc::unbounded_channel();
    let workspace = Workspace::new(State::new(catalog, sender, give_back));
    let builder = LspService::build(|client| {
        tokio::spawn(notices::forward(receiver, client.clone(), workspace.clone()));
        let presenter = Presenter::new(client.clone(), workspace.clone());
        Server { client, workspace, presenter }
    });
    let (long, view) =
        (|_: &ViewParams| Pace::Long, |it: &ViewParams| Pace::View(it.clone().into()));
    let builder = with_views!(builder,
        "mlirAnalyzer/passes" => views::passes at long,
        "mlirAnalyzer/preview" => views::preview at view,
        "mlirAnalyzer/validate" => views::validate at view,
        "mlirAnalyzer/diffDump" => views::diff_dump at long,
        "mlirAnalyzer/history" => views::history at long,
        "mlirAnalyzer/slice" => views::slice at view,
        "mlirAnalyzer/graph" => graph::graph at long,
        "mlirAnalyzer/packedGraph" => graph::packed at long,
    );
    let builder = with_tools!(builder,
        "mlirAnalyzer/runLit" => run_lit at view,
        "mlirAnalyzer/tests" => tests at |_| Pace::Whole,
        "mlirAnalyzer/runTest" => run_test at long,
        "mlirAnalyzer/updateChecks" => update_checks at long,
    );
    builder
        .custom_method("mlirAnalyzer/query", Server::query)
        .custom_method("mlirAnalyzer/madeBy", Server::made_by)
        .custom_method("mlirAnalyzer/binaryText", Server::binary_text)
        .finish()
}

impl Server {
    async fn ask<P, T, A>(
        &self,
        params: P,
        pace: Pace,
        handler: fn(&Context<'_>, P) -> A,
    ) -> Result<T>
    where
        P: About + Clone + Send + 'static,
        T: Send + 'static,
        A: Answer<T> + 'static,
    {
        if matches!(pace, Pace::Overview) {
            self.workspace.pause(params.uri().as_ref(), LONGEST_OVERVIEWED_AT_ONCE).await?;
        }
        self.workspace
            .ask(params.uri().as_ref(), pace, move |context| {
                handler(context, params.clone()).into_result()
            })
            .await
    }

    /// What the open files give, and then what the index gives for all others.
    async fn everywhere<T: Send + 'static>(
        &self,
        in_open: impl Fn(&Context<'_>) -> Vec<T> + Clone + Send + 'static,
        in_closed: impl FnOnce(&State, &[Url]) -> Vec<T> + Send + 'static,
    ) -> Result<Vec<T>> {
        let (uris, state) = (self.workspace.uris(), self.workspace.state());
        let ask = |uri: &Url| {
            let in_open = in_open.clone();
            self.workspace.ask(Some(uri), Pace::Whole, move |it| Ok(in_open(it)))
        };
        let open = futures::future::try_join_all(uris.iter().map(ask)).await?;
        let closed = tokio::task::spawn_blocking(move || in_closed(&state, &uris)).await;
        let closed = closed.map_err(|_| tower_lsp::jsonrpc::Error::internal_error())?;
        Ok(open.into_iter().flatten().chain(closed).collect())
    }

    async fn search(&self, pattern: mlir_analyzer_ide::Pattern) -> Result<Vec<Location>> {
        let same = pattern.clone();
        let in_open = move |it: &Context<'_>| {
            it.file.map_or(Vec::new(), |file| crate::index::matches(file, &same))
        };
        let mut all = self
            .everywhere(in_open, move |state, open| state.index.search(state, &pattern, open))
            .await?;
        all.truncate(crate::index::MOST_MATCHES);
        Ok(all)
    }

    /// The ops that a line of a Python file has made, in the open files.
    async fn made_by(&self, place: TextDocumentPositionParams) -> Result<Vec<Location>> {
        let (path, line) = (
            place.text_document.uri.to_file_path().unwrap_or_default(),
            place.position.line.saturating_add(1),
        );
        let in_open = move |it: &Context<'_>| {
            let Some(file) = it.file else { return Vec::new() };
            let ops = mlir_analyzer_ide::ops_made_by(&file.document, &path, line)
                .take(crate::index::MOST_MATCHES);
            ops.map(|op| file.location(op.name_range())).collect()
        };
        self.everywhere(in_open, |_, _| Vec::new()).await
    }

    async fn binary_text(&self, document: TextDocumentIdentifier) -> Result<String> {
        let state = self.workspace.state();
        let text =
            tokio::task::spawn_blocking(move || crate::binary::text(&state, document.uri)).await;
        text.map_err(|_| tower_lsp::jsonrpc::Error::internal_error())?
            .map_err(tower_lsp::jsonrpc::Error::invalid_params)
    }

    async fn query(&self, params: QueryParams) -> Result<Vec<Location>> {
        let pattern = params.pattern.parse::<mlir_analyzer_ide::Pattern>();
        let pattern = pattern.map_err(|error| crate::handlers::refusal(error.to_string()))?;
        let Some(only) = params.text_document else { return self.search(pattern).await };
        let search = move |it: &Context<'_>| {
            Ok(it.file.map_or(Vec::new(), |file| crate::index::matches(file, &pattern)))
        };
        self.workspace.ask(Some(&only.uri), Pace::Whole, search).await
    }

    fn change_folders(&self, added: impl Iterator<Item = Url>, removed: &[WorkspaceFolder]) {
        let state = self.workspace.state();
        let mut folders =
            state.index.folders.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        folders.retain(|path| removed.iter().all(|it| it.uri.to_file_path().as_ref() != Ok(path)));
        folders.extend(added.filter_map(|uri| uri.to_file_path().ok()));
    }

    /// Nothing waits for the client's answer, so one that never comes holds nothing up.
    fn fetch_settings(&self) {
        let (client, workspace) = (self.client.clone(), self.workspace.clone());
        let item = ConfigurationItem { scope_uri: None, section: Some(config::SECTION.into()) };
        if self.workspace.abilities().gives_settings {
            tokio::spawn(async move {
                if let Some(settings) =
                    client.configuration(vec![item]).await.ok().and_then(|mut it| it.pop())
                {
                    workspace.configure(&settings);
                }
            });
        }
    }

    fn watch_settings(&self) {
        // A client may not watch files, and none watches those outside its folders.
        let workspace = self.workspace.clone();
        tokio::spawn(async move {
            loop {
                let start = Instant::now();
                workspace.renew_settings().await;
                tokio::time::sleep(SETTINGS_POLL.max(100 * start.elapsed())).await;
            }
        });
        let patterns = [format!("**/{SETTINGS_FILE}"), "**/*.dialect".into(), "**/*.td".into()];
        let watchers = patterns.map(|pattern| json!({"globPattern": pattern}));
        let registration = Registration {
            id: "settings".into(),
            method: "workspace/didChangeWatchedFiles".into(),
            register_options: Some(json!({"watchers": watchers})),
        };
        if self.workspace.abilities().watches_files {
            let client = self.client.clone();
            tokio::spawn(async move { client.register_capability(vec![registration]).await });
        }
    }
}

/// Writes the service, with a method for each request that a function of `handlers` answers.
macro_rules! language_server {
    ({ $($own:tt)* } $($method:ident($params:ty) -> $answer:ty = $handler:path, $pace:ident;)*) => {
        #[tower_lsp::async_trait]
        impl LanguageServer for Server {
            $($own)*

            $(async fn $method(&self, params: $params) -> Result<$answer> {
                self.ask(params, Pace::$pace, $handler).await
            })*
        }
    };
}

language_server! {
    {
        async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
            let abilities = Abilities::new(&params.capabilities);
            self.workspace.set_abilities(abilities);
            let folders = params.workspace_folders.map(|all| all.into_iter().map(|it| it.uri).collect::<Vec<_>>());
            self.change_folders(folders.unwrap_or(Vec::from_iter(params.root_uri)).into_iter(), &[]);
            self.workspace.configure(&params.initialization_options.unwrap_or_default());
            let version = Some(env!("CARGO_PKG_VERSION").into());
            Ok(InitializeResult {
                capabilities: capabilities::offered(abilities.encoding),
                server_info: Some(ServerInfo { name: "mlir-analyzer".into(), version }),
            })
        }

        async fn initialized(&self, _: InitializedParams) {
            self.watch_settings();
            let workspace = self.workspace.clone();
            tokio::spawn(async move {
                tokio::time::sleep(INDEX_DELAY).await;
                let state = workspace.state();
                tokio::task::spawn_blocking(move || state.index.renew(&state));
            });
            self.fetch_settings();
        }

        async fn shutdown(&self) -> Result<()> {
            self.presenter.remove_files();
            Ok(())
        }

        async fn did_open(&self, params: DidOpenTextDocumentParams) {
            self.workspace.open(params.text_document);
        }

        async fn did_change(&self, params: DidChangeTextDocumentParams) {
            self.workspace.change(params);
        }

        async fn did_close(&self, params: DidCloseTextDocumentParams) {
            self.workspace.close(params.text_document.uri);
        }

        async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
            self.workspace.renew_settings().await;
        }

        async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
            match Config::read(&params.settings) {
                Some(_) => self.workspace.configure(&params.settings),
                None => self.fetch_settings(),
            }
        }

        async fn symbol(&self, params: WorkspaceSymbolParams) -> Result<Option<Vec<SymbolInformation>>> {
            let (query, same) = (params.query.clone(), params.query);
            let in_open = move |it: &Context<'_>| navigation::search(it, &same);
            self.everywhere(in_open, move |state, open| state.index.symbols(state, &query, open)).await.map(Some)
        }

        async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
            let op = self.ask(params.clone(), Pace::Quick, navigation::op_pattern);
            let named = self.ask(params, Pace::Whole, navigation::references);
            match futures::future::try_join(op, named).await? {
                (Some(pattern), _) => self.search(pattern).await.map(Some),
                (None, named) => Ok(named),
            }
        }

        async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
            self.change_folders(params.event.added.into_iter().map(|it| it.uri), &params.event.removed);
        }

        async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
            let is_automatic = params.context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC);
            self.ask(params, if is_automatic { Pace::Whole } else { Pace::Long }, actions::list).await
        }

        async fn code_lens_resolve(&self, lens: CodeLens) -> Result<CodeLens> {
            self.workspace.pause(lens.uri().as_ref(), LONGEST_TRIED_AT_ONCE).await?;
            self.ask(lens, Pace::Long, lenses::resolve).await
        }

        async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
            if [crate::runs::START, crate::runs::CLEAR].contains(&params.command.as_str()) {
                return crate::runs::execute(&self.workspace, params).map(|()| None);
            }
            self.presenter.start(params, self.workspace.abilities()).map(|()| None)
        }
    }

    goto_definition(GotoDefinitionParams) -> Option<GotoDefinitionResponse> = navigation::definition, Quick;
    document_highlight(DocumentHighlightParams) -> Option<Vec<DocumentHighlight>> = navigation::highlights, Quick;
    document_symbol(DocumentSymbolParams) -> Option<DocumentSymbolResponse> = navigation::outline, Overview;
    prepare_call_hierarchy(CallHierarchyPrepareParams) -> Option<Vec<CallHierarchyItem>> = navigation::callable, Quick;
    incoming_calls(CallHierarchyIncomingCallsParams) -> Option<Vec<CallHierarchyIncomingCall>> = navigation::incoming, Whole;
    outgoing_calls(CallHierarchyOutgoingCallsParams) -> Option<Vec<CallHierarchyOutgoingCall>> = navigation::outgoing, Whole;
    folding_range(FoldingRangeParams) -> Option<Vec<FoldingRange>> = navigation::folds, Overview;
    selection_range(SelectionRangeParams) -> Option<Vec<SelectionRange>> = navigation::selections, Quick;
    document_link(DocumentLinkParams) -> Option<Vec<DocumentLink>> = navigation::links, Overview;

    hover(HoverParams) -> Option<Hover> = reading::hover, Quick;
    inlay_hint(InlayHintParams) -> Option<Vec<InlayHint>> = reading::inlay_hints, Quick;
    semantic_tokens_full(SemanticTokensParams) -> Option<SemanticTokensResult> = semantic::full, Whole;
    semantic_tokens_full_delta(SemanticTokensDeltaParams) -> Option<SemanticTokensFullDeltaResult> = semantic::delta, Whole;
    semantic_tokens_range(SemanticTokensRangeParams) -> Option<SemanticTokensRangeResult> = semantic::range, Quick;

    completion(CompletionParams) -> Option<CompletionResponse> = writing::completions, Quick;
    signature_help(SignatureHelpParams) -> Option<SignatureHelp> = writing::signature, Quick;
    prepare_rename(TextDocumentPositionParams) -> Option<PrepareRenameResponse> = writing::rename_range, Quick;
    rename(RenameParams) -> Option<WorkspaceEdit> = writing::rename, Whole;
    formatting(DocumentFormattingParams) -> Option<Vec<TextEdit>> = writing::format, Whole;
    range_formatting(DocumentRangeFormattingParams) -> Option<Vec<TextEdit>> = writing::format_range, Whole;

    code_action_resolve(CodeAction) -> CodeAction = actions::resolve, Long;
    code_lens(CodeLensParams) -> Option<Vec<CodeLens>> = lenses::list, Overview;
}
