//! The `tf_executor` dialect: TensorFlow's dataflow graphs.

mod shapes;
mod syntax;
mod verify;
pub(crate) mod wrapper;

use mlir_analyzer_ir::Type;

pub(crate) use self::syntax::MOST_RESULTS;
use crate::Bundle;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "tf_executor",
    definitions: || include_str!("tf_executor.dialect").into(),
    hooks: &[syntax::register, verify::register, shapes::register],
};

pub fn is_control(ty: Type) -> bool {
    ty.is("tf_executor.control")
}

/// Whether an edge of this type carries a value, and does not just order two nodes.
pub fn is_data(ty: Type) -> bool {
    !is_control(ty) && !ty.is("tf_executor.token")
}
