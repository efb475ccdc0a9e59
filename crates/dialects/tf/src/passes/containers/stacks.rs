//! The ops on stacks.

use mlir_analyzer_ir::{DialectValue, Op, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Val};
use mlir_analyzer_semantics::types::{subtypes, with_subtypes};

use super::buffers::{after, allocate, before, get, push};
use super::{Known, Outcome, Parts, container};
use crate::names::tf;
use crate::passes::builders::TfBuilders;
use crate::passes::handles::Handles;

pub(super) fn is_handled(op: Op<'_>) -> bool {
    matches!(op.name().parts(), ("tf", "StackV2" | "StackPushV2" | "StackPopV2" | "StackCloseV2"))
}

pub(super) fn rewrite(m: Match<'_>, known: &Known, handles: &Handles) -> Matched<Vec<Outcome>> {
    if m.is(tf::STACK_V2) {
        return Ok(vec![Outcome::Container(create(m, known, handles)?)]);
    }
    if m.is(tf::STACK_CLOSE_V2) {
        return Ok(Vec::new());
    }
    let (buffer, size) = container(m, known, "unknown stack")?.values(m);
    let (rows, count) = (read(m, buffer)?, read(m, size)?);
    if m.is(tf::STACK_PUSH_V2) {
        assign(m, buffer, push(m, rows, count, m.operand(1)?)?);
        assign(m, size, after(m, count));
        return Ok(vec![m.operand(1)?.into()]);
    }
    let last = before(m, count);
    let element = get(m, rows, last)?;
    assign(m, size, last);
    Ok(vec![element.into()])
}

/// The static type of what is pushed on `stack`, or was in a callee that is already decomposed.
fn pushed_type(m: Match<'_>, known: &Known, stack: Val<'_>) -> Option<Type> {
    if let Some(parts) = known.get(&stack.id()) {
        let &rows = subtypes(m.val(parts.buffer).ty()).first()?;
        return Some(rows.with_shape(rows.shape()?.get(1..)?));
    }
    let pushes = stack.value()?.users().rev().filter(|op| op.is(tf::STACK_PUSH_V2));
    pushes.filter_map(|push| Some(push.operand(1)?.ty())).find(|ty| ty.static_shape().is_some())
}

fn create(m: Match<'_>, known: &Known, handles: &Handles) -> Matched<Parts> {
    let mut carriers = handles.downstream(m.result()?.id());
    let element = carriers.find_map(|carrier| pushed_type(m, known, m.val(carrier)));
    let element =
        element.because("cannot infer element shape of stack: no push has a static one")?;

    let zeros = allocate(m, m.operand(0)?, element)?;
    let handle = Type::tensor([], Type::dialect(DialectValue::plain("tf_type.resource")));
    let [buffer, size] = [zeros.ty(), Type::tensor([1], Type::int(32))]
        .map(|held| m.build(tf::MLIR_LOCAL_VAR_OP, []).value(with_subtypes(handle, &[held])));
    assign(m, size, m.int_list(32, [0]));
    assign(m, buffer, zeros);
    Ok(Parts::new(buffer, size, false))
}

fn read<'a>(m: Match<'a>, handle: Val<'a>) -> Matched<Val<'a>> {
    let &held = subtypes(handle.ty()).first().or_unrelated()?;
    Ok(m.build(tf::READ_VARIABLE_OP, [handle]).value(held))
}

fn assign<'a>(m: Match<'a>, handle: Val<'a>, value: Val<'a>) {
    m.build(tf::ASSIGN_VARIABLE_OP, [handle, value]).emit();
}
