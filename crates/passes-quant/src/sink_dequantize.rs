//! Moves the call that dequantizes weights below the op that takes them.

use mlir_analyzer_ir::{Attr, Op, Place, Use};
use mlir_analyzer_rewrite::{
    Fallible, Functions, Greedy, Match, Matched, OrMiss, PassInfo, Patterns, Run, Scope, pattern,
    require,
};
use mlir_analyzer_schema::Trait;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "quant-propagate-quantize-type",
    summary: "Has gathers, products and convolutions take quantized weights, and dequantizes their results.",
    scope: Scope::Module,
    dialects: &["tf"],
    options: &[],
    run,
};

static PATTERNS: Patterns = Patterns::new(&[&[pattern("tf.PartitionedCall", sink)]]);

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
    let functions = Functions::of(run.body, run.registry);
    let dequantizers = functions.defined.iter().filter_map(|&function| {
        let function = run.body.op(function);
        let name =
            function.symbol_name().filter(|name| name.starts_with("composite_dequantize"))?;
        Some((name.to_owned(), function.walk().skip(1).map(mapping).max()?))
    });
    let state = Dequantizers(dequantizers.collect());
    Greedy { state: &state, ..Greedy::new(&[&PATTERNS]) }.apply(run)
}

fn mapping(op: Op<'_>) -> Mapping {
    let is_constant = |op: Op<'_>| op.is("tf.Const") || op.is("arith.constant");
    match op.name().as_str() {
        _ if is_constant(op)
            && op
                .result_types()
                .all(|ty| ty.rank() <= Some(1) && ty.element_count() == Some(1)) =>
        {
            Mapping::Scales
        }
        "tf.Cast" | "tf.Identity" | "func.return" => Mapping::Scales,
        "tf.Mul" if op.operands().filter_map(|it| it.producer()).any(is_constant) => {
            Mapping::Scales
        }
        "tf.Mul" | "tf.Sub" | "tf.AddV2" => Mapping::ScalesAndShifts,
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
        ("tf.XlaGather" | "tf.Gather" | "tf.GatherV2", 0) => {
            (result.ty().with_element(stored.element()), Mapping::ScalesAndShifts)
        }
        ("tf.XlaConvV2" | "tf.XlaDotV2", 0 | 1) => (result.ty(), Mapping::Scales),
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
