//! The folds of TensorFlow's ops. The driver drops any that would change the result's type.

use mlir_analyzer_ir::{Dense, Value};

use crate::rewrite::{Folded, Match};

pub(crate) fn fold(at: Match<'_>) -> Option<Folded> {
    let ty = at.result()?.ty();
    let input = at.op.operand(0)?;
    let integers = |values: &[i64]| {
        let fits = ty.element().is_integer() && ty.element_count()? == values.len() as i64;
        fits.then(|| Folded::Constant(Dense::from_ints(ty, values.iter().copied()).into()))
    };
    let unchanged = || ty.static_shape().filter(|_| input.ty() == ty).map(|_| input.into());
    match at.op.name().mnemonic() {
        "Cast" => Some(input.into()),
        "Reshape" => unchanged(),
        "BroadcastTo" => unchanged().or_else(|| {
            ty.static_shape().filter(|_| ty.element() == input.ty().element())?;
            Some(Folded::Constant(splat(at, input)?.with_type(ty).into()))
        }),
        "Shape" => integers(input.ty().static_shape()?),
        "Rank" => integers(&[input.ty().rank()? as i64]),
        "Size" => integers(&[input.ty().element_count()?]),
        "Transpose" => {
            let permutation = at.constant(at.op.operand(1)?)?.as_ints()?;
            permutation.iter().zip(0..).all(|(&axis, index)| axis == index).then(|| input.into())
        }
        "AddV2" | "Sub" => without_neutral(at, 0),
        "Mul" | "Div" | "RealDiv" => without_neutral(at, 1),
        _ => None,
    }
}

fn splat<'a>(at: Match<'a>, value: Value<'a>) -> Option<&'a Dense> {
    at.constant(value)?.as_dense().filter(|dense| dense.is_splat() && !dense.is_empty())
}

/// `x + 0` and `x * 1`, unless the constant could stretch `x`.
fn without_neutral(at: Match<'_>, neutral: u8) -> Option<Folded> {
    let [kept, other] = at.operands()?;
    let constant = splat(at, other).filter(|it| it.ty().element().as_complex().is_none())?;
    let is_neutral =
        constant.int(0) == Some(neutral.into()) || constant.float(0) == Some(neutral.into());
    let keeps_shape = other.ty().rank() == Some(0) || kept.ty().static_shape().is_some();
    (is_neutral && keeps_shape).then(|| kept.into())
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::testing::check;

    #[test]
    fn shapes_and_neutral_elements_fold() {
        check(
            "tf-broadcast-fold",
            r#"func.func @f(%x: tensor<2x3xf32>, %y: tensor<?xf32>) {
              %one = "tf.Const"() {value = dense<1.0> : tensor<3xf32>} : () -> tensor<3xf32>
              %same = "tf.Mul"(%one, %x) : (tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
              %wider = "tf.Mul"(%y, %one) : (tensor<?xf32>, tensor<3xf32>) -> tensor<?xf32>
              %shape = "tf.Shape"(%same) : (tensor<2x3xf32>) -> tensor<2xi32>
              %ones = "tf.BroadcastTo"(%one, %shape) : (tensor<3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
              "my.use"(%same, %wider, %ones) : (tensor<2x3xf32>, tensor<?xf32>, tensor<2x3xf32>) -> ()
              return
            }"#,
            expect![[r#"
                module {
                  func.func @f(%arg0: tensor<2x3xf32>, %arg1: tensor<?xf32>) {
                    %cst = "tf.Const"() <{value = dense<1.000000e+00> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
                    %cst_0 = "tf.Const"() <{value = dense<1.000000e+00> : tensor<3xf32>}> : () -> tensor<3xf32>
                    %0 = "tf.Mul"(%arg1, %cst_0) : (tensor<?xf32>, tensor<3xf32>) -> tensor<?xf32>
                    "my.use"(%arg0, %0, %cst) : (tensor<2x3xf32>, tensor<?xf32>, tensor<2x3xf32>) -> ()
                    return
                  }
                }
            "#]],
        );
    }
}
