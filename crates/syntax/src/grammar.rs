//! What the parser and the printer ask of the dialects.

use std::sync::Arc;

use mlir_analyzer_ir::Weights;
use mlir_analyzer_ir::{
    Attr, Block, BlockId, DialectValue, Dict, Name, Op, Region, RegionId, Type, Value,
};
use mlir_analyzer_schema::{EnumDef, OpDef};

use crate::{OpState, Operand, Parse, Parser, Printer};

pub trait Grammar: Sync {
    fn op(&self, name: Name) -> Option<&OpSyntax>;

    /// The op of a known dialect that the unknown `name` is likely a slip for.
    fn similar_op(&self, name: Name) -> Option<Name>;

    /// Whether the dialect may well have ops that are not known, as a project's own may in code.
    fn may_lack_ops(&self, dialect: &str) -> bool;

    /// By full name, such as `quant.uniform`. A type without syntax is kept as it is spelled.
    fn type_syntax(&self, name: Name) -> Option<ValueSyntax>;

    fn attr_syntax(&self, name: Name) -> Option<ValueSyntax>;

    fn translation(&self, dialect: &str) -> Option<&Translation>;

    /// The data that the text names but does not hold.
    fn weights(&self) -> &Weights;
}

/// How a dialect that is only another spelling of others is read as those.
pub struct Translation {
    /// The op that one stands for, given whether it is directly in a function.
    pub op_name: fn(Name, bool) -> Option<Name>,
    /// Its attributes as that op has them, or `None` if they make no sense.
    pub attrs: fn(&OpDef, Dict, &dyn Grammar) -> Option<Dict>,
    /// For an op that is not in the generic form.
    pub custom: ParseOp,
    /// What follows the mnemonic of a type.
    pub ty: fn(&mut Parser<'_>, Name) -> Parse<Type>,
    pub attr: fn(&mut Parser<'_>, Name) -> Parse<Attr>,
}

/// Parses what follows the name of an op.
pub type ParseOp = fn(&mut Parser<'_>, &mut OpState<'_>) -> Parse<()>;
/// Prints what follows the name of an op, starting with a space if it needs one. It returns
/// `None` if the op is not fit for its custom form, which is then replaced by the generic one.
pub type PrintOp = fn(&mut Printer<'_>, Op<'_>) -> Option<()>;
/// Parses what follows the mnemonic of a type or an attribute, which is given in full.
pub type ParseValue = fn(&mut Parser<'_>, Name) -> Parse<DialectValue>;
/// The result types that a format leaves out, from the operands and the attributes.
pub type InferResults = fn(&OpState<'_>) -> Option<Vec<Type>>;
/// The name of each result that starts a group, by its index.
pub type NameResults = fn(Op<'_>) -> Vec<(usize, String)>;
/// The name of an argument of a region's entry block.
pub type NameArgument = fn(Op<'_>, Value<'_>) -> Option<&'static str>;

/// An op's definition, and the code for what data cannot say of its syntax.
#[derive(Debug)]
pub struct OpSyntax {
    pub def: OpDef,
    pub hooks: SyntaxHooks,
}

#[derive(Clone, Debug, Default)]
pub struct SyntaxHooks {
    /// Takes the place of the definition's format.
    pub custom: Option<(ParseOp, PrintOp)>,
    /// They run after either form is parsed, to bring older spellings up to date.
    pub upgrades: Vec<ParseOp>,
    pub infer_results: Option<InferResults>,
    pub name_results: Option<NameResults>,
    pub name_argument: Option<NameArgument>,
    /// The custom directives that its format uses.
    pub directives: Vec<(Name, Directive)>,
}

impl SyntaxHooks {
    pub(crate) fn directive(&self, name: Name) -> Option<Directive> {
        self.directives.iter().find(|(other, _)| *other == name).map(|(_, directive)| *directive)
    }
}

#[derive(Clone, Debug)]
pub enum ValueSyntax {
    /// A name and no more.
    Plain,
    Enum(Arc<EnumDef>),
    Custom(ParseValue),
}

/// The code behind `custom<Name>(...)`. It gets one slot, or one view, for each argument.
#[derive(Clone, Copy, Debug)]
pub struct Directive {
    pub parse: fn(&mut Parser<'_>, &mut [Slot]) -> Parse<()>,
    pub print: fn(&mut Printer<'_>, Op<'_>, &[View<'_>]) -> Option<()>,
}

/// What a directive parses for one of its arguments: it fills the field of that argument's kind.
/// A `ref(...)` argument comes filled.
#[derive(Clone, Debug, Default)]
pub struct Slot {
    pub operands: Vec<Operand>,
    /// For a list of lists of operands, the length of each.
    pub lengths: Vec<i64>,
    pub types: Vec<Type>,
    /// An attribute; for a string of code, that string.
    pub attr: Option<Attr>,
    /// For `attr-dict`.
    pub dict: Dict,
    pub regions: Vec<RegionId>,
    pub successors: Vec<BlockId>,
}

/// What a directive prints for one of its arguments.
#[derive(Clone, Debug, Default)]
pub struct View<'a> {
    pub operands: Vec<Value<'a>>,
    pub lengths: Vec<i64>,
    pub types: Vec<Type>,
    /// With its default, if it is absent and has one.
    pub attr: Option<Attr>,
    pub regions: Vec<Region<'a>>,
    pub successors: Vec<Block<'a>>,
}
