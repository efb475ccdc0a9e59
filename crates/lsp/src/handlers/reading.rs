//! Hovers and inlay hints.

use mlir_analyzer_ide::{self as ide, InlayKind};
use tower_lsp::lsp_types::*;

use super::Context;
use crate::markdown;

pub(crate) fn hover(context: &Context<'_>, params: HoverParams) -> Option<Hover> {
    let (file, offset) = context.place(&params.text_document_position_params)?;
    let hover = ide::hover(&file.document, offset)?;
    let content = match context.state.abilities.plain_hovers {
        true => {
            MarkupContent { kind: MarkupKind::PlainText, value: markdown::plain(&hover.sections) }
        }
        false => {
            MarkupContent { kind: MarkupKind::Markdown, value: markdown::render(&hover.sections) }
        }
    };
    Some(Hover { contents: HoverContents::Markup(content), range: Some(file.range(hover.range)) })
}

pub(crate) fn inlay_hints(
    context: &Context<'_>,
    params: InlayHintParams,
) -> Option<Vec<InlayHint>> {
    let (file, config) = (context.file?, &context.state.config.inlay_hints);
    let kinds = [(InlayKind::Shape, config.shapes), (InlayKind::OperandName, config.operand_names)];
    let kinds: Vec<_> =
        kinds.into_iter().filter_map(|(kind, is_on)| is_on.then_some(kind)).collect();
    let hint = |hint: ide::InlayHint| InlayHint {
        position: file.position(hint.offset),
        label: hint.label.into(),
        kind: Some(match hint.kind {
            InlayKind::Shape | InlayKind::Range => InlayHintKind::TYPE,
            InlayKind::OperandName => InlayHintKind::PARAMETER,
        }),
        text_edits: None,
        tooltip: None,
        padding_left: None,
        padding_right: Some(hint.kind == InlayKind::OperandName),
        data: None,
    };
    let range = file.text_range(params.range);
    let mut all = ide::inlay_hints(&file.document, range, &kinds);
    if let Some(run) = context.state.runs.ranges(file) {
        all.extend(run.hints.iter().filter(|it| range.contains_inclusive(it.offset)).cloned());
        all.sort_by_key(|it| it.offset);
    }
    Some(all.into_iter().map(hint).collect())
}
