//! The `tf` dialect: TensorFlow's ops.

pub(crate) mod checks;
pub(crate) mod shapes;
mod upgrade;
pub(crate) mod verify;

use mlir_analyzer_ir::{Body, Op};
use mlir_analyzer_syntax::parse_module;

use crate::{Bundle, Registry};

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

/// The module that a `tf._XlaHostComputeMlir` holds as text.
pub fn host_module(op: Op<'_>, registry: &Registry) -> Option<Body> {
    Some(parse_module(op.attr("host_mlir_module")?.as_str()?, registry).0)
}
