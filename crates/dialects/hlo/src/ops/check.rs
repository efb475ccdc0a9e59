//! The `check` dialect: the assertions of StableHLO's tests, which may also be custom calls.

use mlir_analyzer_interpreter::compare::{Number, first_difference, numbers};
use mlir_analyzer_interpreter::{
    Call, Fault, FaultKind, Kind, Machine, Result, Results, Runs, Tensor, many, ordinal,
};
use mlir_analyzer_semantics::Hooks;

use crate::names::check::*;

pub(crate) fn register(hooks: &mut Hooks) {
    hooks
        .row(&[EXPECT_ALMOST_EQ, EXPECT_ALMOST_EQ_CONST, EXPECT_EQ, EXPECT_EQ_CONST])
        .syntax(
            // IREE's ops of these names start with a bracket.
            |p, state| if p.at("(") || p.at("<") { Err(p.give_up()) } else { p.format(state) },
            |p, op| p.format(op),
        )
        .control(|machine, call| assertion(machine, call, call.name.mnemonic()));
    hooks
        .row(&[EXPECT_CLOSE])
        .control(|machine, call| assertion(machine, call, call.name.mnemonic()));
}

pub(crate) fn assertion<'a>(machine: &mut Machine<'a>, call: &Call<'a>, name: &str) -> Results {
    // A custom call has no attributes for its tolerances.
    let tolerance =
        call.float_attr("tolerance").unwrap_or(if name == "almost_eq" { 1e-4 } else { 1e-3 });
    let ulps = [("min_ulp_difference", 0), ("max_ulp_difference", 3)]
        .map(|(name, absent)| call.int_attr(name).unwrap_or(absent).into());
    let is_near = move |a: f64, b: f64| (a - b).abs() <= tolerance;
    let has_result = !call.op.result_ids().is_empty();
    let actual = call.tensor(0)?;
    let expected = call.optional(1)?.map_or_else(|| call.tensor_attr("value"), Ok)?;
    match name {
        "eq" if has_result => expect(&actual, &expected, &is_near),
        "eq" | "expect_eq" | "expect_eq_const" => expect(&actual, &expected, &|_, _| false),
        "almost_eq" | "expect_almost_eq" | "expect_almost_eq_const" => {
            expect(&actual, &expected, &is_near)
        }
        "expect_close" => expect_close(&actual, &expected, ulps),
        _ => Err(Fault::unsupported(format!("the assertion `{name}`"))),
    }?;
    machine.world()?.checks.update(|passed| passed + 1);
    many(has_result.then(|| Tensor::from_bools(&[], vec![true])).transpose()?)
}

fn mismatch(message: String) -> Fault {
    Fault::new(FaultKind::Mismatch, format!("mismatch{message}"))
}

/// `is_near` judges two finite floats that are not equal.
fn expect(actual: &Tensor, expected: &Tensor, is_near: &dyn Fn(f64, f64) -> bool) -> Result<()> {
    if actual.shape() != expected.shape() {
        return Err(mismatch(format!(": got `{}`, but expected `{}`", actual.ty(), expected.ty())));
    }
    let agree =
        |a: f64, b: f64| a == b || a.is_nan() && b.is_nan() || (a - b).is_finite() && is_near(a, b);
    match first_difference(actual, &expected.convert(actual.element())?, &agree)? {
        Some(at) => {
            Err(mismatch(format!("{}: got {}, but expected {}", at.place(), at.ours, at.theirs)))
        }
        None => Ok(()),
    }
}

/// The largest distance, counted in floats, must be from `least` to `most`.
fn expect_close(actual: &Tensor, expected: &Tensor, [least, most]: [i128; 2]) -> Result<()> {
    let (Kind::Float(kind) | Kind::Complex(kind)) = actual.kind() else {
        return expect(actual, expected, &|_, _| false);
    };
    let distance = |a, b| (ordinal(kind, a) - ordinal(kind, b)).abs();
    expect(actual, expected, &|a, b| distance(a, b) <= most)?;
    let is_far = |(a, b): (Number, Number)| {
        a.parts().into_iter().zip(b.parts()).any(|(a, b)| distance(a, b) >= least)
    };
    if least > 0 && !numbers(&actual.expanded()?).zip(numbers(&expected.expanded()?)).any(is_far) {
        return Err(mismatch(format!(
            ": {actual} and {expected} are nowhere {least} floats apart"
        )));
    }
    Ok(())
}
