//! LSTMs, whose optional operands come and go together.

use mlir_analyzer_ir::{Attr, Code};
use mlir_analyzer_tensor::Shape;

use super::elements::{is_stored_alike, operands_agree};
use crate::Hooks;
use crate::tf::checks::{rank, result_fits, shape};
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

// Where a cell has its operands, after the input. A backward cell's follow the forward cell's.
const CELL_OPERANDS: usize = 17;
/// The input weights, recurrent weights and bias of the input gate.
const INPUT_GATE: [usize; 3] = [1, 5, 12];
const OUTPUT_GATE_WEIGHTS: [usize; 2] = [4, 8];
const PEEPHOLES: [usize; 3] = [9, 10, 11];
const PROJECTION: usize = 16;
const STATES: [usize; 2] = [18, 19];
/// The first two of the layer norm's coefficients, those of the input and the forget gate.
const LAYER_NORM: [usize; 2] = [20, 21];

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify(
        "lstm basic_lstm unidirectional_sequence_lstm bidirectional_sequence_lstm",
        attributes,
    );
    hooks.verify("lstm unidirectional_sequence_lstm", cell);
    hooks.verify("lstm", step_sizes);
    hooks.verify("unidirectional_sequence_lstm", sequence_sizes);
    hooks.verify("bidirectional_sequence_lstm", two_cells);
}

fn attributes(cx: &Check<'_>) -> Verdict {
    for clip in ["cell_clip", "proj_clip"] {
        ensure!(cx at cx.at_attr(clip), !cx.attr(clip).and_then(Attr::as_float).is_some_and(f64::is_sign_negative),
            Code::InvalidAttribute, "`{clip}` cannot be negative");
    }
    let kernel = cx
        .def
        .attr("kernel_type")
        .and_then(|def| def.default.as_ref()?.as_case())
        .or_unchecked()?;
    ensure!(cx at cx.at_attr("kernel_type"), cx.case("kernel_type")? == kernel, Code::InvalidAttribute,
        "this op has only the `{kernel}` kernel");
    Ok(())
}

fn is_given(cx: &Check<'_>, operand: usize) -> bool {
    cx.operand(operand).is_ok_and(|ty| !ty.is_none())
}

fn projection(cx: &Check<'_>, weights: usize) -> Verdict {
    ensure!(cx at cx.at_operand(weights + 1), is_given(cx, weights) || !is_given(cx, weights + 1), Code::InvalidOp,
        "a projection's bias needs its weights");
    Ok(())
}

fn cell(cx: &Check<'_>) -> Verdict {
    let [input, forget, output] = PEEPHOLES;
    operands_agree(cx, forget, output, is_stored_alike)?;
    if is_given(cx, INPUT_GATE[0]) || is_given(cx, input) {
        operands_agree(cx, input, forget, is_stored_alike)?;
    }
    projection(cx, PROJECTION)?;
    let has_gate =
        INPUT_GATE.into_iter().chain([input, LAYER_NORM[0]]).any(|operand| is_given(cx, operand));
    ensure!(
        cx,
        !has_gate || INPUT_GATE.into_iter().all(|operand| is_given(cx, operand)),
        Code::InvalidOp,
        "an input gate needs its input weights, its recurrent weights and its bias"
    );
    Ok(())
}

fn two_cells(cx: &Check<'_>) -> Verdict {
    let mut peepholes =
        PEEPHOLES.into_iter().flat_map(|operand| [operand, operand + CELL_OPERANDS]);
    peepholes.try_for_each(|operand| operands_agree(cx, PEEPHOLES[0], operand, |a, b| a == b))?;
    let backward = PROJECTION + CELL_OPERANDS;
    ensure!(
        cx,
        is_given(cx, PROJECTION) == is_given(cx, backward),
        Code::InvalidOp,
        "both directions have a projection, or neither"
    );
    projection(cx, PROJECTION).and(projection(cx, backward))
}

fn step_sizes(cx: &Check<'_>) -> Verdict {
    let [input, state, weights, recurrent] =
        [0, STATES[0], OUTPUT_GATE_WEIGHTS[0], OUTPUT_GATE_WEIGHTS[1]].map(|at| shape(cx, at));
    [&input, &state, &weights, &recurrent, &shape(cx, STATES[1])]
        .iter()
        .all(|it| it.is_static())
        .then_some(())
        .or_unchecked()?;
    let (cells, outputs) = (weights.dim(0), state.dim_back(0));
    let batch = input.dim(if input.rank() == Some(2) { 0 } else { 1 });
    cx.shapes(
        state
            .element_count()
            .meet(batch * outputs, "the sizes of the state and of a batch of outputs"),
    )?;
    cx.shapes(weights.meet(
        &[cells, input.dim_back(0)].into(),
        "the shapes that the input weights have and need",
    ))?;
    cx.shapes(
        recurrent
            .meet(&[cells, outputs].into(), "the shapes that the recurrent weights have and need"),
    )?;
    let coefficients = Some(shape(cx, LAYER_NORM[1])).filter(Shape::is_static).or_unchecked()?;
    cx.shapes(
        coefficients
            .meet(&[cells].into(), "the shapes that the layer norm's coefficients have and need"),
    )
    .map(drop)
}

fn sequence_sizes(cx: &Check<'_>) -> Verdict {
    let [outer, inner, _] = cx.shapes(shape(cx, 0).unpack("a sequence"))?;
    let [_, outputs] = cx.shapes(shape(cx, STATES[0]).unpack("the state"))?;
    rank(cx, 0).and(rank(cx, STATES[0]))?;
    result_fits(cx, 0, &[outer, inner, outputs].into())
}
