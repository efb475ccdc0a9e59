//! Completion. The op in hand is usually broken, so the text before the cursor says what is wanted.

mod context;
mod names;
mod ops;
mod snippet;
mod types;

use mlir_analyzer_db::Document;
use mlir_analyzer_syntax::{TextRange, TextSize};

use self::context::{Context, Wanted};
use crate::text::matches_loosely;

/// With more than this, the client is told to ask again as the word grows.
const MOST_ITEMS: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completions {
    /// What each item replaces.
    pub range: TextRange,
    /// The best first.
    pub items: Vec<Completion>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    /// A type, or a summary.
    pub detail: String,
    /// In the protocol's snippet syntax. Without one, the label is inserted.
    pub snippet: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Dialect,
    Op,
    Value,
    Block,
    Symbol,
    Alias,
    Attribute,
    Case,
    Type,
}

impl Completion {
    fn new(kind: CompletionKind, label: impl ToString, detail: impl ToString) -> Completion {
        Completion { label: label.to_string(), kind, detail: detail.to_string(), snippet: None }
    }

    fn with_snippet(self, snippet: impl Into<String>) -> Completion {
        Completion { snippet: Some(snippet.into()), ..self }
    }
}

pub fn completions(document: &Document, offset: TextSize) -> Option<Completions> {
    let (context, wanted) = Context::at(document, offset)?;
    let mut items = match wanted {
        Wanted::Value => names::values(&context),
        Wanted::Block => names::blocks(&context),
        Wanted::Symbol => names::symbols(&context),
        Wanted::Op => ops::ops(&context),
        Wanted::AttributeName => ops::attribute_names(&context),
        Wanted::AttributeValue(name) => ops::attribute_values(&context, name),
        Wanted::Keyword => ops::keywords(&context),
        Wanted::Type => types::types(&context),
        Wanted::Element => types::elements(&context),
    };
    items.retain(|item| context.matches(&item.label));
    items.truncate(MOST_ITEMS);
    Some(Completions { range: context.range, items })
}

impl Context<'_> {
    fn matches(&self, label: &str) -> bool {
        matches_loosely(label, self.word)
    }
}
