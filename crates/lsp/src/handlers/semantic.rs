//! Semantic tokens: for a range, for a file, and as a change to the last answer for it.

use std::sync::PoisonError;

use mlir_analyzer_ide::{self as ide, TextRange, TokenKind};
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::*;

use super::Context;
use crate::convert::OpenFile;

const TYPES: [&str; 8] =
    ["keyword", "variable", "parameter", "label", "function", "type", "property", "enumMember"];
const MODIFIERS: [&str; 2] = ["declaration", "readonly"];
/// The numbers that stand for one token.
const TOKEN_LENGTH: u32 = 5;
/// The protocol's code for a request that the server chooses not to finish.
const SERVER_CANCELLED: i64 = -32802;

pub(crate) fn legend() -> SemanticTokensLegend {
    SemanticTokensLegend {
        token_types: TYPES.map(SemanticTokenType::new).into(),
        token_modifiers: MODIFIERS.map(SemanticTokenModifier::new).into(),
    }
}

fn type_index(kind: TokenKind) -> u32 {
    let name = match kind {
        TokenKind::Op => "keyword",
        TokenKind::Result | TokenKind::Constant => "variable",
        TokenKind::Argument => "parameter",
        TokenKind::Block => "label",
        TokenKind::Symbol => "function",
        TokenKind::Type => "type",
        TokenKind::AttributeName => "property",
        TokenKind::AttributeAlias => "enumMember",
    };
    TYPES.iter().position(|&it| it == name).unwrap_or_default() as u32
}

fn encode(file: &OpenFile, range: TextRange) -> Vec<SemanticToken> {
    let mut previous = Position::default();
    let mut sweep = file.sweep(range);
    let relative = |token: ide::SemanticToken| {
        let [start, end] = [token.range.start(), token.range.end()].map(&mut sweep);
        let Position { line, character } = std::mem::replace(&mut previous, start);
        SemanticToken {
            delta_line: start.line - line,
            delta_start: start.character - if start.line == line { character } else { 0 },
            length: end.character - start.character,
            token_type: type_index(token.kind),
            token_modifiers_bitset: u32::from(token.is_definition)
                | u32::from(token.kind == TokenKind::Constant) << 1,
        }
    };
    ide::semantic_tokens(&file.document, range).into_iter().map(relative).collect()
}

pub(crate) fn range(
    context: &Context<'_>,
    params: SemanticTokensRangeParams,
) -> Option<SemanticTokensRangeResult> {
    let file = context.file?;
    Some(
        SemanticTokens { result_id: None, data: encode(file, file.text_range(params.range)) }
            .into(),
    )
}

/// Gives the tokens before and after. For a long file, a client that can ask by range is left to.
fn renew(context: &Context<'_>, file: &OpenFile) -> Result<(SemanticTokens, SemanticTokens)> {
    if context.state.abilities.tokens_by_range
        && file.document.len() > ide::MOST_HIGHLIGHTED_BYTES.into()
    {
        let message = "this file is highlighted by range".into();
        return Err(Error { code: ErrorCode::ServerError(SERVER_CANCELLED), message, data: None });
    }
    let data = encode(file, file.document.range());
    let mut last = file.tokens.lock().unwrap_or_else(PoisonError::into_inner);
    let count = last.result_id.as_ref().and_then(|id| id.parse::<u64>().ok());
    let new =
        SemanticTokens { result_id: Some(count.map_or(0, |count| count + 1).to_string()), data };
    Ok((std::mem::replace(&mut last, new.clone()), new))
}

pub(crate) fn full(
    context: &Context<'_>,
    _: SemanticTokensParams,
) -> Result<Option<SemanticTokensResult>> {
    context.file.map(|file| Ok(renew(context, file)?.1.into())).transpose()
}

pub(crate) fn delta(
    context: &Context<'_>,
    params: SemanticTokensDeltaParams,
) -> Result<Option<SemanticTokensFullDeltaResult>> {
    let Some(file) = context.file else { return Ok(None) };
    let (old, new) = renew(context, file)?;
    if old.result_id != Some(params.previous_result_id) {
        return Ok(Some(new.into()));
    }
    let start = old.data.iter().zip(&new.data).take_while(|(a, b)| a == b).count();
    let (removed, added) = (&old.data[start..], &new.data[start..]);
    let end = removed.iter().rev().zip(added.iter().rev()).take_while(|(a, b)| a == b).count();
    let edit = SemanticTokensEdit {
        start: TOKEN_LENGTH * start as u32,
        delete_count: TOKEN_LENGTH * (removed.len() - end) as u32,
        data: Some(added[..added.len() - end].to_vec()),
    };
    Ok(Some(SemanticTokensDelta { result_id: new.result_id, edits: vec![edit] }.into()))
}
