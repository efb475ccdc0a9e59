//! What the client is told unasked.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::mpsc::UnboundedReceiver;
use tower_lsp::Client;
use tower_lsp::lsp_types::notification::Progress;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;

use crate::capabilities::Abilities;

pub(crate) enum Notice {
    Diagnostics(PublishDiagnosticsParams),
    Problem(String),
    /// Long work has started, with this title. One piece of work is done at a time.
    Busy(String),
    Idle,
    /// The settings have changed, and with them what the client is showing.
    Refresh(Abilities),
}

/// The newest version of each file that has arrived, which the worker may not have reached yet.
#[derive(Clone, Default)]
pub(crate) struct Versions(Arc<Mutex<HashMap<Url, i32>>>);

impl Versions {
    pub(crate) fn set(&self, uri: &Url, version: Option<i32>) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match version {
            Some(version) => all.insert(uri.clone(), version),
            None => all.remove(uri),
        };
    }

    fn get(&self, uri: &Url) -> Option<i32> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(uri).copied()
    }
}

pub(crate) async fn forward(
    mut notices: UnboundedReceiver<Notice>,
    client: Client,
    versions: Versions,
) {
    let (mut works, mut token) = (0, None);
    while let Some(notice) = notices.recv().await {
        match notice {
            Notice::Diagnostics(it) if it.version != versions.get(&it.uri) => {}
            Notice::Diagnostics(it) => {
                client.publish_diagnostics(it.uri, it.diagnostics, it.version).await
            }
            Notice::Problem(message) => client.show_message(MessageType::ERROR, message).await,
            Notice::Busy(title) => {
                works += 1;
                let params = WorkDoneProgressCreateParams { token: ProgressToken::Number(works) };
                let created = client.send_request::<WorkDoneProgressCreate>(params).await;
                token = created.ok().map(|()| ProgressToken::Number(works));
                let begin = WorkDoneProgressBegin { title, ..Default::default() };
                report(&client, token.clone(), WorkDoneProgress::Begin(begin)).await;
            }
            Notice::Idle => {
                report(&client, token.take(), WorkDoneProgress::End(Default::default())).await
            }
            Notice::Refresh(abilities) => _ = tokio::spawn(refresh(client.clone(), abilities)),
        }
    }
}

async fn report(client: &Client, token: Option<ProgressToken>, progress: WorkDoneProgress) {
    if let Some(token) = token {
        let value = ProgressParamsValue::WorkDone(progress);
        client.send_notification::<Progress>(ProgressParams { token, value }).await;
    }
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
