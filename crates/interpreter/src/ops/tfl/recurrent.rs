//! Recurrent layers. Each run starts from the state in its operands, which it leaves as it is.

use super::activate;
use crate::fault::Result;
use crate::kernels::{Binary, Unary};
use crate::ops::{Call, Outcome, one};
use crate::tensor::Tensor;

pub(super) fn run(call: &Call<'_>) -> Outcome {
    let state = |index| call.tensor(index)?.widened();
    one(match call.name {
        "lstm" => Lstm { call, output: state(18)?, cell: state(19)? }.step(&call.tensor(0)?)?,
        "unidirectional_sequence_lstm" => {
            let mut lstm = Lstm { call, output: state(18)?, cell: state(19)? };
            over_time(call, &mut |x| lstm.step(x))?
        }
        "unidirectional_sequence_rnn" => {
            let mut hidden = state(4)?;
            over_time(call, &mut |x| {
                let sum = times(x, &call.tensor(1)?)?.add(&times(&hidden, &call.tensor(2)?)?)?;
                hidden = activate(call, sum.add(&call.tensor(3)?)?)?;
                Ok(hidden.clone())
            })?
        }
        _ => return Ok(None),
    })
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

impl Lstm<'_, '_> {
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
