//! The branches, loops and calls of `scf`, `cf` and `func`.

use mlir_analyzer_ir::{NewOp, Op, Place, Region};
use mlir_analyzer_rewrite::passes::regions::{
    Loop, drop_passed_results, inline_region, true_assertion, truth,
};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, pattern};
use mlir_analyzer_tensor::require;

use crate::names::{cf, func, scf};

pub(crate) const CANONICAL: &[Pattern] = &[
    pattern!(&[scf::IF], constant_if),
    pattern!(&[scf::INDEX_SWITCH], constant_switch),
    pattern!("drop_passed_results", &[scf::IF, scf::INDEX_SWITCH], |m| drop_passed_results(
        m,
        true,
        |_| true
    )),
    pattern!(&[scf::FOR], short_loop),
    pattern!("simplify_loop", &[scf::FOR], |m| Loop {
        may_capture: |_| true,
        look_through: |value| value
    }
    .simplify(m)),
    pattern!("inline_region", &[scf::EXECUTE_REGION], |m| {
        require!(!m.flag("no_inline"));
        inline_region(m, 0, &[])
    }),
    pattern!(&[cf::ASSERT], true_assertion),
    pattern!(&[cf::COND_BR], decided_branch),
    pattern!(&[cf::BR], join_blocks),
    pattern!(&[func::CALL_INDIRECT], direct_call),
];

fn constant_if(m: Match<'_>) -> Matched {
    match usize::from(!truth(m.operand(0)?)?) {
        region if m.op.region(region).is_none_or(Region::is_empty) => m.replace([]),
        region => inline_region(m, region, &[]),
    }
}

/// The default region comes first.
fn constant_switch(m: Match<'_>) -> Matched {
    let index = m.operand(0)?.int()?;
    inline_region(
        m,
        m.ints("cases")?.iter().position(|&case| case == index).map_or(0, |at| at + 1),
        &[],
    )
}

/// A loop that runs never or once.
fn short_loop(m: Match<'_>) -> Matched {
    let operands = m.all_operands();
    let (&[low, high, step], initial) = operands.split_first_chunk().or_unrelated()?;
    let span = if low == high { 0 } else { i128::from(high.int()?) - i128::from(low.int()?) };
    require!(low == high || !m.flag("unsignedCmp"));
    if span <= 0 {
        return m.replace(initial.iter().copied());
    }
    require!(span <= step.int()?.into());
    inline_region(m, 0, &[&[low], initial].concat())
}

fn decided_branch(m: Match<'_>) -> Matched {
    let passed = [m.operands_named("trueDestOperands")?, m.operands_named("falseDestOperands")?];
    let targets: Vec<_> = m.op.successors().map(|block| block.id()).collect();
    require!(targets.len() == 2);
    let is_moot = targets[0] == targets[1] && passed[0] == passed[1];
    let side = usize::from(!is_moot && !truth(m.operand(0)?)?);
    let mut branch = NewOp::new(cf::BR).operands(passed[side].iter().map(|value| value.id()));
    branch.successors.push(targets[side]);
    let op = m.id();
    m.then(move |rewriter| _ = rewriter.insert(op, Place::Before(op), branch));
    m.erase()
}

/// A block that only this branch reaches becomes the rest of the branch's own.
fn join_blocks(m: Match<'_>) -> Matched {
    let (target, own) = (m.op.successors().next().or_unrelated()?, m.op.block().or_unrelated()?);
    require!(target != own && target.incoming_count() == 1 && !target.is_entry());
    require!(m.op.operand_types().eq(target.argument_types()));
    for (argument, value) in m.vals(target.arguments()).into_iter().zip(m.all_operands()) {
        m.replace_uses(argument, value)?;
    }
    let (ops, own, target): (Vec<_>, _, _) =
        (target.ops().map(Op::id).collect(), own.id(), target.id());
    m.erase()?;
    m.then(move |rewriter| {
        ops.iter().for_each(|&op| rewriter.body.move_op(op, Place::End(own)));
        ops.last().into_iter().for_each(|&end| rewriter.revisit(end));
        rewriter.body.detach_block(target);
    });
    Ok(())
}

fn direct_call(m: Match<'_>) -> Matched {
    let callee = m.operand(0)?.made_by(func::CONSTANT)?.attr("value")?;
    m.build(func::CALL, m.all_operands().into_iter().skip(1))
        .attr("callee", callee.clone())
        .replacing(m)
}
