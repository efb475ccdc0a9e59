//! The graphs and nodes of `tf_executor` that do nothing.

use mlir_analyzer_rewrite::passes::regions::{hoist, sole_block};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, pattern, remove_operand};
use mlir_analyzer_tensor::require;

use crate::names::tf_executor;
use crate::ops::executor::passed_on;

pub(crate) const CANONICAL: &[Pattern] = &[
    pattern!(&[tf_executor::GRAPH], graph_of_at_most_one_island),
    pattern!(&[tf_executor::ISLAND], empty_island),
    pattern!(&[tf_executor::CONTROL_TRIGGER], drop_token),
];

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
            island.is(tf_executor::ISLAND)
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
