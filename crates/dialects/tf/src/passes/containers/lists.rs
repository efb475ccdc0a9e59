//! The ops on tensor lists.

use mlir_analyzer_ir::{Attr, Op, Type};
use mlir_analyzer_rewrite::sizes::is_run_from;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Val};
use mlir_analyzer_semantics::types::subtypes;
use mlir_analyzer_tensor::require;

use super::buffers::{after, allocate, before, check, get, position, push, row, set};
use super::{Known, Outcome, Parts, container};
use crate::names::tf;
use crate::passes::builders::TfBuilders;

pub(super) fn is_handled(op: Op<'_>, known: &Known) -> bool {
    let takes_list = || op.operand_ids().iter().any(|operand| known.contains_key(operand));
    match op.name().parts() {
        ("tf", "AddN" | "ZerosLike") => takes_list(),
        ("tf", name) => name.starts_with("TensorList") || name == "EmptyTensorList",
        _ => false,
    }
}

pub(super) fn rewrite(m: Match<'_>, known: &Known) -> Matched<Vec<Outcome>> {
    let made =
        |buffer, size, is_fixed| Ok(vec![Outcome::Container(Parts::new(buffer, size, is_fixed))]);
    match m.op.name().as_str() {
        tf::EMPTY_TENSOR_LIST => {
            made(allocate(m, m.operand(1)?, element_type(m)?)?, m.int_list(32, [0]), false)
        }
        tf::TENSOR_LIST_RESERVE => {
            made(allocate(m, m.operand(1)?, element_type(m)?)?, position(m, m.operand(1)?), true)
        }
        tf::TENSOR_LIST_FROM_TENSOR => {
            let rows = m.operand(0)?;
            let count = rows.static_shape().ok().and_then(<[_]>::first);
            let &count = count.because("TensorListFromTensorOp input has unknown shape.")?;
            made(copy(m, rows), m.int_list(32, [count]), true)
        }
        name => {
            let suffix = if name.ends_with("Item") { "Op" } else { "" };
            let unknown = format!(
                "found tf.{name}{suffix} on unknown TensorList. It is an unknown tensor list"
            );
            let list = container(m, known, &unknown)?;
            change(m, known, list)
                .transpose()
                .unwrap_or_else(|| Ok(vec![query(m, known, list)?.into()]))
        }
    }
}

/// What the type of a new list says of its elements, or else its constant shape operand.
fn element_type(m: Match<'_>) -> Matched<Type> {
    let stated = subtypes(m.ty()?).first().copied();
    let given = m.operand(0)?;
    let sizes = given.ints().ok().filter(|sizes| sizes.iter().all(|&size| size >= 0));
    let sizes = sizes.filter(|_| given.ty().rank() == Some(1));
    let known = stated.filter(|ty| ty.static_shape().is_some());
    known.or_else(|| Some(stated?.with_shape(sizes?))).because("unknown tensor list element shape")
}

fn copy<'a>(m: Match<'a>, x: Val<'a>) -> Val<'a> {
    m.build(tf::IDENTITY, [x]).value(x.ty())
}

