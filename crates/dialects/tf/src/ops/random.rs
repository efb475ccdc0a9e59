//! Ops whose results the file leaves open. Random numbers are seeded, but are not TensorFlow's.

use fastrand::Rng;
use mlir_analyzer_interpreter::kernels::random::{keyed_by, standard_normal};
use mlir_analyzer_interpreter::{Call, Machine, Result, Results, Runs, Tensor, World, many, one};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::array;
use mlir_analyzer_semantics::shape::rules::{self, like, shaped_by};

use super::sparse::fixed;
use super::xla::stated;
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ANONYMOUS_RANDOM_SEED_GENERATOR]).shape(rules::scalar);
    rows.row(&[MULTINOMIAL, STATELESS_MULTINOMIAL]).shape(array::multinomial);
    rows.row(&[
        PARAMETERIZED_TRUNCATED_NORMAL, STATELESS_PARAMETERIZED_TRUNCATED_NORMAL,
        STATELESS_RANDOM_BINOMIAL, STATELESS_RANDOM_GAMMA_V2, STATELESS_RANDOM_GAMMA_V3,
        STATELESS_RANDOM_POISSON, STATELESS_RANDOM_UNIFORM_FULL_INT,
        STATELESS_RANDOM_UNIFORM_FULL_INT_V2,
    ])
    .shape(shaped_by::<0>);
    rows.row(&[PLACEHOLDER, PLACEHOLDER_V2]).shape(stated).control(|machine, call| {
        Ok(vec![machine.world()?.seeded(&World::name_of(call.op), call.result_type()?)?])
    });
    rows.row(&[RANDOM_GAMMA, RANDOM_POISSON, RANDOM_POISSON_V2])
        .shape(|cx| cx.set(0, cx.shape_from(0).then(&cx.shape(1))));
    rows.row(&[RANDOM_GAMMA_GRAD]).shape(rules::broadcast);
    rows.row(&[RANDOM_SHUFFLE, STATELESS_SHUFFLE]).shape(like::<0>);
    rows.row(&[RANDOM_STANDARD_NORMAL, STATELESS_RANDOM_NORMAL, STATELESS_RANDOM_NORMAL_V2])
        .shape(shaped_by::<0>)
        .control(|machine, call| {
            one(Tensor::normal(&mut generator(machine, call)?, &call.sizes(0)?)?)
        });
    rows.row(&[RANDOM_UNIFORM, STATELESS_RANDOM_UNIFORM, STATELESS_RANDOM_UNIFORM_V2])
        .shape(shaped_by::<0>)
        .control(|machine, call| {
            let zero = Tensor::splat(call.element()?, &[], 0.0)?;
            between(machine, call, [zero.clone(), zero.scalar(1.0)?])
        });
    rows.row(&[RANDOM_UNIFORM_INT, STATELESS_RANDOM_UNIFORM_INT, STATELESS_RANDOM_UNIFORM_INT_V2])
        .shape(shaped_by::<0>)
        .control(|machine, call| {
            let last = call.operands.len().max(2) - 1;
            between(machine, call, [call.tensor(last - 1)?, call.tensor(last)?])
        });
    rows.row(&[RNG_READ_AND_SKIP]).shape(|cx| fixed(cx, &[&[3]]));
    rows.row(&[
        STATEFUL_STANDARD_NORMAL_V2, STATEFUL_TRUNCATED_NORMAL, STATEFUL_UNIFORM,
        STATEFUL_UNIFORM_FULL_INT, STATEFUL_UNIFORM_INT,
    ])
    .shape(shaped_by::<2>);
    rows.row(&[STATELESS_RANDOM_GET_ALG])
        .shape(rules::scalar)
        .control(|machine, _| machine.world().and(one(Tensor::from_size(1)?)));
    rows.row(&[STATELESS_RANDOM_GET_KEY_COUNTER, STATELESS_RANDOM_GET_KEY_COUNTER_ALG])
        .shape(|cx| fixed(cx, &[&[1], &[2], &[]]))
        .control(|machine, call| {
            let results =
                [call.tensor(0)?.narrow(0, 0, 1)?, call.tensor(0)?, Tensor::from_size(1)?];
            machine.world().and(many(results.into_iter().take(call.op.result_ids().len())))
        });
    rows.row(&[STATELESS_TRUNCATED_NORMAL, STATELESS_TRUNCATED_NORMAL_V2, TRUNCATED_NORMAL])
        .shape(shaped_by::<0>)
        .control(|machine, call| {
            let mut rng = generator(machine, call)?;
            let mut draws = std::iter::repeat_with(|| standard_normal(&mut rng));
            one(Tensor::sample(&call.sizes(0)?, &mut || {
                draws.find(|it| it.abs() < 2.0).unwrap_or(0.0)
            })?)
        });
}

/// Numbers that depend on nothing but the op's seed, or its key and counter.
fn keyed(call: &Call<'_>) -> Result<Rng> {
    let keys = call.tensors(1..if call.name.ends_with("V2") { 3 } else { 2 })?;
    let words = keys.iter().map(Tensor::to_ints).collect::<Result<Vec<_>>>()?.concat();
    Ok(keyed_by(words.into_iter().map(|word| word as u64)))
}

fn generator(machine: &Machine<'_>, call: &Call<'_>) -> Result<Rng> {
    let world = machine.world()?;
    if call.name.mnemonic().starts_with("Stateless") { keyed(call) } else { Ok(world.rng(call.op)) }
}

fn between(machine: &Machine<'_>, call: &Call<'_>, [low, high]: [Tensor; 2]) -> Results {
    one(Tensor::uniform_between(&mut generator(machine, call)?, &call.sizes(0)?, &low, &high)?)
}
