//! The tower-lsp service. Its handlers interleave at any `.await`, so each hands its job to the
//! worker before its first one, which keeps edits and requests in order.

use std::io;

use mlir_analyzer_ide::Catalog;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::*;
use tower_lsp::{Client, ClientSocket, LanguageServer, LspService};

use crate::convert::{Encoding, OpenFile};
use crate::requests::{self, PreviewParams};
use crate::worker::{Notice, Worker};

pub(crate) struct Server {
    worker: Worker,
    catalog: &'static Catalog,
}

/// Must be called within the runtime.
pub(crate) fn service(catalog: &'static Catalog) -> io::Result<(LspService<Server>, ClientSocket)> {
    let (sender, notices) = mpsc::unbounded_channel();
    let worker = Worker::start(sender)?;
    let builder = LspService::build(|client| {
        tokio::spawn(forward(notices, client));
        Server { worker, catalog }
    });
    let builder = builder.custom_method("mlirAnalyzer/passes", Server::passes);
    Ok(builder.custom_method("mlirAnalyzer/preview", Server::preview).finish())
}

async fn forward(mut notices: mpsc::UnboundedReceiver<Notice>, client: Client) {
    while let Some(notice) = notices.recv().await {
        match notice {
            Notice::Diagnostics(it) => {
                client.publish_diagnostics(it.uri, it.diagnostics, it.version).await
            }
            Notice::Problem(message) => client.show_message(MessageType::ERROR, message).await,
        }
    }
}

impl Server {
    /// Answers from an open file; for any other, with nothing.
    async fn ask<T: Default + Send + 'static>(
        &self,
        uri: Url,
        answer: impl FnOnce(&OpenFile) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        self.worker.run(move |state| {
            // The request may have been cancelled while it waited.
            if !sender.is_closed() {
                let _ = sender.send(state.file(&uri).map_or_else(|| Ok(T::default()), answer));
            }
        });
        receiver.await.unwrap_or_else(|_| Err(Error::internal_error()))
    }

    async fn passes(&self, at: TextDocumentPositionParams) -> Result<Value> {
        let catalog = self.catalog;
        self.ask(at.text_document.uri, move |file| {
            json(requests::passes(file, catalog, at.position))
        })
        .await
    }

    async fn preview(&self, params: PreviewParams) -> Result<Value> {
        let PreviewParams { text_document, position, pipeline } = params;
        let catalog = self.catalog;
        self.ask(text_document.uri, move |file| {
            json(requests::preview(file, catalog, position, &pipeline)?)
        })
        .await
    }
}

fn json(answer: impl Serialize) -> Result<Value> {
    serde_json::to_value(answer).map_err(|_| Error::internal_error())
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let offered =
            params.capabilities.general.and_then(|it| it.position_encodings).unwrap_or_default();
        let (encoding, kind) = match offered.contains(&PositionEncodingKind::UTF8) {
            true => (Encoding::Utf8, PositionEncodingKind::UTF8),
            false => (Encoding::Utf16, PositionEncodingKind::UTF16),
        };
        self.worker.run(move |state| state.encoding = encoding);
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            ..TextDocumentSyncOptions::default()
        };
        let capabilities = ServerCapabilities {
            position_encoding: Some(kind),
            text_document_sync: Some(sync.into()),
            hover_provider: Some(true.into()),
            definition_provider: Some(OneOf::Left(true)),
            code_action_provider: Some(true.into()),
            ..ServerCapabilities::default()
        };
        let info = ServerInfo {
            name: "mlir-analyzer".into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        };
        Ok(InitializeResult { capabilities, server_info: Some(info) })
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.worker.run(move |state| state.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.worker.run(move |state| state.change(params));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.worker.run(move |state| state.close(params.text_document.uri));
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.worker.run(|state| state.reload_settings());
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let at = params.text_document_position_params;
        self.ask(at.text_document.uri, move |file| Ok(requests::hover(file, at.position))).await
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        let at = params.text_document_position_params;
        self.ask(at.text_document.uri, move |file| Ok(requests::definition(file, at.position)))
            .await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.ask(params.text_document.uri, move |file| {
            Ok(Some(requests::quick_fixes(file, params.range)))
        })
        .await
    }
}
