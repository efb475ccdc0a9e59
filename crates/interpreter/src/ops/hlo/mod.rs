//! `stablehlo`, `mhlo` and `chlo`.

mod elementwise;
mod linear;
mod movement;
mod regions;

use super::{Call, Outcome, first_of};
use crate::machine::Machine;

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    match call.op.regions().len() {
        0 => first_of(&[elementwise::run, movement::run, linear::run], call),
        _ => regions::run(machine, call),
    }
}
