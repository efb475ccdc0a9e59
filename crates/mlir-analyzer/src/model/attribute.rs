//! Attributes.

use std::sync::OnceLock;

use mlir_analyzer_interpreter::Tensor;
use mlir_analyzer_ir::{Attr, AttrKind, Dense};

use super::Type;
use crate::Array;

/// The value of an attribute. It derefs to its spelling, and compares with one.
#[derive(Clone)]
pub struct Attribute {
    pub(super) inner: Attr,
    pub(super) text: OnceLock<String>,
    /// What its op's definition calls it, if it is of an enumeration.
    pub(super) case: Option<String>,
    /// The elements of a `dense_resource`.
    pub(super) blob: Option<Dense>,
}

super::ty::spelled!(Attribute);

impl Attribute {
    pub(super) fn new(attr: &Attr) -> Attribute {
        Attribute { inner: attr.clone(), text: OnceLock::new(), case: None, blob: None }
    }

    /// A unit attribute is true.
    pub fn as_bool(&self) -> Option<bool> {
        self.inner.as_bool().or(self.inner.is_unit().then_some(true))
    }

    pub fn as_int(&self) -> Option<i128> {
        match self.inner.kind() {
            AttrKind::Integer { value, .. } => Some(*value),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        self.inner.as_float()
    }

    /// A string without its quotes, or the case of an enumeration.
    pub fn as_text(&self) -> Option<&str> {
        self.case.as_deref().or_else(|| self.inner.as_case())
    }

    /// Without its `@`.
    pub fn as_symbol(&self) -> Option<&str> {
        self.inner.as_symbol()
    }

    pub fn as_type(&self) -> Option<Type> {
        self.inner.as_type().map(Type::new)
    }

    /// A list of integers, be it spelled `[1, 2]`, `array<i64: 1, 2>` or `dense<[1, 2]>`.
    pub fn as_ints(&self) -> Option<Vec<i64>> {
        self.inner.as_ints()
    }

    pub fn as_list(&self) -> Option<Vec<Attribute>> {
        Some(self.inner.as_array()?.iter().map(Attribute::new).collect())
    }

    /// The entries of a dictionary, or the parameters of a dialect's attribute.
    pub fn as_fields(&self) -> Option<Vec<(&'static str, Attribute)>> {
        let fields = self.inner.as_dict().or_else(|| self.inner.as_dialect()?.params())?;
        Some(fields.iter().map(|(name, attr)| (name.as_str(), Attribute::new(attr))).collect())
    }

    /// The elements of a constant, or a number as an array with no axes.
    pub fn as_array(&self) -> Option<Array> {
        self.blob
            .as_ref()
            .map_or_else(|| Tensor::from_attr(&self.inner), Tensor::from_dense)
            .ok()
            .map(Array)
    }
}
