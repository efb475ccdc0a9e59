//! When TensorFlow counts two types as the same.

use mlir_analyzer_ir::{Attr, DialectValue, FloatKind, Signedness, Type};
use mlir_analyzer_tensor::{Shape, broadcast, shapes_compatible};

use crate::shape::Fact;

/// The type to which a reference such as `!tf_type.f32ref` refers.
pub fn referent(element: Type) -> Option<Type> {
    let name =
        element.as_dialect()?.name().as_str().strip_prefix("tf_type.")?.strip_suffix("ref")?;
    let width = |prefix| name.strip_prefix(prefix)?.parse().ok();
    if let Some(width) = width("int") {
        return Some(Type::int(width));
    }
    if let Some(width) = width("uint") {
        return Some(Type::integer(width, Signedness::Unsigned));
    }
    let float = match name {
        "bool" => return Some(Type::int(1)),
        "complex64" => return Some(Type::complex(Type::f32())),
        "complex128" => return Some(Type::complex(Type::f64())),
        "half" => "f16",
        "bfloat16" => "bf16",
        "float8e4m3fn" => "f8E4M3FN",
        "float8e5m2" => "f8E5M2",
        "float8e4m3fnuz" => "f8E4M3FNUZ",
        "float8e4m3b11fnuz" => "f8E4M3B11FNUZ",
        "float8e5m2fnuz" => "f8E5M2FNUZ",
        other => other,
    };
    let own = || Type::dialect(DialectValue::plain(&format!("tf_type.{name}")));
    Some(FloatKind::from_name(float).map_or_else(own, Type::float))
}

/// The element type, or what that refers to.
pub fn value_element(ty: Type) -> Type {
    referent(ty.element()).unwrap_or(ty.element())
}

/// The types of the tensors that the resources or variants of `ty` are known to hold.
pub fn subtypes(ty: Type) -> Vec<Type> {
    let listed = ty.element().as_dialect().and_then(|handle| handle.param("subtypes")?.as_array());
    listed.unwrap_or_default().iter().filter_map(Attr::as_type).collect()
}

/// `ty`, a tensor of resources or variants, known to hold tensors of these types.
pub fn with_subtypes(ty: Type, subtypes: &[Type]) -> Type {
    let Some(handle) = ty.element().as_dialect() else { return ty };
    let bare = ty.with_element(Type::dialect(DialectValue::plain(handle.name().as_str())));
    Fact::of(bare).with_parts(subtypes.iter().copied().map(Fact::of).collect()).refined_type()
}

/// Whether two element types are equal, or handles of one kind that may hold the same.
pub fn elements_compatible(a: Type, b: Type) -> bool {
    a.may_equal(b) || handles_agree(a, b, cast_compatible)
}

fn handles_agree(a: Type, b: Type, agree: fn(Type, Type) -> bool) -> bool {
    let (ours, theirs) = (subtypes(a), subtypes(b));
    ["tf_type.resource", "tf_type.variant"].iter().any(|kind| a.is(kind) && b.is(kind))
        && (ours.is_empty()
            || theirs.is_empty()
            || ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(&a, b)| agree(a, b)))
}

/// Whether one value can have both types.
pub fn cast_compatible(a: Type, b: Type) -> bool {
    a.may_equal(b) || elements_compatible(a.element(), b.element()) && shapes_compatible(a, b)
}

pub fn shapes_broadcast(a: Type, b: Type) -> bool {
    a == b || broadcast(&Shape::of(a), &Shape::of(b)).is_ok()
}

/// Whether the types hold the same kind of value in shapes that broadcast.
pub fn broadcast_compatible(a: Type, b: Type) -> bool {
    let (ours, theirs) = (value_element(a), value_element(b));
    a.is_tensor() == b.is_tensor()
        && (ours.may_equal(theirs) || handles_agree(ours, theirs, broadcast_compatible))
        && shapes_broadcast(a, b)
}
