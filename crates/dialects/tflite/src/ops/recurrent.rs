//! Recurrent layers. Each run starts from the state in its operands, which it leaves as it is.

use mlir_analyzer_interpreter::kernels::binary::Binary;
use mlir_analyzer_interpreter::kernels::unary::Unary;
use mlir_analyzer_interpreter::{Call, Result, Runs, Tensor};
use mlir_analyzer_ir::{Attr, Code};
use mlir_analyzer_semantics::shape::{Context, Outcome};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{Dim, Shape};
use mlir_analyzer_tf::ops::checks::{rank, result_fits, shape};

use super::all::activate;
use super::elementwise::{is_alike, is_stored_alike, operands_agree};
use crate::names::tfl::*;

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

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[BASIC_LSTM]).verify(attributes).shape(basic_lstm);
    rows.row(&[BIDIRECTIONAL_SEQUENCE_LSTM])
        .verify(attributes)
        .verify(two_cells)
        .shape(bidirectional_lstm);
    // The recurrent weights of the output gate have a column for each output.
    rows.row(&[LSTM])
        .verify(attributes)
        .verify(cell)
        .verify(step_sizes)
        .shape(lstm_output)
        .after(|_, results| Ok(results))
        .kernel(|call| Lstm::new(call)?.step(&call.tensor(0)?));
    rows.row(&[SVDF]).shape(|cx| {
        set_features(
            cx,
            &[cx.shape(1).dim(0).divide(cx.attr_int("rank")?, "the number of filters")?],
        )
    });
    rows.row(&[UNIDIRECTIONAL_SEQUENCE_LSTM])
        .verify(attributes)
        .verify(cell)
        .verify(sequence_sizes)
        .shape(lstm_output)
        .after(|_, results| Ok(results))
        .kernel(|call| {
            let mut lstm = Lstm::new(call)?;
            over_time(call, &mut |x| lstm.step(x))
        });
    rows.row(&[UNIDIRECTIONAL_SEQUENCE_RNN])
        .verify(|cx| operands_agree(cx, 1, 2, is_alike))
        .shape(|cx| set_features(cx, &[cx.shape(1).dim(0)]))
        .after(|_, results| Ok(results))
        .kernel(|call| {
            let mut hidden = call.tensor(4)?.widened()?;
            over_time(call, &mut |x| {
                let sum = times(x, &call.tensor(1)?)?.add(&times(&hidden, &call.tensor(2)?)?)?;
                hidden = activate(call, sum.add(&call.tensor(3)?)?)?;
                Ok(hidden.clone())
            })
        });
}

