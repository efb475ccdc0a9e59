//! Ops that work element by element, with the integers that shapes are computed from.

use mlir_analyzer_tensor::{self as tensor, Dim, Shape, require};

use crate::shape::{Context, Known, Outcome, Rule, rules, values};

/// HLO does not broadcast, so `rule` is only asked for the elements.
pub(super) fn arithmetic(cx: &mut Context<'_>, rule: Rule) -> Outcome {
    rules::same_shape(cx)?;
    cx.fact(0).values().or(cx.fact(1).values()).known()?;
    rule(cx)
}

pub(super) fn integers(cx: &mut Context<'_>, apply: fn(i64, i64) -> Option<i64>) -> Outcome {
    rules::same_shape(cx)?;
    values::combine(cx, |lhs, rhs| values::on_static(lhs, rhs, apply))
}

pub(super) fn unary(cx: &mut Context<'_>, apply: fn(i64) -> Option<i64>) -> Outcome {
    rules::same_shape(cx)?;
    let fact = cx.fact(0);
    let values = fact.values().known()?.iter().map(|value| value.size().and_then(apply).into());
    cx.set_values(0, values.collect())
}

pub(super) fn compare(cx: &mut Context<'_>) -> Outcome {
    rules::same_shape(cx)?;
    let holds: fn(&i64, &i64) -> bool = match cx.attr_str("comparison_direction")? {
        "EQ" => i64::eq,
        "NE" => i64::ne,
        "GE" => i64::ge,
        "GT" => i64::gt,
        "LE" => i64::le,
        _ => i64::lt,
    };
    let is_unsigned = cx.attr_str("compare_type") == Ok("UNSIGNED");
    let compare = |a: i64, b: i64| (!is_unsigned || a.min(b) >= 0).then(|| holds(&a, &b).into());
    values::combine(cx, |lhs, rhs| values::on_static(lhs, rhs, compare))
}

pub(super) fn select(cx: &mut Context<'_>) -> Outcome {
    let shape = rules::common_shape(&cx.shapes(1..3))?;
    cx.set(0, unless_scalar(&shape, &cx.shape(0))?)?;
    cx.fact(1).values().or(cx.fact(2).values()).known()?;
    let choices = cx.values(1)?.into_iter().zip(cx.values(2)?);
    let pick = |((on_true, on_false), pred): ((Dim, Dim), Dim)| match pred.size() {
        Some(0) => on_false,
        Some(_) => on_true,
        None => on_true.join(on_false),
    };
    cx.set_values(0, choices.zip(cx.values(0)?.into_iter().cycle()).map(pick).collect())
}

pub(super) fn clamp(cx: &mut Context<'_>) -> Outcome {
    let shape = unless_scalar(&cx.shape(1), &cx.shape(0))?;
    cx.set(0, unless_scalar(&shape, &cx.shape(2))?)?;
    let limits = cx.ints(0)?.into_iter().cycle().zip(cx.ints(2)?.into_iter().cycle());
    let clamp = |(value, (min, max)): (i64, (i64, i64))| Dim::new(value.max(min).min(max));
    cx.set_values(0, cx.ints(1)?.into_iter().zip(limits).map(clamp).collect())
}

/// `shape`, which `other` has too unless it is a scalar.
pub(crate) fn unless_scalar(shape: &Shape, other: &Shape) -> tensor::Result<Shape> {
    let what = "the shapes of the operands that are not scalars";
    if other.rank() == Some(0) { Ok(shape.clone()) } else { shape.meet(other, what) }
}

/// The shape that the operands of a `chlo.broadcast_*` op stretch to.
pub(crate) fn broadcast_operands(cx: &Context<'_>) -> Outcome<Shape> {
    let mut shapes = cx.shapes(0..cx.operand_count());
    if let (Ok(axes), [lhs, rhs]) = (cx.attr_ints("broadcast_dimensions"), &mut shapes[..])
        && lhs.rank().known()? != rhs.rank().known()?
    {
        let (low, high) = if lhs.rank() < rhs.rank() { (lhs, rhs) } else { (rhs, lhs) };
        let count = axes.len();
        require!(low.rank() == Some(count), "{count} broadcast dimensions do not fit {low}");
        *low = tensor::raise_rank(low, &axes, high.rank().known()?)?;
    }
    Ok(shapes.iter().try_fold(Shape::SCALAR, |all, shape| tensor::broadcast(&all, shape))?)
}
