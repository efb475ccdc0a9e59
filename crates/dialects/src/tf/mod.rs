//! The `tf` dialect: TensorFlow's ops.

pub(crate) mod checks;
pub(crate) mod shapes;
mod upgrade;
pub(crate) mod verify;

use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "tf",
    definitions: || include_str!("tf.dialect").into(),
    hooks: &[
        crate::tf_type::register_former_names,
        upgrade::register,
        verify::register,
        shapes::register,
    ],
};
