//! How the types of an op's parts depend on each other. The verifier checks a relation, and the
//! parser uses it to find the types that a format leaves out.

use mlir_analyzer_ir::Type;

/// A named part of an op that has a type, by its index in the definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Operand(usize),
    Result(usize),
    Attr(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Relation {
    /// All values of the parts agree. Where two parts are lists, they agree pairwise.
    Same(Aspect, Vec<Part>),
    /// The type of `to` follows from that of `from`.
    Derived { from: Part, to: Part, by: Derivation },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Type,
    Element,
    Shape,
    Rank,
    ElementCount,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivation {
    /// The element type of a shaped type, or the type itself.
    Element,
    /// The type of a complex number's parts.
    ComplexPart,
    /// The same shape with this element type.
    WithElement(Type),
    /// The tensor with a memref's shape and element type.
    Tensor,
}

impl Derivation {
    /// `None` if `from` is not of the kind that the derivation starts from.
    pub fn apply(self, from: Type) -> Option<Type> {
        match self {
            Derivation::Element => Some(from.element()),
            Derivation::ComplexPart => from.as_complex(),
            Derivation::WithElement(element) => Some(from.with_element(element)),
            Derivation::Tensor => from.is_memref().then(|| match from.shape() {
                Some(shape) => Type::tensor(shape, from.element()),
                None => Type::unranked_tensor(from.element()),
            }),
        }
    }
}
