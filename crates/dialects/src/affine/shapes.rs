//! The `affine` ops of which sizes are computed.

use mlir_analyzer_ir::{AffineExpr, AffineOp, with_stack};
use mlir_analyzer_tensor::Dim;

use crate::Hooks;
use crate::shape::{Context, Known, Outcome, Rule, values};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
}

const RULES: &[(&str, Rule)] =
    &[("apply min", |cx| apply(cx, values::lesser)), ("max", |cx| apply(cx, values::greater))];

fn apply(cx: &mut Context<'_>, choose: fn(Dim, Dim) -> Dim) -> Outcome {
    let map = cx.attr("map")?.as_affine_map().known()?;
    let results = map.results.iter().map(|expr| evaluate(cx, expr, map.dims));
    cx.set_values(0, vec![results.reduce(choose).known()?])
}

/// The operands are the `dims` dimensions, and then the symbols.
fn evaluate(cx: &Context<'_>, expr: &AffineExpr, dims: u32) -> Dim {
    match expr {
        AffineExpr::Constant(value) => Dim::new(*value),
        AffineExpr::Dim(index) => cx.value(*index as usize),
        AffineExpr::Symbol(index) => cx.value(dims as usize + *index as usize),
        AffineExpr::Binary(op, operands) => {
            let (lhs, rhs) =
                with_stack(|| (evaluate(cx, &operands.0, dims), evaluate(cx, &operands.1, dims)));
            match op {
                AffineOp::Add => lhs + rhs,
                AffineOp::Mul => lhs * rhs,
                _ => values::on_static(lhs, rhs, |lhs, rhs| op.apply(lhs, rhs)),
            }
        }
    }
}
