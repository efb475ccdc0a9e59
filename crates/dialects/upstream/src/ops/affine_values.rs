//! Which values may stand for the dimensions and the symbols of an affine map. What cannot be seen
//! from here, or lies in an unknown op, is taken to be allowed.

use mlir_analyzer_ir::{Code, Op, Value};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};

use crate::names::affine::*;
use crate::syntax::affine::input_counts;

/// How many producers are looked at for one value.
const MOST_STEPS: usize = 64;

/// Each may also stand where a later one is wanted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Symbol,
    Dimension,
    Neither,
}

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[LOAD, STORE, VECTOR_LOAD, VECTOR_STORE])
        .verify(|cx| inputs(cx, "map", cx.operands_named("indices")?));
    rows.row(&[PREFETCH]).verify(|cx| {
        cx.operands_named("indices")?.into_iter().try_for_each(|it| dimension(cx, it))
    });
    rows.row(&[APPLY]).verify(|cx| {
        let (dims, _) = cx.attr("map").and_then(input_counts).or_unchecked()?;
        let is_dimension = |it: &Value<'_>| role_of(cx, *it) == Role::Dimension;
        cx.op.operands().skip(dims).filter(is_dimension).try_for_each(|it| symbol(cx, it))
    });
    rows.row(&[IF]).verify(|cx| inputs(cx, "condition", cx.op.operands()));
    rows.row(&[FOR]).verify(|cx| {
        inputs(cx, "lowerBoundMap", cx.operands_named("lowerBoundOperands")?)?;
        inputs(cx, "upperBoundMap", cx.operands_named("upperBoundOperands")?)
    });
}

fn inputs<'a>(cx: &Check<'a>, map: &str, values: impl IntoIterator<Item = Value<'a>>) -> Verdict {
    let (dims, _) = cx.attr(map).and_then(input_counts).or_unchecked()?;
    let check = |(index, it)| if index < dims { dimension(cx, it) } else { symbol(cx, it) };
    values.into_iter().enumerate().try_for_each(check)
}

fn dimension(cx: &Check<'_>, value: Value<'_>) -> Verdict {
    let name = value.name();
    ensure!(
        cx,
        role_of(cx, value) <= Role::Dimension,
        Code::InvalidOp,
        "`%{name}` is no affine dimension: it must be an affine loop's counter, an `affine.apply` of such, or the same on every turn"
    );
    Ok(())
}

fn symbol(cx: &Check<'_>, value: Value<'_>) -> Verdict {
    let name = value.name();
    ensure!(
        cx,
        role_of(cx, value) == Role::Symbol,
        Code::InvalidOp,
        "`%{name}` is no affine symbol: it may differ from one turn of a loop to the next"
    );
    Ok(())
}

fn role_of(cx: &Check<'_>, value: Value<'_>) -> Role {
    role(cx, value, &mut { MOST_STEPS })
}

fn role(cx: &Check<'_>, value: Value<'_>, steps: &mut usize) -> Role {
    let has = |op: Op<'_>, wanted| cx.registry.info(op.name()).map(|it| it.has(wanted));
    // Only these surely start no scope of their own.
    let is_plain = |op: &Op<'_>| op.is_exact() && matches!(op.name().dialect(), "affine" | "scf");
    let parent = value.block().and_then(|block| block.parent_op());
    let Some(parent) = parent.filter(|it| is_plain(it) && *steps > 0) else { return Role::Symbol };
    // A value from outside the scope of its user is a symbol there.
    if !cx.op.ancestors().take_while(is_plain).any(|it| it == parent) {
        return Role::Symbol;
    }
    *steps -= 1;
    let Some(op) = value.producer() else {
        return if parent.is(FOR) || parent.is(PARALLEL) { Role::Dimension } else { Role::Neither };
    };
    let is_pure =
        has(op, Trait::Pure) != Some(false) || has(op, Trait::RecursiveEffects) == Some(true);
    if !op.is_exact() || op.name().mnemonic() == "dim" {
        return Role::Symbol;
    }
    let is_affine = [APPLY, DELINEARIZE_INDEX, LINEARIZE_INDEX].iter().any(|it| op.is(it));
    match op.operands().map(|it| role(cx, it, steps)).max().unwrap_or(Role::Symbol) {
        Role::Symbol if is_pure => Role::Symbol,
        Role::Dimension if is_affine => Role::Dimension,
        _ => Role::Neither,
    }
}
