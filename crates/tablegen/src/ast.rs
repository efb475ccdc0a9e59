//! Statements and expressions. The parser has already told of each name what kind of thing it is.

use std::rc::Rc;

use crate::{Place, Value};

pub(crate) type Word = Rc<str>;

#[derive(Clone, Debug)]
pub(crate) enum Type {
    /// `int` and `bit`.
    Number,
    Bits(usize),
    String,
    Dag,
    List(Box<Type>),
    Class(Word),
}

pub(crate) struct Expr {
    pub(crate) kind: ExprKind,
    pub(crate) at: Place,
}

pub(crate) enum ExprKind {
    Literal(Value),
    /// A template argument or a variable.
    Local(Word),
    /// Of the record that is being made, as it is in the end.
    Field(Word),
    /// A record or an outermost `defvar`. In a name, it stands for its own spelling.
    Global(Word),
    List(Vec<Expr>),
    /// The most significant first.
    Bits(Vec<Expr>),
    /// The operator and the arguments, each with its name.
    Dag(Vec<(Expr, Option<Word>)>),
    Instance(Parent),
    Member(Box<Expr>, Word),
    Element(Box<Expr>, Box<Expr>),
    Slice(Box<Expr>, Vec<Span>),
    BitSlice(Box<Expr>, Vec<Span>),
    /// `{0...3}`, which only `foreach` takes.
    Indices(Vec<Span>),
    Paste(Vec<Expr>),
    Operator {
        name: Word,
        ty: Option<Type>,
        arguments: Vec<Expr>,
    },
    /// `!foreach`, `!filter`, `!sort` and `!foldl`, whose last argument sees the variables.
    Loop {
        name: Word,
        variables: Vec<Word>,
        arguments: Vec<Expr>,
    },
}

/// An index or a list of them; with an end, a range in either direction.
pub(crate) type Span = (Expr, Option<Expr>);

/// A class or a multiclass with its arguments, which may be named.
pub(crate) struct Parent {
    pub(crate) name: Word,
    pub(crate) arguments: Vec<(Option<Word>, Expr)>,
    pub(crate) at: Place,
}

pub(crate) struct Declared {
    pub(crate) ty: Type,
    pub(crate) name: Word,
    pub(crate) value: Option<Expr>,
}

pub(crate) struct Let {
    pub(crate) name: Word,
    pub(crate) mode: LetMode,
    pub(crate) value: Expr,
}

pub(crate) enum LetMode {
    Replace,
    Append,
    Prepend,
    Bits(Vec<Span>),
}

pub(crate) enum Item {
    Field(Declared),
    Let(Let),
    Variable(Word, Expr),
    Assert(Expr, Expr),
}

/// A class, a multiclass, a `def` or a `defm`.
pub(crate) struct Template<T> {
    pub(crate) parameters: Vec<Declared>,
    pub(crate) parents: Vec<Parent>,
    pub(crate) body: Vec<T>,
    pub(crate) at: Place,
}

pub(crate) enum Statement {
    Class(Word, Template<Item>),
    Multiclass(Word, Template<Statement>),
    Def(Option<Expr>, Template<Item>),
    Defm(Option<Expr>, Template<Item>),
    Set(Word, Vec<Statement>),
    Variable(Word, Expr),
    Foreach(Word, Expr, Vec<Statement>),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Let(Vec<Let>, Vec<Statement>),
    Assert(Expr, Expr),
}
