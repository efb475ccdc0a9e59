//! The properties that an op has or lacks. Generic code asks for these, never for an op's name.

macro_rules! traits {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Trait {
            $($(#[$doc])* $name,)*
        }

        impl Trait {
            pub const ALL: &[Trait] = &[$(Trait::$name,)*];

            pub fn name(self) -> &'static str {
                match self { $(Trait::$name => stringify!($name),)* }
            }
        }
    };
}

traits! {
    /// No effect on memory or the world.
    Pure,
    /// Reads or allocates, and no more, so it may go when its results are unused.
    ReadOnly,
    /// Has just the effects of the ops in its regions, unless it keeps a reference from them.
    RecursiveEffects,
    /// It changes what the op in its region computes.
    Masking,
    /// It belongs to the function around it, so it is not inlined into a region of another.
    NeedsFunctionScope,
    Commutative,
    Idempotent,
    Involution,
    /// Gives the value of its `value` attribute.
    ConstantLike,
    /// Stays even when all its operands are constants.
    NoConstantFold,
    Terminator,
    /// Its blocks need no terminator.
    NoTerminator,
    /// Each region has at most one block.
    SingleBlock,
    NoRegionArguments,
    /// Its regions use no value from outside.
    IsolatedFromAbove,
    /// In its regions a value may be used before it is defined.
    GraphRegions,
    Symbol,
    SymbolTable,
    /// A symbol with a `function_type` and a body that may be empty.
    Function,
    /// Calls the function that its one symbol attribute names.
    Call,
    /// Its first operand, a boolean, picks the first or else the second of its regions or successors.
    IfElse,
    /// Its first operand is the number of the region to run; the last is the default.
    IndexedBranch,
    AffineScope,
    AttrSizedOperandSegments,
    AttrSizedResultSegments,
    /// One element type, compatible shapes and one encoding.
    SameOperandsAndResultType,
    SameOperandsAndResultShape,
    SameOperandsAndResultElementType,
    SameOperandsAndResultRank,
    SameTypeOperands,
    SameOperandsShape,
    SameOperandsElementType,
    /// As HLO has it: a format may give one type for all, and the dialect says what is compatible.
    CompatibleOperandsAndResultType,
    /// One element type, as the dialect counts sameness.
    CompatibleOperandsAndResultElementType,
    /// The first result has the first operand's element type, as the dialect counts sameness.
    KeepsElementType,
    /// The operands broadcast to the result, by NumPy's rule.
    ResultsBroadcastableShape,
    /// Works element by element on operands of one shape, or scalars.
    Elementwise,
    /// The op keeps its attributes in `{}`, not in `<{}>`.
    NoProperties,
    /// Its format shows something that code may read in another way, so text that does not fit it
    /// is parsed loosely.
    UncertainFormat,
    /// Upstream checks more than the definition can say.
    HasVerifier,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits(u64);

impl Traits {
    pub fn has(self, wanted: Trait) -> bool {
        self.0 >> wanted as u32 & 1 == 1
    }

    pub fn insert(&mut self, added: Trait) {
        self.0 |= 1 << added as u32;
    }

    pub fn iter(self) -> impl Iterator<Item = Trait> {
        Trait::ALL.iter().copied().filter(move |&each| self.has(each))
    }
}
