//! What is known about one value.

use std::sync::Arc;

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, DYNAMIC, DialectValue, Dict, Type, TypeKind, wrap_integer};
use mlir_analyzer_tensor::{Dim, MAX_RANK, Result, Shape};

use crate::types::subtypes;

/// The most elements of an integer tensor that are followed.
pub const MAX_VALUES: usize = 64;
/// How deep lists of lists are followed. Unlike tuples, they can nest deeper than any written type.
const MAX_HANDLE_DEPTH: usize = 4;

/// A type, and what is known beyond it. Cheap to clone, and free of positions: facts are memo keys.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fact {
    ty: Type,
    detail: Option<Arc<Detail>>,
}

/// Each field is set only where it differs from what the type says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Detail {
    shape: Option<Shape>,
    parts: Option<Vec<Fact>>,
    values: Option<Vec<Dim>>,
    literal: Option<Attr>,
}

impl Fact {
    pub fn of(ty: Type) -> Fact {
        Fact { ty, detail: None }
    }

    pub fn unknown() -> Fact {
        Fact::of(Type::unknown())
    }

    /// The value of a constant attribute.
    pub fn constant(value: &Attr) -> Fact {
        let fact = value.value_type().map_or_else(Fact::unknown, Fact::of);
        let ints = match value.as_dense() {
            Some(dense) if dense.len() > MAX_VALUES => return fact,
            Some(dense) if dense.len() == 1 && dense.int(0).is_none() => {
                return fact.edit(|detail| detail.literal = Some(value.clone()));
            }
            Some(dense) => dense.to_ints(),
            None => value.as_int().map(|value| vec![value]),
        };
        fact.with_values(ints.map(|ints| ints.into_iter().map(Dim::new).collect()))
    }

    /// The type that the fact starts from; see [`Fact::refined_type`].
    pub fn base_type(&self) -> Type {
        self.ty
    }

    /// Whether it says no more than its type.
    pub fn is_plain(&self) -> bool {
        self.detail.is_none()
    }

    /// Whether it says more than its type about sizes, as opposed to elements.
    pub fn refines_shape(&self) -> bool {
        self.detail.as_ref().is_some_and(|detail| detail.shape.is_some() || detail.parts.is_some())
    }

    /// Unranked for a value that is not shaped.
    pub fn shape(&self) -> Shape {
        let known = self.detail.as_ref().and_then(|detail| detail.shape.clone());
        known.unwrap_or_else(|| Shape::of(self.ty))
    }

    /// The members of a tuple, or the subtypes of a resource or variant.
    pub fn parts(&self) -> Vec<Fact> {
        let known = self.detail.as_ref().and_then(|detail| detail.parts.clone());
        known.unwrap_or_else(|| written_parts(self.ty))
    }

    /// The elements of a small integer tensor in row-major order, if any is known. Scalars and
    /// values that stand for a shape have them too.
    pub fn values(&self) -> Option<&[Dim]> {
        self.detail.as_ref()?.values.as_deref()
    }

    /// A constant of one element that is no integer.
    pub fn literal(&self) -> Option<&Attr> {
        self.detail.as_ref()?.literal.as_ref()
    }

    #[must_use]
    pub fn with_shape(self, shape: impl Into<Shape>) -> Fact {
        let (mut shape, written) = (shape.into(), Shape::of(self.ty));
        // Some ops double a rank, so a short chain of them could fill any memory.
        if shape.rank() > Some(MAX_RANK) && shape.rank() != written.rank() {
            shape = Shape::UNRANKED;
        }
        // A size that the type states needs no other source.
        let is_stated = |axis, dim: Dim| dim.is_static() && written.dim(axis).must_equal(dim);
        let shape =
            shape.map(|axis, dim| if is_stated(axis, dim) { written.dim(axis) } else { dim });
        self.edit(|detail| detail.shape = (shape != written).then_some(shape))
    }

    #[must_use]
    pub fn with_parts(self, parts: Vec<Fact>) -> Fact {
        let written = written_parts(self.ty);
        let is_too_deep = parts.iter().any(|part| part.handle_depth() >= MAX_HANDLE_DEPTH);
        let differs = parts != written && !(is_too_deep && is_handle(self.ty));
        self.edit(|detail| detail.parts = differs.then_some(parts))
    }

