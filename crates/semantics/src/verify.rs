//! What an op's own rules are written with.
//!
//! A rule sees one segment of the file. Its op's regions always have their arguments and their
//! terminators, but the middle of a long block may be a hole, and users of a value may be
//! elsewhere. What else lies outside, it asks the [`Check`] for.

use mlir_analyzer_ir::{Anchor, Attr, Block, Code, Diagnostic, Dict, Name, Op, Type, Value};
use mlir_analyzer_schema::{OpDef, Trait};
use mlir_analyzer_tensor::ShapeError;
use smallvec::SmallVec;

use crate::lists::listed_ints;
use crate::{Registry, shape};

pub type Verify = fn(&Check<'_>) -> Verdict;
pub type VerifyAttr = fn(&Check<'_>, AttrOwner, Name, &Attr) -> Verdict;
pub type Verdict<T = ()> = Result<T, Fault>;
/// The inputs and results of a function.
pub type Signature = (&'static [Type], &'static [Type]);

/// Why a rule ends early.
#[derive(Debug)]
pub enum Fault {
    Error(Box<Diagnostic>),
    /// Something that it needs is not known, so it says nothing.
    Unchecked,
}

impl From<Diagnostic> for Fault {
    fn from(error: Diagnostic) -> Fault {
        Fault::Error(Box::new(error))
    }
}

/// Lets a rule give up with `?` on what is absent.
pub trait OrUnchecked<T> {
    fn or_unchecked(self) -> Verdict<T>;
}

impl<T> OrUnchecked<T> for Option<T> {
    fn or_unchecked(self) -> Verdict<T> {
        self.ok_or(Fault::Unchecked)
    }
}

/// Fails the rule unless a condition holds: `ensure!(cx, a == b, Code::InvalidOp, "{a} is not {b}")`.
/// With `at anchor` after `cx`, the error points there and not at the op.
#[macro_export]
macro_rules! ensure {
    ($cx:ident at $at:expr, $holds:expr, $code:expr, $($message:tt)+) => {
        if !$holds {
            return Err(mlir_analyzer_ir::Diagnostic::new($code, $at, format!($($message)+)).into());
        }
    };
    ($cx:ident, $holds:expr, $code:expr, $($message:tt)+) => {
        $crate::ensure!($cx at $cx.op, $holds, $code, $($message)+)
    };
}

/// What carries an attribute that belongs to a dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrOwner {
    Op,
    /// An argument of a function, by its index.
    Argument(usize),
    Result(usize),
}

/// An op without its operands and the contents of its regions: all that the rules of other ops
/// see of a symbol or of an op around them, so that editing a body disturbs none of those.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub name: Name,
    pub attrs: Dict,
    /// Whether it has a region with a block.
    pub has_body: bool,
    /// Whether it was parsed in full.
    pub is_exact: bool,
}

impl Header {
    /// Of the module that a file implies around its outermost ops.
    pub fn implied_module() -> Header {
        let name = "builtin.module".into();
        Header { name, attrs: Dict::default(), has_body: true, is_exact: true }
    }

    pub fn of(op: Op<'_>) -> Header {
        let mut attrs = op.attrs().clone();
        attrs.extend(op.properties().and_then(Attr::as_dict).cloned().unwrap_or_default());
        let has_body = op.regions().any(|region| !region.is_empty());
        Header { name: op.name(), attrs, has_body, is_exact: op.is_exact() }
    }

    /// The inputs and results of a function.
    pub fn signature(&self) -> Option<Signature> {
        self.attrs.get("function_type")?.as_type()?.as_function()
    }
}

/// The inputs and results of a function.
pub fn signature(function: Op<'_>) -> Option<Signature> {
    function.attr("function_type")?.as_type()?.as_function()
}

/// The rule of an op whose written types must meet its own shape rule.
pub fn by_rule(cx: &Check<'_>) -> Verdict {
    cx.shape_rule(cx.own_shape_rule()?)
}

