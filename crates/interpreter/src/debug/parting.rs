//! Running two programs on the same inputs, and finding where they part.

use std::collections::BTreeMap;

use mlir_analyzer_ir::{Body, FloatKind, Op, ValueId};
use mlir_analyzer_semantics::Registry;
use rustc_hash::FxHashMap;

use super::dataflow::{Dataflow, Moment};
use super::pairing::{Distance, Pair, Pairing};
use crate::budget;
use crate::draw::Draw;
use crate::fault::Fault;
use crate::kernels::is_quantized;
use crate::program::{Program, path};
use crate::run::{Finished, RunError, RunOptions, check_call, entries, run_function};
use crate::tensor::{Kind, Tensor};

/// One of the two programs.
pub struct Side<'a> {
    pub body: &'a Body,
    pub registry: &'a Registry,
    /// The location of a value's op as text, or nothing.
    pub location: &'a dyn Fn(ValueId) -> String,
}

/// A value of each program, of which one stands for the other.
#[derive(Clone, Debug)]
pub struct Parting {
    pub moments: [Moment; 2],
    pub distance: Distance,
}

#[derive(Clone, Debug)]
pub struct Layer {
    pub pair: Parting,
    /// Its error, less the greatest among its inputs.
    pub added_error: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// If a program has stopped: which, and why.
    pub fault: Option<(usize, Fault)>,
    pub invented: Vec<String>,
    pub tolerance: f64,
    /// Each result, and each variable that is written. One that a program lacks has no distance.
    pub results: Vec<(String, Option<Distance>)>,
    pub first: Option<Parting>,
    /// If a program is quantized, the worst first.
    pub layers: Vec<Layer>,
}

/// Without a tolerance, that of the narrowest float in either run is taken.
pub fn compare(
    sides: [Side<'_>; 2],
    options: &RunOptions,
    tolerance: Option<f64>,
) -> Result<Outcome, RunError> {
    let programs = sides.each_ref().map(|it| Program::new(it.body, it.registry));
    let [first, second] = programs.each_ref().map(|it| only_entry(it, options));
    let functions = [first?, second?];
    let types = [0, 1].map(|side| programs[side].input_types(functions[side]));
    if types[0].len() != types[1].len() {
        let (name, [ours, theirs]) = (path(functions[0]), types.each_ref().map(Vec::len));
        let ours = mlir_analyzer_ir::count(ours, "input");
        return Err(RunError::Misfit(format!(
            "`{name}` takes {ours} in the first program, but {theirs} in the second"
        )));
    }
    let (mut outcome, mut flows) = (Outcome::default(), [Dataflow::default(), Dataflow::default()]);
    let mut finished: Vec<Finished> = Vec::new();
    for (side, flow) in flows.iter_mut().enumerate() {
        let (program, function, mut options) = (&programs[side], functions[side], options.clone());
        let mut draws: Vec<_> = Draw::attempts(function, options.seed.unwrap_or(0)).collect();
        if let Some(before) = finished.first() {
            // The very inputs that the first has got, though this one may take other types.
            options.seed = options.seed.or(options.inputs.is_empty().then_some(0));
            let real = |(input, ty): (&Tensor, &mlir_analyzer_ir::Type)| {
                input.convert(ty.element()).unwrap_or(input.clone()).dequantize().ok()
            };
            let given = options.inputs.split_off(before.inputs.len().min(options.inputs.len()));
            options.inputs =
                before.inputs.iter().zip(&types[0]).map_while(real).chain(given).collect();
            draws = vec![before.draw.clone()];
        }
        for (input, ty) in options.inputs.iter_mut().zip(&types[side]) {
            if is_quantized(ty.element()) && input.element().is_float() {
                *input = input.convert(ty.element()).map_err(|it| RunError::Misfit(it.message))?;
            }
        }
        check_call(program, function, &options)?;
        let run =
            || run_function(program, function, &options, draws, &mut outcome.invented, Some(flow));
        match budget::within(options.limits, run) {
            Ok(run) => finished.push(run),
            Err(fault) => return Ok(Outcome { fault: Some((side, fault)), ..outcome }),
        }
    }
    budget::unmetered(|| judge(&sides, &flows, &finished, tolerance, &mut outcome));
    Ok(outcome)
}

fn only_entry<'a>(program: &Program<'a>, options: &RunOptions) -> Result<Op<'a>, RunError> {
    match entries(program, options.entry.as_deref())?[..] {
        [only] => Ok(only),
        _ => Err(RunError::Misfit(
            "several functions could run, so one must be named with `--entry`".into(),
        )),
    }
}

