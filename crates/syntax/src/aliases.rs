//! Type and attribute aliases. They are evaluated apart from the segments that use them, so that
//! segments can be parsed in any order.

use std::sync::Arc;

use mlir_analyzer_ir::{Attr, Location, Type};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::landmarks::boundary_at;
use crate::lexer::{byte_at, skip_trivia, token_at};
use crate::parser::parse_alias_value;
use crate::{Grammar, SyntaxKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alias {
    pub value: AliasValue,
    /// The length of its spelling with the aliases in it expanded.
    pub weight: usize,
    pub(crate) expansion: Expansion,
}

/// How large a value is once the aliases in it are expanded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Expansion {
    pub(crate) depth: usize,
    /// How many aliases it names itself, and how many those lead to.
    pub(crate) direct: usize,
    pub(crate) indirect: usize,
}

impl Expansion {
    /// Adds an alias that is named `depth` deep.
    pub(crate) fn add(&mut self, alias: Expansion, depth: usize) {
        self.depth = self.depth.max(depth.saturating_sub(1).max(1) + alias.depth);
        self.direct += 1;
        self.indirect = self.indirect.saturating_add(alias.direct + alias.indirect);
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AliasValue {
    Type(Type),
    Attr(Attr),
    /// Its definition has an error, which its uses do not repeat.
    Broken,
}

/// Finds an alias by its name, `#` or `!` included.
pub trait Aliases {
    fn get(&self, name: &str) -> Option<Alias>;
}

/// The text that defines an alias.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AliasSource {
    pub name: SmolStr,
    /// From its value to the next statement, or further. `None` for a location.
    text: Option<Arc<str>>,
}

/// The aliases that a segment defines.
pub fn alias_sources(text: &str) -> Vec<AliasSource> {
    let bytes = text.as_bytes();
    let mut sources = Vec::new();
    let is_defined = |at| byte_at(bytes, skip_trivia(bytes, token_at(bytes, at).1).0) == b'=';
    if !memchr::memchr2_iter(b'#', b'!', bytes).any(is_defined) {
        return sources;
    }
    let mut open: Option<(&str, usize)> = None;
    let (mut at, mut depth) = (0, 0usize);
    loop {
        let (start, new_line) = skip_trivia(bytes, at);
        let (kind, end) = token_at(bytes, start);
        let is_boundary = new_line && boundary_at(bytes, start).is_some();
        depth = match &bytes[start..end] {
            _ if is_boundary => 0,
            b"{" | b"[" | b"(" => depth + 1,
            b"}" | b"]" | b")" => depth.saturating_sub(1),
            _ => depth,
        };
        let is_alias = matches!(kind, SyntaxKind::HashName | SyntaxKind::BangName)
            && depth == 0
            && (new_line || at == 0 || open.is_some())
            && !text[start..end].contains('.');
        let equals =
            is_alias.then(|| skip_trivia(bytes, end).0).filter(|&at| byte_at(bytes, at) == b'=');
        if let Some((name, from)) =
            open.take_if(|_| equals.is_some() || kind == SyntaxKind::End || is_boundary)
        {
            let value = text[from..at].trim_start();
            sources.push(AliasSource {
                name: name.into(),
                text: (!value.starts_with("loc(")).then(|| value.into()),
            });
        }
        match equals {
            Some(equals) => (open, at) = (Some((&text[start..end], equals + 1)), equals + 1),
            None if kind == SyntaxKind::End => return sources,
            None => at = end,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AliasTable(FxHashMap<SmolStr, Alias>);

impl AliasTable {
    /// Each definition sees those before it. Of two with one name, the first holds.
    pub fn new<'a>(
        sources: impl IntoIterator<Item = &'a AliasSource>,
        grammar: &dyn Grammar,
    ) -> AliasTable {
        let mut table = AliasTable::default();
        for AliasSource { name, text } in sources {
            let alias = match text {
                Some(text) => parse_alias_value(name, text, grammar, &table),
                None => Alias {
                    value: AliasValue::Attr(Location::Alias(name[1..].into()).into()),
                    weight: 0,
                    expansion: Expansion::default(),
                },
            };
            table.0.entry(name.clone()).or_insert(alias);
        }
        table
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }
}

impl Aliases for AliasTable {
    fn get(&self, name: &str) -> Option<Alias> {
        self.0.get(name).cloned()
    }
}