/// The answer to a symbol reference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookup {
    Found(Header),
    /// With the name that may have been meant.
    Missing(Option<String>),
    /// It cannot be told, as when the reference is nested or the file is part of a program.
    Unknown,
}

/// What lies outside the body that is being verified.
pub trait Surroundings {
    /// The op that defines a value which the body imports.
    fn producer(&self, import: Value<'_>) -> Option<Op<'_>>;

    /// The name of the op that holds the body's outermost ops.
    fn parent_name(&self) -> Name;

    /// The ops around the body, innermost first. A module that the text only implies is not one.
    fn ancestors(&self) -> &[Header];

    /// Whether the body holds only some of the ops of its outermost block.
    fn is_partial(&self) -> bool;

    /// Looks in the symbol table nearest to `from`, which may be `from` itself.
    fn symbol(&self, from: Op<'_>, name: &str) -> Lookup;

    /// Every symbol of that table, in no order. The rule then depends on all of them.
    fn symbols(&self, from: Op<'_>) -> Vec<(&str, &Header)>;
}

/// An op that meets its definition: its operands, results, regions and attributes have the numbers
/// and the kinds that this says.
pub struct Check<'a> {
    pub op: Op<'a>,
    pub def: &'a OpDef,
    pub registry: &'a Registry,
    pub surroundings: &'a dyn Surroundings,
}

impl<'a> Check<'a> {
    pub fn operand(&self, index: usize) -> Verdict<Type> {
        self.op.operand(index).map(Value::ty).or_unchecked()
    }

    pub fn result(&self, index: usize) -> Verdict<Type> {
        self.op.result(index).map(Value::ty).or_unchecked()
    }

    /// The values that the named operand stands for.
    pub fn operands_named(&self, name: &str) -> Verdict<SmallVec<[Value<'a>; 4]>> {
        self.def.operands_named(self.op, name).map(Iterator::collect).or_unchecked()
    }

    /// An attribute, or its default.
    pub fn attr(&self, name: &str) -> Option<&'a Attr> {
        self.def.attr_of(self.op, name)
    }

    pub fn int(&self, name: &str) -> Verdict<i64> {
        self.attr(name).and_then(Attr::as_int).or_unchecked()
    }

    /// A list of integers, in any of its spellings.
    pub fn ints(&self, name: &str) -> Verdict<Vec<i64>> {
        self.attr(name).and_then(listed_ints).or_unchecked()
    }

    /// A string, or the case of an enumeration.
    pub fn case(&self, name: &str) -> Verdict<&'a str> {
        self.attr(name).and_then(Attr::as_case).or_unchecked()
    }

    /// Whether a unit attribute is there, or a boolean one is true.
    pub fn flag(&self, name: &str) -> bool {
        self.attr(name).is_some_and(|attr| attr.is_unit() || attr.as_bool() == Some(true))
    }

    pub fn at_operand(&self, index: usize) -> Anchor {
        Anchor::Operand(self.op.id(), index)
    }

    pub fn at_attr(&self, name: &str) -> Anchor {
        Anchor::Attr(self.op.id(), name.into())
    }

