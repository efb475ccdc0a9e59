//! The targets of custom calls: those that JAX emits for a CPU, and StableHLO's own.

mod dynamic;
mod lapack;

use itertools::Itertools;

use mlir_analyzer_interpreter::Machine;
use mlir_analyzer_interpreter::Results;
use mlir_analyzer_interpreter::Tensor;
use mlir_analyzer_interpreter::many;
use mlir_analyzer_interpreter::one;
use mlir_analyzer_interpreter::size;
use mlir_analyzer_interpreter::{Call, Fault, Value};
use mlir_analyzer_ir::Attr;
use mlir_analyzer_ir::Type;

pub(super) use self::dynamic::infer;
use super::check::assertion;

/// Targets that only annotate their operand.
pub(super) const ANNOTATIONS: [&str; 3] =
    ["Sharding", "LayoutConstraint", "annotate_device_placement"];

pub(super) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    let target = call.text("call_target_name");
    match target {
        _ if ANNOTATIONS.contains(&target) => call.values(..),
        "mhlo.erf" | "mhlo.tan" => call.renamed(target).run(),
        "mhlo.topk" => {
            let k = call.result_shape()?.pop().unwrap_or(0);
            let is_largest =
                call.find("mhlo.attributes").and_then(|it| it.as_dict()?.get("largest")?.as_bool());
            many(call.tensor(0)?.top_k(k, is_largest != Some(false))?)
        }
        "shape_assertion" => shape_assertion(call),
        "stablehlo.shape_refinement_operand_wrapper" => call.values(..1),
        dynamic::REDUCE_WINDOW => dynamic::reduce_window(machine, &unshaped(call)),
        dynamic::RANDOM_BITS => super::bits::generate(call, &call.sizes(1)?),
        dynamic::TOP_K => many(call.tensor(0)?.top_k(size(call.int(1)?)?, true)?),
        "ApproxTopK" | "stablehlo.dynamic_approx_top_k" => {
            dynamic::approximate_top_k(machine, &unshaped(call))
        }
        "AllocateBuffer" => one(Tensor::splat(call.element()?, &call.result_shape()?, 0.0)?),
        "xla_ffi_python_cpu_callback"
        | "xla_ffi_partitioned_python_cpu_callback"
        | "xla_python_cpu_callback" => machine.world().and_then(|_| callback(call)),
        _ => match (target.strip_prefix("check."), lapack::routine(target)) {
            (Some(name), _) => assertion(machine, call, name),
            (_, Some(routine)) => lapack::run(&unshaped(call), routine),
            _ => Err(Fault::unsupported(format!("the custom call `{target}`"))),
        },
    }
}

/// Without the operands that only spell the results' shapes.
fn unshaped<'a>(call: &Call<'a>) -> Call<'a> {
    let shapes = call.ints_attr("indices_of_shape_operands").unwrap_or_default();
    let kept = (0..).zip(&call.operands).filter(|(at, _)| !shapes.contains(at));
    Call { operands: kept.map(|(_, it)| it.clone()).collect(), ..call.clone() }
}

/// An entry of the call's configuration.
fn setting<'a>(call: &Call<'a>, name: &str) -> Option<&'a Attr> {
    ["mhlo.backend_config", "backend_config"]
        .iter()
        .find_map(|it| call.find(it)?.as_dict()?.get(name))
}

/// `{0}` in the message stands for the first operand after the condition.
fn shape_assertion(call: &Call<'_>) -> Results {
    if call.int(0)? != 0 {
        return many([]);
    }
    let numbers = call.each_int(1..)?.into_iter().enumerate();
    let fill = |text: String, (at, number): (usize, i64)| {
        text.replace(&format!("{{{at}}}"), &number.to_string())
    };
    Err(Fault::trap(numbers.fold(call.text("error_message").into(), fill)))
}

/// The function, and so the format of a print, stays in Python. Its arguments can be shown.
fn callback(call: &Call<'_>) -> Results {
    if call.op.result_types().any(Type::is_tensor) {
        return Err(Fault::unsupported("a callback whose results Python computes"));
    }
    let tensors = call.operands.iter().filter_map(|it| it.tensor().ok());
    let number = setting(call, "index").and_then(Attr::as_int).unwrap_or(0);
    mlir_analyzer_interpreter::printing::print(format_args!(
        "debug callback {number}: {}",
        tensors.format(", ")
    ));
    Ok(vec![Value::Nothing; call.op.result_ids().len()])
}
