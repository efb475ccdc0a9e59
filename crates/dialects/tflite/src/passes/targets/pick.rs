//! Sends each call to the copy of its subgraph that makes the model cheapest.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Op, OpId};
use mlir_analyzer_rewrite::{Fallible, Functions, PassInfo, Run, Scope, failure, signature};
use mlir_analyzer_semantics::types::stored_width;
use mlir_analyzer_upstream::names::func;
use rustc_hash::FxHashMap;

use super::builtin::UNMODELLED;
use super::placement::{COST, Inference, Placement, interface_of};
use super::target::Target;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-pick-subgraphs",
    summary: "Sends each call to the cheapest copy of its subgraph, counting what it costs to switch devices.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tfl"],
    options: &[],
    run,
};

/// Quantizing or dequantizing one element.
const CONVERSION_COST: f32 = 2.0;

/// A function that a call could go to.
struct Choice<'a> {
    name: &'a str,
    placement: Placement,
    target: &'a Target,
    cost: f32,
}

/// The choices of each call of a subgraph. There is at least one.
type Choices<'a> = FxHashMap<OpId, Vec<Choice<'a>>>;
/// Which choice each of some calls takes.
type Picks = Vec<(OpId, usize)>;

fn run(run: &mut Run<'_>) -> Fallible {
    let calls = run.ops_named(&[func::CALL]).into_iter().map(|call| run.body.op(call));
    let calls = calls.filter(|&call| interface_of(call).is_some()).collect_vec();
    let choices = choices(run, &calls)?;
    let picks = match decide(&calls, &choices) {
        Ok(picks) => picks,
        Err(disputed) => {
            let message = "we cannot find the best scenarios: the users of this call want it on different devices, so all calls stay as they are";
            run.warn(disputed, message);
            return Ok(());
        }
    };
    let changes = picks.into_iter().map(|(call, index)| {
        let choice = &choices[&call][index];
        (call, choice.placement.attrs().with("callee", Attr::symbol(choice.name)))
    });
    for (call, attrs) in changes.collect_vec() {
        if run.body.op(call).attr("callee") != attrs.get("callee") {
            run.body.attrs_mut(call).extend(attrs);
        }
    }
    Ok(())
}

fn choices<'a>(run: &'a Run<'_>, calls: &[Op<'a>]) -> Fallible<Choices<'a>> {
    let functions =
        Functions::of(run.body, run.registry).block(run.body).ops().filter(|op| op.is(func::FUNC));
    let by_interface = functions.into_group_map_by(|&function| interface_of(function));
    let of_call = |&call: &Op<'a>| {
        let fits = |function: &&Op<'_>| {
            let (inputs, results) = signature(**function);
            call.operand_types().eq(inputs.iter().copied())
                && call.result_types().eq(results.iter().copied())
        };
        let functions = by_interface.get(&interface_of(call)).into_iter().flatten().filter(fits);
        let choices: Vec<_> = functions.map(|&function| choice(run, function)).try_collect()?;
        if choices.is_empty() {
            let message = "we cannot find corresponding implementation: no function has this call's `tac.interface_name` and type";
            return Err(failure(call.id(), message));
        }
        Ok((call.id(), choices))
    };
    calls.iter().map(of_call).collect()
}

fn choice<'a>(run: &Run<'a>, function: Op<'a>) -> Fallible<Choice<'a>> {
    let missing = |message| failure(function.id(), message);
    let placement = Placement::of(function).ok_or_else(|| {
        missing("we cannot find inference device type: the function needs `tac.device` and `tac.inference_type`")
    })?;
    let cost = function.attr(COST).and_then(Attr::as_float);
    let cost = cost
        .ok_or_else(|| missing("we cannot find cost for this func: run `tfl-compute-cost` first"))?
        as f32;
    let target = Target::required(run.catalog, &placement.device, function.id())?;
    Ok(Choice { name: function.symbol_name().unwrap_or_default(), placement, target, cost })
}

/// The calls whose results are returned take their cheapest choices, and each call decides for those
/// that feed it. The error is a call of which two others want different things.
fn decide(calls: &[Op<'_>], choices: &Choices<'_>) -> Result<Picks, OpId> {
    let is_returned =
        |call: &&Op<'_>| call.results().flat_map(|it| it.users()).any(|user| user.is(func::RETURN));
    let best = |&call: &Op<'_>| {
        (call.id(), cheapest(&choices[&call.id()], |choice| plan(call, choice, choices).0).1)
    };
    let mut picks: Picks = calls.iter().filter(is_returned).map(best).collect();
    let mut decided: FxHashMap<_, _> = picks.iter().copied().collect();
    let by_id: FxHashMap<_, _> = calls.iter().map(|&call| (call.id(), call)).collect();
    let mut next = 0;
    while let Some(&(call, index)) = picks.get(next) {
        next += 1;
        for (producer, wanted) in plan(by_id[&call], &choices[&call][index], choices).1 {
            match decided.insert(producer, wanted) {
                None => picks.push((producer, wanted)),
                Some(earlier) if earlier == wanted => {}
                Some(_) => return Err(producer),
            }
        }
    }
    Ok(picks)
}

/// What `choice` costs together with the calls that feed it, and the choices that those then take.
fn plan(call: Op<'_>, choice: &Choice<'_>, choices: &Choices<'_>) -> (f32, Picks) {
    let fed = call.operands().filter_map(|operand| Some((operand.producer()?.id(), operand.ty())));
    let by_producer = fed.filter(|(producer, _)| choices.contains_key(producer)).into_group_map();
    let (mut total, mut picks) = (choice.cost, Picks::new());
    for (producer, types) in by_producer.into_iter().sorted_by_key(|&(producer, _)| producer) {
        let sizes = types
            .iter()
            .map(|&ty| (ty.element_count().unwrap_or(0) as f64, stored_width(ty).unwrap_or(8)));
        let elements: f64 = sizes.clone().map(|(count, _)| count).sum();
        let bytes: f64 = sizes.map(|(count, width)| count * f64::from(width) / 8.0).sum();
        let (cost, index) = cheapest(&choices[&producer], |from| {
            let is_local = from.placement.device == choice.placement.device;
            let transfer = if is_local {
                0.0
            } else {
                (choice.target.switching_cost)(&from.placement.device, bytes as u64)
            };
            transfer
                + conversion(from.placement.inference, choice.placement.inference, elements as f32)
                + from.cost
        });
        total += cost * types.len() as f32;
        picks.push((producer, index));
    }
    (total, picks)
}

/// The least cost, and the first choice that has it.
fn cheapest(choices: &[Choice<'_>], cost: impl Fn(&Choice<'_>) -> f32) -> (f32, usize) {
    choices.iter().map(cost).zip(0..).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
}

fn conversion(from: Inference, to: Inference, elements: f32) -> f32 {
    match (from, to) {
        _ if from == to => 0.0,
        (Inference::Unknown, _) | (_, Inference::Unknown) => UNMODELLED,
        _ if from.is_quantized() || to.is_quantized() => CONVERSION_COST * elements,
        _ => 0.0,
    }
}
