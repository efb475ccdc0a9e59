//! The kinds of tokens and nodes in the syntax tree.

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum SyntaxKind {
            $($(#[$doc])* $name,)*
        }

        const KINDS: &[SyntaxKind] = &[$(SyntaxKind::$name,)*];
    };
}

kinds! {
    Whitespace,
    Comment,
    /// A character that starts no token, or a string that does not end.
    Unknown,
    Ident,
    /// `%x`
    ValueName,
    /// `^bb0`
    BlockName,
    /// `@f`
    SymbolName,
    /// `#map`, and the `#1` of `%x#1`
    HashName,
    /// `!quant.uniform`
    BangName,
    Integer,
    Float,
    String,
    /// One of `()[]{}<>,:=+-*?|/`, `->` or `...`
    Punctuation,
    /// Text that is not MLIR: a line of a pass log, or a part of a test in another language.
    LogLine,
    /// The statements that the tree of a part of a segment leaves unparsed.
    Elided,

    // These have no text, and are not in the tree. No grammar reads past them.
    /// The line that follows surely starts a statement.
    Boundary,
    /// Other segments hold the statements that follow.
    Hole,
    /// A `}` belongs here.
    MissingBrace,
    End,

    Root,
    Op,
    ResultList,
    OpName,
    Region,
    BlockHeader,
    Argument,
    ValueUse,
    Type,
    Attribute,
    Dictionary,
    DictionaryEntry,
    Location,
    AliasDefinition,
    Resources,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mlir {}

impl rowan::Language for Mlir {
    type Kind = SyntaxKind;

    fn kind_from_raw(raw: rowan::SyntaxKind) -> SyntaxKind {
        KINDS[usize::from(raw.0)]
    }

    fn kind_to_raw(kind: SyntaxKind) -> rowan::SyntaxKind {
        rowan::SyntaxKind(kind as u16)
    }
}

pub type SyntaxNode = rowan::SyntaxNode<Mlir>;
pub type SyntaxToken = rowan::SyntaxToken<Mlir>;

/// The token before this one that is neither blank nor a comment.
pub fn previous_token(token: &SyntaxToken) -> Option<SyntaxToken> {
    std::iter::successors(token.prev_token(), SyntaxToken::prev_token)
        .find(|it| !matches!(it.kind(), SyntaxKind::Whitespace | SyntaxKind::Comment))
}
