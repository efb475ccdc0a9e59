//! What the definition of an op says.

use std::ops::Range;
use std::sync::Arc;

use mlir_analyzer_ir::{Attr, List, Name, Op, Type, Value};

use crate::Typed;
use crate::{AttrConstraint, Element, EnumDef, Relation, Traits, TypeConstraint};

pub const OPERAND_SEGMENTS: &str = "operandSegmentSizes";
pub const RESULT_SEGMENTS: &str = "resultSegmentSizes";

#[derive(Clone, Debug)]
pub struct OpDef {
    /// With its dialect.
    pub name: Name,
    pub summary: String,
    pub operands: Vec<ValueDef>,
    pub results: Vec<ValueDef>,
    /// The inherent attributes, but for the segment sizes.
    pub attrs: Vec<AttrDef>,
    pub regions: Vec<RegionDef>,
    pub successors: Vec<SuccessorDef>,
    pub traits: Traits,
    pub relations: Vec<Relation>,
    /// The ops that may hold this one; any if empty.
    pub parents: Vec<Name>,
    /// The op that ends each region, which custom syntax may leave out.
    pub implicit_terminator: Option<Name>,
    /// The dialect whose prefix may be left out directly inside the op's regions.
    pub default_dialect: Option<Name>,
    pub result_names: ResultNames,
    pub syntax: Syntax,
}

/// A named operand or result, which may stand for several values.
#[derive(Clone, Debug)]
pub struct ValueDef {
    pub name: Name,
    pub arity: Arity,
    pub constraint: TypeConstraint,
    pub(crate) stripped: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Variadic,
    /// A list of lists, whose lengths are in the attribute of that name.
    Nested(Name),
}

#[derive(Clone, Debug)]
pub struct AttrDef {
    pub name: Name,
    pub presence: Presence,
    /// The value when it is not written, if that is known.
    pub default: Option<Attr>,
    pub constraint: AttrConstraint,
    pub spelling: Spelling,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Required,
    Optional,
    /// May be left out, but upstream then fills in the default, so the generic form shows it.
    Populated,
}

/// How an attribute is written where a format names it.
#[derive(Clone, Debug)]
pub enum Spelling {
    /// As in a dictionary.
    Full,
    /// A number of this type, with no `: type`.
    Untyped(Type),
    /// A string, which takes no `: type`.
    String,
    /// An `array<T: 1, 2>` as `[1, 2]`.
    List(Type),
    /// A string as `@name`.
    SymbolName,
    /// A flag, which is there or not.
    Unit,
    /// A case of an enumeration.
    Enum(Arc<EnumDef>),
    /// The dialect attribute of this full name, as its `<...>` alone.
    Stripped(Name),
}

#[derive(Clone, Debug)]
pub struct RegionDef {
    pub name: Name,
    pub variadic: bool,
    pub min_blocks: usize,
    pub max_blocks: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct SuccessorDef {
    pub name: Name,
    pub variadic: bool,
}

/// What the printer calls an op's results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ResultNames {
    Numbered,
    /// Each named result starts a group with its name.
    Declared,
    /// The first result, and so the whole group, has this name.
    Fixed(Name),
}

#[derive(Clone, Debug)]
pub enum Syntax {
    /// Only the generic form.
    Generic,
    Format(Vec<Element>),
    /// Code parses it; without a hook, it is parsed loosely.
    Custom,
}

impl OpDef {
    pub fn attr(&self, name: &str) -> Option<&AttrDef> {
        self.attrs.iter().find(|attr| attr.name == name)
    }

    /// Whether the generic form has the attribute among the properties.
    pub fn is_inherent(&self, name: &str) -> bool {
        self.attr(name).is_some()
            || name == OPERAND_SEGMENTS && self.traits.has(crate::Trait::AttrSizedOperandSegments)
            || name == RESULT_SEGMENTS && self.traits.has(crate::Trait::AttrSizedResultSegments)
    }

    /// Whether an op with no operand and no attribute meets it.
    pub fn needs_nothing(&self) -> bool {
        self.operands.iter().all(|it| it.arity != Arity::One)
            && self.attrs.iter().all(|it| it.presence != Presence::Required)
    }

    /// The dialect type that a format shows without its name, if that is what `typed` must be.
    pub fn stripped_type(&self, typed: Typed) -> Option<Name> {
        let value = match typed {
            Typed::Operand(index) => &self.operands[index],
            Typed::Result(index) => &self.results[index],
            Typed::Operands | Typed::Results => return None,
        };
        value.stripped
    }

    /// The attribute as `op` has it, or its default.
    pub fn attr_of<'a>(&'a self, op: Op<'a>, name: &str) -> Option<&'a Attr> {
        op.attr(name).or_else(|| self.attr(name)?.default.as_ref())
    }

    /// Which of `op`'s operands each named operand stands for; `None` if they cannot be dealt out.
    pub fn operand_groups(&self, op: Op<'_>) -> Option<Groups> {
        let sized = self.traits.has(crate::Trait::AttrSizedOperandSegments);
        let sizes = if sized { Some(op.attr(OPERAND_SEGMENTS)?.as_ints()?) } else { None };
        groups(&self.operands, op.operand_ids().len(), sizes)
    }

    /// The values that the operand of that name stands for in `op`.
    pub fn operands_named<'a>(
        &self,
        op: Op<'a>,
        name: &str,
    ) -> Option<impl List<Value<'a>> + use<'a>> {
        let index = self.operands.iter().position(|operand| operand.name == name)?;
        let group = self.operand_groups(op)?.swap_remove(index);
        Some(op.operand_ids()[group].iter().map(move |&id| op.body().value(id)))
    }

    /// As [`OpDef::operand_groups`], for results.
    pub fn result_groups(&self, op: Op<'_>) -> Option<Groups> {
        // Sizes that are left out are zeros.
        let is_needed = !op.result_ids().is_empty() || op.attrs().contains(RESULT_SEGMENTS);
        let sized = self.traits.has(crate::Trait::AttrSizedResultSegments) && is_needed;
        let sizes = if sized { Some(op.attr(RESULT_SEGMENTS)?.as_ints()?) } else { None };
        groups(&self.results, op.result_ids().len(), sizes)
    }
}

pub type Groups = smallvec::SmallVec<[Range<usize>; 6]>;

/// Without `sizes`, the groups of variable length share what the others leave, equally.
fn groups(defs: &[ValueDef], count: usize, sizes: Option<Vec<i64>>) -> Option<Groups> {
    if sizes.as_ref().is_some_and(|sizes| sizes.len() != defs.len()) {
        return None;
    }
    let fixed = defs.iter().filter(|def| def.arity == Arity::One).count();
    let share = count.checked_sub(fixed)?.checked_div(defs.len() - fixed).unwrap_or(0);
    let mut groups = Groups::new();
    let mut start = 0usize;
    for (index, def) in defs.iter().enumerate() {
        let size = match (&sizes, def.arity) {
            (Some(sizes), _) => usize::try_from(sizes[index]).ok()?,
            (None, Arity::One) => 1,
            (None, _) => share,
        };
        if def.arity == Arity::One && size != 1 || def.arity == Arity::Optional && size > 1 {
            return None;
        }
        let end = start.checked_add(size)?;
        groups.push(start..end);
        start = end;
    }
    (start == count).then_some(groups)
}
