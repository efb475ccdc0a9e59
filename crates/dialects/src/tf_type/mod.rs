//! The `tf_type` dialect: TensorFlow's types and attributes.

mod handles;
mod relations;
mod values;

pub use self::handles::{ANONYMOUS, is_reference, is_resource, is_variable, may_be_reference};
pub(crate) use self::relations::{
    broadcast_compatible, elements_compatible, referent, shapes_broadcast,
};
pub use self::relations::{cast_compatible, subtypes, value_element, with_subtypes};
pub(crate) use self::values::{name_range, parse_bytes, register_former_names};
use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "tf_type",
    definitions: || include_str!("tf_type.dialect").into(),
    hooks: &[values::register],
};
