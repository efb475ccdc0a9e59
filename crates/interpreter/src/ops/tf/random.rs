//! Ops whose results the file leaves open. Random numbers are seeded, but are not TensorFlow's.

use fastrand::Rng;

use crate::fault::Result;
use crate::kernels::random::{keyed_by, standard_normal};
use crate::machine::Machine;
use crate::ops::{Call, Outcome, many, one};
use crate::tensor::Tensor;
use crate::world::World;

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    let Ok(world) = machine.world() else { return Ok(None) };
    let (is_stateless, name) =
        call.name.strip_prefix("Stateless").map_or((false, call.name), |name| (true, name));
    let rng = || if is_stateless { keyed(call) } else { Ok(world.rng(call.op)) };
    let between = |low: &Tensor, high: &Tensor| {
        Tensor::uniform_between(&mut rng()?, &call.sizes(0)?, low, high)
    };
    one(match name.trim_end_matches("V2") {
        "Placeholder" => {
            return Ok(Some(vec![world.seeded(&World::name_of(call.op), call.result_type()?)?]));
        }
        "RandomUniform" => {
            let zero = Tensor::splat(call.element()?, &[], 0.0)?;
            between(&zero, &zero.scalar(1.0)?)?
        }
        "RandomUniformInt" => {
            let last = call.operands.len().max(2) - 1;
            between(&call.tensor(last - 1)?, &call.tensor(last)?)?
        }
        "RandomStandardNormal" | "RandomNormal" => Tensor::normal(&mut rng()?, &call.sizes(0)?)?,
        "TruncatedNormal" => {
            let mut rng = rng()?;
            let mut draw = || {
                std::iter::repeat_with(|| standard_normal(&mut rng))
                    .find(|it| it.abs() < 2.0)
                    .unwrap_or(0.0)
            };
            Tensor::sample(&call.sizes(0)?, &mut draw)?
        }
        "RandomGetAlg" => Tensor::from_size(1)?,
        "RandomGetKeyCounter" | "RandomGetKeyCounterAlg" => {
            let results =
                [call.tensor(0)?.narrow(0, 0, 1)?, call.tensor(0)?, Tensor::from_size(1)?];
            return many(results.into_iter().take(call.op.result_ids().len()));
        }
        _ => return Ok(None),
    })
}

/// Numbers that depend on nothing but the op's seed, or its key and counter.
fn keyed(call: &Call<'_>) -> Result<Rng> {
    let keys = call.tensors(1..if call.name.ends_with("V2") { 3 } else { 2 })?;
    let words = keys.iter().map(Tensor::to_ints).collect::<Result<Vec<_>>>()?.concat();
    Ok(keyed_by(words.into_iter().map(|word| word as u64)))
}
