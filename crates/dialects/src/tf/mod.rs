//! The `tf` dialect: TensorFlow's ops.

use crate::Bundle;

pub(crate) const DIALECT: Bundle =
    Bundle { name: "tf", definitions: || include_str!("tf.dialect").into(), hooks: &[] };