    /// Keeps the elements that its type can hold, if they are as many as its shape says.
    #[must_use]
    pub fn with_values(self, values: Option<Vec<Dim>>) -> Fact {
        let element = self.ty.element();
        let fits = |value: &Dim| match value.size() {
            _ if !element.is_integer() => true,
            Some(number) => wrap_integer(number.into(), element) == number.into(),
            None => element.width() >= Some(32),
        };
        let values = values
            .filter(|values| values.len() <= MAX_VALUES && holds_integers(self.ty))
            .filter(|values| self.shape().element_count().may_equal(values.len() as i64))
            .map(|values| {
                values.iter().map(|v| if fits(v) { *v } else { Dim::UNKNOWN }).collect_vec()
            })
            // The number of values in a shape is its rank, which no type gives.
            .filter(|values| !values.iter().all(|v| v.is_unknown()) || is_shape_type(self.ty));
        self.edit(|detail| detail.values = values)
    }

    /// Only what it says about sizes.
    #[must_use]
    pub fn without_elements(self) -> Fact {
        self.edit(|detail| (detail.values, detail.literal) = (None, None))
    }

    /// Applies `change` to every size and element that it knows beyond its type.
    #[must_use]
    pub fn map_dims(self, change: &impl Fn(Dim) -> Dim) -> Fact {
        let Some(detail) = self.detail.as_deref().cloned() else { return self };
        let mut fact = self.with_values(detail.values.map(|v| v.into_iter().map(change).collect()));
        if let Some(shape) = detail.shape {
            fact = fact.with_shape(shape.map(|_, dim| change(dim)));
        }
        match detail.parts {
            Some(parts) => fact.with_parts(parts.into_iter().map(|p| p.map_dims(change)).collect()),
            None => fact,
        }
    }

    /// All that is known of a value which both describe, in terms of this one's type. `what` is as
    /// for [`Shape::meet`].
    pub fn meet(&self, other: &Fact, what: &str) -> Result<Fact> {
        if other.is_plain() && other.ty == self.ty {
            return Ok(self.clone());
        }
        let mut fact = self.clone();
        if self.ty.is_shaped() {
            fact = fact.with_shape(self.shape().meet(&other.shape(), what)?);
        }
        if self.ty.as_tuple().is_some() || is_handle(self.ty) {
            let (ours, theirs) = (self.parts(), other.parts());
            if ours.len() == theirs.len() {
                let meet = |(a, b): (Fact, &Fact)| a.meet(b, what).unwrap_or(a);
                fact = fact.with_parts(ours.into_iter().zip(&theirs).map(meet).collect());
            } else if ours.is_empty() && is_handle(self.ty) && is_handle(other.ty) {
                fact = fact.with_parts(theirs);
            }
        }
        if let Some(values) = other.values().filter(|_| self.values().is_none()) {
            fact = fact.with_values(Some(values.to_vec()));
        }
        let literal = other.literal().filter(|_| self.ty.element() == other.ty.element());
        Ok(match literal {
            Some(literal) => fact.edit(|detail| detail.literal = Some(literal.clone())),
            None => fact,
        })
    }

    /// This fact as one about a value of type `ty`; nothing more than `ty` if the two clash.
    #[must_use]
    pub fn as_type(&self, ty: Type) -> Fact {
        Fact::of(ty).meet(self, "").unwrap_or(Fact::of(ty))
    }

    /// What is known of a value which either describes. It may be less than its base type says.
    #[must_use]
    pub fn join(&self, other: &Fact) -> Fact {
        if self == other {
            return self.clone();
        }
        let (ours, theirs) = (self.parts(), other.parts());
        let parts = match ours.len() == theirs.len() {
            true => ours.iter().zip(&theirs).map(|(a, b)| a.join(b)).collect(),
            false => Vec::new(),
        };
        let values = self.values().zip(other.values()).filter(|(a, b)| a.len() == b.len());
        Fact::of(self.ty)
            .with_shape(self.shape().join(&other.shape()))
            .with_parts(parts)
            .with_values(values.map(|(a, b)| a.iter().zip(b).map(|(a, b)| a.join(*b)).collect()))
    }

