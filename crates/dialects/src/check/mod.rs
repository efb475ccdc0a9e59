//! The `check` dialect: StableHLO's assertions.

use crate::Bundle;

pub(crate) const DIALECT: Bundle =
    Bundle { name: "check", definitions: || include_str!("check.dialect").into(), hooks: &[] };
