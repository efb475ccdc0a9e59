//! The few types of dialects that the core must understand: handles and quantized numbers.

mod handles;
pub mod quant;
mod relations;

pub use self::handles::{
    ANONYMOUS, is_control, is_data, is_reference, is_resource, is_variable, may_be_reference,
};
pub use self::quant::{Uniform, stored_width};
pub use self::relations::{
    broadcast_compatible, cast_compatible, elements_compatible, referent, shapes_broadcast,
    subtypes, value_element, with_subtypes,
};
