//! Interned types.

use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, PoisonError, RwLock};

use rustc_hash::FxHashSet;

use crate::spelling::are_near_misses;
use crate::{Attr, DialectValue, FloatKind};

/// The size written `?`.
pub const DYNAMIC: i64 = i64::MIN;

static TYPES: LazyLock<RwLock<FxHashSet<&'static TypeKind>>> = LazyLock::new(RwLock::default);

/// A type, which compares and hashes by address. Few distinct types recur in a program, so they
/// are never freed.
#[derive(Clone, Copy)]
pub struct Type(&'static TypeKind);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Integer {
        width: u32,
        signedness: Signedness,
    },
    Index,
    Float(FloatKind),
    None,
    Complex(Type),
    Tuple(Vec<Type>),
    Function {
        inputs: Vec<Type>,
        results: Vec<Type>,
    },
    /// Unranked without a `shape`.
    Tensor {
        shape: Option<Vec<i64>>,
        element: Type,
        encoding: Option<Attr>,
    },
    /// The identity layout and the default memory space are `None`.
    MemRef {
        shape: Option<Vec<i64>>,
        element: Type,
        layout: Option<Attr>,
        space: Option<Attr>,
    },
    /// `scalable` has an entry for each dimension.
    Vector {
        shape: Vec<i64>,
        scalable: Vec<bool>,
        element: Type,
    },
    Dialect(DialectValue),
    /// The text does not tell: the op is broken, or its syntax is not known.
    Unknown,
}

impl Type {
    pub fn new(kind: TypeKind) -> Type {
        if let Some(known) = TYPES.read().unwrap_or_else(PoisonError::into_inner).get(&kind) {
            return Type(known);
        }
        let mut types = TYPES.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = types.get(&kind) {
            return Type(known);
        }
        let kind = Box::leak(Box::new(kind));
        types.insert(kind);
        Type(kind)
    }

