//! Running both versions of a function on one draw of inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use mlir_analyzer_ir::{FloatKind, Op, Type};
use mlir_analyzer_semantics::types::is_resource;
use rustc_hash::FxHashSet;

use super::Difference;
use super::agreement::{Agreement, Observations, Tolerance};
use super::excuses::{is_initializer, is_shaped_by_input, is_specialized};
use super::signature::common_type;
use crate::budget::{self, Limits};
use crate::draw::Draw;
use crate::fault::{Fault, FaultKind, Result};
use crate::program::Program;
use crate::tensor::Tensor;
use crate::value::{Value, Variable, subtype};
use crate::world::{World, input_name};

/// How many runs with jitter measure what rounding does to the results.
const JITTERED_RUNS: u64 = 3;
pub(super) const NOTHING_TO_COMPARE: &str = "it gives no result with a finite element and changes no variable, so there is nothing to compare";

pub(super) enum Trial {
    Agreed,
    Differed(Difference),
    /// No other draw will do better.
    Impossible(String),
    /// The original trapped, or gave nothing to compare.
    Useless(String),
    /// They differ, but only one clamps values to a quantized range.
    Saturated(String),
    Overran(String),
}

/// The original function, and then the rewritten one.
pub(super) struct Pair<'a> {
    programs: &'a [Program<'a>; 2],
    pub(super) functions: [Op<'a>; 2],
    inputs: Vec<Type>,
    pub(super) is_exact: bool,
}

/// What one run did.
struct Record {
    observations: Result<Observations>,
    /// The first value of each input and variable.
    initial: Observations,
    /// The names of what was drawn, but for the arguments.
    drawn: BTreeSet<String>,
    checks: usize,
    steps: u64,
    coarsest: Option<FloatKind>,
    is_quantized: bool,
    has_left_range: bool,
    saturated: FxHashSet<Type>,
}

