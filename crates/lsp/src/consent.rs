//! Asking the user before a command of a file loads code or writes files.

use tower_lsp::Client;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{MessageActionItem, MessageType};

use crate::handlers::tools::{UNCONFIRMED, path_of};
use crate::handlers::views::ViewParams;
use crate::handlers::{Context, refusal};
use crate::lane::Pace;
use crate::workspace::Workspace;

const YES: &str = "Run";

/// As [`Workspace::ask`], but a request that lacks a confirmation is made again once it has that.
pub(crate) fn ask<T, F>(
    client: &Client,
    workspace: &Workspace,
    (params, pace): (ViewParams, Pace),
    answer: F,
) -> impl Future<Output = Result<T>> + use<T, F>
where
    T: Send + 'static,
    F: Fn(&Context<'_>, ViewParams) -> Result<T> + Copy + Send + Sync + 'static,
{
    let (client, workspace) = (client.clone(), workspace.clone());
    let (uri, is_live) = (params.text_document.uri.clone(), params.live == Some(true));
    let request = move |context: &Context<'_>| answer(context, params.clone());
    let first = workspace.ask(Some(&uri), pace.clone(), request.clone());
    async move {
        let error = match first.await {
            Err(error) if !is_live => error,
            other => return other,
        };
        let waiting = error.data.as_ref().and_then(|it| it.get(UNCONFIRMED));
        let Some(commands) =
            waiting.and_then(|it| serde_json::from_value::<Vec<String>>(it.clone()).ok())
        else {
            return Err(error);
        };
        // An editor may make a link of `[text](target)`.
        let question = format!("Run `{}`? In this file {}.", commands.join("`, `"), error.message)
            .replace("](", "] (");
        let item =
            |title: &str| MessageActionItem { title: title.into(), properties: Default::default() };
        let items = Some(vec![item(YES), item("Cancel")]);
        let chosen = client.show_message_request(MessageType::WARNING, question, items).await?;
        if chosen.is_none_or(|it| it.title != YES) {
            return Err(refusal("the command was not confirmed"));
        }
        workspace.state().tools.allow(&path_of(&uri), commands);
        workspace.ask(Some(&uri), pace, request).await
    }
}
