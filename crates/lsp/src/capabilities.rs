//! What the client can do, and what the server offers it.

use serde_json::Value;
use tower_lsp::lsp_types::*;

use crate::commands::Action;
use crate::convert::Encoding;
use crate::handlers::semantic;

#[derive(Clone, Copy, Default)]
pub(crate) struct Abilities {
    pub(crate) encoding: Encoding,
    pub(crate) snippets: bool,
    /// Whether it prefers plain text to Markdown in hovers.
    pub(crate) plain_hovers: bool,
    pub(crate) nested_symbols: bool,
    pub(crate) resolves_edits: bool,
    pub(crate) tokens_by_range: bool,
    pub(crate) progress: bool,
    pub(crate) shows_documents: bool,
    pub(crate) watches_files: bool,
    pub(crate) gives_settings: bool,
    pub(crate) refreshes_lenses: bool,
    pub(crate) refreshes_hints: bool,
    pub(crate) refreshes_tokens: bool,
}

impl Abilities {
    pub(crate) fn new(capabilities: &ClientCapabilities) -> Abilities {
        let all = serde_json::to_value(capabilities).unwrap_or_default();
        let has = |path| all.pointer(path).is_some_and(|it| it.is_object() || *it == true);
        let lists = |path, item: &str| {
            all.pointer(path).and_then(Value::as_array).is_some_and(|it| it.contains(&item.into()))
        };
        let is_utf8 = lists("/general/positionEncodings", "utf-8");
        Abilities {
            encoding: if is_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            plain_hovers: all
                .pointer("/textDocument/hover/contentFormat/0")
                .is_some_and(|it| it == "plaintext"),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            resolves_edits: lists("/textDocument/codeAction/resolveSupport/properties", "edit"),
            tokens_by_range: has("/textDocument/semanticTokens/requests/range"),
            progress: has("/window/workDoneProgress"),
            shows_documents: has("/window/showDocument/support"),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            gives_settings: has("/workspace/configuration"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_tokens: has("/workspace/semanticTokens/refreshSupport"),
        }
    }
}

fn characters(all: &str) -> Option<Vec<String>> {
    Some(all.chars().map(String::from).collect())
}

pub(crate) fn offered(encoding: Encoding) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        ..Default::default()
    };
    let tokens = SemanticTokensOptions {
        legend: semantic::legend(),
        range: Some(true),
        full: Some(SemanticTokensFullOptions::Delta { delta: Some(true) }),
        ..Default::default()
    };
    let kinds = [
        CodeActionKind::QUICKFIX,
        CodeActionKind::REFACTOR_REWRITE,
        CodeActionKind::REFACTOR_EXTRACT,
    ];
    let actions = CodeActionOptions {
        code_action_kinds: Some(kinds.into()),
        resolve_provider: Some(true),
        ..Default::default()
    };
    ServerCapabilities {
        position_encoding: Some(match encoding {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
        }),
        text_document_sync: Some(sync.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                supported: Some(true),
                change_notifications: Some(OneOf::Left(true)),
            }),
            file_operations: None,
        }),
        call_hierarchy_provider: Some(true.into()),
        folding_range_provider: Some(true.into()),
        selection_range_provider: Some(true.into()),
        document_link_provider: Some(DocumentLinkOptions {
            resolve_provider: None,
            work_done_progress_options: Default::default(),
        }),
        hover_provider: Some(true.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        semantic_tokens_provider: Some(tokens.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: characters("%^@#!.\""),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: characters("(,"),
            ..Default::default()
        }),
        rename_provider: Some(OneOf::Right(RenameOptions {
            prepare_provider: Some(true),
            work_done_progress_options: Default::default(),
        })),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_range_formatting_provider: Some(OneOf::Left(true)),
        code_action_provider: Some(actions.into()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(true) }),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: Action::ALL
                .map(Action::name)
                .into_iter()
                .chain([crate::runs::START, crate::runs::CLEAR])
                .map(String::from)
                .collect(),
            ..Default::default()
        }),
        ..Default::default()
    }
}
