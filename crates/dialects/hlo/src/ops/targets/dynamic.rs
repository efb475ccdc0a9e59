//! Targets that stand for an op whose attributes depend on dynamic sizes.

use itertools::Itertools;
use itertools::izip;
use mlir_analyzer_interpreter::Machine;
use mlir_analyzer_interpreter::Results;
use mlir_analyzer_interpreter::many;
use mlir_analyzer_interpreter::size;
use mlir_analyzer_interpreter::{Call, Fault, Result};
use mlir_analyzer_ir::Attr;
use mlir_analyzer_semantics::shape::Context;
use mlir_analyzer_semantics::shape::Known;
use mlir_analyzer_semantics::shape::Outcome;
use mlir_analyzer_semantics::shape::values;
use mlir_analyzer_tensor::Dim;
use mlir_analyzer_tensor::Shape;
use mlir_analyzer_tensor::require;
use mlir_analyzer_tensor::{Padding, Window};

use crate::ops::reductions::Body;

pub(super) const REDUCE_WINDOW: &str = "stablehlo.dynamic_reduce_window";
pub(super) const RANDOM_BITS: &str = "stablehlo.dynamic_rng_bit_generator";
pub(super) const TOP_K: &str = "stablehlo.dynamic_top_k";

/// After the inputs and their initial values come the window's sizes, its strides, the dilations of
/// the inputs and of the window, and the padding.
const WINDOW_OPERANDS: usize = 5;

pub(in crate::ops) fn infer(cx: &mut Context<'_>, target: &str) -> Outcome {
    match target {
        RANDOM_BITS => cx.set(1, cx.shape_from(1)),
        TOP_K => cx.set_all(cx.shape(0).skip_back(1).then(&[cx.value(1)].into())),
        REDUCE_WINDOW => {
            let first = 2 * cx.result_count();
            let [sizes, strides, spreads, dilations, padding] =
                std::array::from_fn::<_, WINDOW_OPERANDS, _>(|at| cx.values(first + at));
            let extent = |size: Dim, dilation: Dim| (size - 1) * dilation + 1;
            let count = |(input, size, stride, spread, dilation, (low, high)): (
                Dim,
                Dim,
                Dim,
                Dim,
                Dim,
                (Dim, Dim),
            )| {
                let room = extent(input, spread) + low + high - extent(size, dilation);
                match room.is_negative() {
                    true => Dim::new(0),
                    false if input.is(0) => Dim::UNKNOWN,
                    false => values::quotient(room, stride) + 1,
                }
            };
            let input = cx.shape(0).dims().known()?.to_vec();
            let axes =
                izip!(input, sizes?, strides?, spreads?, dilations?, padding?.into_iter().tuples());
            cx.set_all(axes.map(count).collect::<Shape>())
        }
        _ => Ok(()),
    }
}

pub(super) fn reduce_window<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    let first = 2 * call.op.result_ids().len();
    require!(
        call.operands.len() == first + WINDOW_OPERANDS,
        "expected {} operands",
        first + WINDOW_OPERANDS
    );
    let axes = izip!(
        call.ints(first + 1)?,
        call.ints(first + 2)?,
        call.ints(first + 3)?,
        call.ints(first + 4)?.into_iter().tuples()
    );
    let windows = axes.map(|(stride, input_dilation, dilation, (low, high))| Window {
        stride,
        dilation,
        input_dilation,
        padding: Padding::Explicit(low, high),
    });
    let reduction = Call { operands: call.values(..first)?, ..call.clone() };
    many(
        Body { machine, call: &reduction }
            .reduce_windows(&call.sizes(first)?, &windows.collect_vec())?,
    )
}

/// On a CPU it is exact: a sort, of which the start is kept.
pub(super) fn approximate_top_k<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    let inputs = call.op.result_ids().len();
    let axis = super::setting(call, "reduction_dim").and_then(Attr::as_int);
    let axis =
        call.tensor(0)?.axis(axis.ok_or_else(|| Fault::trap("`reduction_dim` is missing"))?)?;
    let kept = size(call.result_type()?.dim(axis).map_or_else(|| call.int(2 * inputs), Ok)?)?;
    let sort = Call { operands: call.values(..inputs)?, ..call.clone() };
    let sorted = Body { machine, call: &sort }.sort(axis as i64)?;
    many(sorted.iter().map(|it| it.narrow(axis, 0, kept)).collect::<Result<Vec<_>>>()?)
}
