//! Types.

use std::sync::OnceLock;

use mlir_analyzer_ir::{self as ir, DYNAMIC};

/// A type. It derefs to its spelling, and compares with one.
#[derive(Clone)]
pub struct Type {
    inner: ir::Type,
    text: OnceLock<String>,
}

impl Type {
    pub(crate) fn new(inner: ir::Type) -> Type {
        Type { inner, text: OnceLock::new() }
    }

    /// `false` for that of a value whose op has an error, or a syntax that tells nothing.
    pub fn is_known(&self) -> bool {
        !self.inner.is_unknown()
    }

    /// That of a tensor's, a memref's or a vector's elements; of any other type, itself.
    pub fn element(&self) -> Type {
        Type::new(self.inner.element())
    }

    /// The sizes, with `None` for a dynamic one, if it is ranked. A number has no axes.
    pub fn shape(&self) -> Option<Vec<Option<i64>>> {
        let is_number = self.inner.width().is_some()
            || self.inner.is_index()
            || self.inner.as_complex().is_some();
        let sizes = self.inner.shape().or(is_number.then_some(&[]))?;
        Some(sizes.iter().map(|&size| (size != DYNAMIC).then_some(size)).collect())
    }

    /// The bits of an integer or a float.
    pub fn width(&self) -> Option<u32> {
        self.inner.width()
    }

    pub fn is_integer(&self) -> bool {
        self.inner.is_integer()
    }

    pub fn is_float(&self) -> bool {
        self.inner.is_float()
    }

    pub fn is_tensor(&self) -> bool {
        self.inner.is_tensor()
    }

    pub fn is_memref(&self) -> bool {
        self.inner.is_memref()
    }

    pub fn is_vector(&self) -> bool {
        self.inner.is_vector()
    }

    /// The inputs and the results of a function's type.
    pub fn signature(&self) -> Option<(Vec<Type>, Vec<Type>)> {
        let list = |types: &[ir::Type]| types.iter().copied().map(Type::new).collect();
        self.inner.as_function().map(|(inputs, results)| (list(inputs), list(results)))
    }
}

/// Has a value with an `inner` and a `text` stand for its spelling.
macro_rules! spelled {
    ($name:ident) => {
        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                self.text.get_or_init(|| self.inner.to_string())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self)
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &$name) -> bool {
                self.inner == other.inner
            }
        }

        impl Eq for $name {}

        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.inner.hash(state);
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, text: &&str) -> bool {
                **self == **text
            }
        }
    };
}

pub(super) use spelled;

spelled!(Type);
