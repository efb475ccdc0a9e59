//! Moves transposes through a function, in one sweep for each direction.

use mlir_analyzer_ir::{Op, OpId, Place, Type};
use mlir_analyzer_rewrite::sizes::inverse;
use mlir_analyzer_rewrite::{Fallible, Match, Matched, OrMiss, Run, Val};
use mlir_analyzer_tensor::require;

use super::formats::{order_into, other_format, set_format};
use crate::names::tf;
use crate::passes::builders::{TfBuilders, permuted, permuted_type};

/// The ops that work alike in any order of dimensions.
const AGNOSTIC: &[&str] = &[tf::ADD, tf::ADD_V2, tf::RELU, tf::TANH];
const ADAPTABLE: &[&str] =
    &[tf::MAX_POOL, tf::FUSED_BATCH_NORM_V2, tf::FUSED_BATCH_NORM_V3, tf::PAD, tf::MEAN];

/// How many transposes in a row pass one op. Without a limit, those that never cancel would each
/// travel the whole function.
const MOST_MOVES: usize = 4;

/// A transpose by a constant.
struct Transpose<'a> {
    op: Match<'a>,
    input: Val<'a>,
    permutation: Val<'a>,
    order: Vec<i64>,
    inverse: Vec<i64>,
}

impl<'a> Transpose<'a> {
    fn of(op: Match<'a>) -> Matched<Transpose<'a>> {
        require!(op.is(tf::TRANSPOSE));
        let [input, permutation] = op.operands()?;
        let order = permutation.made_by(tf::CONST).and(permutation.ints())?;
        let inverse = inverse(&order).or_unrelated()?;
        Ok(Transpose { op, input, permutation, order, inverse })
    }

    /// Puts the constant first in its block, where it is before any new transpose.
    fn hoist_permutation(&self) -> Matched {
        let constant = self.permutation.producer()?;
        let (op, block) = (constant.id(), constant.op.block().or_unrelated()?.id());
        constant.then(move |rewriter| rewriter.body.move_op(op, Place::Start(block)));
        Ok(())
    }

    /// The value that this gives back, if it does nothing or undoes another transpose.
    fn undone(&self) -> Matched<Val<'a>> {
        let original = match self.order.is_sorted() {
            true => self.input,
            false => {
                let first = Transpose::of(self.input.producer()?)?;
                require!(first.order == self.inverse);
                first.input
            }
        };
        require!(original.ty() == self.op.ty()?);
        Ok(original)
    }
}

pub(super) fn raise(run: &mut Run<'_>) -> Fallible {
    for op in run.ops_named(AGNOSTIC).into_iter().rev() {
        repeat(run, op, raise_above)?;
    }
    run.ops_named(&[tf::TRANSPOSE]).into_iter().try_for_each(|op| cancel(run, op))
}

pub(super) fn sink(run: &mut Run<'_>, adapts: bool) -> Fallible {
    let names = [&[tf::TRANSPOSE][..], AGNOSTIC, if adapts { ADAPTABLE } else { &[] }].concat();
    for op in run.ops_named(&names) {
        match run.body.op(op).is(tf::TRANSPOSE) {
            true => cancel(run, op)?,
            false => repeat(run, op, sink_below)?,
        }
    }
    run.ops_named(&[tf::TRANSPOSE]).into_iter().try_for_each(|op| cancel(run, op))
}

fn repeat(run: &mut Run<'_>, op: OpId, step: fn(Match<'_>) -> Matched) -> Fallible {
    for _ in 0..MOST_MOVES {
        if run.try_edit(op, step)?.is_none() {
            break;
        }
    }
    Ok(())
}

/// The transposes stay, for `canonicalize` to drop.
fn cancel(run: &mut Run<'_>, op: OpId) -> Fallible {
    let forward = |m: Match<'_>| {
        let (old, new) = (m.result()?.id(), Transpose::of(m)?.undone()?.id());
        m.then(move |rewriter| rewriter.body.replace_uses(old, new));
        Ok(())
    };
    run.try_edit(op, forward).map(drop)
}