    /// The op that defines `value`, in this segment or another. Of an op in another segment, read
    /// only its name, attributes and types.
    pub fn producer(&self, value: Value<'a>) -> Option<Op<'a>> {
        value.producer().or_else(|| self.surroundings.producer(value))
    }

    /// The value of a constant op's result.
    pub fn constant(&self, value: Value<'a>) -> Option<&'a Attr> {
        self.producer(value)
            .filter(|&op| self.registry.has_trait(op, Trait::ConstantLike))?
            .attr("value")
    }

    /// The integers of an operand that is a constant: a tensor, or one number.
    pub fn constant_ints(&self, operand: usize) -> Option<Vec<i64>> {
        let constant = self.constant(self.op.operand(operand)?)?;
        listed_ints(constant).or_else(|| Some(vec![constant.as_int()?]))
    }

    pub fn parent_name(&self) -> Name {
        self.op.parent().map_or_else(|| self.surroundings.parent_name(), Op::name)
    }

    /// The ops around this one, innermost first.
    pub fn ancestors(&self) -> impl Iterator<Item = Header> {
        let outer = std::iter::once_with(|| self.surroundings.ancestors()).flatten().cloned();
        self.op.ancestors().skip(1).map(Header::of).chain(outer)
    }

    /// Whether every op at any depth of `block`, and so every use of its values, is in view.
    pub fn sees_all_of(&self, block: Block<'_>) -> bool {
        (block.region().is_some() || !self.surroundings.is_partial())
            && block.walk().all(|op| op.as_hole().is_none())
    }

    pub fn lookup(&self, reference: &Attr) -> Lookup {
        reference
            .as_symbol()
            .map_or(Lookup::Unknown, |name| self.surroundings.symbol(self.op, name))
    }

    /// The symbol that the attribute `attr` refers to, which must be an op named `kind`.
    pub fn symbol(&self, attr: &str, kind: &str) -> Verdict<Header> {
        self.referred_symbol(attr, self.attr(attr).or_unchecked()?, kind)
    }

    /// The same for `reference`, which is a part of the attribute `attr`.
    pub fn referred_symbol(&self, attr: &str, reference: &Attr, kind: &str) -> Verdict<Header> {
        let error = |message| Diagnostic::new(Code::UndefinedSymbol, self.at_attr(attr), message);
        match self.lookup(reference) {
            Lookup::Found(header) if header.is_exact && header.name == kind => Ok(header),
            Lookup::Found(header) if header.is_exact => {
                Err(error(format!("`{reference}` is a `{}`, not a `{kind}`", header.name)).into())
            }
            Lookup::Found(_) | Lookup::Unknown => Err(Fault::Unchecked),
            Lookup::Missing(similar) => {
                let mut error = error(format!("`{reference}` is not defined"));
                error
                    .notes
                    .extend(similar.map(|name| format!("did you mean `{}`?", Attr::symbol(name))));
                Err(error.into())
            }
        }
    }

    /// The inputs and results of the function that an attribute refers to.
    pub fn callee(&self, attr: &str) -> Verdict<Signature> {
        let signature = self.symbol(attr, "func.func")?.signature();
        // An argument with a syntax error has no type, and may not be meant as one.
        signature.filter(|(inputs, _)| !inputs.iter().any(|ty| ty.is_unknown())).or_unchecked()
    }

    /// Turns a failure of shape arithmetic into this op's error.
    pub fn shapes<T>(&self, outcome: Result<T, ShapeError>) -> Verdict<T> {
        outcome.map_err(|error| shape::mismatch(self.op, &error).into())
    }

    /// Fails if the written types break a shape rule.
    pub fn shape_rule(&self, rule: shape::Rule) -> Verdict {
        self.shapes(shape::infer_written(rule, self.op, self.def)).map(drop)
    }

    /// The rule by which the op's shapes are inferred, if it has one of its own.
    pub fn own_shape_rule(&self) -> Verdict<shape::Rule> {
        self.registry.info(self.def.name).and_then(|info| info.semantics.shape).or_unchecked()
    }

    /// Fails unless the operands from `first` on have the types that `what` (such as "the
    /// callee") takes. It is sound for opaque types.
    pub fn operands_match(
        &self,
        first: usize,
        count: usize,
        wanted: &[Type],
        what: &str,
    ) -> Verdict {
        let takes = mlir_analyzer_ir::count(wanted.len(), "value");
        ensure!(
            self,
            count == wanted.len(),
            Code::Arity,
            "{what} takes {takes}, but is given {count}"
        );
        for (index, wanted) in (first..).zip(wanted) {
            let given = self.operand(index)?;
            ensure!(self at self.at_operand(index), given.may_equal(*wanted), Code::TypeMismatch,
                "this value has the type `{given}`, but {what} takes `{wanted}`");
        }
        Ok(())
    }
}
