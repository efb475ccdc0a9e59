//! The `cf` dialect: branches between blocks.

use crate::Bundle;

pub(crate) const DIALECT: Bundle =
    Bundle { name: "cf", definitions: || include_str!("cf.dialect").into(), hooks: &[] };
