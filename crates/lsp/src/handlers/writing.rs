//! Completion, signature help, renaming and formatting.

use mlir_analyzer_ide::{self as ide, CompletionKind};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use super::{Context, refusal};

fn item_kind(kind: CompletionKind) -> CompletionItemKind {
    match kind {
        CompletionKind::Dialect => CompletionItemKind::MODULE,
        CompletionKind::Op => CompletionItemKind::METHOD,
        CompletionKind::Value => CompletionItemKind::VARIABLE,
        CompletionKind::Block => CompletionItemKind::REFERENCE,
        CompletionKind::Symbol => CompletionItemKind::FUNCTION,
        CompletionKind::Alias => CompletionItemKind::CONSTANT,
        CompletionKind::Attribute => CompletionItemKind::PROPERTY,
        CompletionKind::Case => CompletionItemKind::ENUM_MEMBER,
        CompletionKind::Type => CompletionItemKind::CLASS,
    }
}

/// The list is filtered and cut short here, so the client asks again as the word grows.
pub(crate) fn completions(
    context: &Context<'_>,
    params: CompletionParams,
) -> Option<CompletionResponse> {
    let (file, offset) = context.place(&params.text_document_position)?;
    let ide::Completions { range, items } = ide::completions(&file.document, offset)?;
    let range = file.range(range);
    let item = |(index, item): (usize, ide::Completion)| {
        let snippet = item.snippet.filter(|_| context.state.abilities.snippets);
        let format = snippet.as_ref().map(|_| InsertTextFormat::SNIPPET);
        let is_typed = matches!(item.kind, CompletionKind::Value | CompletionKind::Symbol);
        CompletionItem {
            kind: Some(item_kind(item.kind)),
            label_details: is_typed.then(|| CompletionItemLabelDetails {
                detail: None,
                description: Some(item.detail.clone()),
            }),
            detail: Some(item.detail).filter(|it| !it.is_empty()),
            sort_text: Some(format!("{index:04}")),
            insert_text_format: format,
            text_edit: Some(
                TextEdit::new(range, snippet.unwrap_or_else(|| item.label.clone())).into(),
            ),
            label: item.label,
            ..Default::default()
        }
    };
    let items = items.into_iter().enumerate().map(item).collect();
    Some(CompletionList { is_incomplete: true, items }.into())
}

pub(crate) fn signature(
    context: &Context<'_>,
    params: SignatureHelpParams,
) -> Option<SignatureHelp> {
    let (file, offset) = context.place(&params.text_document_position_params)?;
    let signature = ide::signature_help(&file.document, offset)?;
    let words = |text: String| (!text.is_empty()).then_some(Documentation::String(text));
    let length = |text: &str| text.encode_utf16().count() as u32;
    let (mut label, mut parameters) = (signature.name + "(", Vec::new());
    for (name, constraint) in signature.parameters {
        label += if parameters.is_empty() { "" } else { ", " };
        let place = ParameterLabel::LabelOffsets([length(&label), length(&label) + length(&name)]);
        parameters.push(ParameterInformation { label: place, documentation: words(constraint) });
        label += &name;
    }
    let active_parameter = Some(signature.active.unwrap_or(parameters.len()) as u32);
    let only = SignatureInformation {
        label: format!("{label}) -> ({})", signature.results),
        documentation: words(signature.summary),
        parameters: Some(parameters),
        active_parameter,
    };
    Some(SignatureHelp { signatures: vec![only], active_signature: Some(0), active_parameter })
}

pub(crate) fn rename_range(
    context: &Context<'_>,
    params: TextDocumentPositionParams,
) -> Option<PrepareRenameResponse> {
    let (file, offset) = context.place(&params)?;
    Some(PrepareRenameResponse::Range(file.range(ide::rename_range(&file.document, offset)?)))
}

pub(crate) fn rename(context: &Context<'_>, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
    let Some((file, offset)) = context.place(&params.text_document_position) else {
        return Ok(None);
    };
    let edits = ide::rename(&file.document, offset, &params.new_name).map_err(refusal)?;
    Ok(Some(file.workspace_edit(edits)))
}

pub(crate) fn format(context: &Context<'_>, _: DocumentFormattingParams) -> Option<Vec<TextEdit>> {
    let file = context.file?;
    let _progress = context.state.progress("Formatting", file.document.len().into());
    Some(file.edits(ide::format(&file.document, file.document.range())))
}

pub(crate) fn format_range(
    context: &Context<'_>,
    params: DocumentRangeFormattingParams,
) -> Option<Vec<TextEdit>> {
    let file = context.file?;
    Some(file.edits(ide::format(&file.document, file.text_range(params.range))))
}
