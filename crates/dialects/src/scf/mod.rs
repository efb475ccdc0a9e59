//! The `scf` dialect: structured control flow.

use crate::Bundle;

pub(crate) const DIALECT: Bundle =
    Bundle { name: "scf", definitions: || include_str!("scf.dialect").into(), hooks: &[] };
