//! The values that carry one list, and the tensor that can stand for them.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, DYNAMIC, Dense, Op, OpId, Type, Value, ValueId};
use mlir_analyzer_semantics::types::subtypes;
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::ops::attr_shape;
use mlir_analyzer_upstream::names::arith;
use rustc_hash::FxHashSet;

use super::MAKERS;

pub(super) struct Web {
    pub(super) values: Vec<ValueId>,
    /// Those that make, change or read the list.
    pub(super) ops: Vec<OpId>,
    /// The ops that make, copy and close the handle of a TensorArray, each before its users.
    pub(super) leftovers: Vec<OpId>,
    pub(super) ty: Type,
}

/// The ops whose first result is the list again.
const CHANGES: &[&str] = &[
    tf::TENSOR_ARRAY_SCATTER_V3,
    tf::TENSOR_ARRAY_WRITE_V3,
    tf::TENSOR_LIST_POP_BACK,
    tf::TENSOR_LIST_PUSH_BACK,
    tf::TENSOR_LIST_RESIZE,
    tf::TENSOR_LIST_SCATTER_INTO_EXISTING_LIST,
    tf::TENSOR_LIST_SET_ITEM,
];

const READS: &[&str] = &[
    tf::TENSOR_ARRAY_CONCAT_V3,
    tf::TENSOR_ARRAY_GATHER_V3,
    tf::TENSOR_ARRAY_READ_V3,
    tf::TENSOR_ARRAY_SIZE_V3,
    tf::TENSOR_LIST_CONCAT_V2,
    tf::TENSOR_LIST_ELEMENT_SHAPE,
    tf::TENSOR_LIST_GATHER,
    tf::TENSOR_LIST_GET_ITEM,
    tf::TENSOR_LIST_LENGTH,
    tf::TENSOR_LIST_STACK,
];

pub(super) fn is_on_array(op: Op<'_>) -> bool {
    op.name().mnemonic().starts_with("TensorArray")
}

