//! The types and attributes that dialects add.

use std::sync::Arc;

use crate::{Attr, Dict, Name};

/// A dialect's type or attribute: its parameters, and the spelling that its dialect gives them.
/// Carrying the spelling lets any layer show it without knowing the dialect.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DialectValue {
    name: Name,
    text: Arc<str>,
    params: Option<Dict>,
    alias: Option<Name>,
}

impl DialectValue {
    /// `name` is the dialect and the mnemonic (`quant.uniform`), however the two are spelled.
    /// `text` is the canonical spelling after the `!` or `#`.
    pub fn new(name: impl Into<Name>, params: Dict, text: impl Into<Arc<str>>) -> DialectValue {
        DialectValue { name: name.into(), text: text.into(), params: Some(params), alias: None }
    }

    /// One with no parameters, spelled as its name.
    pub fn plain(name: &str) -> DialectValue {
        DialectValue::new(name, Dict::default(), name)
    }

    /// One whose grammar is not known.
    pub fn opaque(name: impl Into<Name>, text: impl Into<Arc<str>>) -> DialectValue {
        DialectValue { name: name.into(), text: text.into(), params: None, alias: None }
    }

    /// Asks the printer to give it an alias that starts with `stem`, such as `#extern`.
    #[must_use]
    pub fn with_alias(self, stem: &str) -> DialectValue {
        DialectValue { alias: Some(stem.into()), ..self }
    }

    pub fn alias(&self) -> Option<Name> {
        self.alias
    }

    pub fn name(&self) -> Name {
        self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// What follows the mnemonic: `<none>` for `#arith.fastmath<none>`, `EQ` for
    /// `#stablehlo<comparison_direction EQ>`.
    pub fn stripped(&self) -> &str {
        let wrapped = || {
            let inner = self
                .text
                .strip_prefix(self.name.dialect())?
                .strip_prefix('<')?
                .strip_suffix('>')?;
            inner.strip_prefix(self.name.mnemonic())
        };
        self.text.strip_prefix(self.name.as_str()).or_else(wrapped).unwrap_or_default().trim_start()
    }

    pub fn params(&self) -> Option<&Dict> {
        self.params.as_ref()
    }

    pub fn param(&self, name: &str) -> Option<&Attr> {
        self.params.as_ref()?.get(name)
    }

    /// Whether it, or one of its parameters, is known only by its spelling.
    pub fn is_opaque(&self) -> bool {
        self.params.as_ref().is_none_or(|params| params.iter().any(|(_, attr)| attr.is_opaque()))
    }
}
