//! Input types that suit both versions of a function.

use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::Shape;

use crate::kernels::is_quantized;
use crate::value::subtype;

/// The type whose values both take, as exact as either is.
pub(super) fn common_type(before: Type, after: Type) -> Option<Type> {
    if before == after {
        return Some(before);
    }
    let shape = Shape::of(before).meet(&Shape::of(after), "").ok()?;
    let element = common_element(before.element(), after.element())?;
    (before.is_tensor() && after.is_tensor()).then(|| match shape.dims() {
        Some(dims) => {
            Type::tensor(dims.iter().map(|dim| dim.written()).collect::<Vec<_>>(), element)
        }
        None => Type::unranked_tensor(element),
    })
}

fn common_element(before: Type, after: Type) -> Option<Type> {
    let is_real = |ty: Type| ty.is_float() || is_quantized(ty);
    let name = |ty: Type| ty.as_dialect().map(|it| it.name());
    if before == after {
        Some(before)
    } else if is_real(before) && is_real(after) {
        // The coarser one, whose values the other holds.
        [before, after].into_iter().min_by_key(|ty| ty.as_float().map(|kind| kind.precision()))
    } else if name(before).is_some() && name(before) == name(after) {
        match (subtype(before), subtype(after)) {
            (Some(ours), Some(theirs)) => {
                common_type(ours, theirs).map(|both| if both == theirs { after } else { before })
            }
            (Some(_), None) => Some(before),
            (None, _) => Some(after),
        }
    } else {
        None
    }
}
