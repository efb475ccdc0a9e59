//! The greedy driver. The order in which it visits ops shows in its output, and is MLIR's.

use mlir_analyzer_analysis::is_removable;
use mlir_analyzer_dialects::Registry;
use mlir_analyzer_ir::{Op, OpId, Origin, with_stack};

use super::rewriter::Rewriter;
use super::{Match, Miss, Pattern, Rewrite, constants, fold, regions};
use crate::step::Run;

const MAX_ROUNDS: usize = 10;

/// Rewrites the inside of each outermost op until nothing changes. Of the patterns that match an
/// op, the first applies.
pub(crate) fn apply_greedily(run: &mut Run<'_>, patterns: &[Pattern]) {
    let scopes: Vec<_> = run.body.top().ops().map(|op| op.id()).collect();
    scopes.into_iter().for_each(|scope| apply_greedily_in(run, scope, patterns));
}

pub(crate) fn apply_greedily_in(run: &mut Run<'_>, scope: OpId, patterns: &[Pattern]) {
    // Only the last round's misses are about the ops that remain.
    let mut misses = Vec::new();
    for _ in 0..MAX_ROUNDS {
        misses.clear();
        if !round(run, scope, patterns, &mut misses) {
            break;
        }
        run.outcome.changed = true;
    }
    run.outcome.misses.extend(misses.into_iter().rev());
}

/// Returns whether another round is needed, which moving constants alone does not call for.
fn round(
    run: &mut Run<'_>,
    scope: OpId,
    patterns: &[Pattern],
    misses: &mut Vec<(Origin, String)>,
) -> bool {
    let mut ops = Vec::new();
    collect_inner_first(run.body.op(scope), &mut ops);
    run.outcome.changed |= constants::sweep(run.body, run.registry, &ops);

    let mut changed = false;
    let mut rewriter = Rewriter::new(run.body, scope);
    ops.into_iter().for_each(|op| rewriter.worklist.push(op));
    while let Some(id) = rewriter.worklist.pop() {
        let op = rewriter.body().op(id);
        if op.block().is_none() {
            continue;
        }
        if op.is_unused() && is_removable(op, run.registry) {
            rewriter.erase(id);
            changed = true;
        } else if let Some(Rewrite(apply)) = find_rewrite(op, run.registry, patterns, misses) {
            apply(&mut rewriter);
            changed = true;
        }
    }
    regions::simplify(run.body, run.registry, scope) || changed
}

/// The ops inside `op`, each after those inside it.
fn collect_inner_first(op: Op<'_>, ops: &mut Vec<OpId>) {
    for inner in op.regions().flat_map(|it| it.blocks()).flat_map(|it| it.ops()) {
        with_stack(|| collect_inner_first(inner, ops));
        ops.push(inner.id());
    }
}

fn find_rewrite(
    op: Op<'_>,
    registry: &Registry,
    patterns: &[Pattern],
    misses: &mut Vec<(Origin, String)>,
) -> Option<Rewrite> {
    registry.info_of(op)?;
    let at = Match { op, registry };
    if let Some(rewrite) = fold::fold(at) {
        return Some(rewrite);
    }
    for pattern in patterns.iter().filter(|pattern| pattern.root.is_none_or(|root| op.is(root))) {
        match (pattern.matcher)(at) {
            Ok(rewrite) => return Some(rewrite),
            Err(Miss::Near(reason)) => misses.push((op.origin(), reason)),
            Err(Miss::Unrelated) => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::testing::check;

    #[test]
    fn constants_are_merged_and_hoisted_in_reverse() {
        check(
            "tf-broadcast-fold",
            r#"func.func @f(%x: i32) {
              %a = arith.constant 1 : i32
              "my.use"(%a) : (i32) -> ()
              %b = arith.constant 2 : i32
              %c = arith.constant 3 : i32
              %again = arith.constant 1 : i32
              %sum = arith.addi %b, %x : i32
              "my.region"() ({
                %inner = arith.constant 1 : i32
                "my.use"(%inner, %sum, %c, %again) : (i32, i32, i32, i32) -> ()
              }) : () -> ()
              return
            }"#,
            expect![[r#"
                module {
                  func.func @f(%arg0: i32) {
                    %c3_i32 = arith.constant 3 : i32
                    %c2_i32 = arith.constant 2 : i32
                    %c1_i32 = arith.constant 1 : i32
                    "my.use"(%c1_i32) : (i32) -> ()
                    %0 = arith.addi %arg0, %c2_i32 : i32
                    "my.region"() ({
                      %c1_i32_0 = arith.constant 1 : i32
                      "my.use"(%c1_i32_0, %0, %c3_i32, %c1_i32) : (i32, i32, i32, i32) -> ()
                    }) : () -> ()
                    return
                  }
                }
            "#]],
        );
    }

    #[test]
    fn dead_ops_blocks_and_arguments_go_but_unknown_ops_stay() {
        check(
            "tf-broadcast-fold",
            r#"func.func @f(%x: i32, %p: i1) -> i32 {
              %dead = arith.muli %x, %x : i32
              %unknown = "my.op"() : () -> i32
              cf.cond_br %p, ^end(%dead, %x : i32, i32), ^end(%x, %x : i32, i32)
            ^never:
              cf.br ^end(%x, %x : i32, i32)
            ^end(%unused: i32, %y: i32):
              return %y : i32
            }"#,
            expect![[r#"
                module {
                  func.func @f(%arg0: i32, %arg1: i1) -> i32 {
                    %0 = "my.op"() : () -> i32
                    cf.cond_br %arg1, ^bb1(%arg0 : i32), ^bb1(%arg0 : i32)
                  ^bb1(%1: i32):  // 2 preds: ^bb0, ^bb0
                    return %1 : i32
                  }
                }
            "#]],
        );
    }
}