impl<'a> Pair<'a> {
    pub(super) fn new(
        programs: &'a [Program<'a>; 2],
        functions: [Op<'a>; 2],
        is_exact: bool,
    ) -> Result<Pair<'a>, String> {
        let [before, after] = [0, 1].map(|side| programs[side].input_types(functions[side]));
        let inputs: Option<Vec<_>> =
            before.iter().zip(&after).map(|(&a, &b)| common_type(a, b)).collect();
        let [ours, theirs] = functions.map(|it| {
            it.attr("function_type")
                .and_then(|ty| ty.as_type()?.as_function())
                .map_or(&[][..], |it| it.1)
        });
        let are_alike = |(a, b): (&Type, &Type)| {
            common_type(Type::unranked_tensor(a.element()), Type::unranked_tensor(b.element()))
                .is_some()
        };
        let results_fit = ours.len() == theirs.len() && ours.iter().zip(theirs).all(are_alike);
        match inputs {
            Some(inputs) if before.len() == after.len() && results_fit => {
                Ok(Pair { programs, functions, inputs, is_exact })
            }
            _ => Err("its signature has changed".into()),
        }
    }

    /// Also gives the steps that the original took, unless no other draw could go otherwise.
    /// `given` are the first inputs, in place of drawn ones.
    pub(super) fn run(
        &self,
        draw: &Draw,
        given: &[Tensor],
        limits: Limits,
    ) -> (Trial, Option<u64>) {
        let fitted = given.iter().zip(&self.inputs).map(|(tensor, &ty)| {
            let element = subtype(ty).unwrap_or(ty).element();
            tensor.convert(element).unwrap_or_else(|_| tensor.clone())
        });
        let mut calibrated = Observations::new();
        if draw.edge.is_none() && !self.functions[0].is_equivalent(self.functions[1]) {
            calibrated = super::quantized::calibrated_inputs(self.functions[1], &self.inputs, draw);
        }
        let is_typical = !given.is_empty() || !calibrated.is_empty() && draw.is_mild();
        let given = calibrated.into_iter().chain((0..).map(input_name).zip(fitted)).collect();
        let before = self.record(0, draw, limits, None, &given);
        let is_seeded = !self.inputs.is_empty() || !before.drawn.is_empty();
        let trial = match &before.observations {
            Err(fault) => match fault.kind {
                FaultKind::Unsupported => Trial::Impossible(fault.to_string()),
                FaultKind::Limit => Trial::Overran(fault.to_string()),
                _ => Trial::Useless(format!("the original fails on every input tried: {fault}")),
            },
            Ok(_) if draw.edge.is_some() && !self.is_exact && before.has_left_range => {
                Trial::Useless("the original overflows".into())
            }
            Ok(_) => self
                .compare(&before, draw, limits, is_typical)
                .unwrap_or_else(|fault| Trial::Impossible(fault.to_string())),
        };
        (trial, is_seeded.then_some(before.steps))
    }

    /// `earlier` has the inputs of another run on this draw, which spares drawing them again.
    fn record(
        &self,
        side: usize,
        draw: &Draw,
        limits: Limits,
        jitter: Option<u64>,
        earlier: &Observations,
    ) -> Record {
        let world = World::new(&self.programs[side], draw);
        world.precision.jitter.replace(jitter.map(fastrand::Rng::with_seed));
        let mut initial = Observations::new();
        let input = |(index, &ty): (usize, &Type)| match earlier.get(&input_name(index)) {
            Some(tensor)
                if !draw.shares_buffers()
                    && (tensor.element() == ty.element() || is_resource(ty)) =>
            {
                world.input(input_name(index), ty, tensor)
            }
            _ => world.seeded(&input_name(index), ty),
        };
        let mut run = || {
            let inputs: Vec<_> =
                self.inputs.iter().enumerate().map(input).collect::<Result<_>>()?;
            initial.extend(
                inputs.iter().enumerate().flat_map(|(index, it)| it.leaves(&input_name(index))),
            );
            world.call(self.functions[side], inputs)
        };
        let (results, steps) = budget::within(limits, || (run(), budget::steps_taken()));
        let observations = results.map(|results| {
            let returned = results
                .iter()
                .enumerate()
                .flat_map(|(index, it)| it.leaves(&format!("result {index}")));
            returned.chain(variables(&world, true)).collect()
        });
        initial.extend(variables(&world, false));
        let precision = &world.precision;
        Record {
            observations,
            initial,
            drawn: world.drawn.take(),
            steps,
            checks: world.checks.get(),
            coarsest: precision.coarsest.get(),
            is_quantized: precision.is_quantized.get(),
            has_left_range: precision.has_left_range.get(),
            saturated: precision.saturated.take(),
        }
    }

    /// On inputs that are typical of the model, a range that is too narrow is no excuse.
    fn compare(
        &self,
        before: &Record,
        draw: &Draw,
        limits: Limits,
        is_typical: bool,
    ) -> Result<Trial> {
        let mut after = self.record(1, draw, limits, None, &before.initial);
        let (ours, theirs) = match (&before.observations, &after.observations) {
            (Ok(ours), Ok(theirs)) => {
                (with_unwritten(ours, theirs, &after), with_unwritten(theirs, ours, before))
            }
            (_, Err(fault)) | (Err(fault), _) => return Ok(self.failed(before, &after, fault)),
        };
        if draw.edge.is_some() && !self.is_exact && (before.is_quantized || after.is_quantized) {
            return Ok(Trial::Useless("a quantized range is meant for ordinary inputs".into()));
        }
        let coarsest =
            [before.coarsest, after.coarsest].into_iter().flatten().min_by_key(|it| it.precision());
        let mut tolerance = Tolerance::new(coarsest, draw.edge, self.is_exact);
        let mut agreement = tolerance.compare(&ours, &theirs)?;
        if matches!(agreement, Agreement::Differs { .. }) {
            if draw.edge.is_some()
                && !self.is_exact
                && self.is_touchy(before, draw, limits, &tolerance)?
            {
                return Ok(Trial::Useless(
                    "the original is at the mercy of its own rounding".into(),
                ));
            }
            for (side, record) in
                [before, &after].into_iter().enumerate().filter(|it| it.1.is_quantized)
            {
                for seed in 0..JITTERED_RUNS {
                    let jittered =
                        self.record(side, draw, limits, Some(seed), &before.initial).observations;
                    tolerance
                        .widen(record.observations.as_ref().map_err(Fault::clone)?, &jittered?)?;
                }
            }
            agreement = tolerance.compare(&ours, &theirs)?;
            if after.is_quantized
                && !before.is_quantized
                && let Some(loss) = super::quantized::compare(self.functions[1], &ours, &theirs)?
            {
                agreement = loss;
                if is_typical {
                    after.saturated.clone_from(&before.saturated);
                }
            }
        }
        Ok(match agreement {
            Agreement::Nothing if before.checks.min(after.checks) == 0 => {
                Trial::Useless(NOTHING_TO_COMPARE.into())
            }
            Agreement::Nothing | Agreement::Holds => Trial::Agreed,
            Agreement::Differs { place, .. }
                if is_initializer(self.functions[0])
                    && !theirs.contains_key(&place)
                    && ours.contains_key(&place) =>
            {
                Trial::Impossible(format!("the initializer no longer sets {place}"))
            }
            Agreement::Differs { place, ours, theirs } => {
                self.differed(before, &after, [place, ours, theirs])
            }
        })
    }

    /// Whether the original's results move beyond the tolerance if each op rounds another way.
    fn is_touchy(
        &self,
        plain: &Record,
        draw: &Draw,
        limits: Limits,
        tolerance: &Tolerance,
    ) -> Result<bool> {
        for seed in 0..JITTERED_RUNS {
            let jittered = self.record(0, draw, limits, Some(seed), &plain.initial).observations;
            let plain = plain.observations.as_ref().map_err(Fault::clone)?;
            if matches!(tolerance.compare(plain, &jittered?)?, Agreement::Differs { .. }) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn failed(&self, before: &Record, after: &Record, fault: &Fault) -> Trial {
        match fault.kind {
            FaultKind::Unsupported => {
                Trial::Impossible(format!("in the rewritten function, {fault}"))
            }
            FaultKind::Limit => {
                Trial::Impossible(format!("in the rewritten function alone, {fault}"))
            }
            FaultKind::WrongShape if is_shaped_by_input(self.functions, fault) => Trial::Useless(
                format!("the inputs tried contradict a type that both versions state: {fault}"),
            ),
            _ => self.differed(
                before,
                after,
                ["the run".into(), "fine".into(), format!("a failure ({fault})")],
            ),
        }
    }

    /// A difference, unless something other than a fault of the rewrite may explain it.
    fn differed(
        &self,
        before: &Record,
        after: &Record,
        [place, ours, theirs]: [String; 3],
    ) -> Trial {
        if let Some(name) = before
            .drawn
            .symmetric_difference(&after.drawn)
            .next()
            .filter(|_| after.observations.is_ok())
        {
            return Trial::Impossible(format!(
                "the results differ, but only one version depends on {name}, whose value is not in the file"
            ));
        }
        let is_seeded_otherwise = |(name, ours): &(&String, &Tensor)| {
            after.initial.get(*name).is_some_and(|theirs| theirs.ty() != ours.ty())
        };
        if let Some((name, _)) = before.initial.iter().find(is_seeded_otherwise) {
            return Trial::Useless(format!("the file does not tell the type of {name}"));
        }
        if before.saturated != after.saturated {
            return Trial::Saturated(
                "on every input tried, values exceed a quantized range".into(),
            );
        }
        if is_specialized(self.functions) {
            return Trial::Impossible(
                "the function is private, and has been specialized for its callers".into(),
            );
        }
        let inputs =
            before.initial.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        Trial::Differed(Difference { inputs, place, before: ours, after: theirs })
    }
}

/// The last values of the named variables that were written, or else the first values of all.
fn variables(world: &World<'_>, last: bool) -> Vec<(String, Tensor)> {
    let variables = world.variables.borrow();
    let leaves = |(name, variable): (&String, &Rc<Variable>)| {
        let value: Option<Value> = if last {
            variable.value.borrow().clone().filter(|_| variable.is_written.get())
        } else {
            variable.initial.borrow().clone()
        };
        value.map_or(Vec::new(), |value| value.leaves(name))
    };
    variables.iter().flat_map(leaves).collect()
}

/// Adds the first value of each variable that only the other run wrote.
fn with_unwritten(ours: &Observations, theirs: &Observations, other: &Record) -> Observations {
    let unwritten = other.initial.iter().filter(|(name, _)| theirs.contains_key(*name));
    let mut all: BTreeMap<_, _> =
        unwritten.map(|(name, value)| (name.clone(), value.clone())).collect();
    all.extend(ours.clone());
    all
}
