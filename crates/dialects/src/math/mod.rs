//! The `math` dialect: mathematical functions.

use crate::Bundle;

pub(crate) const DIALECT: Bundle =
    Bundle { name: "math", definitions: || include_str!("math.dialect").into(), hooks: &[] };