fn lstm_output(cx: &mut Context<'_>) -> Outcome {
    let output_state = cx.shape(18).dim_back(0);
    set_features(
        cx,
        &[Some(cx.shape(8).dim(1)).filter(|it| it.is_static()).unwrap_or(output_state)],
    )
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

/// Each result is like the input, with another last size.
pub(crate) fn set_features(cx: &mut Context<'_>, features: &[Dim]) -> Outcome {
    let steps = cx.shape(0).skip_back(1);
    cx.set_each(features.iter().map(|&size| steps.then(&[size].into())))
}

/// The activation, the state, and two temporaries: the joined inputs and the four gates.
fn basic_lstm(cx: &mut Context<'_>) -> Outcome {
    let (units, weights) = (cx.shape(1).dim_back(0), cx.shape(2));
    set_features(cx, &[units, units, weights.dim(1), weights.dim(0)])
}

fn bidirectional_lstm(cx: &mut Context<'_>) -> Outcome {
    let (forward, backward) = (cx.shape(8).dim(1), cx.shape(25).dim(1));
    match cx.flag("merge_outputs") {
        true => set_features(cx, &[forward + backward]),
        false => set_features(cx, &[forward, backward]),
    }
}

fn over_time(call: &Call<'_>, step: &mut dyn FnMut(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
    let time = i64::from(!call.flag("time_major"));
    Tensor::stack(
        &call.tensor(0)?.unstack(time)?.iter().map(step).collect::<Result<Vec<_>>>()?,
        time,
    )
}

/// Weights have a row for each unit, or are the diagonal of such a matrix.
fn times(x: &Tensor, weights: &Tensor) -> Result<Tensor> {
    match weights.rank() {
        1 => x.widened()?.mul(weights),
        _ => x.widened()?.matmul(&weights.transpose_matrices()?),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Gate {
    Input,
    Forget,
    Cell,
    Output,
}

/// After the input, the operands are each gate's weights for the input (from 1) and for the last
/// output (5), the peepholes of all but the cell gate (9), the biases (12), the projection and its
/// bias (16), the state (18), and the scales of layer normalization (20).
struct Lstm<'c, 'a> {
    call: &'c Call<'a>,
    output: Tensor,
    cell: Tensor,
}

impl<'c, 'a> Lstm<'c, 'a> {
    fn new(call: &'c Call<'a>) -> Result<Lstm<'c, 'a>> {
        let [output, cell] = STATES.map(|index| {
            let (state, source) =
                (call.tensor(index)?, call.op.operand(index).and_then(|it| it.producer()));
            // The number in a model's variable only tells it from others.
            let source = source.map(|op| {
                if op.is("quantfork.stats") {
                    op.operand(0).and_then(|it| it.producer()).unwrap_or(op)
                } else {
                    op
                }
            });
            let is_variable = source.is_some_and(|op| {
                op.attrs().contains("tfl.is_variable") || op.is("tfl.pseudo_qconst")
            });
            let state = state.widened()?;
            if is_variable { state.sub(&state) } else { Ok(state) }
        });
        Ok(Lstm { call, output: output?, cell: cell? })
    }
    fn step(&mut self, x: &Tensor) -> Result<Tensor> {
        let call = self.call;
        let forget = self.gate(Gate::Forget, x)?;
        // Without weights of its own, the input gate is coupled to the forget gate.
        let input = match call.optional(1)? {
            Some(_) => self.gate(Gate::Input, x)?,
            None => forget.scalar(1.0)?.sub(&forget)?,
        };
        self.cell = self.clip(
            forget.mul(&self.cell)?.add(&input.mul(&self.gate(Gate::Cell, x)?)?)?,
            "cell_clip",
        )?;
        self.output = self.gate(Gate::Output, x)?.mul(&activate(call, self.cell.clone())?)?;
        if let Some(projection) = call.optional(16)? {
            let projected = times(&self.output, &projection)?;
            self.output = self.clip(
                call.optional(17)?.iter().try_fold(projected, |sum, bias| sum.add(bias))?,
                "proj_clip",
            )?;
        }
        Ok(self.output.clone())
    }

    fn gate(&self, gate: Gate, x: &Tensor) -> Result<Tensor> {
        let (call, at) = (self.call, gate as usize);
        let mut sum =
            times(x, &call.tensor(1 + at)?)?.add(&times(&self.output, &call.tensor(5 + at)?)?)?;
        if let Some(peephole) = call.optional(9 + at.min(2))?.filter(|_| gate != Gate::Cell) {
            sum = sum.add(&self.cell.mul(&peephole)?)?;
        }
        if let Some(scale) = call.optional(20 + at)? {
            let mean = sum.mean(&[-1], true)?;
            let variance = sum.binary(Binary::SquaredDifference, &mean)?.mean(&[-1], true)?;
            let normalize = |[x, mean, variance, scale]: [f64; 4]| {
                (x - mean) / (variance + 1e-8).sqrt() * scale
            };
            sum = Tensor::formula([&sum, &mean, &variance, &scale], &normalize)?;
        }
        let sum = sum.add(&call.tensor(12 + at)?)?;
        if gate == Gate::Cell { activate(call, sum) } else { sum.unary(Unary::Logistic) }
    }

    fn clip(&self, x: Tensor, name: &str) -> Result<Tensor> {
        match self.call.float_attr(name) {
            Ok(most) if most > 0.0 => x.clamp_between(-most, most),
            _ => Ok(x),
        }
    }
}
