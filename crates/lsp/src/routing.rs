//! Which file a request is about.

use serde_json::Value;
use tower_lsp::lsp_types::*;

pub(crate) trait About {
    fn uri(&self) -> Option<Url>;
}

macro_rules! about {
    ($($($params:ty),+ => $path:tt;)*) => { $($(about!(@one $params, $path);)+)* };
    (@one $params:ty, ($($field:ident).+)) => {
        impl About for $params {
            fn uri(&self) -> Option<Url> {
                Some(self.$($field).+.uri.clone())
            }
        }
    };
}

about! {
    GotoDefinitionParams, DocumentHighlightParams, CallHierarchyPrepareParams, HoverParams,
    SignatureHelpParams => (text_document_position_params.text_document);
    ReferenceParams, CompletionParams, RenameParams => (text_document_position.text_document);
    CallHierarchyIncomingCallsParams, CallHierarchyOutgoingCallsParams => (item);
    DocumentSymbolParams, FoldingRangeParams, SelectionRangeParams, DocumentLinkParams,
    InlayHintParams, SemanticTokensParams, SemanticTokensDeltaParams, SemanticTokensRangeParams,
    TextDocumentPositionParams, DocumentFormattingParams, DocumentRangeFormattingParams,
    CodeActionParams, CodeLensParams => (text_document);
}

fn uri_in(data: Option<&Value>, path: &str) -> Option<Url> {
    data?.pointer(path)?.as_str()?.parse().ok()
}

impl About for CodeAction {
    fn uri(&self) -> Option<Url> {
        uri_in(self.data.as_ref(), "/uri")
    }
}

impl About for CodeLens {
    fn uri(&self) -> Option<Url> {
        uri_in(self.data.as_ref(), "/textDocument/uri")
    }
}
