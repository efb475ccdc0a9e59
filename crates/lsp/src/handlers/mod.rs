//! The answer to each request, in the protocol's terms.

pub(crate) mod actions;
mod cost;
pub(crate) mod graph;
pub(crate) mod lenses;
pub(crate) mod navigation;
pub(crate) mod reading;
pub(crate) mod semantic;
pub(crate) mod tools;
pub(crate) mod views;
pub(crate) mod writing;

use mlir_analyzer_ide::TextSize;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp::lsp_types::TextDocumentPositionParams;

use crate::convert::OpenFile;
use crate::state::State;

/// The protocol's code for a request that was understood, but cannot be met.
const REQUEST_FAILED: i64 = -32803;

pub(crate) struct Context<'a> {
    pub(crate) state: &'a State,
    /// The file that the request is about, if that is open.
    pub(crate) file: Option<&'a OpenFile>,
}

impl Context<'_> {
    fn place(&self, at: &TextDocumentPositionParams) -> Option<(&OpenFile, TextSize)> {
        self.file.map(|file| (file, file.offset(at.position)))
    }
}

pub(crate) fn refusal(message: impl Into<String>) -> Error {
    Error {
        code: ErrorCode::ServerError(REQUEST_FAILED),
        message: message.into().into(),
        data: None,
    }
}

/// What a handler returns: a result, or an option if it cannot fail.
pub(crate) trait Answer<T> {
    fn into_result(self) -> Result<T>;
}

impl<T> Answer<T> for Result<T> {
    fn into_result(self) -> Result<T> {
        self
    }
}

impl<T> Answer<Option<T>> for Option<T> {
    fn into_result(self) -> Result<Option<T>> {
        Ok(self)
    }
}