/// The results of an op that gives a list; `None` for any other.
fn change(m: Match<'_>, known: &Known, list: Parts) -> Matched<Option<Vec<Outcome>>> {
    let (buffer, size) = list.values(m);
    let changed = |buffer, size| Outcome::Container(Parts::new(buffer, size, list.is_fixed));
    let buffer = match m.op.name().as_str() {
        tf::TENSOR_LIST_PUSH_BACK => {
            require!(!list.is_fixed, "cannot push on a fixed-size tensor list");
            return Ok(Some(vec![changed(push(m, buffer, size, m.operand(1)?)?, after(m, size))]));
        }
        tf::TENSOR_LIST_POP_BACK => {
            require!(!list.is_fixed, "cannot pop on a fixed-size tensor list");
            let (buffer, last) = (copy(m, buffer), before(m, size));
            return Ok(Some(vec![changed(buffer, last), get(m, buffer, last)?.into()]));
        }
        tf::TENSOR_LIST_SET_ITEM => {
            require!(!m.flag("resize_if_index_out_of_bounds"), "the list may grow without bound");
            let position = position(m, m.operand(1)?);
            check(m, position, || size);
            set(m, buffer, position, m.operand(2)?)?
        }
        tf::TENSOR_LIST_SCATTER_INTO_EXISTING_LIST => {
            let [_, rows, indices] = m.operands()?;
            require!(list.is_fixed, "a scatter may change the size of a list that can grow");
            let count = indices.shape().ok().and_then(<[_]>::first).because("unranked indices")?;
            m.build(tf::TENSOR_SCATTER_UPDATE, [buffer, m.reshape(indices, 32, &[*count, 1]), rows])
                .attr("bad_indices_policy", Attr::string(""))
                .value(buffer.ty())
        }
        tf::ADD_N | tf::ZEROS_LIKE => {
            let part = |list: Val<'_>| Some(m.val(known.get(&list.id())?.buffer));
            let parts = m.all_operands().into_iter().map(part);
            let parts: Option<Vec<_>> =
                parts.map(|it| it.filter(|it| it.ty() == buffer.ty())).collect();
            m.rebuild(parts.because("the lists are not known to be alike")?).value(buffer.ty())
        }
        _ => return Ok(None),
    };
    Ok(Some(vec![changed(buffer, size)]))
}

/// The result of an op that only reads a list.
fn query<'a>(m: Match<'a>, known: &Known, list: Parts) -> Matched<Val<'a>> {
    let (buffer, size) = list.values(m);
    let (shape, row) = (buffer.static_shape()?, row(buffer)?);
    // A read beyond the buffer fails by itself.
    let checked = |positions| {
        if !list.is_fixed {
            check(m, positions, || size);
        }
        positions
    };
    Ok(match m.op.name().as_str() {
        tf::TENSOR_LIST_GET_ITEM => get(m, buffer, checked(position(m, m.operand(1)?)))?,
        tf::TENSOR_LIST_LENGTH if list.is_fixed => m.int_scalar(32, shape[0]),
        tf::TENSOR_LIST_LENGTH => m.reshape(size, 32, &[]),
        tf::TENSOR_LIST_ELEMENT_SHAPE => {
            let ty = Type::tensor([row.len() as i64], m.ty()?.element());
            m.tf_const(m.indices(ty, row.iter().copied()))
        }
        tf::TENSOR_LIST_GATHER => gather(m, buffer, checked(m.operand(1)?))?,
        // A buffer that took its list's place would pass for the list itself.
        tf::TENSOR_LIST_STACK if list.is_fixed && known.contains_key(&list.buffer) => {
            copy(m, buffer)
        }
        tf::TENSOR_LIST_STACK if list.is_fixed => buffer,
        tf::TENSOR_LIST_STACK => {
            let counts = m.concat([size, m.int_list(32, row.to_vec())], m.int_scalar(32, 0));
            m.build(tf::SLICE, [buffer, m.int_list(32, vec![0; shape.len()]), counts])
                .value(m.ty()?)
        }
        _ => return Err(m.failure(format!("`{}` has no form on a buffer", m.name()))),
    })
}

/// Rows that follow each other are a slice.
fn gather<'a>(m: Match<'a>, buffer: Val<'a>, indices: Val<'a>) -> Matched<Val<'a>> {
    let row = row(buffer)?;
    let is_run = |all: &Vec<i64>| all.first().is_some_and(|&it| it >= 0 && is_run_from(it, all));
    let run = indices.ints().ok().filter(is_run);
    let Some(run) = run else {
        return Ok(m.apply(tf::GATHER_V2, [buffer, indices, m.int_scalar(32, 0)]));
    };
    let sizes = [&[run.len() as i64], row].concat();
    let begin = m.int_list(32, [run[0]].into_iter().chain(vec![0; row.len()]));
    let slice = m.build(tf::SLICE, [buffer, begin, m.int_list(32, sizes.clone())]);
    Ok(slice.value(buffer.ty().with_shape(sizes)))
}
