//! The tower-lsp service. Its handlers interleave at any `.await`, so each hands its job to the
//! worker before its first one, which keeps edits and requests in order.

use std::io;
use std::sync::OnceLock;

use mlir_analyzer_ide::{Catalog, SETTINGS_FILE};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, ClientSocket, LanguageServer, LspService};

use crate::capabilities::{self, Abilities};
use crate::commands::Presenter;
use crate::config::{self, Config};
use crate::handlers::{Answer, actions, lenses, navigation, reading, semantic, views, writing};
use crate::notices::{self, Versions};
use crate::state::State;
use crate::worker::Worker;

pub(crate) struct Server {
    client: Client,
    worker: Worker,
    /// Has no files. It runs programs, so that edits do not wait for those.
    runner: Worker,
    versions: Versions,
    abilities: OnceLock<Abilities>,
    presenter: Presenter,
}

/// Adds requests beyond the protocol, each answered by the function of that name in `views`.
macro_rules! with_views {
    ($builder:expr, $($method:literal => $view:ident,)*) => {
        $builder$(.custom_method($method, |server: &Server, params| {
            server.worker.ask(move |context| views::$view(context, params))
        }))*
    };
}

/// Must be called within the runtime.
pub(crate) fn service(
    catalog: &'static Catalog,
    give_back: fn(),
) -> io::Result<(LspService<Server>, ClientSocket)> {
    let (sender, receiver) = mpsc::unbounded_channel();
    let runner = Worker::start(State::new(catalog, sender.clone(), give_back))?;
    let (worker, versions) =
        (Worker::start(State::new(catalog, sender, give_back))?, Versions::default());
    let builder = LspService::build(|client| {
        tokio::spawn(notices::forward(receiver, client.clone(), versions.clone()));
        let presenter = Presenter::new(client.clone(), worker.clone());
        Server { client, worker, runner, versions, abilities: OnceLock::new(), presenter }
    });
    let builder = with_views!(builder,
        "mlirAnalyzer/passes" => passes,
        "mlirAnalyzer/preview" => preview,
        "mlirAnalyzer/runLit" => run_lit,
        "mlirAnalyzer/diffDump" => diff_dump,
        "mlirAnalyzer/slice" => slice,
        "mlirAnalyzer/graph" => graph,
    );
    Ok(builder.custom_method("mlirAnalyzer/validate", Server::validate).finish())
}

impl Server {
    async fn validate(&self, params: views::ViewParams) -> Result<views::Validation> {
        let trial = self.worker.ask(move |context| views::trial(context, params)).await?;
        self.runner.ask(move |_| Ok(views::validation(&trial))).await
    }

    fn abilities(&self) -> Abilities {
        self.abilities.get().copied().unwrap_or_default()
    }

    /// Nothing waits for the client's answer, so one that never comes holds nothing up.
    fn fetch_settings(&self) {
        let (client, worker) = (self.client.clone(), self.worker.clone());
        let item = ConfigurationItem { scope_uri: None, section: Some(config::SECTION.into()) };
        if self.abilities().gives_settings {
            tokio::spawn(async move {
                if let Some(settings) =
                    client.configuration(vec![item]).await.ok().and_then(|mut it| it.pop())
                {
                    worker.run(move |state| state.configure(&settings));
                }
            });
        }
    }

    fn watch_settings(&self) {
        let patterns = [format!("**/{SETTINGS_FILE}"), "**/*.dialect".into()];
        let watchers = patterns.map(|pattern| json!({"globPattern": pattern}));
        let registration = Registration {
            id: "settings".into(),
            method: "workspace/didChangeWatchedFiles".into(),
            register_options: Some(json!({"watchers": watchers})),
        };
        if self.abilities().watches_files {
            let client = self.client.clone();
            tokio::spawn(async move { client.register_capability(vec![registration]).await });
        }
    }
}

/// Writes the service, with a method for each request that a function of `handlers` answers.
macro_rules! language_server {
    ({ $($own:tt)* } $($method:ident($params:ty) -> $answer:ty = $handler:path;)*) => {
        #[tower_lsp::async_trait]
        impl LanguageServer for Server {
            $($own)*

            $(async fn $method(&self, params: $params) -> Result<$answer> {
                self.worker.ask(move |context| $handler(context, params).into_result()).await
            })*
        }
    };
}

