//! The graphs and nodes of `tf_executor` that do nothing.

use mlir_analyzer_rewrite::{
    Match, Matched, OrMiss, Pattern, Val, pattern, remove_operand, require,
};

use crate::regions::{hoist, sole_block};

pub(crate) const FOLDS: &[Pattern] = &[pattern("tf_executor.island", relay)];

pub(crate) const CANONICAL: &[Pattern] = &[
    pattern("tf_executor.graph", graph_of_at_most_one_island),
    pattern("tf_executor.island", empty_island),
    pattern("tf_executor.ControlTrigger", drop_token),
];

/// What an island with no op in it yields.
fn passed_on(island: Match<'_>) -> Matched<Vec<Val<'_>>> {
    let (_, end) = sole_block(island, 0)?;
    require!(end.op.previous().is_none());
    Ok(end.all_operands())
}

/// An island that only waits for one token.
fn relay(m: Match<'_>) -> Matched {
    let [token] = m.operands()?;
    require!(passed_on(m)?.is_empty());
    m.fold_to(token)
}

fn empty_island(m: Match<'_>) -> Matched {
    m.operands::<0>()?;
    match (&*passed_on(m)?, &*m.all_results()) {
        ([], _) => drop_token(m),
        (&[value], &[output, token]) => {
            require!(token.use_count() == 0 && value.ty() == output.ty());
            m.replace_uses(output, value)?;
            m.erase()
        }
        _ => Ok(()),
    }
}

/// A token that waits for nothing need not be waited for.
fn drop_token(m: Match<'_>) -> Matched {
    m.operands::<0>()?;
    let token = m.result()?.id();
    m.then(move |rewriter| {
        loop {
            let Some(usage) = rewriter.body.value(token).uses().next() else { break };
            remove_operand(rewriter.body, usage.op, usage.operand as usize);
            rewriter.revisit(usage.op);
        }
    });
    m.erase()
}

fn graph_of_at_most_one_island(m: Match<'_>) -> Matched {
    let (_, fetch) = sole_block(m, 0)?;
    let mut results: Vec<_> =
        fetch.all_operands().into_iter().take(m.op.result_ids().len()).collect();
    if let Some(node) = fetch.op.previous() {
        let island = m.at(node.id());
        require!(
            island.is("tf_executor.island")
                && node.previous().is_none()
                && node.operand_ids().is_empty()
        );
        let (block, end) = sole_block(island, 0)?;
        for result in
            results.iter_mut().filter(|it| it.producer().is_ok_and(|op| op.id() == node.id()))
        {
            *result = end.operand(result.value().and_then(|it| it.position()).or_unrelated()?)?;
        }
        hoist(m, block, None);
    }
    m.replace(results)
}
