//! Ops, values, blocks and regions in arenas.
//!
//! A [`Body`] holds a segment of a file, a whole function or a whole module alike. Read it through
//! the handles ([`Op`], [`Value`], [`Block`], [`Region`]) and change it through its own methods,
//! which keep the use lists right.

mod bind;
mod copy;
mod duplicate;
mod edit;
mod equivalence;
mod handles;
mod uses;

use std::sync::Arc;

use la_arena::{Arena, Idx};
use smallvec::SmallVec;
use smol_str::SmolStr;

use self::uses::Uses;
use crate::{Attr, Dict, Name, Type};

pub use self::bind::NameTables;
pub use self::copy::Mapping;
pub use self::duplicate::Substitution;
pub use self::edit::{NewOp, Place};
pub use self::handles::{Block, List, Op, Region, Value};

pub type OpId = Idx<OpData>;
pub type ValueId = Idx<ValueData>;
pub type BlockId = Idx<BlockData>;
pub type RegionId = Idx<RegionData>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    ops: Arena<OpData>,
    values: Arena<ValueData>,
    blocks: Arena<BlockData>,
    regions: Arena<RegionData>,
    imports: Vec<ValueId>,
    top: BlockId,
    has_binders: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpData {
    name: Name,
    operands: SmallVec<[ValueId; 4]>,
    results: SmallVec<[ValueId; 4]>,
    attrs: Dict,
    location: Option<Attr>,
    origin: Origin,
    rare: Option<Box<RareParts>>,
    parent: Link<BlockData>,
    previous: Link<OpData>,
    next: Link<OpData>,
}

/// An optional id in the room of an id.
#[derive(Debug, PartialEq, Eq)]
struct Link<T>(Idx<T>);

impl<T> Link<T> {
    fn new(id: Option<Idx<T>>) -> Link<T> {
        Link(id.unwrap_or(Idx::from_raw(u32::MAX.into())))
    }

    fn get(&self) -> Option<Idx<T>> {
        Some(self.0).filter(|id| id.into_raw().into_u32() != u32::MAX)
    }

    fn take(&mut self) -> Option<Idx<T>> {
        std::mem::replace(self, Link::new(None)).get()
    }
}

impl<T> Clone for Link<T> {
    fn clone(&self) -> Link<T> {
        Link(self.0)
    }
}

/// What most ops lack, boxed to keep them small.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct RareParts {
    regions: SmallVec<[RegionId; 4]>,
    successors: SmallVec<[BlockId; 4]>,
    properties: Option<Attr>,
    form: Form,
}

/// How much of an op is understood.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// Its operands, attributes and types are all there.
    #[default]
    Exact,
    /// Its syntax is not known, so only the values and regions that it mentions are.
    Loose(Arc<Loose>),
    /// It has a syntax error.
    Broken,
    /// Not an op: its results are the names that the loose or broken op around it may bind.
    Binder,
    /// Not an op: it stands for a run of ops that other bodies hold. Holes are numbered in order.
    Hole(usize),
}

/// What is kept of an op whose syntax is not known. Any type that it has is a guess, from the
/// conventions that most hand-written syntax follows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Loose {
    /// Its text after its name.
    pub fragments: Vec<Fragment>,
    /// Whether its name is in quotes.
    pub is_generic: bool,
    /// Whether it looks like a function. Its first block then has the arguments that its text names.
    pub is_function: bool,
    /// Whether its definition bears out the guessed types.
    pub is_vouched: bool,
    /// The operands that may declare their names rather than use them, in order.
    pub unsure: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fragment {
    Text(Box<str>),
    /// A `dense<...>` of so many elements, which are not all the same.
    Constant(Box<str>, usize),
    /// An alias that must stay one: written out, its value would take the `: type` after it.
    Alias(SmolStr, Attr),
    Operand(usize),
    Successor(usize),
    Region(usize),
}

