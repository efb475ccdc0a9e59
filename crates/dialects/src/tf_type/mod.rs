//! The `tf_type` dialect: TensorFlow's types and attributes.

use crate::Bundle;

pub(crate) const DIALECT: Bundle =
    Bundle { name: "tf_type", definitions: || include_str!("tf_type.dialect").into(), hooks: &[] };
