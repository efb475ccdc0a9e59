//! Moves the call that dequantizes weights below the op that takes them.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Body, Op, OpId, Place, Type, Use};
use mlir_analyzer_rewrite::{
    Fallible, Functions, Greedy, Match, Matched, OrMiss, PassInfo, Patterns, Run, Scope,
    is_private, pattern, signature, update_signature,
};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_upstream::names::{arith, func};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "quant-propagate-quantize-type",
    summary: "Has gathers, products and convolutions take quantized weights, and dequantizes their results.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run,
};

static PATTERNS: Patterns = Patterns::new(&[&[pattern!(&[tf::PARTITIONED_CALL], sink)]]);

/// What a function does to each element. A lesser one commutes with more ops.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mapping {
    Scales,
    ScalesAndShifts,
    Unknown,
}

/// By the names of the functions that dequantize.
struct Dequantizers(FxHashMap<String, Mapping>);

fn run(run: &mut Run<'_>) -> Fallible {
    let mut functions = Functions::of(run.body, run.registry);
    let dequantizers = functions.defined.iter().filter_map(|&function| {
        let function = run.body.op(function);
        let name =
            function.symbol_name().filter(|name| name.starts_with("composite_dequantize"))?;
        Some((name.to_owned(), mapping_of_function(function)?))
    });
    let state = Dequantizers(dequantizers.collect());
    Greedy { state: &state, ..Greedy::new(&[&PATTERNS]) }.apply(run)?;
    let is_dequantizer =
        |&it: &OpId| run.body.op(it).symbol_name().is_some_and(|name| state.0.contains_key(name));
    let references = run.body.walk().flat_map(|op| {
        functions.all_referred(op).filter(is_dequantizer).map(move |function| (function, op.id()))
    });
    for (function, users) in references.into_group_map().into_iter().sorted() {
        suit_to_calls(run.body, &mut functions, function, users);
    }
    Ok(())
}

/// A call that has moved below a product passes floats, where its function takes integers.
fn suit_to_calls(body: &mut Body, functions: &mut Functions, function: OpId, users: Vec<OpId>) {
    let &[taken] = signature(body.op(function)).0 else { return };
    let passed = |user: OpId| {
        let call = Some(body.op(user)).filter(|op| op.is(tf::PARTITIONED_CALL))?;
        let element = call.operand(0)?.ty().element();
        (element.is_float() && element != taken.element()).then_some((element, user))
    };
    let moved = users.iter().copied().filter_map(passed).collect_vec();
    let elements: Vec<Type> = moved.iter().map(|&(element, _)| element).unique().collect();
    let is_alone = elements.len() == 1 && moved.len() == users.len();
    let name = body.op(function).symbol_name().unwrap_or_default().to_owned();
    for element in elements {
        let suited = match is_alone && is_private(body.op(function)) {
            true => function,
            false => functions.add_copy(body, function, &format!("{name}_{element}")),
        };
        let argument = body.op(suited).entry(0).and_then(|entry| entry.arguments().next());
        let Some(argument) = argument.map(|it| it.id()) else { continue };
        body.set_type(argument, taken.with_element(element));
        update_signature(body, suited);
        let callee = Attr::symbol(body.op(suited).symbol_name().unwrap_or_default());
        for &(_, call) in moved.iter().filter(|(passed, _)| *passed == element) {
            body.attrs_mut(call).set("f", callee.clone());
        }
    }
}

/// `None` unless it takes one tensor of any shape.
fn mapping_of_function(function: Op<'_>) -> Option<Mapping> {
    let argument = function.entry(0)?.arguments().exactly_one().ok()?;
    let takes_floats_too = argument.users().all(|user| user.is(tf::CAST));
    let least = if takes_floats_too { Mapping::Scales } else { Mapping::ScalesAndShifts };
    let mapping = function.walk().skip(1).map(mapping).fold(least, Mapping::max);
    argument.ty().rank().is_none().then_some(mapping)
}

fn mapping(op: Op<'_>) -> Mapping {
    let is_constant = |op: Op<'_>| op.is(tf::CONST) || op.is(arith::CONSTANT);
    match op.name().as_str() {
        _ if is_constant(op)
            && op
                .result_types()
                .all(|ty| ty.rank() <= Some(1) && ty.element_count() == Some(1)) =>
        {
            Mapping::Scales
        }
        tf::CAST if !op.result_types().all(|ty| ty.element().is_float()) => {
            Mapping::ScalesAndShifts
        }
        tf::CAST | tf::IDENTITY | func::RETURN => Mapping::Scales,
        tf::MUL if op.operands().filter_map(|it| it.producer()).any(is_constant) => Mapping::Scales,
        tf::MUL | tf::SUB | tf::ADD_V2 => Mapping::ScalesAndShifts,
        _ => Mapping::Unknown,
    }
}

fn sink(call: Match<'_>) -> Matched {
    let callee = Attr::as_symbol(call.attr("f")?).or_unrelated()?;
    let mapping = *call.state::<Dequantizers>()?.0.get(callee).or_unrelated()?;
    let uses = call.result()?.value().or_unrelated()?.uses();
    let mut outcome = None.or_unrelated();
    let mut users = FxHashSet::default();
    for usage in uses.filter(|usage| users.insert(usage.op)) {
        let sunk = sink_below(call, usage, mapping);
        outcome = if outcome.is_ok() { outcome } else { sunk };
    }
    outcome
}

fn sink_below(call: Match<'_>, usage: Use, mapping: Mapping) -> Matched {
    let (user, [stored]) = (call.at(usage.op), call.operands()?);
    let result = user.result()?;
    let (ty, allowed) = match (user.name(), usage.operand) {
        (tf::XLA_GATHER | tf::GATHER | tf::GATHER_V2, 0) => {
            (result.ty().with_element(stored.element()), Mapping::ScalesAndShifts)
        }
        (tf::XLA_CONV_V2 | tf::XLA_DOT_V2, 0 | 1) => (result.ty(), Mapping::Scales),
        _ => return None.or_unrelated(),
    };
    require!(
        mapping <= allowed,
        "the dequantization would not give the same after `{}`",
        user.name()
    );
    require!(
        !result.users().any(|later| later.has(Trait::Terminator)),
        "the result of `{}` is returned",
        user.name()
    );
    call.insert_at(Place::After(user.id()));
    user.replace_uses(result, call.rebuild([result]).value(result.ty()))?;
    user.set_operand(usage.operand as usize, stored)?;
    user.set_type(result, ty)
}