/// The op in the user's text from which an op descends, through copies and rewrites.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    /// Tells apart the bodies that were spliced together.
    pub part: u32,
    /// The op's index in that body.
    pub op: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueData {
    ty: Type,
    def: Def,
    name: SmolStr,
    uses: Uses,
}

/// What defines a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Def {
    Result(OpId, u32),
    Argument(BlockId, u32),
    /// Nothing in this body: the value is known by its name, and by the type that its use states.
    Import,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    pub op: OpId,
    pub operand: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BlockData {
    arguments: Vec<ValueId>,
    /// By the index of the argument, as far as any has one.
    argument_locations: Vec<Option<Attr>>,
    label: SmolStr,
    parent: Option<RegionId>,
    first: Option<OpId>,
    last: Option<OpId>,
    /// How often ops that are not erased name it as a successor.
    incoming: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegionData {
    blocks: SmallVec<[BlockId; 4]>,
    parent: Option<OpId>,
}

impl Default for Body {
    fn default() -> Body {
        let mut blocks = Arena::new();
        let top = blocks.alloc(BlockData::default());
        let (ops, values, regions) = Default::default();
        Body { ops, values, blocks, regions, imports: Vec::new(), top, has_binders: false }
    }
}

impl Body {
    /// The block that holds the outermost ops. It is in no region.
    pub fn top(&self) -> Block<'_> {
        self.block(self.top)
    }

    pub fn op(&self, id: OpId) -> Op<'_> {
        Op { body: self, id }
    }

    pub fn value(&self, id: ValueId) -> Value<'_> {
        Value { body: self, id }
    }

    pub fn block(&self, id: BlockId) -> Block<'_> {
        Block { body: self, id }
    }

    pub fn region(&self, id: RegionId) -> Region<'_> {
        Region { body: self, id }
    }

    /// Every op at any depth, in the order of the text.
    pub fn walk(&self) -> impl Iterator<Item = Op<'_>> {
        self.top().walk()
    }

    /// The values that are used here and defined elsewhere.
    pub fn imports(&self) -> impl Iterator<Item = Value<'_>> {
        self.imports.iter().map(|&id| self.value(id)).filter(|value| value.def() == Def::Import)
    }

    /// Whether it has ever had a loose op that may bind names.
    pub fn has_binders(&self) -> bool {
        self.has_binders
    }

    /// More than the index of any value, for sizing side tables.
    pub fn value_capacity(&self) -> usize {
        self.values.len()
    }

    /// More than the index of any op, for sizing side tables.
    pub fn op_capacity(&self) -> usize {
        self.ops.len()
    }

    /// More than the index of any block, and of any region.
    pub fn block_and_region_capacity(&self) -> (usize, usize) {
        (self.blocks.len(), self.regions.len())
    }

    /// An empty body with room for that many ops, and as many values.
    pub fn with_capacity(ops: usize) -> Body {
        Body {
            ops: Arena::with_capacity(ops),
            values: Arena::with_capacity(ops),
            ..Body::default()
        }
    }

    /// Moves its entities into arenas of their exact size. An allocator may leave a block that is
    /// only asked to shrink as large as it was.
    pub fn shrink_to_fit(&mut self) {
        fn shrink<T>(arena: &mut Arena<T>) {
            let roomy = std::mem::replace(arena, Arena::with_capacity(arena.len()));
            arena.alloc_many(roomy.into_iter().map(|(_, entity)| entity));
        }
        shrink(&mut self.ops);
        shrink(&mut self.values);
        shrink(&mut self.blocks);
        shrink(&mut self.regions);
    }
}

/// The position of an entity in its arena, for side tables that are plain vectors.
pub fn index_of<T>(id: Idx<T>) -> usize {
    id.into_raw().into_u32() as usize
}

/// The inverse of [`index_of`].
pub fn id_at<T>(index: usize) -> Idx<T> {
    Idx::from_raw((index as u32).into())
}
