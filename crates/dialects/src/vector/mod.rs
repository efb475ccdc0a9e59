//! The `vector` dialect: vectors.

use crate::Bundle;

pub(crate) const DIALECT: Bundle =
    Bundle { name: "vector", definitions: || include_str!("vector.dialect").into(), hooks: &[] };
