//! `stablehlo`, `mhlo` and `chlo`.

mod effects;
mod elementwise;
mod linear;
mod movement;
mod regions;

pub(super) use self::movement::pad;
use super::{Call, Outcome, first_of};
use crate::machine::Machine;

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Outcome {
    if let Some(results) = effects::run(machine, call)? {
        return Ok(Some(results));
    }
    match call.op.regions().len() {
        0 => first_of(&[elementwise::run, movement::run, linear::run], call),
        _ => regions::run(machine, call),
    }
}
