//! An op's custom syntax, in the language of MLIR's `assemblyFormat`.

use mlir_analyzer_ir::Name;

/// Indices refer to the lists of the op's definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Element {
    /// A keyword or punctuation.
    Literal(Name),
    /// `` ` ` ``
    Space,
    /// ``` `` ```
    NoSpace,
    /// `` `\n` ``
    Newline,
    Operand(usize),
    Attr(usize),
    /// `qualified($attr)`: in full, whatever its spelling.
    QualifiedAttr(usize),
    Region(usize),
    Successor(usize),
    Operands,
    Regions,
    Successors,
    AttrDict,
    AttrDictWithKeyword,
    PropDict,
    /// `type(...)`; `qualified(type(...))` is the same with `qualified` set.
    Type {
        of: Typed,
        qualified: bool,
    },
    FunctionalType(Typed, Typed),
    /// `custom<Name>(...)`. Its arguments are variables, types, `attr-dict`, references and strings.
    Custom(Name, Vec<Element>),
    /// `ref(...)`: what was parsed earlier.
    Ref(Box<Element>),
    /// A string of code among a custom directive's arguments.
    Code(String),
    /// `(a^ b) : (c)?`. `anchor` is an index into `then`.
    Optional {
        then: Vec<Element>,
        anchor: usize,
        otherwise: Vec<Element>,
    },
    /// `oilist(a | b)`: clauses in any order, each starting with a literal.
    Clauses(Vec<Vec<Element>>),
}

/// What a type directive gives the types of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typed {
    Operand(usize),
    Result(usize),
    Operands,
    Results,
}
