//! Values that refer to state.

use mlir_analyzer_ir::Type;

use super::relations::referent;

/// The `shared_name` of a variable that each run of its op makes anew.
pub const ANONYMOUS: &str = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

/// Whether `ty` is a tensor of handles, each to a variable, a stack or the like.
pub fn is_resource(ty: Type) -> bool {
    ty.element().is("tf_type.resource")
}

/// Whether any op that takes such a value reads a variable, as with `!tf_type.f32ref`.
pub fn is_variable(ty: Type) -> bool {
    referent(ty.element()).is_some()
}

/// Whether other users of such a value may change what it refers to.
pub fn is_reference(ty: Type) -> bool {
    ty.element().is_memref()
        || ty.is_memref()
        || is_resource(ty)
        || is_variable(ty)
        || ty.as_tuple().is_some_and(|members| members.iter().copied().any(is_reference))
}

/// The same, or too little is known of the type to tell.
pub fn may_be_reference(ty: Type) -> bool {
    is_reference(ty) || ty.element().is_opaque()
}

pub fn is_control(ty: Type) -> bool {
    ty.is("tf_executor.control")
}

/// Whether an edge of this type carries a value, and does not just order two nodes.
pub fn is_data(ty: Type) -> bool {
    !is_control(ty) && !ty.is("tf_executor.token")
}
