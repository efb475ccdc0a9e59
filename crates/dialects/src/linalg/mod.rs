//! The `linalg` dialect: structured linear algebra.

use crate::Bundle;

pub(crate) const DIALECT: Bundle =
    Bundle { name: "linalg", definitions: || include_str!("linalg.dialect").into(), hooks: &[] };
