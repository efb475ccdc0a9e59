//! The `affine` dialect: loops and accesses with affine indices.

use crate::Bundle;

pub(crate) const DIALECT: Bundle =
    Bundle { name: "affine", definitions: || include_str!("affine.dialect").into(), hooks: &[] };