pub(super) fn list_operand(op: Op<'_>) -> Option<Value<'_>> {
    if is_on_array(op) { op.operands().last() } else { op.operand(0) }
}

fn is_copy(op: Op<'_>) -> bool {
    [tf::IDENTITY, tf::IDENTITY_N, tf::STOP_GRADIENT].contains(&op.name().as_str())
        || op.is(tf::CAST)
            && op
                .operand_types()
                .chain(op.result_types())
                .map(|it| it.element().as_float())
                .all_equal()
}

/// All the values in that position of a copy, a branch or a loop.
fn joined(op: Op<'_>, position: usize) -> Option<Vec<Value<'_>>> {
    let yielded = |region| op.entry(region)?.last()?.operand(position);
    let argument = |region| op.entry(region)?.argument(position);
    let others = match op.name().as_str() {
        tf::IF_REGION => vec![yielded(0), yielded(1)],
        tf::WHILE_REGION => vec![op.operand(position), argument(0), argument(1), yielded(1)],
        _ if is_copy(op) => vec![op.operand(position)],
        _ => return None,
    };
    others.into_iter().chain([op.result(position)]).collect()
}

fn constant(value: Value<'_>) -> Option<&Dense> {
    value
        .producer()
        .filter(|it| it.is(tf::CONST) || it.is(arith::CONSTANT))?
        .attr("value")?
        .as_dense()
}

fn row_of(rows: Type) -> Type {
    rows.shape().and_then(|it| it.get(1..)).map_or(rows, |sizes| rows.with_shape(sizes))
}

/// The type of the item or the rows that `op` puts in the list, as that of one item.
fn written(op: Op<'_>) -> Option<Type> {
    let ty = |index| op.operand(index).map(Value::ty);
    match op.name().as_str() {
        tf::TENSOR_LIST_FROM_TENSOR => ty(0).map(row_of),
        tf::TENSOR_LIST_SCATTER_INTO_EXISTING_LIST => ty(1).map(row_of),
        tf::TENSOR_ARRAY_SCATTER_V3 => ty(2).map(row_of),
        tf::TENSOR_LIST_PUSH_BACK => ty(1),
        tf::TENSOR_LIST_SET_ITEM | tf::TENSOR_ARRAY_WRITE_V3 => ty(2),
        _ => None,
    }
}

/// The static type to which the op that makes a list binds its items.
fn declared(maker: Op<'_>) -> Option<Type> {
    let ty = if maker.is(tf::TENSOR_ARRAY_V3) {
        let shape = attr_shape(maker.attr("element_shape")?);
        let sizes: Option<Vec<_>> = shape.dims()?.iter().map(|it| it.size()).collect();
        Type::tensor(sizes?, maker.attr("dtype")?.as_type()?)
    } else {
        let held = *subtypes(maker.result(0)?.ty()).first()?;
        let given = constant(maker.operand(usize::from(maker.is(tf::TENSOR_LIST_FROM_TENSOR)))?);
        let sizes = given
            .filter(|it| it.ty().rank() == Some(1))
            .and_then(|it| Attr::from(it.clone()).as_ints());
        sizes
            .filter(|it| it.iter().all(|&size| size >= 0))
            .map_or(held, |sizes| held.with_shape(sizes))
    };
    ty.static_shape().map(|_| ty)
}

/// How many items the list has after `op`: `DYNAMIC` if that is open, and `None` if as before.
fn length_after(op: Op<'_>) -> Option<i64> {
    let count =
        |index| constant(op.operand(index)?)?.int(0).map(|it| it as i64).filter(|&it| it >= 0);
    let is_set = |name| op.attr(name).and_then(Attr::as_bool) == Some(true);
    let length = match op.name().as_str() {
        _ if is_set("dynamic_size") || is_set("resize_if_index_out_of_bounds") => None,
        tf::TENSOR_ARRAY_V3 => count(0),
        tf::TENSOR_LIST_RESERVE | tf::TENSOR_LIST_RESIZE => count(1),
        tf::TENSOR_LIST_FROM_TENSOR => op.operand(0)?.ty().dim(0),
        tf::EMPTY_TENSOR_LIST | tf::TENSOR_LIST_PUSH_BACK | tf::TENSOR_LIST_POP_BACK => None,
        _ => return None,
    };
    Some(length.unwrap_or(DYNAMIC))
}

impl Web {
    /// Or else why the list that `maker` gives stays.
    pub(super) fn of(maker: Op<'_>) -> Result<Web, String> {
        let stray = |op: Op<'_>| {
            format!("the list passes through `{}`, which has no form on a tensor", op.name())
        };
        let (mut pending, mut seen) =
            (Vec::from_iter(maker.results().last()), FxHashSet::default());
        let (mut values, mut ops) = (Vec::new(), Vec::new());
        while let Some(value) = pending.pop() {
            if !seen.insert(value.id()) {
                continue;
            }
            values.push(value.id());
            let source = value.producer().or_else(|| value.block()?.parent_op()).unwrap_or(maker);
            let name = source.name().as_str();
            if MAKERS.contains(&name) || CHANGES.contains(&name) && value.position() == Some(0) {
                ops.push(source);
                pending.extend(list_operand(source).filter(|_| CHANGES.contains(&name)));
            } else {
                pending.extend(
                    value
                        .position()
                        .and_then(|at| joined(source, at))
                        .ok_or_else(|| stray(source))?,
                );
            }
            for usage in value.uses() {
                let user = maker.body().op(usage.op);
                let name = user.name().as_str();
                if (CHANGES.contains(&name) || READS.contains(&name))
                    && list_operand(user) == Some(value)
                {
                    ops.push(user);
                    pending.extend(user.result(0).filter(|_| CHANGES.contains(&name)));
                } else {
                    let owner = user.parent().filter(|_| user.is(tf::YIELD)).unwrap_or(user);
                    let others =
                        joined(owner, usage.operand as usize).filter(|it| it.contains(&value));
                    pending.extend(others.ok_or_else(|| stray(owner))?);
                }
            }
        }
        let ops = ops.into_iter().unique_by(|it| it.id()).collect_vec();
        let mut leftovers =
            ops.iter().copied().filter(|it| it.is(tf::TENSOR_ARRAY_V3)).collect_vec();
        let mut next = 0;
        while let Some(&op) = leftovers.get(next) {
            for user in
                op.result(0).into_iter().flat_map(Value::users).filter(|it| !ops.contains(it))
            {
                let is_forwarded = is_copy(user) && user.result_ids().len() == 1;
                if !is_forwarded && !user.is(tf::TENSOR_ARRAY_CLOSE_V3) {
                    return Err(stray(user));
                }
                leftovers.push(user);
            }
            next += 1;
        }
        let ty = tensor_type(&ops)?;
        let [ops, leftovers] = [ops, leftovers].map(|all| all.into_iter().map(Op::id).collect());
        Ok(Web { values, ops, leftovers, ty })
    }
}

fn tensor_type(ops: &[Op<'_>]) -> Result<Type, String> {
    let makers = ops.iter().copied().filter(|it| MAKERS.contains(&it.name().as_str()));
    let only_picks = |it: &Op<'_>| {
        [
            tf::TENSOR_LIST_GET_ITEM,
            tf::TENSOR_LIST_GATHER,
            tf::TENSOR_LIST_STACK,
            tf::TENSOR_LIST_LENGTH,
        ]
        .contains(&it.name().as_str())
    };
    if let Ok(maker) = ops.iter().filter(|it| !only_picks(it)).exactly_one()
        && let Some(rows) = maker.operand(0).filter(|_| maker.is(tf::TENSOR_LIST_FROM_TENSOR))
    {
        return Ok(rows.ty());
    }
    let writes = ops.iter().copied().filter_map(written).all_equal_value().ok();
    let item = makers.map(declared).all_equal_value().ok().flatten();
    let item = item.or(writes).filter(|it| it.static_shape().is_some());
    let item =
        item.ok_or("the list's items have no one static shape; fix the model's batch size")?;
    if !item.element().is_float() && !item.element().is_integer() {
        return Err(format!("the list's items are of {}", item.element()));
    }
    let length = ops.iter().copied().filter_map(length_after).all_equal_value().unwrap_or(DYNAMIC);
    Ok(item.with_shape([&[length], item.shape().unwrap_or_default()].concat()))
}