language_server! {
    {
        async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
            let abilities = *self.abilities.get_or_init(|| Abilities::new(&params.capabilities));
            self.worker.run(move |state| {
                state.abilities = abilities;
                state.configure(&params.initialization_options.unwrap_or_default());
            });
            let version = Some(env!("CARGO_PKG_VERSION").into());
            Ok(InitializeResult {
                capabilities: capabilities::offered(abilities.encoding),
                server_info: Some(ServerInfo { name: "mlir-analyzer".into(), version }),
            })
        }

        async fn initialized(&self, _: InitializedParams) {
            self.watch_settings();
            self.fetch_settings();
        }

        async fn shutdown(&self) -> Result<()> {
            self.presenter.remove_files();
            Ok(())
        }

        async fn did_open(&self, params: DidOpenTextDocumentParams) {
            let TextDocumentItem { uri, version, text, .. } = params.text_document;
            self.versions.set(&uri, Some(version));
            self.worker.run(move |state| state.open(uri, version, &text));
        }

        async fn did_change(&self, params: DidChangeTextDocumentParams) {
            self.versions.set(&params.text_document.uri, Some(params.text_document.version));
            self.worker.run(move |state| state.change(params));
        }

        async fn did_close(&self, params: DidCloseTextDocumentParams) {
            self.versions.set(&params.text_document.uri, None);
            self.worker.run(move |state| state.close(params.text_document.uri));
        }

        async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
            self.worker.run(State::reload_settings);
        }

        async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
            match Config::read(&params.settings) {
                Some(_) => self.worker.run(move |state| state.configure(&params.settings)),
                None => self.fetch_settings(),
            }
        }

        async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
            self.presenter.start(params, self.abilities()).map(|()| None)
        }
    }

    goto_definition(GotoDefinitionParams) -> Option<GotoDefinitionResponse> = navigation::definition;
    references(ReferenceParams) -> Option<Vec<Location>> = navigation::references;
    document_highlight(DocumentHighlightParams) -> Option<Vec<DocumentHighlight>> = navigation::highlights;
    document_symbol(DocumentSymbolParams) -> Option<DocumentSymbolResponse> = navigation::outline;
    symbol(WorkspaceSymbolParams) -> Option<Vec<SymbolInformation>> = navigation::search;
    prepare_call_hierarchy(CallHierarchyPrepareParams) -> Option<Vec<CallHierarchyItem>> = navigation::callable;
    incoming_calls(CallHierarchyIncomingCallsParams) -> Option<Vec<CallHierarchyIncomingCall>> = navigation::incoming;
    outgoing_calls(CallHierarchyOutgoingCallsParams) -> Option<Vec<CallHierarchyOutgoingCall>> = navigation::outgoing;
    folding_range(FoldingRangeParams) -> Option<Vec<FoldingRange>> = navigation::folds;
    selection_range(SelectionRangeParams) -> Option<Vec<SelectionRange>> = navigation::selections;
    document_link(DocumentLinkParams) -> Option<Vec<DocumentLink>> = navigation::links;

    hover(HoverParams) -> Option<Hover> = reading::hover;
    inlay_hint(InlayHintParams) -> Option<Vec<InlayHint>> = reading::inlay_hints;
    semantic_tokens_full(SemanticTokensParams) -> Option<SemanticTokensResult> = semantic::full;
    semantic_tokens_full_delta(SemanticTokensDeltaParams) -> Option<SemanticTokensFullDeltaResult> = semantic::delta;
    semantic_tokens_range(SemanticTokensRangeParams) -> Option<SemanticTokensRangeResult> = semantic::range;

    completion(CompletionParams) -> Option<CompletionResponse> = writing::completions;
    signature_help(SignatureHelpParams) -> Option<SignatureHelp> = writing::signature;
    prepare_rename(TextDocumentPositionParams) -> Option<PrepareRenameResponse> = writing::rename_range;
    rename(RenameParams) -> Option<WorkspaceEdit> = writing::rename;
    formatting(DocumentFormattingParams) -> Option<Vec<TextEdit>> = writing::format;
    range_formatting(DocumentRangeFormattingParams) -> Option<Vec<TextEdit>> = writing::format_range;

    code_action(CodeActionParams) -> Option<CodeActionResponse> = actions::list;
    code_action_resolve(CodeAction) -> CodeAction = actions::resolve;
    code_lens(CodeLensParams) -> Option<Vec<CodeLens>> = lenses::list;
    code_lens_resolve(CodeLens) -> CodeLens = lenses::resolve;
}