    /// The most exact type that the value could be given.
    pub fn refined_type(&self) -> Type {
        let Some(detail) = &self.detail else { return self.ty };
        let ty = detail.shape.as_ref().map_or(self.ty, |shape| with_shape(self.ty, shape));
        let Some(parts) = &detail.parts else { return ty };
        let parts = parts.iter().map(Fact::refined_type).collect_vec();
        match ty.element().as_dialect() {
            Some(handle) if parts.is_empty() => {
                ty.with_element(Type::dialect(DialectValue::plain(&handle.name())))
            }
            Some(handle) => {
                let text = format!("{}<{}>", handle.name(), parts.iter().format(", "));
                let params =
                    Dict::default().with(SUBTYPES, Attr::array(parts.into_iter().map(Attr::from)));
                ty.with_element(Type::dialect(DialectValue::new(handle.name(), params, text)))
            }
            None if ty.as_tuple().is_some() => Type::tuple(parts),
            None => ty,
        }
    }

    /// Whether inference could add no size to `ty`.
    pub fn is_static_type(ty: Type) -> bool {
        match ty.kind() {
            TypeKind::Tuple(members) => members.iter().all(|member| Fact::is_static_type(*member)),
            _ if ty.is_shaped() && ty.static_shape().is_none() => false,
            _ if is_handle(ty) => {
                let parts = written_parts(ty);
                !parts.is_empty() && parts.iter().all(|part| Fact::is_static_type(part.ty))
            }
            _ => true,
        }
    }

    /// Whether inference could add nothing at all to `ty`: no size, and no element.
    pub fn is_final_type(ty: Type) -> bool {
        let is_large = || ty.element_count().is_some_and(|count| count > MAX_VALUES as i64);
        Fact::is_static_type(ty) && (!holds_integers(ty) || is_large())
    }

    fn handle_depth(&self) -> usize {
        let parts = self.detail.iter().flat_map(|detail| detail.parts.iter().flatten());
        parts.map(|part| part.handle_depth() + 1).max().unwrap_or(0)
    }

    fn edit(self, change: impl FnOnce(&mut Detail)) -> Fact {
        let mut detail = self.detail.map(Arc::unwrap_or_clone).unwrap_or_default();
        change(&mut detail);
        Fact { ty: self.ty, detail: (detail != Detail::default()).then(|| Arc::new(detail)) }
    }
}

const SUBTYPES: &str = "subtypes";

fn is_handle(ty: Type) -> bool {
    ty.element().is("tf_type.resource") || ty.element().is("tf_type.variant")
}

fn is_shape_type(ty: Type) -> bool {
    ty.is("shape.shape") || ty.is("tosa.shape")
}

/// A memref's elements may change, so they are not followed.
fn holds_integers(ty: Type) -> bool {
    let element = if ty.is_tensor() { ty.element() } else { ty };
    element.is_integer() || element.is_index() || is_shape_type(ty) || ty.is("shape.size")
}

fn written_parts(ty: Type) -> Vec<Fact> {
    if let Some(members) = ty.as_tuple() {
        return members.iter().copied().map(Fact::of).collect();
    }
    subtypes(ty).into_iter().map(Fact::of).collect()
}

/// `ty` with the sizes of `shape`. An encoding of bounds follows them.
fn with_shape(ty: Type, shape: &Shape) -> Type {
    let Some(dims) = shape.dims() else {
        return if ty.is_tensor() { Type::unranked_tensor(ty.element()) } else { ty };
    };
    let sizes = dims.iter().map(|dim| dim.written()).collect_vec();
    let bounded = ty.encoding().and_then(Attr::as_dialect).filter(|e| e.param("bounds").is_some());
    let Some(old) = bounded else { return ty.with_shape(sizes) };
    let encoding = dims.iter().any(|dim| dim.bound().is_some()).then(|| {
        let bounds = dims.iter().map(|dim| Dim::from(dim.bound())).format(", ");
        let text = match old.text().contains('[') {
            true => format!("{}<bounds = [{bounds}]>", old.name()),
            false => format!("{}<{bounds}>", old.name()),
        };
        let bounds = Attr::i64_array(dims.iter().map(|dim| dim.bound().unwrap_or(DYNAMIC)));
        DialectValue::new(old.name(), Dict::default().with("bounds", bounds), text).into()
    });
    Type::new(TypeKind::Tensor { shape: Some(sizes), element: ty.element(), encoding })
}
