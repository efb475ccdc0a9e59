//! TFLite's element types.

use mlir_analyzer_ir::{DialectValue, FloatKind, Signedness, Type};
use mlir_analyzer_semantics::types::quant::Uniform;

pub(super) const STRING: i8 = 5;
pub(super) const VARIANT: i8 = 14;

/// By their codes.
const ELEMENTS: [&str; 23] = [
    "f32", "f16", "i32", "u8", "i64", "string", "i1", "i16", "c64", "i8", "f64", "c128", "u64",
    "resource", "variant", "u32", "u16", "i4", "bf16", "i2", "u4", "f8E4M3FN", "f8E5M2",
];

/// Both floats of 8 bits are `f8`.
pub(super) fn short_name(code: i8) -> &'static str {
    let name = ELEMENTS[code as usize];
    if name.starts_with("f8") { "f8" } else { name }
}

pub(super) fn element_type(code: i8) -> Option<Type> {
    let name = *ELEMENTS.get(usize::try_from(code).ok()?)?;
    Some(match (&name[..1], name[1..].parse::<u32>()) {
        _ if let Some(kind) = FloatKind::from_name(name) => Type::float(kind),
        ("i", Ok(width)) => Type::int(width),
        ("u", Ok(width)) => Type::integer(width, Signedness::Unsigned),
        ("c", Ok(width)) => Type::complex(if width == 64 { Type::f32() } else { Type::f64() }),
        _ => Type::dialect(DialectValue::plain(&format!("tf_type.{name}"))),
    })
}

/// Of what a tensor's elements are stored as.
pub(super) fn element_code(ty: Type) -> Option<i8> {
    let element = Uniform::of(ty).map_or(ty.element(), |it| it.storage);
    let name = match (element.as_integer(), element.as_dialect()) {
        (Some((width, signedness)), _) => {
            format!("{}{width}", if signedness == Signedness::Unsigned { 'u' } else { 'i' })
        }
        (_, Some(value)) if value.name() == "quant.calibrated" => {
            value.param("expressed")?.to_string()
        }
        (_, Some(value)) => value.name().strip_prefix("tf_type.")?.into(),
        _ => element.as_complex().map_or_else(
            || element.to_string(),
            |part| format!("c{}", 2 * part.width().unwrap_or(0)),
        ),
    };
    ELEMENTS.iter().position(|it| *it == name).map(|code| code as i8)
}
