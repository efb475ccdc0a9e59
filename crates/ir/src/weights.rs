//! Data that a text names but does not hold: the large constants of a binary file, or of an `.npz`.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use crate::{Dense, FloatKind, Type};

/// A stretch of a file's bytes.
#[derive(Clone, Debug)]
pub struct Blob {
    pub file: Arc<Vec<u8>>,
    pub range: Range<usize>,
    /// Whether elements of 1, 2 or 4 bits share a byte, the first in its lowest bits.
    pub is_packed: bool,
}

impl Blob {
    pub fn bytes(&self) -> &[u8] {
        &self.file[self.range.clone()]
    }
}

/// The data of `dense_resource<key>`, by the key.
#[derive(Debug, Default)]
pub struct Weights {
    /// Each stands for a `dense<...>`, and is printed as one in a file of its own.
    pub constants: FxHashMap<SmolStr, Blob>,
    /// The types of those constants that came with one.
    pub arrays: FxHashMap<SmolStr, Type>,
    /// Each stands for an entry of the resource section, and has its alignment.
    pub resources: FxHashMap<SmolStr, (u32, Blob)>,
}

impl Weights {
    /// `None` if there is no such constant, or if it does not fit `ty`.
    pub fn constant(&self, key: &str, ty: Type) -> Option<Dense> {
        let (key, blob) = self.constants.get_key_value(key)?;
        // Integers may hold the bits of a float that NumPy lacks.
        let is_ordinary = |it: Type| {
            it.is_float() && it.width() >= Some(32) || it.as_float() == Some(FloatKind::F16)
        };
        let fits = |array: &Type| {
            let (given, wanted) = (array.element(), ty.element());
            array.shape() == ty.shape()
                && (given == wanted
                    || given.is_unknown()
                    || !is_ordinary(given) && !is_ordinary(wanted))
        };
        Dense::from_blob(ty, key.clone(), blob.clone())
            .filter(|_| self.arrays.get(key).is_none_or(fits))
    }

    /// Of `blob`'s elements. If they are many, they stay where they are, and get the key `key`.
    pub fn add(&mut self, ty: Type, key: SmolStr, blob: Blob) -> Option<Dense> {
        let dense = Dense::from_blob(ty, key.clone(), blob.clone())?;
        if dense.key().is_some() {
            self.constants.insert(key, blob);
        }
        Some(dense)
    }

    pub fn is_empty(&self) -> bool {
        self.constants.is_empty() && self.resources.is_empty()
    }
}
