//! What the client is told unasked.

use std::collections::HashSet;

use tokio::sync::mpsc::UnboundedReceiver;
use tower_lsp::Client;
use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;

use crate::capabilities::Abilities;
use crate::workspace::Workspace;

pub(crate) enum Notice {
    Diagnostics(PublishDiagnosticsParams),
    Problem(String),
    /// Long work has started, with this number and title.
    Busy(i32, String),
    Done(i32),
    /// The settings have changed, and with them what the client is showing.
    Refresh(Abilities),
}

pub(crate) async fn forward(
    mut notices: UnboundedReceiver<Notice>,
    client: Client,
    workspace: Workspace,
) {
    let mut shown = HashSet::new();
    while let Some(notice) = notices.recv().await {
        match notice {
            Notice::Diagnostics(it) if it.version != workspace.version(&it.uri) => {}
            Notice::Diagnostics(it) => {
                client.publish_diagnostics(it.uri, it.diagnostics, it.version).await
            }
            Notice::Problem(message) => client.show_message(MessageType::ERROR, message).await,
            Notice::Busy(number, title) => {
                let params = WorkDoneProgressCreateParams { token: ProgressToken::Number(number) };
                if client.send_request::<WorkDoneProgressCreate>(params).await.is_ok() {
                    shown.insert(number);
                    let begin = WorkDoneProgressBegin { title, ..Default::default() };
                    report(&client, number, WorkDoneProgress::Begin(begin)).await;
                }
            }
            Notice::Done(number) if shown.remove(&number) => {
                report(&client, number, WorkDoneProgress::End(Default::default())).await
            }
            Notice::Done(_) => {}
            Notice::Refresh(abilities) => _ = tokio::spawn(refresh(client.clone(), abilities)),
        }
    }
}

async fn report(client: &Client, number: i32, progress: WorkDoneProgress) {
    let (token, value) = (ProgressToken::Number(number), ProgressParamsValue::WorkDone(progress));
    client.send_notification::<Progress>(ProgressParams { token, value }).await;
}

/// A client that refuses shows what it has until the next edit.
async fn refresh(client: Client, abilities: Abilities) {
    if abilities.refreshes_hints {
        let _ = client.inlay_hint_refresh().await;
    }
    if abilities.refreshes_lenses {
        let _ = client.code_lens_refresh().await;
    }
    if abilities.refreshes_tokens {
        let _ = client.semantic_tokens_refresh().await;
    }
}
