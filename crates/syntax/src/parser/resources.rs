//! The `{-# ... #-}` section, which holds the data of `dense_resource` constants.

use rowan::TextRange;
use smol_str::SmolStr;

use super::{Parse, Parser};
use crate::SyntaxKind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    /// Whether it is under `external_resources`, not `dialect_resources`.
    pub is_external: bool,
    /// A dialect, or the name of a tool.
    pub group: SmolStr,
    pub key: SmolStr,
    /// A quoted string or a boolean.
    pub value: TextRange,
}

impl Parser<'_> {
    pub(super) fn resources(&mut self) -> Parse<()> {
        let start = self.range();
        self.bump();
        self.bump_as(SyntaxKind::Punctuation, "-#".len());
        if !self.at("#-") {
            self.separated(Parser::resource_section)?;
        }
        if !self.eat("#-") {
            return Err(self.expected("`#-}`"));
        }
        self.expect("}")?;
        self.out.resource_sections.push(self.range_since(start));
        Ok(())
    }

    fn resource_section(&mut self) -> Parse<()> {
        let is_external = self.eat("external_resources");
        if !is_external && !self.eat("dialect_resources") {
            return Err(self.expected("`dialect_resources` or `external_resources`"));
        }
        self.expect(":")?;
        self.keyed_entries(|p, group| {
            p.keyed_entries(|p, key| {
                let value = p.range();
                if !p.eat("true") && !p.eat("false") {
                    p.token(SyntaxKind::String, "a string")?;
                }
                p.out.resources.push(Resource { is_external, group: group.clone(), key, value });
                Ok(())
            })
        })
    }

    /// `{ key: ..., key: ... }`.
    fn keyed_entries(
        &mut self,
        mut entry: impl FnMut(&mut Self, SmolStr) -> Parse<()>,
    ) -> Parse<()> {
        self.delimited("{}", |p| {
            let key = p.keyword_or_string()?;
            p.expect(":")?;
            entry(p, key.into())
        })?;
        Ok(())
    }
}
