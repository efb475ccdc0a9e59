//! The `shape` ops, whose values are lists of sizes.

use mlir_analyzer_tensor::{self as tensor, Dim, Shape};

use crate::Hooks;
use crate::shape::values::{self, combine};
use crate::shape::{Context, Known, Outcome, Rule, rules};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
}

const RULES: &[(&str, Rule)] = &[
    ("const_shape", |cx| rules::set_listed(cx, 0, &Shape::new(&cx.attr_ints("shape")?))),
    ("shape_of", rules::shape_of),
    ("from_extent_tensor to_extent_tensor value_as_shape", |cx| {
        rules::set_listed(cx, 0, &cx.shape_from(0))
    }),
    ("index_to_size size_to_index", |cx| cx.set_values(0, vec![cx.value(0)])),
    ("from_extents", |cx| {
        cx.set_values(0, (0..cx.operand_count()).map(|at| cx.value(at)).collect())
    }),
    ("add", |cx| combine(cx, |a, b| a + b)),
    ("mul", |cx| combine(cx, values::times)),
    ("div", |cx| combine(cx, values::quotient)),
    ("max", |cx| combine(cx, values::greater)),
    ("min", |cx| combine(cx, values::lesser)),
    ("dim", crate::tensor::shapes::dim),
    ("get_extent", |cx| values::pick(cx, 0, 0, [cx.int(1)?])),
    ("rank", |cx| cx.set_values(0, vec![Dim::new(cx.values(0)?.len() as i64)])),
    ("num_elements", |cx| cx.set_values(0, vec![cx.shape_from(0).element_count()])),
    ("broadcast", |cx| fold(cx, |all, next| tensor::broadcast(all, next).ok())),
    ("concat", |cx| fold(cx, |all, next| Some(all.then(next)))),
    ("any", |cx| fold(cx, |all, next| all.meet(next, "").ok())),
    ("split_at", split_at),
    ("assuming", |cx| {
        let results = cx.region(0, &[])?;
        cx.set_facts(&results)
    }),
];

/// Shapes that do not combine give an error value, which is no mistake here.
fn fold(cx: &mut Context<'_>, apply: fn(&Shape, &Shape) -> Option<Shape>) -> Outcome {
    let next = |all: Shape, operand| apply(&all, &cx.shape_from(operand));
    rules::set_listed(cx, 0, &(1..cx.operand_count()).try_fold(cx.shape_from(0), next).known()?)
}

fn split_at(cx: &mut Context<'_>) -> Outcome {
    let (sizes, at) = (cx.values(0)?, cx.int(1)?);
    let at = if at < 0 { at + sizes.len() as i64 } else { at };
    let (head, tail) = sizes.split_at_checked(at as usize).known()?;
    rules::set_listed(cx, 0, &head.into())?;
    rules::set_listed(cx, 1, &tail.into())
}
