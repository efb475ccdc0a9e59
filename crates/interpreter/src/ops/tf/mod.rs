//! `tf` and its companions. Most `tfl` ops are `tf` ops under other names.

mod arrays;
mod control;
pub(super) mod device;
mod elementwise;
pub(super) mod executor;
mod indexing;
mod layers;
mod lists;
mod optimizers;
mod quantization;
mod random;
mod reductions;
mod spatial;
mod variables;
mod xla;

use super::{Call, Family, Outcome, first_of};
use crate::machine::Machine;

const FAMILIES: &[Family] = &[
    lists::run,
    elementwise::run,
    arrays::run,
    indexing::run,
    reductions::run,
    layers::run,
    spatial::run,
    quantization::run,
    xla::run,
];

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    if let Some(results) = first_of(FAMILIES, call)? {
        return Ok(Some(results));
    }
    let with_machine = [control::run, variables::run, random::run];
    with_machine.iter().find_map(|family| family(machine, call).transpose()).transpose()
}
