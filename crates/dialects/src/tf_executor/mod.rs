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

fn is_control(ty: Type) -> bool {
    ty.is("tf_executor.control")
}
