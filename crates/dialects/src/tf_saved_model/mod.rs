//! The `tf_saved_model` dialect: the structure of a SavedModel.

mod verify;

pub(crate) use self::verify::{is_exported, register_module_rules};
use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "tf_saved_model",
    definitions: || include_str!("tf_saved_model.dialect").into(),
    hooks: &[verify::register],
};
