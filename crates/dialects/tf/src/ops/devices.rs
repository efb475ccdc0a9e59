//! TPUs, collectives and meshes.

use mlir_analyzer_ir::{Attr, Code, Type, count};
use mlir_analyzer_semantics::shape::rules::{self, like, ranked};
use mlir_analyzer_semantics::shape::{Context, Fact, Known, Outcome};
use mlir_analyzer_semantics::types::{cast_compatible, is_resource};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::{self as tensor, Dim, Shape, wrap_axis};
use mlir_analyzer_upstream::names::func;

use super::arrays::passed_on;
use super::xla::{reduce_scatter, stated};
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ALL_TO_ALL]).shape(all_to_all);
    rows.row(&[
        COLLATE_TPU_EMBEDDING_MEMORY, COLLECTIVE_ASSIGN_GROUP_V2,
        COLLECTIVE_INITIALIZE_COMMUNICATOR, CONFIGURE_TPU_EMBEDDING_MEMORY,
        IS_TPU_EMBEDDING_INITIALIZED, SHUTDOWN_TPU_SYSTEM, TPU_COMPILATION_RESULT, TPU_ROUND_ROBIN,
    ])
    .shape(rules::scalar);
    rows.row(&[
        COLLECTIVE_ALL_TO_ALL_V2, COLLECTIVE_ALL_TO_ALL_V3, COLLECTIVE_BCAST_SEND_V2,
        COLLECTIVE_PERMUTE, COLLECTIVE_REDUCE, COLLECTIVE_REDUCE_V2, COLLECTIVE_REDUCE_V3,
        COPY_TO_MESH, COPY_TO_MESH_GRAD, D_TENSOR_ALL_REDUCE, NCCL_ALL_REDUCE, NCCL_BROADCAST,
        NCCL_REDUCE, RELAYOUT, RELAYOUT_LIKE,
    ])
    .shape(like::<0>);
    rows.row(&[
        COLLECTIVE_BCAST_RECV, COLLECTIVE_BCAST_SEND, INFEED_DEQUEUE, INFEED_DEQUEUE_TUPLE,
        OUTFEED_DEQUEUE, OUTFEED_DEQUEUE_TUPLE, OUTFEED_DEQUEUE_V2, TPU_DUMMY_INPUT,
    ])
    .shape(stated);
    rows.row(&[COLLECTIVE_GATHER, COLLECTIVE_GATHER_V2, COLLECTIVE_REDUCE_SCATTER_V2])
        .shape(|cx| cx.set(0, cx.shape(0).with_dim(0, Dim::UNKNOWN)));
    rows.row(&[CONFIGURE_AND_INITIALIZE_GLOBAL_TPU, TPU_ORDINAL_SELECTOR]).shape(ranked::<1>);
    rows.row(&[CROSS_REPLICA_SUM]).verify(|cx| passed_on(cx, cast_compatible)).shape(like::<0>);
    rows.row(&[D_TENSOR_REDUCE_SCATTER]).shape(reduce_scatter);
    rows.row(&[IFRT_CALL]).verify(ifrt_call);
    rows.row(&[PW_STREAM_RESULTS])
        .verify(|cx| lists(cx, "names", cx.op.operands().len(), "operand"));
    rows.row(&[_TFRT_GET_RESOURCE]).verify(|cx| {
        let indices = cx.ints("indices")?.len();
        ["shared_name", "container"]
            .into_iter()
            .try_for_each(|attr| lists(cx, attr, indices, "resource"))
    });
    rows.row(&[TPU_ANNOTATE_TENSORS_WITH_DYNAMIC_SHAPE, TPU_COPY_WITH_DYNAMIC_SHAPE])
        .shape(rules::pairwise);
    rows.row(&[_TPU_COMPILE_MLIR]).shape(|cx| {
        (1..cx.result_count()).for_each(|program| cx.suggest(program, Shape::new(&[3])));
        cx.set(0, Shape::SCALAR)
    });
    rows.row(&[TPU_EXECUTE_AND_UPDATE_VARIABLES]).verify(updated_variables);
    rows.row(&[TPU_PARTITIONED_INPUT]).shape(join_partitions);
    rows.row(&[TPU_PARTITIONED_INPUT_V2]).verify(partitioned_input).shape(join_partitions);
    rows.row(&[TPU_PARTITIONED_OUTPUT, TPU_PARTITIONED_OUTPUT_V2]).shape(split_partitions);
}

/// Fails unless the list `attr` has an item for each of `wanted` things.
fn lists(cx: &Check<'_>, attr: &str, wanted: usize, noun: &str) -> Verdict {
    let items = cx.attr(attr).and_then(Attr::as_array).or_unchecked()?.len();
    ensure!(cx at cx.at_attr(attr), items == wanted, Code::InvalidAttribute,
        "`{attr}` has {} for {}", count(items, "item"), count(wanted, noun));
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

fn ifrt_call(cx: &Check<'_>) -> Verdict {
    let function = cx.ancestors().find(|outer| outer.name == func::FUNC);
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

fn all_to_all(cx: &mut Context<'_>) -> Outcome {
    let parts = cx.attr_int("split_count")?;
    let part = tensor::split(&cx.shape(0), cx.attr_int("split_dimension")?, parts)?;
    let axis = wrap_axis(cx.attr_int("concat_dimension")?, part.rank().known()?)?;
    cx.set(0, part.clone().with_dim(axis, part.dim(axis) * parts))
}

/// How many parts there are along each axis, from either version of the attributes.
fn partitions(cx: &Context<'_>, parts: usize) -> Outcome<impl Fn(usize) -> i64 + use<>> {
    let only = cx.attr_int("partition_dim").ok();
    let counts = if only.is_some() { Vec::new() } else { cx.attr_ints("partition_dims")? };
    Ok(move |axis| {
        if only == Some(axis as i64) {
            parts as i64
        } else {
            counts.get(axis).copied().unwrap_or(1)
        }
    })
}

fn join_partitions(cx: &mut Context<'_>) -> Outcome {
    let count = partitions(cx, cx.operand_count())?;
    let whole = |part: Shape| part.map(|axis, dim| dim * count(axis));
    let Some(held) = cx.fact(0).parts().pop() else { return cx.set(0, whole(cx.shape(0))) };
    cx.set(0, cx.shape(0))?;
    let unranked = Type::unranked_tensor(held.base_type().element());
    cx.set_parts(0, vec![Fact::of(unranked).with_shape(whole(held.shape()))])
}

fn split_partitions(cx: &mut Context<'_>) -> Outcome {
    let count = partitions(cx, cx.result_count())?;
    cx.set_all(
        cx.shape(0).map(|axis, dim| dim.checked_div(count(axis).into()).unwrap_or(Dim::UNKNOWN)),
    )
}
