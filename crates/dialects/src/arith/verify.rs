//! The rules of constants, casts and `select`.

use std::cmp::Ordering;

use mlir_analyzer_ir::{AttrKind, Code, Signedness, Type, TypeKind};

use crate::Hooks;
use crate::upstream::rules::{from_and_to, has_type};
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("constant", constant);
    hooks.verify("bitcast extf extsi extui fptosi fptoui index_cast index_castui sitofp truncf trunci uitofp", |cx| {
        let (from, to) = from_and_to(cx)?;
        ensure!(cx, from.shape() == to.shape() || from.is_memref(), Code::ShapeMismatch, "`{from}` and `{to}` must have the same shape");
        Ok(())
    });
    hooks.verify("extf extsi extui scaling_extf", |cx| width(cx, Ordering::Greater, "wider than"));
    hooks.verify("truncf trunci scaling_truncf", |cx| width(cx, Ordering::Less, "narrower than"));
    hooks.verify("bitcast", |cx| width(cx, Ordering::Equal, "as wide as"));
    hooks.verify("index_cast index_castui", |cx| {
        let (from, to) = from_and_to(cx)?;
        ensure!(
            cx,
            from.element().is_index() != to.element().is_index(),
            Code::TypeMismatch,
            "just one of `{from}` and `{to}` must be of `index`"
        );
        Ok(())
    });
    hooks.verify("select", |cx| match cx.operand(0)? {
        condition if condition.is_int(1) => Ok(()),
        condition => {
            has_type(cx, "the condition", condition, cx.result(0)?.with_element(Type::int(1)))
        }
    });
}

fn constant(cx: &Check<'_>) -> Verdict {
    let (value, ty) = (cx.attr("value").or_unchecked()?, cx.result(0)?);
    let is_signless =
        ty.as_integer().is_none_or(|(_, signedness)| signedness == Signedness::Signless);
    ensure!(
        cx,
        is_signless,
        Code::ResultType,
        "an integer constant is signless, which `{ty}` is not"
    );
    ensure!(
        cx,
        !matches!(value.kind(), AttrKind::String { .. }),
        Code::InvalidAttribute,
        "a constant is a number, or numbers"
    );
    let is_scalable =
        matches!(ty.kind(), TypeKind::Vector { scalable, .. } if scalable.contains(&true));
    ensure!(
        cx,
        !is_scalable || value.as_dense().is_none_or(|dense| dense.is_splat()),
        Code::InvalidAttribute,
        "all elements of a scalable constant must be equal"
    );
    Ok(())
}

fn width(cx: &Check<'_>, wanted: Ordering, words: &str) -> Verdict {
    let (from, to) = (cx.operand(0)?.element(), cx.result(0)?.element());
    let ordering = to.width().or_unchecked()?.cmp(&from.width().or_unchecked()?);
    ensure!(cx, ordering == wanted, Code::TypeMismatch, "`{to}` must be {words} `{from}`");
    Ok(())
}