fn raise_above(m: Match<'_>) -> Matched {
    let result = m.result()?;
    result.used_by(tf::TRANSPOSE)?;
    let users: Matched<Vec<_>> = result.users().map(Transpose::of).collect();
    let users = users.because("not every user is a transpose by a constant")?;
    let first = &users[0];
    let is_like_first =
        |it: &Transpose<'_>| it.order == first.order && it.op.ty().ok() == first.op.ty().ok();
    require!(users.iter().all(is_like_first), "the users transpose in different ways");
    require!(first.op.op.block() == m.op.block(), "the transpose is in another block");
    let operands = m.all_operands();
    let is_full = |operand: &Val<'_>| operand.ty().rank() == Some(first.order.len());
    require!(
        operands.len() == 1 || operands.iter().all(is_full),
        "an operand may have a lower rank"
    );

    first.hoist_permutation()?;
    let transposed = |x: Val<'_>| permuted_type(x.ty(), &first.order);
    let transpose = |x| m.build(tf::TRANSPOSE, [x, first.permutation]).value(transposed(x));
    m.set_operands(operands.into_iter().map(transpose))?;
    m.set_type(result, first.op.ty()?)?;
    users.iter().try_for_each(|user| user.op.replace([result]))
}

fn sink_below(m: Match<'_>) -> Matched {
    let is_agnostic = AGNOSTIC.contains(&m.name());
    let images = if is_agnostic { m.all_operands() } else { vec![m.operand(0)?] };
    let given: Matched<Vec<_>> = images.iter().map(|it| Transpose::of(it.producer()?)).collect();
    let given = given?;
    let first = given.first().or_unrelated()?;
    require!(given.iter().all(|it| it.order == first.order), "the operands' transposes differ");

    if is_agnostic || adapt(m, first)? {
        let result = *m.all_results().first().or_unrelated()?;
        m.insert_at(Place::After(m.id()));
        let transposed = m.build(tf::TRANSPOSE, [result, first.permutation]).value(result.ty());
        m.set_type(result, permuted_type(result.ty(), &first.inverse))?;
        m.replace_uses(result, transposed)?;
    }
    first.hoist_permutation()?;
    for (index, transpose) in given.iter().enumerate() {
        m.set_operand(index, transpose.input)?;
        let op = transpose.op.id();
        m.then(move |rewriter| {
            if Op::is_unused(rewriter.body.op(op)) {
                rewriter.erase(op);
            }
        });
    }
    Ok(())
}

/// Makes the op work on its input as that was before `transpose`. Returns whether its result then
/// needs that transpose.
fn adapt(m: Match<'_>, transpose: &Transpose<'_>) -> Matched<bool> {
    let order = &transpose.order[..];
    match m.name() {
        tf::PAD => adapt_paddings(m, &transpose.inverse).map(|()| true),
        tf::MEAN => adapt_axes(m, order),
        _ => {
            require!(!m.flag("is_training"), "a training batch norm keeps its format");
            let format = m.text("data_format")?;
            let leads_to_format = order_into(format).is_some_and(|it| it == order);
            require!(leads_to_format, "the transpose does not come from the other format");
            set_format(m, other_format(format), false).map(|()| true)
        }
    }
}

fn adapt_paddings(m: Match<'_>, inverse: &[i64]) -> Matched {
    let margins = m.operand(1)?.ints().because("the paddings are not constants")?;
    let rows = permuted(&margins.chunks(2).collect::<Vec<_>>(), inverse).or_unrelated()?;
    let ty = Type::tensor([inverse.len() as i64, 2], Type::int(32));
    m.set_operand(1, m.tf_const(m.indices(ty, rows.concat())))
}

fn adapt_axes(m: Match<'_>, order: &[i64]) -> Matched<bool> {
    let rank = order.len() as i64;
    let axes = m.operand(1)?.ints().because("the axes are not constants")?;
    require!(axes.iter().all(|axis| (-rank..rank).contains(axis)));
    let axes: Vec<_> = axes.iter().map(|axis| order[axis.rem_euclid(rank) as usize]).collect();
    let keeps_dims = m.flag("keep_dims");
    require!(
        keeps_dims || order.iter().filter(|axis| !axes.contains(axis)).is_sorted(),
        "the transpose also reorders the dimensions that remain"
    );
    m.set_operand(1, m.int_list(32, axes)).map(|()| keeps_dims)
}
