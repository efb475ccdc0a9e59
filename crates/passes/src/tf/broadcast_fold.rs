//! `op(BroadcastTo(x), y)` becomes `op(x, y)` where `op` would broadcast `x` anyway.

use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::{Shape, broadcast};

use crate::rewrite::{
    Match, Matched, Miss, OrUnrelated, Pattern, Rewrite, apply_greedily, require,
};
use crate::{PassInfo, Scope};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-broadcast-fold",
    summary: "Drops a BroadcastTo whose user broadcasts by itself.",
    scope: Scope::Function,
    options: &[],
    run: |run| apply_greedily(run, PATTERNS),
};

const PATTERNS: &[Pattern] = &[
    Pattern { root: None, matcher: |at| bypass_broadcast(at, 0) },
    Pattern { root: None, matcher: |at| bypass_broadcast(at, 1) },
];

fn bypass_broadcast(at: Match<'_>, side: usize) -> Matched {
    let mut operands = at.operands::<2>().or_unrelated()?;
    let stretched = operands[side];
    let [input, _] =
        at.producer(stretched, "tf.BroadcastTo").and_then(Match::operands).or_unrelated()?;
    operands[side] = input;
    let matrix_rank = matrix_rank(at)?;
    let result = at.result().or_unrelated()?.ty();

    let types = [operands[0].ty(), operands[1].ty(), result];
    let [Some(left), Some(right), Some(whole)] = types.map(|ty| ty.static_shape()) else {
        return Err(Miss::Near("the BroadcastTo stays, since a shape is not static".into()));
    };
    let batch = |sizes| Shape::new(sizes).skip_back(matrix_rank);
    require!(
        matrix_rank == 0 || keeps_matrices(at, left, right, whole),
        "the BroadcastTo stretches the matrices, and only batch dimensions broadcast"
    );
    require!(
        broadcast(&batch(left), &batch(right)).is_ok_and(|shape| shape == batch(whole)),
        "without the BroadcastTo, the operands would not broadcast to {result}"
    );
    Ok(Rewrite::set_operand(at.op, side, input))
}

/// How many of the last dimensions do not broadcast.
fn matrix_rank(at: Match<'_>) -> Matched<usize> {
    match at.op.name().as_str() {
        "tf.BatchMatMulV2" => Ok(2),
        "tf.Equal" | "tf.NotEqual" => {
            require!(at.flag("incompatible_shape_error"), "`incompatible_shape_error` is false");
            Ok(0)
        }
        _ => at.has(Trait::ResultsBroadcastableShape).then_some(0).or_unrelated(),
    }
}

/// Whether matrices of these sizes multiply to those of `product`.
fn keeps_matrices(at: Match<'_>, left: &[i64], right: &[i64], product: &[i64]) -> bool {
    let matrix = |sizes: &[i64], is_adjoint| {
        sizes.last_chunk().map(|&[rows, columns]| match is_adjoint {
            true => (columns, rows),
            false => (rows, columns),
        })
    };
    let factors = matrix(left, at.flag("adj_x")).zip(matrix(right, at.flag("adj_y")));
    factors.is_some_and(|((rows, inner), (depth, columns))| {
        inner == depth && product.ends_with(&[rows, columns])
    })
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::testing::check;

    #[test]
    fn the_left_operand_goes_first_and_may_rule_out_the_right() {
        check(
            "tf-broadcast-fold",
            r#"func.func @f(%x: tensor<3xf32>, %s: tensor<2xi32>) -> tensor<2x3xf32> {
              %wide = "tf.BroadcastTo"(%x, %s) : (tensor<3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
              %y = "tf.Sub"(%wide, %wide) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
              return %y : tensor<2x3xf32>
            }"#,
            expect![[r#"
                miss: without the BroadcastTo, the operands would not broadcast to tensor<2x3xf32>
                module {
                  func.func @f(%arg0: tensor<3xf32>, %arg1: tensor<2xi32>) -> tensor<2x3xf32> {
                    %0 = "tf.BroadcastTo"(%arg0, %arg1) : (tensor<3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
                    %1 = "tf.Sub"(%arg0, %0) : (tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
                    return %1 : tensor<2x3xf32>
                  }
                }
            "#]],
        );
    }

    #[test]
    fn only_batch_dimensions_of_a_product_broadcast() {
        check(
            "tf-broadcast-fold",
            r#"func.func @f(%a: tensor<3x2xf32>, %b: tensor<4x3x1xf32>, %s: tensor<3xi32>) -> tensor<4x2x5xf32> {
              %l = "tf.BroadcastTo"(%a, %s) : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<4x3x2xf32>
              %r = "tf.BroadcastTo"(%b, %s) : (tensor<4x3x1xf32>, tensor<3xi32>) -> tensor<4x3x5xf32>
              %y = "tf.BatchMatMulV2"(%l, %r) {adj_x = true} : (tensor<4x3x2xf32>, tensor<4x3x5xf32>) -> tensor<4x2x5xf32>
              return %y : tensor<4x2x5xf32>
            }"#,
            expect![[r#"
                miss: the BroadcastTo stretches the matrices, and only batch dimensions broadcast
                module {
                  func.func @f(%arg0: tensor<3x2xf32>, %arg1: tensor<4x3x1xf32>, %arg2: tensor<3xi32>) -> tensor<4x2x5xf32> {
                    %0 = "tf.BroadcastTo"(%arg1, %arg2) : (tensor<4x3x1xf32>, tensor<3xi32>) -> tensor<4x3x5xf32>
                    %1 = "tf.BatchMatMulV2"(%arg0, %0) <{adj_x = true}> : (tensor<3x2xf32>, tensor<4x3x5xf32>) -> tensor<4x2x5xf32>
                    return %1 : tensor<4x2x5xf32>
                  }
                }
            "#]],
        );
    }
}
