//! What several passes ask of ops, and do to them.

use mlir_analyzer_ir::{
    Attr, Block, BlockId, Body, Diagnostic, Dict, NewOp, Op, OpId, Place, Type, Value, ValueId,
};
use mlir_analyzer_rewrite::{failure, insert_for, insert_value, replace_value, update_signature};

use super::conventions::new_cast;
use super::resources::endings;

/// An error in the form that upstream's tests match: `'tf.X' op requires …`.
pub(crate) fn op_failure(op: Op<'_>, message: impl std::fmt::Display) -> Box<Diagnostic> {
    failure(op.id(), format!("'{}' op {message}", op.name()))
}

pub(crate) fn text<'a>(op: Op<'a>, name: &str) -> Option<&'a str> {
    op.attr(name)?.as_str()
}

/// The kind and the number of a device spelled `/job:a/device:GPU:0`, or `/gpu:0` in older graphs.
pub(crate) fn device_parts(device: &str) -> Option<(String, Option<i64>)> {
    let mut parts = device.split('/').map(|part| part.strip_prefix("device:").unwrap_or(part));
    parts.find_map(|part| {
        let (kind, number) = part.split_once(':').unwrap_or((part, ""));
        let is_kind = !["", "*", "job", "replica", "task"].contains(&kind);
        is_kind.then(|| (kind.to_ascii_uppercase(), number.parse().ok()))
    })
}

pub(crate) fn is_gpu(device: &str) -> bool {
    device_parts(device).is_some_and(|(kind, _)| kind == "GPU")
}

/// The op in `block` that is or holds `op`.
pub(crate) fn ancestor_in(block: BlockId, op: Op<'_>) -> Option<Op<'_>> {
    op.ancestors().find(|it| it.block().map(Block::id) == Some(block))
}

/// The one op in `wrapper`, if its results are just those of the wrapper.
pub(crate) fn sole_op(block: Block<'_>) -> Option<Op<'_>> {
    let (op, last) = (block.first()?, block.last()?);
    (op.next() == Some(last) && last.operand_ids() == op.result_ids()).then_some(op)
}

/// Makes `new` with a region of one empty block.
pub(crate) fn insert_wrapper(
    body: &mut Body,
    source: OpId,
    place: Place,
    new: NewOp,
) -> (OpId, BlockId) {
    let (region, block) = (body.new_region(), body.new_block());
    body.append_block(region, block);
    (insert_for(body, source, place, new.region(region)), block)
}

pub(crate) fn types_of(body: &Body, values: &[ValueId]) -> Vec<Type> {
    values.iter().map(|&value| body.value(value).ty()).collect()
}

/// Gives the users of `old`, a result, `new`, whose type may be more or less exact. Those that may
/// need the very type that they had get a cast.
pub(crate) fn replace_compatible(body: &mut Body, old: ValueId, new: ValueId) {
    let ty = body.value(old).ty();
    let is_strict = |user: Op<'_>| user.name().dialect() != "tf";
    let needs_cast = ty != body.value(new).ty() && body.value(old).users().any(is_strict);
    if let Some(producer) = body.value(old).producer().map(Op::id).filter(|_| needs_cast) {
        let cast = insert_value(body, producer, Place::Before(producer), new_cast(new, ty));
        body.replace_uses_if(old, cast, is_strict);
    }
    replace_value(body, old, new);
}

/// Gives a function the types of its arguments and of what it returns, and attributes for as many.
pub(crate) fn refresh_signature(body: &mut Body, function: OpId) {
    update_signature(body, function);
    let op = body.op(function);
    let arguments = op.entry(0).map_or(0, |entry| entry.arguments().len());
    let results = endings(op).next().map_or(0, |last| last.operands().len());
    pad_attrs(body, function, [arguments, results]);
}

/// Makes the lists of attributes of a function or a call as long as its arguments and results.
pub(crate) fn pad_attrs(body: &mut Body, op: OpId, counts: [usize; 2]) {
    for (name, count) in ["arg_attrs", "res_attrs"].into_iter().zip(counts) {
        if let Some(listed) = body.op(op).attr(name).and_then(Attr::as_array) {
            let mut listed = listed.to_vec();
            listed.resize(count, Dict::default().into());
            body.attrs_mut(op).set(name, Attr::array(listed));
        }
    }
}

/// Where an op goes that is to come as soon as `value` is there.
pub(crate) fn place_after(value: Value<'_>) -> Option<Place> {
    let after = value.producer().map(|producer| Place::After(producer.id()));
    after.or_else(|| Some(Place::Start(value.block()?.id())))
}
