//! Strikes values from the ops and signatures that pass them around.

use std::collections::BTreeSet;

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Block, BlockId, Body, Op, OpId, ValueId};
use mlir_analyzer_rewrite::{Fallible, failure, update_signature};
use mlir_analyzer_schema::OPERAND_SEGMENTS;
use mlir_analyzer_upstream::names::func;
use rustc_hash::FxHashSet;

use crate::names::tf;
use crate::passes::handles::is_forwarder;
use crate::passes::resources::endings;

const INPUT_SHAPES: &str = "tf._input_shapes";

/// Every use of `doomed` must only pass it to another of them.
pub(super) fn remove(body: &mut Body, doomed: &[ValueId]) -> Fallible {
    let (mut ops, mut blocks) = (BTreeSet::new(), BTreeSet::new());
    for value in doomed.iter().map(|&id| body.value(id)) {
        ops.extend(value.users().chain(value.producer()).map(Op::id));
        blocks.extend(value.block().filter(|_| value.producer().is_none()).map(Block::id));
    }
    let doomed: FxHashSet<_> = doomed.iter().copied().collect();
    let kept = |values: &[ValueId]| values.iter().map(|it| !doomed.contains(it)).collect_vec();

    let returns = ops.iter().map(|&id| body.op(id)).filter(|op| op.is(func::RETURN));
    let owners = blocks.iter().filter_map(|&id| body.block(id).parent_op());
    let functions = returns.filter_map(Op::parent).chain(owners).filter(|op| op.is(func::FUNC));
    let functions: BTreeSet<_> = functions.map(Op::id).collect();
    for &id in &functions {
        let function = body.op(id);
        let arguments = function.entry(0).map(|entry| kept(entry.argument_ids()));
        let results = endings(function).next().map(|last| kept(last.operand_ids()));
        trim_function(body, id, &arguments.unwrap_or_default(), &results.unwrap_or_default())?;
    }
    for &op in &ops {
        trim_op(body, op, &kept(body.op(op).operand_ids()), &kept(body.op(op).result_ids()));
    }
    for block in blocks {
        trim_block(body, block, &kept(body.block(block).argument_ids()));
    }
    functions.into_iter().for_each(|function| _ = update_signature(body, function));
    Ok(())
}

fn select<T>(items: impl IntoIterator<Item = T>, kept: &[bool]) -> impl Iterator<Item = T> {
    items.into_iter().zip(kept).filter_map(|(item, &is_kept)| is_kept.then_some(item))
}

/// The positions that go, from the last.
fn dropped(kept: &[bool]) -> impl Iterator<Item = usize> {
    kept.iter().positions(|is_kept| !is_kept).rev()
}

fn trim_list(body: &mut Body, op: OpId, name: &str, kept: &[bool]) {
    let listed = body.op(op).attr(name).and_then(Attr::as_array);
    if let Some(listed) = listed.filter(|listed| listed.len() == kept.len()) {
        let listed = Attr::array(select(listed, kept).cloned());
        body.attrs_mut(op).set(name, listed);
    }
}

fn trim_function(body: &mut Body, id: OpId, arguments: &[bool], results: &[bool]) -> Fallible {
    let shapes = body.op(id).attr(INPUT_SHAPES).and_then(Attr::as_array).map(<[_]>::len);
    if let Some(shapes) = shapes.filter(|&shapes| shapes != arguments.len()) {
        let message = format!(
            "Number of arguments and '{INPUT_SHAPES}' attribute size do not match. Num args: {}, \
             {INPUT_SHAPES} size: {shapes}",
            arguments.len()
        );
        return Err(failure(id, message));
    }
    trim_list(body, id, INPUT_SHAPES, arguments);
    trim_list(body, id, "arg_attrs", arguments);
    trim_list(body, id, "res_attrs", results);
    let entry = body.op(id).attr("tf.entry_function").and_then(Attr::as_dict);
    let inputs = entry.and_then(|entry| Some((entry, entry.get("inputs")?.as_str()?.split(','))));
    if let Some((entry, inputs)) = inputs.filter(|it| it.1.clone().count() == arguments.len()) {
        let entry = entry.clone().with("inputs", Attr::string(select(inputs, arguments).join(",")));
        body.attrs_mut(id).set("tf.entry_function", entry);
    }
    Ok(())
}

fn trim_op(body: &mut Body, id: OpId, operands: &[bool], results: &[bool]) {
    let op = body.op(id);
    if op.is(tf::VAR_HANDLE_OP) || is_forwarder(op) && !results.contains(&true) {
        return body.erase(id);
    }
    if let Some(sizes) = op.attr(OPERAND_SEGMENTS).and_then(Attr::as_ints) {
        let mut rest = operands.iter();
        let size = |size| rest.by_ref().take(size as usize).filter(|&&it| it).count() as i64;
        body.attrs_mut(id).set(OPERAND_SEGMENTS, Attr::i32_array(sizes.into_iter().map(size)));
    }
    trim_list(body, id, "arg_attrs", operands);
    trim_list(body, id, "res_attrs", results);
    trim_list(body, id, "output_shapes", results);
    body.set_operands(id, select(body.op(id).operand_ids().to_vec(), operands));
    dropped(results).for_each(|index| body.remove_result(id, index));
}

fn trim_block(body: &mut Body, block: BlockId, arguments: &[bool]) {
    dropped(arguments).for_each(|index| body.remove_argument(block, index));
}