    pub fn kind(self) -> &'static TypeKind {
        self.0
    }

    pub fn unknown() -> Type {
        static UNKNOWN: LazyLock<Type> = LazyLock::new(|| Type::new(TypeKind::Unknown));
        *UNKNOWN
    }

    /// A signless integer type.
    pub fn int(width: u32) -> Type {
        Type::integer(width, Signedness::Signless)
    }

    pub fn integer(width: u32, signedness: Signedness) -> Type {
        Type::new(TypeKind::Integer { width, signedness })
    }

    pub fn index() -> Type {
        Type::new(TypeKind::Index)
    }

    pub fn none() -> Type {
        Type::new(TypeKind::None)
    }

    pub fn float(kind: FloatKind) -> Type {
        Type::new(TypeKind::Float(kind))
    }

    pub fn f32() -> Type {
        Type::float(FloatKind::F32)
    }

    pub fn f64() -> Type {
        Type::float(FloatKind::F64)
    }

    pub fn complex(part: Type) -> Type {
        Type::new(TypeKind::Complex(part))
    }

    pub fn tuple(members: impl Into<Vec<Type>>) -> Type {
        Type::new(TypeKind::Tuple(members.into()))
    }

    pub fn function(inputs: impl Into<Vec<Type>>, results: impl Into<Vec<Type>>) -> Type {
        Type::new(TypeKind::Function { inputs: inputs.into(), results: results.into() })
    }

    pub fn tensor(shape: impl Into<Vec<i64>>, element: Type) -> Type {
        Type::new(TypeKind::Tensor { shape: Some(shape.into()), element, encoding: None })
    }

    pub fn unranked_tensor(element: Type) -> Type {
        Type::new(TypeKind::Tensor { shape: None, element, encoding: None })
    }

    /// A vector with no scalable dimension.
    pub fn vector(shape: impl Into<Vec<i64>>, element: Type) -> Type {
        let shape = shape.into();
        Type::new(TypeKind::Vector { scalable: vec![false; shape.len()], shape, element })
    }

    pub fn dialect(value: DialectValue) -> Type {
        Type::new(TypeKind::Dialect(value))
    }

    pub fn is_unknown(self) -> bool {
        matches!(self.0, TypeKind::Unknown)
    }

    /// Of any signedness; `index` is not one.
    pub fn is_integer(self) -> bool {
        matches!(self.0, TypeKind::Integer { .. })
    }

    /// Whether this is the signless integer of that width.
    pub fn is_int(self, width: u32) -> bool {
        self.as_integer() == Some((width, Signedness::Signless))
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self.as_integer(), Some((_, Signedness::Unsigned)))
    }

    pub fn is_index(self) -> bool {
        matches!(self.0, TypeKind::Index)
    }

    pub fn is_float(self) -> bool {
        matches!(self.0, TypeKind::Float(_))
    }

    pub fn is_none(self) -> bool {
        matches!(self.0, TypeKind::None)
    }

    pub fn is_tensor(self) -> bool {
        matches!(self.0, TypeKind::Tensor { .. })
    }

    pub fn is_memref(self) -> bool {
        matches!(self.0, TypeKind::MemRef { .. })
    }

    pub fn is_vector(self) -> bool {
        matches!(self.0, TypeKind::Vector { .. })
    }

    pub fn is_shaped(self) -> bool {
        self.is_tensor() || self.is_memref() || self.is_vector()
    }

    pub fn as_integer(self) -> Option<(u32, Signedness)> {
        match *self.0 {
            TypeKind::Integer { width, signedness } => Some((width, signedness)),
            _ => None,
        }
    }

    pub fn as_float(self) -> Option<FloatKind> {
        match *self.0 {
            TypeKind::Float(kind) => Some(kind),
            _ => None,
        }
    }

    /// The type of a complex number's parts.
    pub fn as_complex(self) -> Option<Type> {
        match *self.0 {
            TypeKind::Complex(part) => Some(part),
            _ => None,
        }
    }

    pub fn as_tuple(self) -> Option<&'static [Type]> {
        match self.0 {
            TypeKind::Tuple(members) => Some(members),
            _ => None,
        }
    }

    /// Inputs and results.
    pub fn as_function(self) -> Option<(&'static [Type], &'static [Type])> {
        match self.0 {
            TypeKind::Function { inputs, results } => Some((inputs, results)),
            _ => None,
        }
    }

    pub fn as_dialect(self) -> Option<&'static DialectValue> {
        match self.0 {
            TypeKind::Dialect(value) => Some(value),
            _ => None,
        }
    }

    /// Whether this is the dialect type with that full name, such as `tf_executor.control`.
    pub fn is(self, name: &str) -> bool {
        self.as_dialect().is_some_and(|value| value.name() == name)
    }

    /// The width of an integer or a float; `index` counts as 64.
    pub fn width(self) -> Option<u32> {
        match *self.0 {
            TypeKind::Integer { width, .. } => Some(width),
            TypeKind::Index => Some(64),
            TypeKind::Float(kind) => Some(kind.width()),
            _ => None,
        }
    }

    /// The element type of a shaped type; any other type is its own element.
    #[inline]
    pub fn element(self) -> Type {
        match *self.0 {
            TypeKind::Tensor { element, .. }
            | TypeKind::MemRef { element, .. }
            | TypeKind::Vector { element, .. } => element,
            _ => self,
        }
    }

    /// The sizes of a ranked shaped type, with [`DYNAMIC`] for `?`.
    #[inline]
    pub fn shape(self) -> Option<&'static [i64]> {
        match self.0 {
            TypeKind::Tensor { shape, .. } | TypeKind::MemRef { shape, .. } => shape.as_deref(),
            TypeKind::Vector { shape, .. } => Some(shape),
            _ => None,
        }
    }

    pub fn rank(self) -> Option<usize> {
        self.shape().map(<[i64]>::len)
    }

    /// The size along `axis`, if it is there and static.
    pub fn dim(self, axis: usize) -> Option<i64> {
        self.shape()?.get(axis).copied().filter(|&size| size != DYNAMIC)
    }

    #[inline]
    pub fn static_shape(self) -> Option<&'static [i64]> {
        self.shape().filter(|shape| !shape.contains(&DYNAMIC))
    }

    /// `None` if the shape is not static, or the count overflows.
    pub fn element_count(self) -> Option<i64> {
        let shape = self.static_shape()?;
        if shape.contains(&0) {
            return Some(0);
        }
        shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size))
    }

    pub fn encoding(self) -> Option<&'static Attr> {
        match self.0 {
            TypeKind::Tensor { encoding, .. } => encoding.as_ref(),
            _ => None,
        }
    }

    /// The same container around `new`; for a scalar type, `new` itself.
    pub fn with_element(self, new: Type) -> Type {
        if self.element() == new {
            return self;
        }
        let mut kind = self.0.clone();
        match &mut kind {
            TypeKind::Tensor { element, .. }
            | TypeKind::MemRef { element, .. }
            | TypeKind::Vector { element, .. } => *element = new,
            _ => return new,
        }
        Type::new(kind)
    }

    /// The same container and element with other sizes. A type that is not shaped stays as it is.
    pub fn with_shape(self, new: impl Into<Vec<i64>>) -> Type {
        let mut kind = self.0.clone();
        match &mut kind {
            TypeKind::Tensor { shape, .. } | TypeKind::MemRef { shape, .. } => {
                *shape = Some(new.into());
            }
            TypeKind::Vector { shape, scalable, .. } => {
                *shape = new.into();
                scalable.resize(shape.len(), false);
            }
            _ => return self,
        }
        Type::new(kind)
    }

    /// Whether some part of the type is known only by its spelling, or not at all. No rule can
    /// be said to fail for such a type.
    pub fn is_opaque(self) -> bool {
        let any = |types: &[Type]| types.iter().any(|ty| ty.is_opaque());
        let attr = |attr: &Option<Attr>| attr.as_ref().is_some_and(Attr::is_opaque);
        match self.0 {
            TypeKind::Unknown => true,
            TypeKind::Dialect(value) => value.is_opaque(),
            TypeKind::Tuple(members) => any(members),
            TypeKind::Function { inputs, results } => any(inputs) || any(results),
            TypeKind::Tensor { element, encoding, .. } => element.is_opaque() || attr(encoding),
            TypeKind::MemRef { element, layout, space, .. } => {
                element.is_opaque() || attr(layout) || attr(space)
            }
            TypeKind::Vector { element, .. } => element.is_opaque(),
            _ => false,
        }
    }

    /// Whether the real tool could take the two for one type. It might read two spellings of a
    /// type that is not known here as the same.
    #[inline]
    pub fn may_equal(self, other: Type) -> bool {
        if self == other || self.is_unknown() || other.is_unknown() {
            return true;
        }
        let all = |ours: &[Type], theirs: &[Type]| {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.may_equal(*b))
        };
        match (self.0, other.0) {
            (TypeKind::Dialect(ours), TypeKind::Dialect(theirs)) => {
                (ours.is_opaque() || theirs.is_opaque())
                    && ours.name() == theirs.name()
                    && !are_near_misses(ours.text(), theirs.text())
            }
            (TypeKind::Tuple(ours), TypeKind::Tuple(theirs)) => all(ours, theirs),
            (
                TypeKind::Function { inputs, results },
                TypeKind::Function { inputs: a, results: b },
            ) => all(inputs, a) && all(results, b),
            (TypeKind::Tensor { .. }, TypeKind::Tensor { .. })
            | (TypeKind::MemRef { .. }, TypeKind::MemRef { .. })
            | (TypeKind::Vector { .. }, TypeKind::Vector { .. }) => {
                self.is_opaque()
                    && other.is_opaque()
                    && self.shape() == other.shape()
                    && self.element().may_equal(other.element())
            }
            _ => false,
        }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Type {}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}
