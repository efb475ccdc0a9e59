//! The `tensor` dialect: building and slicing tensors.

use crate::Bundle;

pub(crate) const DIALECT: Bundle =
    Bundle { name: "tensor", definitions: || include_str!("tensor.dialect").into(), hooks: &[] };