fn judge(
    sides: &[Side<'_>; 2],
    flows: &[Dataflow; 2],
    finished: &[Finished],
    tolerance: Option<f64>,
    outcome: &mut Outcome,
) {
    let tensors = || flows.iter().flat_map(|it| &it.nodes).map(|it| &it.moment.tensor);
    outcome.tolerance =
        tolerance.unwrap_or_else(|| tensors().map(usual_tolerance).fold(0.0, f64::max));
    let outputs = |run: &Finished| -> Vec<(String, Tensor)> {
        let results =
            run.results.iter().enumerate().map(|(at, it)| (format!("result {at}"), it.clone()));
        results.chain(run.written.iter().cloned()).collect()
    };
    let (mut theirs, mut starts) = (outputs(&finished[1]), Vec::new());
    for (name, ours) in outputs(&finished[0]) {
        let other = theirs.iter().position(|it| it.0 == name).map(|at| theirs.remove(at).1);
        starts.extend(
            other.as_ref().and_then(|it| Some([flows[0].node_of(&ours)?, flows[1].node_of(it)?])),
        );
        outcome
            .results
            .push((name, other.map(|it| Distance::between(&ours, &it, outcome.tolerance))));
    }
    outcome.results.extend(theirs.into_iter().map(|it| (it.0, None)));

    let texts = [0, 1].map(|side| {
        let mut texts = FxHashMap::<ValueId, String>::default();
        for value in flows[side].nodes.iter().map(|it| it.moment.value) {
            texts.entry(value).or_insert_with(|| (sides[side].location)(value));
        }
        texts
    });
    let locations = [0, 1].map(|side| {
        flows[side].nodes.iter().map(|it| texts[side][&it.moment.value].as_str()).collect()
    });
    let is_thorough = tensors().any(|it| is_quantized(it.element()));
    let pairs =
        Pairing { runs: flows.each_ref(), locations, tolerance: outcome.tolerance, is_thorough }
            .pairs(&starts);
    let parting = |second: usize, pair: &Pair| Parting {
        moments: [flows[0].nodes[pair.first].moment.clone(), flows[1].nodes[second].moment.clone()],
        distance: pair.distance.clone(),
    };
    if outcome.results.iter().any(|it| it.1.as_ref().is_some_and(Distance::differs)) {
        let first = pairs.iter().find(|(_, it)| it.may_be_blamed && it.distance.differs());
        outcome.first = first.map(|(&second, pair)| parting(second, pair));
    }
    if is_thorough {
        let layers = added_errors(&flows[1], &pairs).into_iter();
        outcome.layers = layers
            .map(|(node, added_error)| Layer { pair: parting(node, &pairs[&node]), added_error })
            .collect();
    }
}

/// For each op that is paired, at the time when it adds most.
fn added_errors(flow: &Dataflow, pairs: &BTreeMap<usize, Pair>) -> Vec<(usize, f64)> {
    let (mut errors, mut added) = (Vec::<f64>::new(), Vec::new());
    for (index, node) in flow.nodes.iter().enumerate() {
        let inherited = node.operands.iter().map(|&it| errors[it]).fold(0.0, f64::max);
        // The error of a weight counts for the layer that has it.
        let own = pairs.get(&index).filter(|_| !node.is_constant).map(|it| it.distance.error);
        errors.push(own.unwrap_or(inherited));
        added.extend(
            own.filter(|&it| it > 0.0)
                .map(|own| (index, if own == inherited { 0.0 } else { own - inherited })),
        );
    }
    added.sort_by(|a, b| b.1.total_cmp(&a.1));
    itertools::Itertools::unique_by(added.into_iter(), |it| flow.nodes[it.0].moment.value).collect()
}

fn usual_tolerance(tensor: &Tensor) -> f64 {
    match tensor.kind() {
        Kind::Float(FloatKind::F64) | Kind::Complex(FloatKind::F64) => 1e-9,
        Kind::Float(FloatKind::F32) | Kind::Complex(FloatKind::F32) => 1e-4,
        Kind::Float(FloatKind::F16) | Kind::Complex(FloatKind::F16) => 1.0 / 128.0,
        Kind::Float(_) | Kind::Complex(_) => 1.0 / 16.0,
        Kind::Int(_) | Kind::Text => 0.0,
    }
}
