//! The `ub` dialect: undefined behaviour.

use crate::Bundle;

pub(crate) const DIALECT: Bundle =
    Bundle { name: "ub", definitions: || include_str!("ub.dialect").into(), hooks: &[] };
