//! What the text under a cursor stands for.

use mlir_analyzer_ir::unescape;
use mlir_analyzer_syntax::{SyntaxKind, SyntaxToken, TextRange, TextSize, previous_token};

use super::values::defined_at;
use super::{FileBlock, FileOp, FileValue, Token};
use crate::document::{Chunk, Document};

pub struct Target<'a> {
    pub range: TextRange,
    pub kind: Kind<'a>,
}

pub enum Kind<'a> {
    /// A mention of one value, or all those that a name such as `%r:3` defines.
    Values(Vec<FileValue<'a>>),
    Op(FileOp<'a>),
    Block(FileBlock<'a>),
    Symbol(Symbol<'a>),
    Alias(Chunk, String),
}

/// A mention of a symbol.
pub struct Symbol<'a> {
    pub name: String,
    /// The op that mentions it, be that through an alias.
    pub from: FileOp<'a>,
    pub definition: Option<FileOp<'a>>,
}

impl Document {
    pub fn target_at(&self, offset: TextSize) -> Option<Target<'_>> {
        let token = self.token_at(offset)?;
        let (parent, op, text) = (token.syntax.parent()?, token.op(), token.syntax.text());
        let mut range = token.range;
        let kind = match (token.syntax.kind(), parent.kind()) {
            (_, SyntaxKind::OpName) => Kind::Op(op?),
            (_, SyntaxKind::ValueUse) => {
                range = token.range_of(&parent);
                Kind::Values(token.values(parent.text_range())?)
            }
            (SyntaxKind::ValueName, _) => Kind::Values(token.values(token.syntax.text_range())?),
            (SyntaxKind::BlockName, SyntaxKind::BlockHeader) => {
                Kind::Block(op?.blocks().find(|block| block.label_range() == Some(range))?)
            }
            (SyntaxKind::BlockName, _) => {
                Kind::Block(op?.with(op?.successors().find(|block| block.label() == &text[1..])?))
            }
            (SyntaxKind::HashName | SyntaxKind::BangName, _) => {
                Kind::Alias(token.chunk(), text.into())
            }
            _ => Kind::Symbol(token.symbol()?),
        };
        Some(Target { range, kind })
    }
}

impl<'a> Target<'a> {
    /// The definition of the first value that it names.
    pub fn value(&self) -> Option<FileValue<'a>> {
        let Kind::Values(values) = &self.kind else { return None };
        values.first()?.definition()
    }
}

/// Without its `@` and its quotes.
fn symbol_name(token: &SyntaxToken) -> String {
    let name = token.text().strip_prefix('@').unwrap_or(token.text());
    unescape(name).map_or_else(|| name.into(), |bytes| String::from_utf8_lossy(&bytes).into())
}

/// The `@a` of `@a::@b`.
fn outer_symbol(token: &SyntaxToken) -> Option<SyntaxToken> {
    let colon = |token: &SyntaxToken| previous_token(token).filter(|it| it.text() == ":");
    previous_token(&colon(&colon(token)?)?).filter(|it| it.kind() == SyntaxKind::SymbolName)
}

impl<'a> Token<'a> {
    /// Those named at `own`, a range of its tree.
    fn values(&self, own: TextRange) -> Option<Vec<FileValue<'a>>> {
        let parsed = self.document.located(self.segment);
        let position =
            |op: FileOp<'_>| parsed.map.operands(op.id()).iter().position(|&it| it == own);
        let used = self.op().and_then(|op| op.operand(position(op)?));
        let defined = defined_at(parsed, own).map(|it| self.document.handle(self.segment, it));
        let defined: Vec<_> = defined.collect();
        // A loose op's mention of a name is a use if anything else defines it.
        match used.filter(|it| defined.is_empty() || it.binding().is_some()) {
            Some(value) => Some(vec![value]),
            None => (!defined.is_empty()).then_some(defined),
        }
    }

    /// The symbol that it refers to or defines.
    pub fn symbol(&self) -> Option<Symbol<'a>> {
        let is_name = self.syntax.kind() == SyntaxKind::SymbolName;
        if !is_name && self.syntax.kind() != SyntaxKind::String {
            return None;
        }
        let from = self.op().or_else(|| is_name.then(|| self.alias_user())?)?;
        let (is_own, name) = (from.symbol_range() == Some(self.range), symbol_name(&self.syntax));
        let definition = match is_own {
            true if from.is_exact() => Some(from),
            // The first symbol that a loose op mentions may be its own, or another's.
            true => from.symbol(&name).or(Some(from)),
            false if !is_name => return None,
            false => {
                let path = std::iter::successors(Some(self.syntax.clone()), outer_symbol);
                let mut path: Vec<_> = path.map(|it| symbol_name(&it)).collect();
                let first = path.pop().and_then(|outermost| from.symbol(&outermost));
                path.iter().rev().fold(first, |table, name| table?.member(name))
            }
        };
        Some(Symbol { name, from, definition })
    }

    /// The op from which the symbols in the definition of an alias are looked up: the first that
    /// uses the alias, be that through others, or else the first of its chunk.
    fn alias_user(&self) -> Option<FileOp<'a>> {
        let defined_by = |token: &SyntaxToken| {
            let definition =
                token.parent_ancestors().find(|it| it.kind() == SyntaxKind::AliasDefinition);
            Some(definition?.first_token()?.text().to_owned())
        };
        let (chunk, mut names, mut next) = (self.chunk().range, vec![defined_by(&self.syntax)?], 0);
        while let Some(name) = names.get(next).cloned() {
            for it in self.document.tokens(chunk, &name).filter(|it| it.syntax.text() == name) {
                if let Some(op) = it.op() {
                    return Some(op);
                }
                names.extend(defined_by(&it.syntax).filter(|it| !names.contains(it)));
            }
            next += 1;
        }
        self.document.symbols_in(chunk).next()
    }
}
