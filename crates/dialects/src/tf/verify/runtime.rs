//! Ops for resources, input parsing, TPUs and the serving runtime.

use mlir_analyzer_ir::{Attr, Code, count};
use mlir_analyzer_syntax::parse_module;

use crate::Hooks;
use crate::tf::checks::attr_counts;
use crate::tf_type::{is_resource, subtypes};
use crate::verify::{Check, OrUnchecked, Verdict, ensure, signature};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("VarHandleOp EmptyTensorList TensorListReserve", states_one_subtype);
    hooks.verify("ParseExampleV2", parse_example);
    hooks.verify("TPUExecuteAndUpdateVariables", updated_variables);
    hooks.verify("TPUPartitionedInputV2", partitioned_input);
    hooks.verify("_XlaHostComputeMlir", host_module);
    hooks.verify("IfrtCall", ifrt_call);
    hooks.verify("PwStreamResults", |cx| lists(cx, "names", cx.op.operands().len(), "operand"));
    hooks.verify("_TfrtGetResource", |cx| {
        let indices = cx.ints("indices")?.len();
        ["shared_name", "container"]
            .into_iter()
            .try_for_each(|attr| lists(cx, attr, indices, "resource"))
    });
}

fn states_one_subtype(cx: &Check<'_>) -> Verdict {
    ensure!(
        cx,
        subtypes(cx.result(0)?).len() == 1,
        Code::ResultType,
        "the result's element type must state the one type that it holds"
    );
    Ok(())
}

/// Fails unless the list `attr` has an item for each of `wanted` things.
fn lists(cx: &Check<'_>, attr: &str, wanted: usize, noun: &str) -> Verdict {
    let items = cx.attr(attr).and_then(Attr::as_array).or_unchecked()?.len();
    ensure!(cx at cx.at_attr(attr), items == wanted, Code::InvalidAttribute,
        "`{attr}` has {} for {}", count(items, "item"), count(wanted, noun));
    Ok(())
}

fn parse_example(cx: &Check<'_>) -> Verdict {
    let groups = cx.def.result_groups(cx.op).or_unchecked()?;
    let sizes: Vec<usize> = groups.iter().map(|group| group.len()).collect();
    let [indices, values, shapes, dense, ragged, splits] =
        sizes[..].try_into().ok().or_unchecked()?;
    attr_counts(cx, "num_sparse", values, "sparse value")?;
    ensure!(
        cx,
        indices == values && shapes == values,
        Code::Arity,
        "each sparse value needs its indices and its shape"
    );
    ensure!(
        cx,
        dense == cx.operands_named("dense_defaults")?.len(),
        Code::Arity,
        "each dense value needs a default"
    );
    ensure!(cx, ragged == splits, Code::Arity, "each ragged value needs its row splits");
    Ok(())
}

fn updated_variables(cx: &Check<'_>) -> Verdict {
    let variables = cx.op.operand_types().filter(|&ty| is_resource(ty)).count();
    for (attr, least) in [("device_var_reads_indices", 0), ("device_var_updates_indices", -1)] {
        lists(cx, attr, variables, "variable")?;
        ensure!(cx at cx.at_attr(attr), cx.ints(attr)?.iter().all(|&index| index >= least), Code::InvalidAttribute,
            "an item of `{attr}` is at least {least}");
    }
    Ok(())
}

fn partitioned_input(cx: &Check<'_>) -> Verdict {
    let (splits, given) = (cx.ints("partition_dims")?, cx.op.operands().len());
    let wanted = match cx.flag("is_packed") {
        true => Some(1),
        false if splits.is_empty() => None,
        false => splits.into_iter().try_fold(1, i64::checked_mul),
    };
    let wanted = wanted.or_unchecked()?;
    ensure!(
        cx,
        wanted == given as i64,
        Code::Arity,
        "the partitions make {wanted} inputs, not {given}"
    );
    Ok(())
}

fn host_module(cx: &Check<'_>) -> Verdict {
    let (text, at) = (cx.case("host_mlir_module")?, cx.at_attr("host_mlir_module"));
    if text.is_empty() {
        return Ok(());
    }
    let (module, diagnostics) = parse_module(text, cx.registry);
    let error = diagnostics.iter().find(|found| found.is_error()).map(|found| &found.message);
    ensure!(cx at at, error.is_none(), Code::InvalidAttribute, "the host's module is not MLIR: {}", error.or_unchecked()?);
    let function =
        module.walk().find(|op| op.is("func.func") && op.symbol_name() == Some("host_func"));
    ensure!(cx at at, function.is_some(), Code::InvalidAttribute, "the host's module has no function `@host_func`");
    let (inputs, results) = function.and_then(signature).or_unchecked()?;
    ensure!(
        cx,
        (inputs.len(), results.len()) == (cx.op.operands().len(), cx.op.results().len()),
        Code::Arity,
        "`@host_func` takes {} and gives {}, unlike the op",
        count(inputs.len(), "value"),
        results.len()
    );
    Ok(())
}

fn ifrt_call(cx: &Check<'_>) -> Verdict {
    let function = cx.ancestors().find(|outer| outer.name == "func.func");
    ensure!(
        cx,
        function.is_none_or(|it| !it.attrs.contains("tfrt_ifrt_serving.program_id")),
        Code::MisplacedOp,
        "an IFRT program cannot call another"
    );
    ensure!(
        cx,
        !cx.op.operand_types().chain(cx.op.result_types()).any(is_resource),
        Code::InvalidOp,
        "an IFRT program can neither take nor give a resource"
    );
    let indices = cx.ints("variable_arg_indices")?;
    ensure!(cx at cx.at_attr("variable_arg_indices"), [-1].iter().chain(&indices).is_sorted_by(|a, b| a < b),
        Code::InvalidAttribute, "`variable_arg_indices` must rise from 0 or more");
    Ok(())
}
