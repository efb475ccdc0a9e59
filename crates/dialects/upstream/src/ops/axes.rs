//! The axes of vector types, which may be scalable, and the types that follow from them.

use mlir_analyzer_ir::{AffineExpr, AffineMap, Type, TypeKind};

/// A size, and whether it is scalable.
pub(super) type Axis = (i64, bool);

/// None for a scalar.
pub(crate) fn axes_of(ty: Type) -> Vec<Axis> {
    match ty.kind() {
        TypeKind::Vector { shape, scalable, .. } => {
            shape.iter().copied().zip(scalable.iter().copied()).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn vector(axes: &[Axis], element: Type) -> Type {
    let (shape, scalable) = axes.iter().copied().unzip();
    Type::new(TypeKind::Vector { shape, scalable, element })
}

/// The element itself if there are no axes.
pub(crate) fn vector_or_scalar(axes: &[Axis], element: Type) -> Type {
    if axes.is_empty() { element } else { vector(axes, element) }
}

pub(crate) fn outer_product(lhs: Type, rhs: Type) -> Type {
    vector(&[axes_of(lhs), axes_of(rhs)].concat(), lhs.element())
}

pub(crate) fn shuffled(source: Type, picks: usize) -> Type {
    vector(
        &[&[(picks as i64, false)], axes_of(source).get(1..).unwrap_or_default()].concat(),
        source.element(),
    )
}

/// The map that takes the last `results` of `dims` dimensions.
pub(crate) fn minor_identity(dims: u32, results: usize) -> Option<AffineMap> {
    let first = dims.checked_sub(results.try_into().ok()?)?;
    Some(AffineMap { dims, symbols: 0, results: (first..dims).map(AffineExpr::Dim).collect() })
}

/// The `permutation_map` of a transfer that has none written.
pub(crate) fn usual_transfer_map(base: Type, moved: Type) -> Option<AffineMap> {
    if base.rank()? == 0 && moved.shape()? == [1] {
        return Some(AffineMap { dims: 0, symbols: 0, results: vec![AffineExpr::Constant(0)] });
    }
    minor_identity(base.rank()? as u32, moved.rank()?.checked_sub(axes_of(base.element()).len())?)
}

/// A transfer's mask has the axes that are not broadcast, in the order of the base's.
pub(crate) fn transfer_mask(map: &AffineMap, moved: Type) -> Type {
    let mut axes: Vec<_> = map
        .results
        .iter()
        .zip(axes_of(moved))
        .filter_map(|(expr, axis)| Some((expr.as_dim()?, axis)))
        .collect();
    axes.sort_unstable();
    let axes: Vec<Axis> = axes.into_iter().map(|(_, axis)| axis).collect();
    vector(if axes.is_empty() { &[(1, false)] } else { &axes }, Type::int(1))
}
