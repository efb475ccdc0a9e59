//! A TensorList, or the flow of a TensorArray, becomes one tensor with a row for each item.
//!
//! All the values that carry a list (`web`) get that tensor's type, and then each op on them is
//! rewritten alone (`rows`).

mod rows;
mod web;

use mlir_analyzer_rewrite::{Fallible, PassInfo, Run, Scope};
use mlir_analyzer_tf::names::tf;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-lower-lists",
    summary: "Turns the TensorLists and TensorArrays whose items have one static shape into tensors.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run,
};

const MAKERS: &[&str] = &[
    tf::EMPTY_TENSOR_LIST,
    tf::TENSOR_ARRAY_V3,
    tf::TENSOR_LIST_FROM_TENSOR,
    tf::TENSOR_LIST_RESERVE,
];

fn run(run: &mut Run<'_>) -> Fallible {
    loop {
        run.outcome.misses.clear();
        let mut has_changed = false;
        for maker in run.ops_named(MAKERS) {
            if run.body.op(maker).block().is_none() {
                continue;
            }
            match web::Web::of(run.body.op(maker)) {
                Ok(web) => {
                    lower(run, &web)?;
                    has_changed = true;
                }
                Err(reason) => run.outcome.misses.push((run.body.op(maker).origin(), reason)),
            }
        }
        if !has_changed {
            return Ok(());
        }
        // The shape of what one list gives may tell that of what the next one takes.
        for step in
            run.catalog.parse_pipeline("tf-shape-inference, canonicalize").unwrap_or_default()
        {
            let outcome = step.run(run.body, run.registry, &[]);
            if let Some(error) = outcome.diagnostics.into_iter().find(|it| it.is_error()) {
                return Err(error.into());
            }
        }
    }
}

fn lower(run: &mut Run<'_>, web: &web::Web) -> Fallible {
    web.values.iter().for_each(|&value| run.body.set_type(value, web.ty));
    for &op in &web.ops {
        run.edit(op, |m| rows::rewrite(m, web.ty))?;
    }
    web.leftovers.iter().rev().for_each(|&op| run.body.erase(op));
    Ok(())
}
